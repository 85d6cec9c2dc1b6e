"""Measure a session's runs: their time, tokens, phases and subagents."""

from __future__ import annotations

import heapq
from collections.abc import Collection
from operator import attrgetter

from msgspec.structs import replace

from claude_signals.base.text import short_hash
from claude_signals.detect.findings import Spent, WorkRun
from claude_signals.detect.protocols import SESSION, Splitter
from claude_signals.shell.edits import files_changed
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event
from claude_signals.transcripts.rewinds import without_rewound

PREFIX = "run-"
HEADLESS = "headless"  # Scripts would otherwise set the budget of the person's own sessions.

_FEWEST_CALLS = 3
_OPENINGS = (events.COMMAND, events.REWIND)
# A fork goes its own way from a prompt, and may lack all before a compaction.
_TURN_STARTS = (*events.OPENS_A_TURN, events.COMPACTION, events.REWIND)
# Seconds of silence that are a pause: before the person's next turn, and within one of Claude's.
_PAUSE_BETWEEN_TURNS = 15 * 60
_PAUSE_IN_A_TURN = 3600


def substantial_runs(session_events: list[Event], headless: bool = False) -> list[WorkRun]:
    """Return the runs that made an edit, three calls, or one call under a command."""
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
            current = _take_opening(current, run[0] or event.uuid)
            stretches.setdefault(run, []).append(current)
            previous = run
        current.append(event)
    return stretches


def _take_opening(stretch: list[Event], uuid: str) -> list[Event]:
    """Remove and return the stretch's last events, if they open the run that `uuid` begins.

    Only Claude's answer shows that a command began a run. A rewind has the next prompt's uuid.
    """
    opening: list[Event] = []
    while stretch and stretch[-1].kind in _OPENINGS and stretch[-1].uuid == uuid:
        opening.insert(0, stretch.pop())
    return opening


def _measure(
    protocol: str, stretches: list[list[Event]], own: list[Event], calls: list[Event]
) -> WorkRun:
    by_agent: dict[str, int] = {}
    for event in own:
        if event.agent:
            by_agent[event.agent] = by_agent.get(event.agent, 0) + event.tokens
    # A subagent's own transcript may be gone.
    started = sum(call.tool in events.AGENT_TOOLS and call.status != events.ERROR for call in calls)
    turns = _turns(own)
    return WorkRun(
        id=PREFIX + _key_of(own[0]),
        protocol=protocol,
        spans=[span for stretch in stretches for span in _working_spans(stretch)] or [[0.0, 0.0]],
        tool_calls=len(calls),
        agent_count=max(started, len(by_agent)),
        tokens_per_phase=_by_phase(turns.values()),
        tokens_per_agent=by_agent,
        turns=turns,
    )


def _working_spans(stretch: list[Event]) -> list[list[float]]:
    """Return the time from the first event to the last, less pauses and what was rewound."""
    spans: list[list[float]] = []
    for event in sorted((one for one in stretch if one.time), key=attrgetter("time")):
        pause = _PAUSE_BETWEEN_TURNS if event.kind in events.OPENS_A_TURN else _PAUSE_IN_A_TURN
        if spans and event.kind != events.REWIND and event.time - spans[-1][1] <= pause:
            spans[-1][1] = event.time
        else:
            spans.append([event.time, event.time])
    return spans


def _turns(own: list[Event]) -> dict[str, Spent]:
    """Return what each turn spent. Plan is before the run's first edit, review after its last."""
    positions = range(len(own))
    first = next((at for at in positions if files_changed(own[at])), len(own))
    last = next((at for at in reversed(positions[first:]) if files_changed(own[at])), first)
    starts = {_key_of(own[0]): 0}
    for at, event in enumerate(own):
        if event.kind in _TURN_STARTS and not event.agent:
            starts.setdefault(_key_of(event), at)
    tokens = [event.tokens for event in own]
    ends = [*list(starts.values())[1:], len(own)]
    return {
        key: Spent(
            calls=sum(event.kind == events.TOOL for event in own[start:end]),
            plan=sum(tokens[start : min(end, first)]),
            implement=sum(tokens[max(start, first) : min(end, last + 1)]),
            review=sum(tokens[max(start, last + 1) : end]),
        )
        for (key, start), end in zip(starts.items(), ends)
    }


def _key_of(event: Event) -> str:
    return short_hash(event.uuid, str(event.time))


def _by_phase(turns: Collection[Spent]) -> dict[str, int]:
    return {
        "plan": sum(turn.plan for turn in turns),
        "implement": sum(turn.implement for turn in turns),
        "review": sum(turn.review for turn in turns),
    }


def joined(run: WorkRun, copy: WorkRun) -> WorkRun:
    """Return a run together with a fork's copy of it. A turn that both hold counts once."""
    turns = {**run.turns, **copy.turns}
    for key in run.turns.keys() & copy.turns.keys():
        # The larger is whole: a fork lacks the subagents' files, and may begin in mid-turn.
        turns[key] = max(copy.turns[key], run.turns[key], key=attrgetter("tokens"))
    spans: list[list[float]] = []
    for start, end in sorted([*run.spans, *copy.spans]):
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    by_agent = {**copy.tokens_per_agent, **run.tokens_per_agent}
    return replace(
        run,
        spans=spans,
        tool_calls=sum(turn.calls for turn in turns.values()),
        agent_count=max(run.agent_count, copy.agent_count, len(by_agent)),
        tokens_per_phase=_by_phase(turns.values()),
        tokens_per_agent=by_agent,
        turns=turns,
    )
