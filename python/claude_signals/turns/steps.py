"""Follow the work that Claude says is still to do. Its wording is read in English only."""

from __future__ import annotations

import re

from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line
from claude_signals.detect.replies import prose_lines
from claude_signals.shell.edits import files_changed
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from claude_signals.transcripts.events import Event

    class StepsState(TypedDict, total=False):
        steps: list[str]
        are_of_this_turn: bool  # Then any call may be one of them.
        may_be_taken: bool  # The next reply replaces them, even if it states none.


_LONGEST_REPLY = 6000  # Its end counts.
_LONGEST_STEP = 160
_MOST_STEPS = 8
# No expression is compiled for a reply without one of these.
_CUES = (
    "next", "remain", "still", "left", "to do", "todo", "to-do", "pending", "outstanding", "yet",
    "not done", "'ll ", " will ", "let me", "going to", "need to",
)  # fmt: skip
_ITEM = r"(?:[-*+•]|\d+[.)])\s+(?:\[ \]\s*)?"
_PIECE = r"(?:work|tasks?|steps?|items?|things?|actions?|pieces?)"
_LABEL = (
    r"(?:(?:the|my|recommended|immediate|revised|two|three|a few|one|here(?:'s| is| are)) )*"
    rf"(?:(?:next|(?:still )?(?:remaining|pending|outstanding))(?: {_PIECE})?|next up|up next"
    rf"|(?:{_PIECE} )?(?:remaining|remains?|left|(?:still |left )?to[ -]?do)|still (?:open|needed)"
    r"|what(?:'s| is)? (?:next|left|remain(?:s|ing))|not (?:yet done|done yet))"
    r"(?: (?:to do|is|are|from the \w+ plan|for (?:the )?next session))?"
)
_INTENDS = (
    r"(?:(?:next|now|then|first|after that|finally),? )*"
    r"(?:i'll|i will|i(?:'m| am) going to|let me|(?:i|we) still (?:need|have) to|i haven't"
    r"|i have not|(?:i|we) need to"
    rf"|(?:the|my) (?:\w+ )?(?:next|remaining) {_PIECE} (?:is|are)(?: to)?"
    r"|(?:what|all that)(?:'s| is)? (?:left|remains) is(?: to)?)"
    r" (?:(?:now|just|only|also|first|yet) )*"
)
_UNDONE = (
    rf"^remaining (?:\w+ )?{_PIECE} (?:is|are) "
    r"|\bstill needs? (?:to be \w+|\w+ing|\w+tion|work)\b"
    r"|\bremains? to be (?!seen)|\b(?:is|are) still to do\b"
    r"|(?:\bnot yet|(?:\bnot|n't)(?: been)?(?= \w+ yet))"
    r" (?:done|implemented|written|wired|migrated|updated|ported|converted)\b"
)
# An offer, a courtesy, or something for the person to do.
_NOT_CLAUDES = (
    r"\?|\b(?:you|say the word|optional\w*|if (?:needed|desired|wanted)|could|might|maybe|consider"
    r"|happy to|feel free|nice to have|in (?:the )?future|next time|from now on|going forward)\b"
)
# These leave nothing to take up, or nothing that a note's list of files does not show.
_NO_WORK = (
    r"(?:none|nothing|n/a|no|all done|commit\w*|push\w*|merge\w*|stage|wait|review"
    r"|(?:open|create) (?:a|the) (?:pr|pull))\b|\d+\W*$|\[x\]|✅|~~"
)
# After "I'll", these only look, talk or refrain.
_NO_DEED = (
    r"(?:hold|stop|leave|keep|be|report|let|tell|ping|remember|note|read|look|see|check|examine"
    r"|search|find|think|explain|summari[sz]e|show|know|avoid|use|stay|stand|watch|monitor|take a"
    r"|not|never|help|make sure|pause|ask|admit|assume|skip|verify|confirm|double-check|mark)\b"
)


def follow(state: StepsState, event: Event) -> None:
    """Keep the latest steps in `state`. They outlast a turn that only talks or commits."""
    if event.kind in events.OPENS_A_TURN:
        state["are_of_this_turn"] = False
    elif event.kind == events.REPLY and not event.agent:
        stated = stated_in(event.text)
        if state.pop("may_be_taken", False) or stated:
            state["steps"] = [one_line(redact(step), _LONGEST_STEP) for step in stated]
            state["are_of_this_turn"] = True
    elif event.tool == "ExitPlanMode":
        state["steps"] = []  # The plan replaces them, and may go to a fresh session.
    elif event.kind == events.NOTICE:  # A subagent or a background task has ended.
        state["may_be_taken"] = True
    elif event.kind == events.TOOL and state.get("steps"):
        is_work = files_changed(event) or (event.is_shell and "git " not in event.target)
        if is_work or state.get("are_of_this_turn"):
            state["may_be_taken"] = True


def stated_in(reply: str) -> list[str]:
    """Return the items under a heading such as "Next steps", and sentences such as "Next I'll…"."""
    text = reply[-_LONGEST_REPLY:].replace("’", "'").replace("**", "")
    if not any(cue in text.lower() for cue in _CUES):
        return []
    lines = [line for line in prose_lines(text) if not line.lstrip().startswith((">", "|"))]
    found = _under_labels(lines) or _in_sentences(lines[-3:])
    steps = [step.strip(" :") for step in found if _is_work(step)]
    return list(dict.fromkeys(steps))[:_MOST_STEPS]


def _under_labels(lines: list[str]) -> list[str]:
    found: list[str] = []
    for number, line in enumerate(lines):
        for sentence in _sentences(line.lstrip("#-* ")):
            if label := re.fullmatch(rf"(?i)\W*{_LABEL}(?:(?::| [—–-] )\s*(.*))?", sentence):
                found += [label[1]] if label[1] else _listed(lines[number + 1 :])
    return found


def _listed(lines: list[str]) -> list[str]:
    """Return the outer items of the list that these lines begin with, or else their first."""
    items = []
    for line in lines:
        if item := re.match(_ITEM, line):
            items.append(line[item.end() :])
        elif not line[0].isspace():
            break
    return items or [
        line for line in lines[:1] if not line.startswith("#") and not line.endswith(":")
    ]


def _in_sentences(lines: list[str]) -> list[str]:
    said = (one for line in lines for one in _sentences(re.sub(rf"^\s*{_ITEM}", "", line)))
    return [one for one in said if _tells_of_work(one.lower())]


def _tells_of_work(sentence: str) -> bool:
    intent = re.match(_INTENDS, sentence)
    if not intent:
        return bool(re.search(_UNDONE, sentence))
    if "i have" in intent[0] and "yet" not in sentence:
        return False  # "I haven't touched the config" may be all that was wanted.
    return not re.match(_NO_DEED, sentence[intent.end() :])


def _sentences(line: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+(?=[A-Z`])", line.strip())


def _is_work(step: str) -> bool:
    words = re.sub("`[^`]*`", "code", step).lower()
    deed = re.sub(f"^{_INTENDS}", "", words)
    return " " in step and not re.search(_NOT_CLAUDES, words) and not re.match(_NO_WORK, deed)
