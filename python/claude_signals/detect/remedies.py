"""Find what got past an error: the next related command that ran, and what it changed."""

from __future__ import annotations

from collections.abc import Sequence

from claude_signals.detect import changes, shell
from claude_signals.detect import error_shapes as shapes
from claude_signals.detect.changes import Attempt
from claude_signals.detect.faults import Fault
from claude_signals.detect.findings import Remedy
from claude_signals.detect.similarity import similarity
from claude_signals.detect.timeline import Call
from claude_signals.text import code_span

LOOK_AHEAD = 25  # Calls of any tool.
_MOST_COMMANDS = 5
_MOST_STEPS = 12
_LONGEST_WAIT = 900
_ASKS_FOR_HELP = frozenset(("--help", "-h", "help", "--version"))


def remedy_for(failed: Call, later: Sequence[Call]) -> Remedy | None:
    fault = failed.fault
    if fault is None:
        return None
    following = [
        call
        for call in later
        if call.event.started - failed.event.time < _LONGEST_WAIT
        and call.event.message_id != failed.event.message_id  # Sent before the error was seen.
    ]
    if fault.kind == shapes.MISSING_TOOL:
        return _stand_in(failed, fault, following)
    if fault.step is None:
        return None
    before = Attempt(failed.event, fault.step)
    commands = [call for call in following if call.event.is_shell][:_MOST_COMMANDS]
    candidates: list[Attempt] = []
    for call in (call for call in commands if call.got_through):
        if call.event.target == failed.event.target and call.event.cwd == failed.event.cwd:
            break  # It mended itself, or something else did.
        for step in shell.parse(call.event.target)[:_MOST_STEPS]:
            if _ASKS_FOR_HELP.intersection(step.words) <= set(before.words):
                candidates.append(Attempt(call.event, step))
    candidates.sort(key=lambda after: similarity(after.step.text, before.step.text), reverse=True)
    found = (changes.between(fault, before, after) for after in candidates[:_MOST_COMMANDS])
    return next(filter(None, found), None)


def _stand_in(failed: Call, fault: Fault, following: Sequence[Call]) -> Remedy | None:
    """For a skill, agent or tool that does not exist: a call that carries the same name."""
    name = fault.subject.rpartition(":")[2].lower()
    for call in (call for call in following if call.got_through):
        event = call.event
        if event.tool == failed.event.tool and name in event.target.lower():
            candidates = [f"{event.tool} {event.target}"]
        else:
            steps = shell.parse(event.target) if event.is_shell else ()
            heads = [step.words[:3] for step in steps if not shell.only_shows(step)]
            candidates = [
                " ".join(head[: head.index(name) + 1][-2:]) for head in heads if name in head
            ]
        if candidates:
            missing = f"{failed.event.tool} {failed.event.target}".strip()
            change = f"use {code_span(candidates[0], 60)} instead"
            return Remedy(missing, candidates[0], change, f"use {candidates[0]}")
    return None
