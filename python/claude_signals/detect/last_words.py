"""Whether the words that end Claude's turn leave something to the person.

No list of ways to ask is complete, so finding no request proves little. Only a reply that is
recognised as a report of work counts as asking nothing.
"""

from __future__ import annotations

import re
from functools import lru_cache

_LONGEST_REPLY = 20_000
_CODE_BLOCK = re.compile(r"^[ \t]*(```|~~~).*?^[ \t]*\1[`~]*[ \t]*$", re.M | re.S)
_LITERAL = re.compile(r"`[^`\n]*`|https?://\S*[\w/]")
_ITEM = re.compile(r"[ \t]*(?:[-*+•|]|\(?\w{1,2}[.)])[ \t]")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+")
_DECORATION = re.compile(r"^[\W\d_]+|\*")

_ASSENT = (
    r"(?:approval|confirmation|permission|consent|authori[sz]ation|sign-?off|decision|answer"
    r"|go-ahead|green light|input|feedback|guidance|clarification|instructions?|review|ok|okay)"
)
_REQUEST = "|".join(
    (
        r"[?？؟¿]",
        r"\bplease\b|\b(?:let (?:me|us) know|tell me|ping me|give me|say the word|say so)\b",
        r"\b(?:shall|should|may|can) (?:i|we)\b|\b(?:want|like|need|prefer) me to\b",
        r"\b(?:would|do|could|can|will) you\b|\b(?:up to|over to|from) you\b|\bfor you to\b",
        r"\b(?:if|once|when|whenever|until|unless|after|whether|which|how) you\b",
        rf"\byour (?:\w+ )?(?:{_ASSENT}|call|choice|word|signal|reply|preference|move|say)\b",
        rf"\b(?:needs?|requires?|requested|requesting|pending|without) (?:\w+ ){{0,2}}{_ASSENT}\b",
        rf"\b{_ASSENT} (?:is |are )?(?:still )?(?:needed|required|pending|requested)\b",
        rf"\bfor {_ASSENT}\b|\b(?:once|if|until|when) (?:approved|confirmed)\b",
        r"\b(?:awaiting|awaits|waiting (?:for|on)|standing by|go-ahead|green-?light"
        r"|y/n|yes/no|yes or no)\b",
        r"(?:^|[,:—–] ?|\bjust )(?:reply|respond|say|confirm|approve|choose|pick|decide|advise)\b ",
    )
)
# Weaker signs: the person is addressed, ways are weighed, or something was left undone on purpose.
_RESERVATION = (
    r"\b(?:you|yours?|yourself|user's|someone|somebody|human|manually|by hand"
    r"|options|option \w\b|either|alternatives?|alternatively|otherwise|recommend\w*|suggest\w*"
    r"|propos\w+|(?:two|three|several|both) (?:ways|approaches|paths|choices|candidates)"
    r"|i (?:can|could|would|need|cannot|can't|won't|will not|haven't|have not|didn't|did not)"
    r"|i'd|we (?:could|should|need)|happy to|not sure|unsure|unclear|ambiguous|undecided"
    r"|open questions?|blocked|blocker|stuck|paus(?:ed|ing)|stopp(?:ed|ing)|(?:hold|held)\w* off"
    r"|on hold|i'll (?:wait|hold|stop|pause|leave)|before (?:i|we|proceeding|continuing|going)"
    r"|irreversibl[ey]|destructive|permanently|be undone|sign(?:ed|s)? off|decide|decision)\b"
)
_PAST = (
    r"(?:\w{2,}[^e\W]ed|ran|wrote|written|made|built|rebuilt|rewrote|set|put|split|took|had|did"
    r"|kept|left|read|got)"
)
_UNSETTLED = (
    r"\b(?:but|however|though|although|except|yet|not|if|once|unless|until|whether|or|ready"
    r"|needs?|needed|requires?|required|must|should|would|could|might|pending|wait\w*"
    r"|approv\w+|confirm|prepared|drafted|staged|planned"
    r"|then|assuming|provided|subject to|as soon as|yes|go ahead|intend|plan to|about to)\b|n't\b"
    # An order, such as "Review the diff".
    rf"|^(?!(?:{_PAST}|\w+ing|all|both|now|in|on|with|for|after) )\w+ (?:the|an?|this|it) "
    r"|[^\W\x00-\x7f]"  # A letter that English does not have.
)
_REPORT = "|".join(
    (
        rf"^(?:(?:i|we)(?:'ve| have)? )?(?:also |just |successfully )?{_PAST}\b",
        r"\b(?:done|completed?|finished|implemented|fixed|committed|pass|passe[sd]|passing|green"
        r"|clean|succeed(?:s|ed)|successful(?:ly)?|works|working|in place|all set)\b",
        r"\b(?:is|are|has|have|will|can) now\b|\bnow \w+s\b",
        r"\b(?:was|were|been) \w+ed\b|\b(?:changes|summary|changed)\b",
        r"^(?:ok|okay|moving on|on to|continuing|starting|i'll (?:continue|start|move on))\b",
        r"^next\b.{0,20}\btask\b",
        r"\btasks? (?:\w+ )?(?:remains?|left|to go|is next)\b|\bremaining tasks?\b",
    )
)
# It addresses the person, or sounds unsettled, and still wants no answer.
_COURTESY = (
    r"(?:(?:please |just )?let me know if (?:you (?:need|have|want)|there(?:'s| is| are))"
    r" (?:anything else|any (?:other |further |more )?questions)"
    r"|(?:i'm |i am )?ready (?:for|to start|to move on to) (?:the next task|task [\d.]+))\W*"
)


@lru_cache(maxsize=256)  # The monitor asks again at every tick.
def request_in(reply: str) -> str:
    """Return the last sentence that plainly asks something of the person; empty if none is seen."""
    sentences = [sentence for line in _lines(reply) for sentence in _sentences(line)]
    return next((one for one in reversed(sentences) if re.search(_REQUEST, _plain(one))), "")


@lru_cache(maxsize=256)
def is_plain_report(reply: str) -> bool:
    """Return whether it ends by telling, in English, what was done, and hints at no choice."""
    lines = _lines(reply)
    whole = [_plain(sentence) for line in lines for sentence in _sentences(line)]
    if any(re.search(_REQUEST, one) or re.search(_RESERVATION, one) for one in whole):
        return False
    closing = [_plain(sentence) for sentence in _closing(lines)]
    if not closing or any(re.search(_UNSETTLED, sentence) for sentence in closing):
        return False
    return bool(re.search(_REPORT, closing[-1]))


def _lines(reply: str) -> list[str]:
    """Return the lines without code and addresses, where a question mark asks nothing."""
    prose = _LITERAL.sub("…", _CODE_BLOCK.sub("", reply[-_LONGEST_REPLY:]))
    return [line for line in prose.replace("’", "'").splitlines() if _sentences(line)]


def _closing(lines: list[str]) -> list[str]:
    """Return the sentences of the last line, or of the line that introduces a closing list."""
    own_lines = [line for line in lines if not _ITEM.match(line)] or lines
    return _sentences(own_lines[-1]) if own_lines else []


def _sentences(line: str) -> list[str]:
    said = [one for one in _SENTENCE_END.split(line.strip()) if re.search(r"[\w?？]", one)]
    return [one for one in said if not re.fullmatch(_COURTESY, _plain(one))]


def _plain(sentence: str) -> str:
    words = _DECORATION.sub("", sentence).lower()
    return words or sentence
