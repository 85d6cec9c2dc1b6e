"""Retrospectives: a YAML file for each substantial run, and lessons from what recurs in them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import msgspec
from msgspec import UNSET, Struct, UnsetType

from claude_signals.base import block_yaml, clock, files, paths, projects, yamlfiles
from claude_signals.base.install import invocation
from claude_signals.base.redaction import redact_all
from claude_signals.base.settings.config import Config
from claude_signals.base.text import code_span, duration, one_line, plural, short_hash
from claude_signals.detect.findings import CheckRun, Occurrence, Session
from claude_signals.detect.kinds import KINDS
from claude_signals.lessons import ids
from claude_signals.lessons.runs import velocity
from claude_signals.lessons.runs.velocity import Execution, executions
from claude_signals.shell.names import without_wordy
from claude_signals.shell.programs import GIT_HOOKS
from claude_signals.store.store import Store

_WRITTEN_BY_SCAN = 10  # The latest runs. Older ones get their file when they are asked for.
_RECURS_AT = 2  # Sessions.
_MOST_CITED = 10
_HEADER = "# Signals keeps this file current until you edit it. Checksum: "

_MOST_LISTED = 8

_MANY_FAILURES = 3  # Failing runs of one check. Fewer is ordinary work.


class CheckCounts(Struct):
    passed: int
    failed: int
    flaky: int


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
    signals: list[RetroSignal]
    recommendations: list[Recommendation]
    path: str | UnsetType = UNSET


@dataclass
class _Advice:
    text: str
    evidence: str
    uuids: list[str]
    lesson: str = ""  # What to tell later sessions if it recurs.
    signature: str = ""  # It recurs only where this is the same too.


def refresh(store: Store, config: Config, project: str, sessions: list[Session]) -> None:
    """A scan's step for one project: velocity, the latest retros, and lessons from them."""
    history = executions(sessions)
    velocity.publish(history, config, project)
    if not config["visibility.auto_retro"]:
        return
    for execution in history[-_WRITTEN_BY_SCAN:]:
        _save(_retro(execution, config))
    if config["memory.auto_codify"] and config["memory.enabled"]:
        _codify(store, project, history)


def find(
    store: Store, config: Config, project: str | None = None, since: float = 0.0, given: str = ""
) -> list[Retro]:
    """Save and return the retros, newest first. `given` begins a run's or session's id."""
    found = []
    for one in [project] if project else store.projects():
        own = config.for_project(one)
        if not own["visibility.auto_retro"]:
            continue
        for execution in executions(store.sessions(one)):
            run, session = execution
            names = (run.id, run.id.partition("-")[2], session.id)
            if run.ended >= since and any(name.startswith(given) for name in names):
                retro = _retro(execution, own)
                retro.path = _save(retro)
                found.append((run.ended, retro))
    return [retro for _, retro in sorted(found, key=lambda pair: -pair[0])]


def _retro(execution: Execution, config: Config) -> Retro:
    run, session = execution
    checks = _checks_of(execution)
    tracks_cost = config["visibility.cost_tracking"]
    return Retro(
        id=run.id,
        protocol=run.protocol,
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
        signals=[
            RetroSignal(one.type, one.severity, one.context) for one in _signals_of(execution)
        ],
        recommendations=[
            Recommendation(one.text, one.evidence, one.uuids[:_MOST_CITED])
            for one in _advice_for(execution)
        ],
    )


def _save(retro: Retro) -> str:
    path = paths.data_dir("retros", projects.key_of(retro.project), f"{retro.id}.yaml")
    if not _was_edited(path):
        _write(path, msgspec.to_builtins(retro))
    return path


def _write(path: str, content: dict[str, object]) -> None:
    body = block_yaml.dumps(content)
    files.write_atomic(path, f"{_HEADER}{short_hash(body)}\n{body}")


