"""Measure a session's runs: their time, tokens, phases and subagents."""

from __future__ import annotations

import heapq
from operator import attrgetter

from claude_signals.base.text import short_hash
from claude_signals.detect.findings import WorkRun
from claude_signals.detect.protocols import SESSION, Splitter
from claude_signals.shell.edits import files_changed
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event
from claude_signals.transcripts.rewinds import without_rewound

PREFIX = "run-"
HEADLESS = "headless"  # Scripts would otherwise set the budget of the person's own sessions.

_FEWEST_CALLS = 3
# Seconds of silence that are a pause: before the person's next turn, and within one of Claude's.
_PAUSE_BETWEEN_TURNS = 15 * 60
_PAUSE_IN_A_TURN = 3600


def substantial_runs(session_events: list[Event], headless: bool = False) -> list[WorkRun]:
    """A question and its answer are no run: it takes an edit, a command's work, or three calls."""
    runs = []
    for (began, protocol), stretches in _split(without_rewound(session_events)).items():
        own = [event for stretch in stretches for event in stretch]
        calls = [event for event in own if event.kind == events.TOOL]
        is_substantial = len(calls) >= (1 if began else _FEWEST_CALLS)
        if is_substantial or any(map(files_changed, calls)):
            name = HEADLESS if headless and protocol == SESSION else protocol
            runs.append(_measure(name, stretches, own, calls))
    return runs


def _split(session_events: list[Event]) -> dict[tuple[str, str], list[list[Event]]]:
    main = [event for event in session_events if not event.agent]
    when = attrgetter("time")
    others = sorted((event for event in session_events if event.agent), key=when)
    splitter = Splitter()
    stretches: dict[tuple[str, str], list[list[Event]]] = {}
    current: list[Event] = []
    previous = None
    for event in heapq.merge(main, others, key=when) if others else main:
        run = splitter.run_of(event)
        if run != previous:
            # Only Claude's answer shows that a command began a run, so the command moves over.
            current = [current.pop()] if current and current[-1].uuid == run[0] != "" else []
            stretches.setdefault(run, []).append(current)
            previous = run
        current.append(event)
    return stretches


def _measure(
    protocol: str, stretches: list[list[Event]], own: list[Event], calls: list[Event]
) -> WorkRun:
    by_agent: dict[str, int] = {}
    for event in own:
        if event.agent:
            by_agent[event.agent] = by_agent.get(event.agent, 0) + event.tokens
    # A subagent's own transcript may be gone.
    started = sum(call.tool in events.AGENT_TOOLS and call.status != events.ERROR for call in calls)
    return WorkRun(
        PREFIX + short_hash(own[0].uuid, str(own[0].time)),
        protocol,
        [span for stretch in stretches for span in _working_spans(stretch)] or [[0.0, 0.0]],
        len(calls),
        max(started, len(by_agent)),
        _phases(own),
        by_agent,
    )


def _working_spans(stretch: list[Event]) -> list[list[float]]:
    """From the first event to the last, without pauses and without what was rewound."""
    spans: list[list[float]] = []
    for event in sorted((one for one in stretch if one.time), key=attrgetter("time")):
        pause = _PAUSE_BETWEEN_TURNS if event.kind in events.OPENS_A_TURN else _PAUSE_IN_A_TURN
        if spans and event.kind != events.REWIND and event.time - spans[-1][1] <= pause:
            spans[-1][1] = event.time
        else:
            spans.append([event.time, event.time])
    return spans


def _phases(own: list[Event]) -> dict[str, int]:
    """Plan is before the first edit and review after the last. Without an edit, all is plan."""
    positions = range(len(own))
    first = next((at for at in positions if files_changed(own[at])), len(own))
    last = next((at for at in reversed(positions[first:]) if files_changed(own[at])), first)
    tokens = [event.tokens for event in own]
    return {
        "plan": sum(tokens[:first]),
        "implement": sum(tokens[first : last + 1]),
        "review": sum(tokens[last + 1 :]),
    }
