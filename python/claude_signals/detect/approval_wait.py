"""Claude stands still at a permission prompt."""

from __future__ import annotations

import re
import statistics
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from claude_signals.base.text import code_span, duration, plural
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import (
    ANY_WORK,
    Description,
    Kind,
    Recurrence,
    Settings,
    by_subject,
)
from claude_signals.detect.timeline import DIALOGUES, Call, Timeline
from claude_signals.shell import programs, syntax
from claude_signals.transcripts import events
from claude_signals.transcripts.events import TimedTurn

NAME = "approval_wait"
_EDITS = "edits"
_CALLS = "calls"

# Seconds.
_LONG_IF_RECORDED = 10.0
_LONG_IF_INFERRED = 30.0
_LONGEST_COUNTED = 600.0  # After that the person was away, and would have been all the same.
_WORTH_TELLING = 120.0
_HOOK_RECORD_LAG = 3.0
_FEWEST_SESSIONS = 3
_MOST_NAMED = 3

_SELDOM_ASKS = ("bypassPermissions", "dontAsk", "auto")
_GOT_APPROVAL = (events.OK, events.ERROR, events.BACKGROUND)
_QUICK_TOOLS = ("Read", "Skill")
_QUICK_PROGRAMS = frozenset((
    "[", "awk", "basename", "cat", "cd", "chmod", "cut", "date", "diff", "dirname", "echo",
    "export", "file", "grep", "head", "jq", "ln", "ls", "mkdir", "mv", "printf", "pwd", "rg", "sed",
    "sort", "stat", "tail", "test", "touch", "tr", "true", "uniq", "wc", "which",
))  # fmt: skip
_QUICK_STEP = re.compile(
    r"git (?:add|branch|checkout|commit|diff|fetch|log|mv|push|remote|reset|restore|rev-parse|rm"
    r"|show|stash|status|switch|tag)\b|gh (?:api|(?:pr|issue) (?:create|diff|edit|list|view))\b"
)
_MAKES_IT_SLOW = re.compile(r"tail -\w*[fF]|grep -\w*[rR].* [/~]|--paginate|\b(?:while|until)\b")
_MOST_OUTPUT_WITHOUT_A_HOOK = 1500  # Characters, from a commit or a push.


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """One for each long wait. Newer transcripts record it; in others it is inferred."""
    calls = timeline.threads[""]
    lost = _LostTime(timeline.header.turns)
    unexplained = []
    for call, seconds in zip(calls, _times_taken(calls)):
        event = call.event
        if event.tool in DIALOGUES or event.status not in _GOT_APPROVAL:
            lost.take(call, seconds)
        elif event.waited is not None:
            lost.take(call, event.waited)
            if event.waited >= _LONG_IF_RECORDED:
                yield _occurrence(timeline, call, event.waited)
        elif seconds > _LONG_IF_INFERRED:
            unexplained.append((call, seconds - _in_hooks(timeline, call), _is_quick(call)))
    # A turn's wait is put down first to the calls that take no time of their own.
    for call, seconds, is_quick in sorted(unexplained, key=lambda one: not one[2]):
        waited = lost.take(call, seconds)
        if waited is None:
            waited = seconds if is_quick and call.event.mode not in _SELDOM_ASKS else 0.0
        if waited > _LONG_IF_INFERRED:
            yield _occurrence(timeline, call, waited)


def _times_taken(calls: list[Call]) -> Iterator[float]:
    """Each call's own time: it waits for the rest of its message, and for the calls before it."""
    by_message: dict[str, list[Call]] = {}
    for call in calls:
        by_message.setdefault(call.event.message_id, []).append(call)
    free = 0.0
    for call in calls:
        event = call.event
        seconds = event.time - max(event.started, free)
        if seconds > _LONG_IF_INFERRED and event.message_id:
            starts = (one.event.started for one in by_message[event.message_id])
            seconds = min(seconds, event.time - max(at for at in starts if at <= event.time))
        yield seconds
        free = max(free, event.time)


def _in_hooks(timeline: Timeline, call: Call) -> float:
    start, end = call.event.started, call.event.time + _HOOK_RECORD_LAG
    runs = (run for run in timeline.header.hook_runs if start <= run.time <= end)
    return sum(run.seconds or 0.0 for run in runs if run.event.endswith("ToolUse"))