def mask_again(path: str, mask: Callable[[str], str]) -> None:
    """Mask a retro's file. One that was edited stays so, and any other is still kept current."""
    unescaped = files.read_text(path).replace('\\"', '"').replace("\\n", "\n")
    if mask(unescaped) == unescaped:
        return  # Parsing years of retros would take minutes.
    content = yamlfiles.load(path)
    masked = redact_all(content, mask)
    if masked != content and _was_edited(path):
        yamlfiles.save_changes(path, content, masked)
    elif masked != content:
        _write(path, masked)


def _was_edited(path: str) -> bool:
    try:
        header, _, body = files.read_text(path).partition("\n")
    except FileNotFoundError:
        return False
    return header != _HEADER + short_hash(body)


def _codify(store: Store, project: str, history: list[Execution]) -> None:
    seen_in: dict[tuple[str, str], set[str]] = {}
    for execution in history:
        for one in (advice for advice in _for_checks(execution) if advice.lesson):
            seen_in.setdefault((one.lesson, one.signature), set()).add(execution.session.id)
    for (text, _), session_ids in seen_in.items():
        lesson_id = ids.for_text(project, text)
        # Deciding only once is what keeps a forgotten lesson forgotten.
        if len(session_ids) >= _RECURS_AT and not store.decisions("lesson", lesson_id):
            store.decide("lesson", lesson_id, project, text=text, source="retro")


def latest(store: Store, config: Config, project: str, given: str = "") -> str:
    """The project's latest retro, or that of the `given` run, and a list of those before it."""
    found = find(store, config, project, given=given)
    if found:
        return render_all(found)
    return switched_off(config.for_project(project)) or "No substantial run was found here."


def switched_off(config: Config) -> str:
    is_on = config["visibility.auto_retro"]
    return "" if is_on else "Retrospectives are off: `visibility.auto_retro` is false."


def render_all(found: list[Retro]) -> str:
    """The first in full, and a line for each of the next few."""
    lines = [render(found[0])]
    if earlier := found[1:]:
        lines += ["", f"Earlier runs (`{invocation.command('retro ID')}` shows one):"]
        lines += _some([f"{_title(retro)}, {_outcome(retro)}" for retro in earlier])
    return "\n".join(lines)


def render(retro: Retro) -> str:
    kinds = Counter(signal.type for signal in retro.signals)
    work = plural(retro.tool_calls, "tool call"), plural(retro.agent_count, "subagent")
    doubt = "" if retro.tokens_reliable else " (unreliable in this version of Claude Code)"
    agents = sorted((retro.tokens_per_agent or {}).items(), key=lambda item: -item[1])
    checks = retro.checks
    rows = {
        "Duration": ", ".join([duration(retro.wall_clock_seconds), *work]),
        "Tokens": f"{retro.tokens_used:,}{doubt}",
        "By phase": _counts(retro.tokens_per_phase or {}),
        "By subagent": _counts(dict(agents[:_MOST_LISTED])),
        "Checks": f"{checks.passed} passed, {checks.failed} failed, {checks.flaky} flaky",
        "Signals": _counts(kinds) or "none",
        "File": paths.abbreviate(retro.path or ""),
    }
    advice = [f"- {one.text} {one.evidence}" for one in retro.recommendations]
    return "\n".join(
        [
            _title(retro),
            *(f"  {label:<12} {text}" for label, text in rows.items() if text),
            "Recommendations:" if advice else "No recommendations.",
            *_some(advice),
        ]
    )


def _title(retro: Retro) -> str:
    where = projects.name_of(retro.project)
    when = clock.minute(clock.parse(retro.completed_at))
    return f"{retro.id}  {when}  {one_line(retro.protocol)} in {where}"


def _outcome(retro: Retro) -> str:
    advice = plural(len(retro.recommendations), "recommendation")
    return f"{duration(retro.wall_clock_seconds)}, {advice}"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{one_line(name, 40)} {count:,}" for name, count in counts.items())


