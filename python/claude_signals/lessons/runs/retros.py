"""Retrospectives: a YAML file for each substantial run, and lessons from what recurs in them."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from claude_signals.base import block_yaml, clock, files, paths, projects, yamlfiles
from claude_signals.base.redaction import redact_all
from claude_signals.base.settings.config import Config
from claude_signals.base.text import short_hash
from claude_signals.detect.findings import Session
from claude_signals.lessons import ids
from claude_signals.lessons.runs import recommendations, velocity
from claude_signals.lessons.runs.run_history import Execution, executions
from claude_signals.store.store import Store

Retro = dict[str, Any]

_WRITTEN_BY_SCAN = 10  # The latest runs. Older ones get their file when they are asked for.
_RECURS_AT = 2  # Sessions.
_MOST_CITED = 10
_HEADER = "# Signals keeps this file current until you edit it. Checksum: "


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
    """Newest first, each with the `path` of its file. `given` begins a run's or session's id."""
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
                found.append((run.ended, {**retro, "path": _save(retro)}))
    return [retro for _, retro in sorted(found, key=lambda pair: -pair[0])]


def _retro(execution: Execution, config: Config) -> Retro:
    run, session = execution
    checks = recommendations.checks_of(execution)
    split = {"tokens_per_phase": run.tokens_per_phase, "tokens_per_agent": run.tokens_per_agent}
    return {
        "id": run.id,
        "protocol": run.protocol,
        "project": session.project,
        "session_id": session.id,
        "started_at": clock.iso(run.spans[0][0]),
        "completed_at": clock.iso(run.ended),
        "wall_clock_seconds": run.seconds,
        "tool_calls": run.tool_calls,
        "agent_count": run.agent_count,
        "tokens_used": run.tokens,
        "tokens_reliable": execution.has_true_counts,
        **(split if config["visibility.cost_tracking"] else {}),
        "checks": {
            "passed": sum(check.passed is True for check in checks),
            "failed": sum(check.passed is False for check in checks),
            "flaky": sum(check.flaky for check in checks),
        },
        "signals": [
            {"type": signal.type, "severity": signal.severity, "context": signal.context}
            for signal in recommendations.signals_of(execution)
        ],
        "recommendations": [
            {"text": one.text, "evidence": one.evidence, "uuids": one.uuids[:_MOST_CITED]}
            for one in recommendations.for_run(execution)
        ],
    }


def _folder(project: str) -> str:
    return paths.data_dir("retros", projects.key_of(project))


def _save(retro: Retro) -> str:
    path = os.path.join(_folder(retro["project"]), f"{retro['id']}.yaml")
    if not _was_edited(path):
        _write(path, retro)
    return path


def _write(path: str, retro: Retro) -> None:
    body = block_yaml.dumps(retro)
    files.write_atomic(path, f"{_HEADER}{short_hash(body)}\n{body}")


def mask_again(path: str, mask: Callable[[str], str]) -> None:
    """A file that was edited stays so, and one that was not is still kept current."""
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
        for one in recommendations.for_checks(execution):
            seen_in.setdefault((one.lesson, one.signature), set()).add(execution.session.id)
    for (text, _), session_ids in seen_in.items():
        lesson_id = ids.for_text(project, text)
        # Deciding only once is what keeps a forgotten lesson forgotten.
        if len(session_ids) >= _RECURS_AT and not store.decisions("lesson", lesson_id):
            store.decide("lesson", lesson_id, project, text=text, source="retro")
