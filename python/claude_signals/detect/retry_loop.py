"""A command is run again and again, and fails the same way."""

from __future__ import annotations

from collections.abc import Iterator

from claude_signals.base.text import code_span
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import Description, Kind, Recurrence, Settings
from claude_signals.detect.similarity import similarity
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell.messages import generalise

NAME = "retry_loop"
_LONGEST_PAUSE_IN_A_LOOP = 600


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    for thread in timeline.threads.values():
        for loop in _repeated_failures(thread, settings["tagger.retry_similarity"]):
            if len(loop) >= settings["tagger.retry_loop_min"] and _stood_still(loop):
                context = f"{code_span(loop[0].program)} failed the same way {len(loop)} times"
                yield timeline.wasted(NAME, "medium", loop, context)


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


def describe(found: Recurrence) -> Description:
    return Description(
        title=f"{code_span(found.subject, 60)} is run again and again with the same failure",
        cause="The failure's message does not lead Claude to its cause.",
        fix=f"Say in {found.history.instructions} how to diagnose this command's failures.",
        chances=found.programs,
    )


KIND = Kind(NAME, detect, describe, retro_advice="Find the cause before running it again.")
