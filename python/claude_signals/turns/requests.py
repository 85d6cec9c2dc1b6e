"""Tell how much a prompt says about what the work is for. Its wording is read best in English."""

from __future__ import annotations

import re

from claude_signals.detect.prompts import own_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

    Strength = Literal[0, 1, 2]

NONE: Final = 0  # Assent, or a step such as committing that follows any work.
WEAK: Final = 1  # A question, a remark or pasted output. It may concern the work at hand.
FIRM: Final = 2  # An order that names its own object.

_OWN_WORDS = 600  # The rest of a longer prompt is detail, or pasted.
_FEWEST_WORDS = 2  # That name something: "fix both" has one.
_FEWEST_IDEOGRAPHS = 8
_LETTERS = 0.7  # Their least share in prose.
_CLAUSE_END = r"[.!;。！](?:\s+|$)|(?<=[?？])\s*|\n|,? (?:and )?then "
_PASTED = (
    r"(?m)^(?:```|\s*[$>\[{<❯✖]|\s+at |Traceback|npm (?:ERR|error)|FAIL|E {3}|[-=_]{3}|\S+:\d+"
    r"|(?:\S+ )?(?i:[\w.]*(?:error|exception|warning|panic|fatal))(?:\[\w+\]| \w+\d+)?:"
    r"|\S+: .*(?:not found|No such file|denied))"
)
_LEAD_IN = (
    r"(?:(?:ok|okay|now|next|then|please|also|and|so|but|first|just|actually|hey|hi|claude|thanks|great"
    r"|good|nice|perfect|cool|alright|let'?s|(?:can|could|would|will) (?:you|we)|help me"
    r"|i(?: want| need|'d like| would like)(?: you)?(?: to)?|we (?:need|have) to|we should"
    r"|we need)\b\W*)*"
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A clause is told by its first word.
_AGREES = _words(
    "yes yeah yep yup sure no nope go proceed continue carry keep resume retry sounds looks lgtm"
    " agreed approved option thank sorry"
)
_ROUTINE = _words(
    "commit amend push pull rebase merge merged squash stage stash ship run rerun re-run try"
)
_STATES = _words(
    "i we you it this that these those there here the a an my our your its all both some still"
    " same maybe perhaps seems hmm wait oh ugh why what where which who how is are was were does"
    " did has isn aren doesn didn don should shouldn wouldn not nothing got getting"
)
_LOOKS = _words(
    "explain show tell describe list summarize summarise review check look see read have take"
    " investigate analyze analyse compare verify confirm give"
)
# These name nothing, wherever they stand.
_FILLER = _AGREES | _ROUTINE | _STATES
_FILLER |= _words(
    "ok okay please thanks do ahead on with to for of in and or me us them now too again as well so"
    " up off good great fine perfect right nice excellent really much very work works makes sense"
    " agree think let going one first second last other everything rest what said suggested plan"
    " proposed suggestion recommendation approach idea way create open make new pr prs pull request"
    " branch change changes commits message main master origin remote git tests done when can fix"
    " implement apply finish start left where from be will would like sound want"
)


def strength_of(prompt: str) -> Strength:
    """Return that of its strongest clause."""
    text = own_words(prompt[:_OWN_WORDS]).replace("’", "'")
    pasted = re.search(_PASTED, text)
    own = text[: pasted.start()] if pasted else text
    clauses = [clause.strip() for clause in re.split(_CLAUSE_END, own.lower())]
    strengths = [_of_clause(clause) for clause in clauses if clause]
    return max([*strengths, WEAK if pasted else NONE])


def changes_course(prompt: str) -> bool:
    """Return whether it drops what was asked before."""
    return bool(re.match(r"(?i)(?:no\W+)?(?:actually|forget|never ?mind|scratch|instead)", prompt))


def strength_of_command(typed: str) -> Strength:
    """Return that of a slash command. Its name stands for the verb, and options say nothing."""
    name, *arguments = typed.split()
    verb = re.split("[:/]", name)[-1].partition("-")[0]
    given = [word for word in arguments if not word.startswith("-")]
    if verb in _ROUTINE or "commit" in name:
        return NONE
    return FIRM if given and verb not in _LOOKS else WEAK


def _of_clause(clause: str) -> Strength:
    rest = re.sub(rf"^\W*{_LEAD_IN}", "", clause)
    words = re.findall(r"[^\W\d_][\w-]+", rest)
    ideographs = sum(letter >= "\u2e80" for letter in rest)
    named = [word for word in words if word not in _FILLER]
    verb = words[1] if words[1:] and words[0] == "do" else "".join(words[:1])  # "Do a rebase".
    if not words or verb in _ROUTINE or 0 < ideographs < _FEWEST_IDEOGRAPHS:
        return NONE
    is_polite_order = bool(re.search(r"\b(?:can|could|would|will) you\b", clause))
    is_question = clause.endswith(("?", "？")) and not is_polite_order
    is_order = not is_question and words[0] not in _AGREES | _STATES | _LOOKS
    # The verb of an order counts, though "fix" or "make" alone names nothing.
    count = len({words[0], *named}) if is_order else len(named)
    if count < _FEWEST_WORDS and not ideographs:
        return NONE
    is_prose = sum(letter.isalpha() or letter == " " for letter in rest) > _LETTERS * len(rest)
    points_back = not {"this", "that", "these", "those", "it"}.isdisjoint(words[1:2])
    names_its_object = count > _FEWEST_WORDS or not points_back
    return FIRM if is_order and is_prose and names_its_object else WEAK


def title_of(plan: str) -> str:
    """Return a plan's first heading, or else its opening."""
    text = plan.removeprefix("Implement the following plan:").strip()
    heading = re.match(r"#+ *(?:Plan\b\W*)?(.+ .+)", text)
    return f"Implement the plan: {heading[1] if heading else text}"
