"""Signals about tool calls. They hold for subagents and headless runs too."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from claude_signals.base.text import code_span, one_line
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.similarity import similarity
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell import command_errors
from claude_signals.shell.messages import generalise
from claude_signals.transcripts import events

Settings = Mapping[str, Any]

_LONGEST_PAUSE_IN_A_LOOP = 600
_FEWEST_RETRIES_WORTH_TELLING = 3


def tool_failure_cascade(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    for thread in timeline.threads.values():
        for run in _runs_of_failures(thread):
            messages = {call.event.message_id for call in run}
            if len(messages) >= settings["tagger.tool_failure_cascade_min"]:
                tool = run[0].event.tool
                context = f"{tool} failed {len(run)} times in a row"
                occurrence = timeline.wasted("tool_failure_cascade", "high", run, context)
                occurrence.subject = tool
                yield occurrence


def _runs_of_failures(thread: list[Call]) -> Iterator[list[Call]]:
    """By tool. An edit that succeeds is progress, and ends every run."""
    runs: dict[str, list[Call]] = {}
    for call in thread:
        event = call.event
        if event.status == events.OK and not call.error:
            for tool in list(runs) if event.tool in events.EDIT_TOOLS else [event.tool]:
                if tool in runs:
                    yield runs.pop(tool)
        elif call.failed or is_denied(call):
            runs.setdefault(event.tool, []).append(call)
    yield from runs.values()


def is_denied(call: Call) -> bool:
    return call.event.status == events.DENIED and command_errors.GUARD_MARK not in call.event.text


def retry_loop(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    for thread in timeline.threads.values():
        for loop in _repeated_failures(thread, settings["tagger.retry_similarity"]):
            if len(loop) >= settings["tagger.retry_loop_min"] and _stood_still(loop):
                context = f"{code_span(loop[0].program)} failed the same way {len(loop)} times"
                yield timeline.wasted("retry_loop", "medium", loop, context)


def _repeated_failures(thread: list[Call], alike: float) -> list[list[Call]]:
    """Similar commands that failed for a shared reason, with no success of theirs between."""
    loops: list[list[Call]] = []
    running: list[list[Call]] = []
    for call in thread:
        if not call.event.is_shell or not (running or call.failed):
            continue
        since = call.event.started - _LONGEST_PAUSE_IN_A_LOOP
        running = [loop for loop in running[-10:] if loop[-1].event.time >= since]
        command = call.event.target
        same = [loop for loop in running if similarity(loop[-1].event.target, command) > alike]
        if not call.failed:
            running = [loop for loop in running if loop not in same]
        elif same and _outcome(call) & _outcome(same[-1][0]) and _is_stuck(same[-1][-1], call):
            same[-1].append(call)
        else:
            loops.append([call])
            running.append(loops[-1])
    return loops


def _outcome(call: Call) -> set[str]:
    if call.error:
        return {call.error.fingerprint}
    if call.check and call.check.failures:
        return set(call.check.failures)
    if call.check and call.check.summary:
        return {generalise(call.check.summary)}
    return {generalise(call.event.text.strip().rpartition("\n")[2])}


def _stood_still(loop: list[Call]) -> bool:
    outcomes = [_outcome(call) for call in loop]
    return any(one == other for one, other in zip(outcomes, outcomes[1:]))


def _is_stuck(earlier: Call, later: Call) -> bool:
    """Working down a list of lint or compile errors is progress, even while some remain."""
    is_test = later.check is not None and later.check.kind == "test"
    return is_test or _outcome(earlier) == _outcome(later)


def repeated_denials(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """A rule or a missing permission refused a call, and Claude tried it again."""
    denied: dict[str, list[Call]] = {}
    for call in filter(is_denied, timeline.calls):
        denied.setdefault(call.program, []).append(call)
    for program, calls in denied.items():
        if len({call.event.message_id for call in calls}) > 1:
            context = f"{code_span(program)} was denied {len(calls)} times"
            yield timeline.wasted("permission_friction", "medium", calls, context)


def context_churn(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    indices = [index for index, event in timeline.main if event.kind == events.COMPACTION]
    if len(indices) > settings["tagger.context_churn_threshold"]:
        context = f"The context was compacted {len(indices)} times"
        yield timeline.occurrence("context_churn", "medium", indices, context)


def api_error(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """One for each stretch in which the model could not be reached. Its time is the cost."""
    stretch: list[int] = []
    for index, event in timeline.main:
        if event.kind == events.API_ERROR:
            stretch.append(index)
        elif stretch and event.kind in (events.REPLY, events.THINKING, events.TOOL):
            yield from _outage(timeline, stretch, until=event.started or event.time)
            stretch = []
    if stretch:
        yield from _outage(timeline, stretch, until=timeline.events[stretch[-1]].time)


def _outage(timeline: Timeline, stretch: list[int], until: float) -> Iterator[Occurrence]:
    errors = [timeline.events[index] for index in stretch]
    final = [error for error in errors if error.status == events.ERROR]
    if final:
        occurrence = timeline.occurrence(
            "api_error", "medium", stretch, "An API error ended the turn"
        )
        occurrence.sample = one_line(final[0].text)
    elif len(errors) >= _FEWEST_RETRIES_WORTH_TELLING:
        context = f"A request to the API was retried {len(errors)} times"
        occurrence = timeline.occurrence("api_error", "low", stretch, context)
    else:
        return
    occurrence.seconds = min(max(until - errors[0].time, 0.0), 4 * 3600)
    yield occurrence
