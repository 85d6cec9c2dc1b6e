"""Retrospectives: one for each substantial run, and lessons from what recurs in them."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec
from msgspec import UNSET, Struct, UnsetType

from claude_signals.base import clock
from claude_signals.base.settings.config import Config
from claude_signals.detect.findings import Session
from claude_signals.detect.protocols import protocol_of
from claude_signals.detect.runs import PREFIX
from claude_signals.lessons import ids
from claude_signals.lessons.runs import advice, retro_files, velocity
from claude_signals.lessons.runs.gates import Result, gates_of
from claude_signals.lessons.runs.history import Evidence, Execution, executions
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store

_WRITTEN_BY_SCAN = 10  # The latest runs. Older ones get their file when they are asked for.
_LEARNED_FROM = 100  # The latest runs.
_RECURS_AT = 2  # Sessions.
_MOST_CITED = 10


class CheckCounts(Struct):
    passed: int
    failed: int
    flaky: int


class GateResult(Struct, omit_defaults=True):
    check: str
    result: Result
    reason: str = ""


class RetroSignal(Struct):
    type: str
    severity: str
    context: str


class Recommendation(Struct):
    text: str
    evidence: str
    uuids: list[str]


class Retro(Struct, kw_only=True):
    """The fields of a retro's file, in their order."""

    id: str
    protocol: str
    recommendations: list[Recommendation]
    project: str
    session_id: str
    started_at: str
    completed_at: str
    wall_clock_seconds: float
    tool_calls: int
    agent_count: int
    tokens_used: int
    tokens_reliable: bool
    tokens_per_phase: dict[str, int] | UnsetType = UNSET
    tokens_per_agent: dict[str, int] | UnsetType = UNSET
    checks: CheckCounts
    gates: list[GateResult]
    signals: list[RetroSignal]
    path: str | UnsetType = UNSET


def refresh(
    store: Store,
    config: Config,
    project: str,
    sessions: list[Session],
    patterns: Sequence[Pattern],
) -> None:
    """Do a scan's step for one project: velocity, the latest retros, and lessons from them."""
    history = executions(sessions)
    velocity.publish(history, config, store.project(project))
    run_ids, session_ids = {one.run.id for one in history}, {one.id for one in sessions}
    for checkout in store.project(project).checkouts:
        retro_files.remove_withdrawn(checkout, run_ids, session_ids)
    wanted = _wanted(history, config)
    _saved(store, config, wanted[-_WRITTEN_BY_SCAN:], patterns)
    if config["memory.auto_codify"] and config["memory.enabled"]:
        _codify(store, project, wanted[-_LEARNED_FROM:])


def find(
    store: Store, config: Config, project: str | None = None, since: float = 0.0, given: str = ""
) -> list[Retro]:
    """Save and return the retros, newest first. `given` begins a run's or session's id."""
    patterns = catalog.load(store, project)
    found: list[tuple[float, Retro]] = []
    for folder in [project] if project else store.projects():
        own = config.for_project(folder)
        history = _wanted(executions(store.sessions(folder)), own)
        chosen = [one for one in history if one.run.ended >= since and _is_named(one, given)]
        found += zip((one.run.ended for one in chosen), _saved(store, own, chosen, patterns))
    return [retro for _, retro in sorted(found, key=lambda pair: -pair[0])]


def _is_named(execution: Execution, given: str) -> bool:
    run_id = execution.run.id
    names = (run_id, run_id.removeprefix(PREFIX), *(one.id for one in execution.sessions))
    return any(name.startswith(given) for name in names)


def _wanted(history: list[Execution], config: Config) -> list[Execution]:
    """Return the runs whose protocol has retros switched on."""
    default = config["visibility.auto_retro"]
    is_on = {
        protocol_of(name): switches.get("auto_retro", default)
        for name, switches in config["protocols"].items()
    }
    return [one for one in history if is_on.get(one.run.protocol, default)]


def _saved(
    store: Store, config: Config, chosen: list[Execution], patterns: Sequence[Pattern]
) -> list[Retro]:
    """Make the runs' retros, and write their files."""
    if not chosen:
        return []
    muted = store.switched_on("mute")
    since = min(one.run.spans[0][0] for one in chosen)
    met = advice.by_occurrence([one for one in patterns if one.id not in muted], since)
    evidence = Evidence()
    made = []
    for execution in chosen:
        retro = _retro(execution, evidence, met, config)
        checkout = min(one.checkout for one in execution.sessions)
        retro.path = retro_files.save(checkout, retro.id, msgspec.to_builtins(retro))
        made.append(retro)
    return made


def _retro(
    execution: Execution, evidence: Evidence, patterns: dict[str, Pattern], config: Config
) -> Retro:
    run, session = execution.run, execution.session
    checks, friction = evidence.checks(execution), evidence.friction(execution)
    gates = gates_of(checks)
    tracks_cost = config["visibility.cost_tracking"]
    return Retro(
        id=run.id,
        protocol=run.protocol,
        recommendations=[
            Recommendation(one.text, one.evidence, one.uuids[:_MOST_CITED])
            for one in advice.for_run(gates, friction, patterns)
        ],
        project=session.project,
        session_id=session.id,
        started_at=clock.iso(run.spans[0][0]),
        completed_at=clock.iso(run.ended),
        wall_clock_seconds=run.seconds,
        tool_calls=run.tool_calls,
        agent_count=run.agent_count,
        tokens_used=run.tokens,
        tokens_reliable=execution.has_true_counts,
        tokens_per_phase=run.tokens_per_phase if tracks_cost else UNSET,
        tokens_per_agent=run.tokens_per_agent if tracks_cost else UNSET,
        checks=CheckCounts(
            passed=sum(check.passed is True for check in checks),
            failed=sum(check.passed is False for check in checks),
            flaky=sum(check.flaky for check in checks),
        ),
        gates=[GateResult(gate.command, *gate.outcome) for gate in gates if gate.has_outcome],
        signals=[RetroSignal(one.type, one.severity, one.context) for one in friction],
    )


def _codify(store: Store, project: str, history: list[Execution]) -> None:
    evidence = Evidence()
    seen_in: dict[tuple[str, str], set[str]] = {}
    for execution in history:
        checks = evidence.checks(execution)
        if all(check.passed for check in checks):
            continue
        for one in advice.for_gates(gates_of(checks)):
            seen_in.setdefault((one.lesson, one.signature), set()).add(execution.session.id)
    for (text, _), session_ids in seen_in.items():
        if text and len(session_ids) >= _RECURS_AT:
            lesson_id = ids.for_text(project, text)
            # Deciding only once is what keeps a forgotten lesson forgotten.
            if not store.decisions("lesson", lesson_id):
                store.decide("lesson", lesson_id, project, text=text, source="retro")