def _some(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    return [f"  {line}" for line in (*lines[:_MOST_LISTED], *more)]


def _checks_of(execution: Execution) -> list[CheckRun]:
    return [check for check in execution.session.checks if execution.run.covers(check.time)]


def _signals_of(execution: Execution) -> list[Occurrence]:
    return [one for one in execution.session.friction() if execution.run.covers(one.time)]


def _advice_for(execution: Execution) -> list[_Advice]:
    """Return what the run's evidence recommends. It quotes commands, never a tool's output."""
    found = [*_for_checks(execution), *_for_errors(execution), *_for_signals(execution)]
    return list({one.text: one for one in found}.values())


def _for_checks(execution: Execution) -> Iterator[_Advice]:
    failures: dict[str, list[CheckRun]] = {}
    checks = _checks_of(execution)
    for check in checks:
        if check.passed is False and check.summary:
            failures.setdefault(check.key, []).append(check)
    for failed in failures.values():
        last = failed[-1]
        if flaky := [check for check in failed if check.flaky]:
            yield _flaky(flaky)
        elif len(failed) >= _MANY_FAILURES:
            yield _kept_failing(failed)
        elif _was_left_failing(last, checks):
            yield _left_failing(last, checks)


def _was_left_failing(failed: CheckRun, checks: list[CheckRun]) -> bool:
    """Whether no later check took its place.

    A git hook that passes may print nothing, so its failure is never known to be the last.
    """
    later = [check for check in checks if check.time > failed.time]
    toolchain = failed.runner.partition(" ")[0] + " "
    is_compiled = any(check.passed and check.runner.startswith(toolchain) for check in later)
    is_replaced = any(check.kind == failed.kind for check in later)
    is_replaced |= failed.kind == "build" and is_compiled
    return failed.key not in GIT_HOOKS and not is_replaced


def _flaky(failed: list[CheckRun]) -> _Advice:
    command = _command(failed[0])
    return _Advice(
        f"Make {command} deterministic: it is flaky.",
        f"It failed and then passed with no edit between, {plural(len(failed), 'time')}.",
        [check.uuid for check in failed],
        lesson=f"{command} is flaky here: it has failed and then passed with no edit between. "
        "Run it once more before changing code for it.",
    )


def _kept_failing(failed: list[CheckRun]) -> _Advice:
    command = _command(failed[0])
    return _Advice(
        f"Read the whole failure of {command} and find its cause before the next edit.",
        f"It failed {len(failed)} times.",
        [check.uuid for check in failed],
        lesson=f"The same failure of {command} has taken several attempts in more than one "
        "session. Read all of its output and find the cause before editing.",
        signature=_signature(failed[-1]),
    )


def _left_failing(last: CheckRun, checks: list[CheckRun]) -> _Advice:
    command = _command(last)
    lesson = (
        f"{command} has been left failing in the same way more than once. "
        "Run it before editing, to tell an old failure from your own."
    )
    # Where another check reads the same code without complaint, the command may be at fault.
    is_doubtful = last.kind != "test" and any(one.passed and one.key != last.key for one in checks)
    return _Advice(
        f"Get {command} to pass before ending the work.",
        "Its last run failed.",
        [last.uuid],
        lesson="" if is_doubtful else lesson,
        signature=_signature(last),
    )


def _command(check: CheckRun) -> str:
    return code_span(without_wordy(check.key), 100)


def _signature(check: CheckRun) -> str:
    return " ".join(sorted(check.failures or check.files)) or check.summary.partition(" in ")[0]


def _for_errors(execution: Execution) -> Iterator[_Advice]:
    """Advise on errors that the project repeats. Their lessons come from their patterns."""
    for error in _signals_of(execution):
        remedy = error.remedy
        if remedy and not remedy.held_because and not remedy.was_objected_to:
            failed = code_span(without_wordy(remedy.failed), 100)
            evidence = f"{failed} failed first, as it has in other sessions."
            text = f"Go straight to {code_span(remedy.example)}." if remedy.example else ""
            yield _Advice(text or f"Next time, {remedy.change}.", evidence, error.uuids)


def _for_signals(execution: Execution) -> Iterator[_Advice]:
    for signal in _signals_of(execution):
        if advice := KINDS[signal.type].retro_advice:
            yield _Advice(advice, signal.context.rstrip(".") + ".", signal.uuids)