class _LostTime:
    """How long each turn stood still for the person, less what has been put down to a call."""

    def __init__(self, turns: list[TimedTurn]) -> None:
        self._turns = turns
        self._ends = [turn.time for turn in turns]
        self._left = [turn.waited for turn in turns]

    def take(self, call: Call, seconds: float) -> float | None:
        """Return how many of the call's seconds can be a wait; None if its turn was not timed."""
        at = bisect_left(self._ends, call.event.time)
        if at == len(self._turns):
            return None
        turn = self._turns[at]
        if call.event.started < turn.time - turn.seconds - turn.waited:
            return None
        taken = min(max(seconds, 0.0), self._left[at])
        self._left[at] -= taken
        return taken


def _is_quick(call: Call) -> bool:
    event = call.event
    if not event.is_shell:
        return event.action == events.EDIT or event.tool in _QUICK_TOOLS
    may_run_hooks = any(step.program in programs.GIT_HOOKS for step in call.steps)
    if call.check or (may_run_hooks and event.output_size > _MOST_OUTPUT_WITHOUT_A_HOOK):
        return False
    return not _MAKES_IT_SLOW.search(event.target) and all(map(_is_quick_step, call.steps))


def _is_quick_step(step: syntax.Step) -> bool:
    return step.program in _QUICK_PROGRAMS or bool(_QUICK_STEP.match(" ".join(step.unwrapped[:3])))


def _occurrence(timeline: Timeline, call: Call, seconds: float) -> Occurrence:
    is_recorded = call.event.waited is not None
    verb = "waited" if is_recorded else "seems to have waited"
    context = f"A call {verb} {duration(seconds)} for approval"
    subject = _EDITS if call.event.action == events.EDIT else _CALLS
    return replace(
        timeline.occurrence(NAME, "low", [call.index], context, subject),
        program=call.program,
        seconds=min(seconds, _LONGEST_COUNTED),
        is_signal=False,
        details={} if is_recorded else {"inferred": "yes"},
    )


def group(occurrences: list[Occurrence]) -> dict[str, list[Occurrence]]:
    """Edits and other calls are told together if neither is worth telling alone."""
    apart = by_subject(occurrences)
    is_split = len(apart) > 1 and not any(map(_is_worth_telling, apart.values()))
    return {_CALLS: occurrences} if is_split else apart


def _is_worth_telling(waits: list[Occurrence]) -> bool:
    sessions = {one.session_id for one in waits}
    return len(sessions) >= _FEWEST_SESSIONS and sum(one.seconds for one in waits) >= _WORTH_TELLING


def describe(found: Recurrence) -> Description | None:
    if not _is_worth_telling(found.occurrences):
        return None
    waits = [one.seconds for one in found.occurrences]
    is_inferred = any("inferred" in one.details for one in found.occurrences)
    is_of_edits = found.subject == _EDITS
    commonest = Counter(one.program for one in found.occurrences).most_common(_MOST_NAMED)
    named = ", ".join(f"{code_span(name, 40)} ({count})" for name, count in commonest if count > 1)
    sentences = [
        f"Claude stood still at {plural(len(waits), 'permission prompt')},"
        f" usually for {duration(statistics.median(waits))}.",
        f"Most often for {named}." if named and not is_of_edits else "",
        "That is inferred from how long calls and turns took." if is_inferred else "",
        f"No wait counts for more than {duration(_LONGEST_COUNTED)}.",
    ]
    return Description(
        title=f"{'Edits' if is_of_edits else 'Commands'} wait a long time for your approval",
        cause=" ".join(filter(None, sentences)),
        fix="To see a prompt sooner, turn on notifications in `/config`. What must be approved is"
        " for you alone to decide, with `/permissions` and the permission mode.",
        step="/permissions",
        chances=list(events.EDIT_TOOLS) if is_of_edits else [ANY_WORK],
        is_cost_inferred=is_inferred,
    )


KIND = Kind(NAME, detect, describe, group=group, needs_person=True, is_friction=False)
