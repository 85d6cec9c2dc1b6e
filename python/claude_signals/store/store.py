"""Every query, in one place."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from claude_signals.base import clock, files
from claude_signals.detect.findings import Session
from claude_signals.store import codec, database, facts
from claude_signals.store.facts import Part
from claude_signals.transcripts.events import Event

# Kinds of pending work.
SESSION = "session"  # Its findings are out of date.
PROJECT = "project"  # Its patterns, lessons and snapshot are.
DAY = "day"  # Its JSON Lines export is.


class Decision(NamedTuple):
    kind: str
    subject: str
    project: str
    time: float
    data: dict[str, Any]


class _InProject(Struct, omit_defaults=True):
    copied: list[str] = []
    recurring: list[str] = []


@contextmanager
def open_store() -> Iterator[Store]:
    with closing(database.connect()) as connection:
        yield Store(connection)


class Store:
    """A `project` of None means every project."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._run = connection.execute

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self.connection.in_transaction:
            yield
            return
        self._run("BEGIN IMMEDIATE")
        with self.connection:
            yield

    def _select(self, query: str, order: str = "rowid", **equal: object) -> sqlite3.Cursor:
        given = {column: value for column, value in equal.items() if value is not None}
        conditions = " AND ".join(f"{column} = :{column}" for column in given) or "1"
        return self._run(f"{query} WHERE {conditions} ORDER BY {order}", given)

    # Files and facts.

    def file_stamps(self, paths: list[str]) -> dict[str, str]:
        query = "SELECT path, stamp FROM files WHERE path IN (SELECT value FROM json_each(?))"
        return dict(self._run(query, (json.dumps(paths),)))

    def note_file(self, path: str, stamp: str, session_id: str = "") -> None:
        self._run("REPLACE INTO files VALUES (?, ?, ?)", (path, stamp, session_id))

    def forget_files_without_facts(self) -> None:
        """The next scan reads again whatever was left out, and the hook logs."""
        self._run("DELETE FROM files WHERE session_id NOT IN (SELECT id FROM sessions)")

    def parts(self, session_id: str) -> list[Part]:
        query = "SELECT name, path, size, content FROM facts"
        return [Part(*row) for row in self._select(query, session_id=session_id)]

    def save_part(self, session_id: str, part: Part) -> None:
        self._run("REPLACE INTO facts VALUES (?, ?, ?, ?, ?)", (session_id, *part))

    def events(self, session_id: str) -> list[Event]:
        """The main thread's events, then each subagent's. Evidence indices point into this."""
        threads = {part.name: facts.unpack(part.content) for part in self.parts(session_id)}
        whole = facts.assemble(threads)
        return whole[1] if whole else []

    # Findings.

    def sessions(
        self, project: str | None = None, since: float = 0.0, day: str | None = None
    ) -> list[Session]:
        """Oldest first, and without the evidence that they copied from another session."""
        recent = f"SELECT * FROM sessions WHERE ended >= {since:f}"
        query = f"SELECT findings, in_project FROM ({recent})"
        rows = self._select(query, "ended, id", project=project, day=day)
        return [_session(*row) for row in rows]

    def sessions_with_copies(self, project: str) -> list[Session]:
        rows = self._select("SELECT findings FROM sessions", "ended, id", project=project)
        return [codec.load_as(Session, findings) for (findings,) in rows]

    def session_ids(self, project: str) -> list[str]:
        return [key for (key,) in self._select("SELECT id FROM sessions", project=project)]

    def project_of(self, session_id: str) -> str:
        row = self._select("SELECT project FROM sessions", id=session_id).fetchone()
        return row[0] if row else ""

    def projects(self) -> dict[str, int]:
        """Each project, with its number of sessions."""
        return dict(self._run("SELECT project, count(*) FROM sessions GROUP BY project"))

    def latest_activity(self, project: str | None = None) -> float:
        row = self._select("SELECT max(ended) FROM sessions", "1", project=project).fetchone()
        return row[0] or 0.0

    def save_session(self, session_id: str, project: str, ended: float, findings: bytes) -> None:
        self._mark_where_counted(session_id)
        query = "REPLACE INTO sessions (id, project, ended, day, findings) VALUES (?, ?, ?, ?, ?)"
        self._run(query, (session_id, project, ended, clock.day(ended), findings))
        self.mark(PROJECT, project)
        self.mark(DAY, clock.day(ended))

    def save_in_project(
        self, project: str, sessions: Iterable[Session], copied: dict[str, list[str]]
    ) -> None:
        """Keep what only its project shows of each session: what recurs, and what is a copy."""
        marks = {one.id: _InProject(copied.get(one.id, []), one.recurring) for one in sessions}
        query = "SELECT id, day, in_project FROM sessions"
        for session_id, day, saved in self._select(query, project=project).fetchall():
            if marks[session_id] != codec.load_as(_InProject, saved):
                content = codec.dumps(marks[session_id])
                self._run("UPDATE sessions SET in_project = ? WHERE id = ?", (content, session_id))
                self.mark(DAY, day)

    def erase_session(self, session_id: str) -> None:
        self._mark_where_counted(session_id)
        self._run("DELETE FROM sessions WHERE id = ?", (session_id,))
        self._run("DELETE FROM facts WHERE session_id = ?", (session_id,))

    def erase_project(self, project: str) -> list[str]:
        """Returns the ids of its sessions."""
        session_ids = self.session_ids(project)
        for session_id in session_ids:
            self.erase_session(session_id)
        for table in ("patterns", "decisions", "cache"):
            self._run(f"DELETE FROM {table} WHERE project = ?", (project,))
        # A model's summary of several projects belongs to none of them.
        self._run("DELETE FROM cache WHERE kind = 'analysis' AND project = ''")
        self.clear(PROJECT, project)
        return session_ids

    def _mark_where_counted(self, session_id: str) -> None:
        query = "SELECT project, day FROM sessions"
        for project, day in self._select(query, id=session_id).fetchall():
            self.mark(PROJECT, project)
            self.mark(DAY, day)

    def patterns(self, project: str | None = None) -> list[bytes]:
        """The patterns as `patterns.catalog` encoded them."""
        return [row[0] for row in self._select("SELECT content FROM patterns", project=project)]

    def pattern_ids(self, project: str | None = None) -> list[str]:
        return [key for (key,) in self._select("SELECT id FROM patterns", project=project)]

    def save_patterns(self, project: str, by_id: dict[str, bytes]) -> None:
        self._run("DELETE FROM patterns WHERE project = ?", (project,))
        rows = [(key, project, content) for key, content in by_id.items()]
        self.connection.executemany("REPLACE INTO patterns VALUES (?, ?, ?)", rows)

    # Decisions.

    def decide(
        self, kind: str, subject: str, project: str, at: float = 0.0, **data: object
    ) -> None:
        """Record something that was done. The project is brought up to date by the next scan."""
        decision = Decision(kind, subject, project, at or time.time(), data)
        self.restore([decision])
        files.append_json(database.recent_decisions_path(), decision._asdict())

    def restore(self, decisions: Iterable[Decision]) -> None:
        """Store decisions that are written down elsewhere too. A second time changes nothing."""
        with self.transaction():
            for *columns, data in decisions:
                row = (*columns, json.dumps(data, sort_keys=True))
                added = self._run("INSERT OR IGNORE INTO decisions VALUES (?, ?, ?, ?, ?)", row)
                if added.rowcount and row[2] and row[0] != "session":
                    self.mark(PROJECT, str(row[2]))

    def decisions(
        self, kind: str | None = None, subject: str | None = None, project: str | None = None
    ) -> list[Decision]:
        """Oldest first."""
        query = "SELECT kind, subject, project, time, data FROM decisions"
        rows = self._select(query, "time, rowid", kind=kind, subject=subject, project=project)
        return [Decision._make((*columns, json.loads(data))) for *columns, data in rows]

    def switched_on(self, kind: str, project: str | None = None) -> set[str]:
        """The subjects whose last decision of this kind was not `undone=True`."""
        latest = {decision.subject: decision for decision in self.decisions(kind, None, project)}
        return {subject for subject, last in latest.items() if not last.data.get("undone")}

    # Bookkeeping.

    def mark(self, kind: str, key: str) -> None:
        self._run("INSERT OR IGNORE INTO pending VALUES (?, ?)", (kind, key))

    def mark_sessions_of(self, project: str) -> None:
        query = "INSERT OR IGNORE INTO pending SELECT ?, id FROM sessions WHERE project = ?"
        self._run(query, (SESSION, project))

    def pending(self, kind: str) -> list[str]:
        return [key for (key,) in self._select("SELECT key FROM pending", "key", kind=kind)]

    def clear(self, kind: str, key: str) -> None:
        self._run("DELETE FROM pending WHERE kind = ? AND key = ?", (kind, key))

    def cached(self, kind: str, key: str) -> Any:
        row = self._select("SELECT content FROM cache", kind=kind, key=key).fetchone()
        return codec.loads(row[0]) if row else None

    def cached_keys(self, kind: str, project: str | None = None) -> list[str]:
        rows = self._select("SELECT key FROM cache", kind=kind, project=project)
        return [key for (key,) in rows]

    def forget_cached_lessons(self, folder: str) -> None:
        self._run("DELETE FROM cache WHERE kind = 'lesson' AND instr(key, ?) = 1", (folder + "/",))

    def compact(self) -> None:
        """Leave no trace of deleted rows in the file or its log."""
        self._run("VACUUM")
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")

    def cache(self, kind: str, key: str, project: str, content: object) -> None:
        row = (kind, key, project, codec.dumps(content))
        self._run("REPLACE INTO cache VALUES (?, ?, ?, ?)", row)


def _session(findings: bytes, in_project: bytes) -> Session:
    marks = codec.load_as(_InProject, in_project)
    session = replace(codec.load_as(Session, findings), recurring=marks.recurring)
    return session.without_copies(set(marks.copied)) if marks.copied else session
