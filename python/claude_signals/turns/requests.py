"""Follow which request the work is for. Prompts are told apart best in English."""

from __future__ import annotations

import re

from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line
from claude_signals.detect.prompts import own_words
from claude_signals.detect.protocols import Splitter
from claude_signals.detect.replies import asks_question
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal, TypedDict

    from claude_signals.detect.protocols import SplitterState
    from claude_signals.transcripts.events import Event

    Strength = Literal[0, 1, 2]

    class RequestsState(TypedDict, total=False):
        request: str  # What the latest work was for.
        asked_for: str  # What further work would be for.
        strength: Strength  # The least that a prompt needs to take the place of `asked_for`.
        has_question: bool  # Claude's latest reply ends with one.
        runs: SplitterState
        command: list[str]  # The uuid and words of one that Claude has not answered yet.


# A prompt's strength.
NONE: Final = 0  # Assent, or a step such as committing that follows any work.
WEAK: Final = 1  # A question, a remark or pasted output. It may concern the work at hand.
FIRM: Final = 2  # An order that names its own object.

_LONGEST_REQUEST = 200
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
_CHANGES_COURSE = r"(?i)(?:no\W+)?(?:actually|forget|never ?mind|scratch|instead)"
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


class Requests:
    """Feed it events in order, and tell it of work and commits. All is kept in `state`."""

    def __init__(self, state: RequestsState) -> None:
        self._state = state

    def take(self, event: Event) -> None:
        if event.agent:
            return
        self._follow_command(event)
        if event.kind in events.TYPED:
            self._take_prompt(event)
        elif event.kind == events.PLAN:
            self._ask(_title_of(event.text), FIRM)
        elif event.kind == events.REPLY:
            self._state["has_question"] = asks_question(event.text)
        elif event.tool == "ExitPlanMode" and event.status == events.OK:
            plan = str((event.input or {}).get("plan") or "")
            if plan and not self._has_waiting_order():
                self._ask(_title_of(plan), FIRM)

    def note_work(self) -> None:
        """From now on, only a new order takes the request's place."""
        self._state["request"] = self._state.get("asked_for", "")
        self._state["strength"] = FIRM

    def note_commit(self) -> None:
        """From now on, a question or a remark is likely to be about other work."""
        self._state["strength"] = WEAK

    def _follow_command(self, event: Event) -> None:
        """Take a slash command for a prompt once Claude answers it, as it does no built-in one."""
        began, _ = Splitter(self._state.setdefault("runs", {})).run_of(event)
        uuid, typed = self._state.pop("command", None) or ("", "")
        if event.kind == events.COMMAND:
            self._state["command"] = [event.uuid, _kept(f"/{event.target} {event.text}")]
        elif typed and uuid == began:
            self._ask(typed, _strength_of_command(typed))

    def _take_prompt(self, prompt: Event) -> None:
        strength = _strength_of(prompt.text)
        if prompt.kind == events.QUEUED:  # Typed during the work, it is mostly about that work.
            strength = WEAK if strength == FIRM else NONE
        is_answer = self._state.get("has_question") and self._has_waiting_order()
        if not is_answer or re.match(_CHANGES_COURSE, prompt.text):
            self._ask(prompt.text, strength)

    def _has_waiting_order(self) -> bool:
        """Whether the person gave an order on which no work has been done yet."""
        is_new = self._state.get("asked_for") != self._state.get("request")
        return is_new and self._state.get("strength") == FIRM

    def _ask(self, text: str, strength: Strength) -> None:
        if not self._state.get("asked_for") or strength >= self._state.get("strength", FIRM):
            self._state["asked_for"] = _kept(text)
            self._state["strength"] = strength or WEAK


def _kept(text: str) -> str:
    return one_line(redact(text[:5000]), _LONGEST_REQUEST)


def _strength_of(prompt: str) -> Strength:
    """Return that of its strongest clause."""
    text = own_words(prompt[:_OWN_WORDS]).replace("’", "'")
    pasted = re.search(_PASTED, text)
    own = text[: pasted.start()] if pasted else text
    clauses = [clause.strip() for clause in re.split(_CLAUSE_END, own.lower())]
    strengths = [_of_clause(clause) for clause in clauses if clause]
    return max([*strengths, WEAK if pasted else NONE])


def _strength_of_command(typed: str) -> Strength:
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


def _title_of(plan: str) -> str:
    """Return a plan's first heading, or else its opening."""
    text = plan.removeprefix("Implement the following plan:").strip()
    heading = re.match(r"#+ *(?:Plan\b\W*)?(.+ .+)", text)
    return f"Implement the plan: {heading[1] if heading else text}"
