"""A session's public record, and the daily JSON Lines files that hold one line for each."""

from __future__ import annotations

import os
from typing import Optional

from msgspec import Struct

from claude_signals.base import clock, files, paths, projects
from claude_signals.base.settings.config import Config
from claude_signals.detect.findings import Facets, Occurrence, Session, Severity
from claude_signals.store import codec
from claude_signals.store.store import DAY, Store

DAY_FILE = r"\d{4}-\d\d-\d\d_signals\.jsonl"


# What programs are given, as JSON or through the Python interface. Fields are only ever added.


class Evidence(Struct, frozen=True):
    event_indices: list[int]
    sample_data: str
    uuids: list[str]


class SignalRecord(Struct, frozen=True):
    type: str
    severity: Severity
    count: int
    context: str
    evidence: Evidence


class CheckRecord(Struct, frozen=True):
    command: str
    passed: Optional[bool]
    uuid: str


class SessionRecord(Struct, frozen=True, kw_only=True):
    session_id: str
    timestamp: str
    project: str
    project_id: str
    scope: str
    headless: bool
    signals: list[SignalRecord]
    facets: Facets
    checks: list[CheckRecord]


def records_of(sessions: list[Session], config: Config) -> list[SessionRecord]:
    # A session is shown in its own checkout, for as long as that exists.
    folders = {session.checkout: session.project for session in sessions}
    places = {path: path if os.path.isdir(path) else folders[path] for path in folders}
    pai_paths = config["scope_rules.pai_paths"]
    scopes = {path: projects.scope_of(places[path], pai_paths) for path in places}
    return [
        SessionRecord(
            session_id=session.id,
            timestamp=clock.iso(session.ended),
            project=places[session.checkout],
            project_id=session.project_id,
            scope=scopes[session.checkout],
            headless=session.headless,
            signals=list(map(_signal, session.friction())),
            facets=session.facets,
            checks=[CheckRecord(one.command, one.passed, one.uuid) for one in session.checks],
        )
        for session in sessions
    ]


def _signal(found: Occurrence) -> SignalRecord:
    evidence = Evidence(found.indices, found.sample, found.uuids)
    return SignalRecord(found.type, found.severity, found.count, found.context, evidence)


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
