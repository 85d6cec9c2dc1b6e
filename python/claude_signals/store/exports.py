"""A session's public record, and the daily JSON Lines files that hold one line for each."""

from __future__ import annotations

import os
from typing import Any

from claude_signals.base import clock, files, paths, projects
from claude_signals.base.settings.config import Config
from claude_signals.detect.findings import Occurrence, Session
from claude_signals.store import codec
from claude_signals.store.store import DAY, Store

DAY_FILE = r"\d{4}-\d\d-\d\d_signals\.jsonl"


def record_of(session: Session, scope: str) -> dict[str, Any]:
    return {
        "session_id": session.id,
        "timestamp": clock.iso(session.ended),
        "project": session.project,
        "scope": scope,
        "headless": session.headless,
        "signals": [_signal(occurrence) for occurrence in session.friction()],
        "facets": session.facets,
        "checks": [
            {"command": check.command, "passed": check.passed, "uuid": check.uuid}
            for check in session.checks
        ],
    }


def records_of(sessions: list[Session], config: Config) -> list[dict[str, Any]]:
    scopes = {
        project: projects.scope_of(project, config["scope_rules.pai_paths"])
        for project in {session.project for session in sessions}
    }
    return [record_of(session, scopes[session.project]) for session in sessions]


def _signal(occurrence: Occurrence) -> dict[str, Any]:
    return {
        "type": occurrence.type,
        "severity": occurrence.severity,
        "count": occurrence.count,
        "context": occurrence.context,
        "evidence": {
            "event_indices": occurrence.indices,
            "sample_data": occurrence.sample,
            "uuids": occurrence.uuids,
        },
    }


def export_pending_days(store: Store, config: Config) -> None:
    days = store.pending(DAY)
    for day in days:
        records = records_of(store.sessions(day=day), config)
        if records:
            files.write_atomic(_path_of(day), b"".join(codec.dumps(one) + b"\n" for one in records))
        else:
            files.remove(_path_of(day))
    with store.transaction():
        for day in days:
            store.clear(DAY, day)


def _path_of(day: str) -> str:
    """A day that was archived is kept up to date there."""
    name = f"{day}_signals.jsonl"
    archived = paths.history_dir("archive", name)
    return archived if os.path.exists(archived) else paths.history_dir(name)
