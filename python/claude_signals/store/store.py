"""Every query, in one place."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache, cached_property
from typing import Any, NamedTuple

from msgspec import Struct, ValidationError
from msgspec.structs import replace

from claude_signals.base import clock, files
from claude_signals.base.exchange import snapshot
from claude_signals.detect.findings import Session
from claude_signals.store import codec, database, facts
from claude_signals.store.facts import Part
from claude_signals.transcripts.events import Event

# Kinds of pending work.
SESSION = "session"  # Its findings are out of date.
PROJECT = "project"  # Its patterns, lessons and snapshot are.
DAY = "day"  # Its JSON Lines export is.

DELIVERY = "delivery"  # A kind of decision: a hook told Claude a lesson.
# Kinds of decision that only note what was seen. They put no project out of date.
CHECKOUT = "checkout"
_ONLY_SEEN = ("session", CHECKOUT)


class Project(NamedTuple):
    """One repository wherever it is or was checked out, or one plain folder."""

    id: str
    folder: str  # The checkout in use: settings and instructions are read there.
    checkouts: tuple[str, ...]

    def place_of(self, checkout: str) -> str:
        """The checkout while it exists, and afterwards the one in use."""
        return checkout if checkout == self.folder or os.path.isdir(checkout) else self.folder


class Activity(NamedTuple):
    """When a checkout's first and latest sessions ended, and the remotes that they show."""

    first: float
    latest: float
    remotes: set[str]


class Decision(NamedTuple):
    kind: str
    subject: str
    project: str
    time: float
    data: dict[str, Any]


class _InProject(Struct, omit_defaults=True):
    copied: list[str] = []
    recurring: list[str] = []


def _oldest_first(sessions: Iterable[Session]) -> list[Session]:
    """Return them in order. To sort them, SQLite would copy all their findings."""
    return sorted(sessions, key=lambda one: (one.ended, one.id))


@contextmanager
def open_store() -> Iterator[Store]:
    with closing(database.connect()) as connection:
        yield Store(connection)


class Store:
    """A `project` is any of its checkouts, and stands for all of them. None is every project."""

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

    def _select(
        self, query: str, order: str = "rowid", group: str = "", **equal: object
    ) -> sqlite3.Cursor:
        given = {column: value for column, value in equal.items() if value is not None}
        conditions = [f"{column} = :{column}" for column in given if column != "project"]
        if "project" in given:
            given["project"] = json.dumps(self.project(str(given["project"])).checkouts)
            conditions.append("project IN (SELECT value FROM json_each(:project))")
        ending = f"GROUP BY {group} " if group else ""
        ending += f"ORDER BY {order}" if order else ""
        return self._run(f"{query} WHERE {' AND '.join(conditions) or 1} {ending}", given)

    # Projects.

    def project(self, checkout: str) -> Project:
        if known := self.checkouts.get(checkout):
            return known
        if joined := self.checkouts.get(snapshot.home_of(checkout)):
            return joined._replace(checkouts=(*joined.checkouts, checkout))
        return Project(checkout, checkout, (checkout,))

    @cached_property
    def checkouts(self) -> dict[str, Project]:
        """The project of each path, as of the latest scan."""
        paths: dict[tuple[str, str], list[str]] = {}
        for path, project_id, folder in self._run("SELECT * FROM checkouts"):
            paths.setdefault((project_id, folder), []).append(path)
        found = (Project(*key, tuple(checkouts)) for key, checkouts in paths.items())
        return {path: project for project in found for path in project.checkouts}

    def save_projects(self, projects: Iterable[Project]) -> None:
        rows = [(path, one.id, one.folder) for one in projects for path in one.checkouts]
        self._run("DELETE FROM checkouts")
        self.connection.executemany("INSERT INTO checkouts VALUES (?, ?, ?)", rows)
        vars(self).pop("checkouts", None)

    def activity(self) -> dict[str, Activity]:
        """By checkout."""
        figures = "min(ended), max(ended), json_group_array(DISTINCT remote)"
        rows = self._run(f"SELECT project, {figures} FROM sessions GROUP BY project")
        return {
            path: Activity(first, latest, set(json.loads(remotes)) - {""})
            for path, first, latest, remotes in rows
        }

    def latest_starts(self) -> dict[str, float]:
        """For each checkout that a decision names, when a session last started there, or 0."""
        query = "SELECT max(time) FROM decisions WHERE project = ? AND kind = 'session'"
        paths = self._distinct("project")
        return {path: self._run(query, (path,)).fetchone()[0] or 0 for path in paths}

    def rename_checkout(self, old: str, new: str) -> None:
        for table in ("sessions", "patterns", "decisions", "cache"):
            self._run(f"UPDATE {table} SET project = ? WHERE project = ?", (new, old))

    # Files and facts.

    def file_stamps(self, paths: list[str]) -> dict[str, str]:
        query = "SELECT path, stamp FROM files WHERE path IN (SELECT value FROM json_each(?))"
        return dict(self._run(query, (json.dumps(paths),)))

    def note_file(self, path: str, stamp: str, session_id: str = "") -> None:
        self._run("REPLACE INTO files VALUES (?, ?, ?)", (path, stamp, session_id))

    def files(self) -> list[str]:
        return [path for (path,) in self._run("SELECT path FROM files")]

    def forget_files(self, paths: list[str]) -> None:
        self.connection.executemany("DELETE FROM files WHERE path = ?", zip(paths))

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
        query = f"SELECT project, findings, in_project FROM ({recent})"
        return _oldest_first(self._loaded(self._select(query, "", project=project, day=day)))

    def sessions_with_copies(self, project: str) -> list[Session]:
        query = "SELECT project, findings, '{}' FROM sessions"
        return _oldest_first(self._loaded(self._select(query, "", project=project)))

    def _loaded(self, rows: Iterable[tuple[str, bytes, bytes]]) -> Iterator[Session]:
        project_of = cache(self.project)
        for checkout, findings, in_project in rows:
            try:
                stored = codec.load_as(Session, findings)
            except ValidationError:
                continue  # Another release's, which could not be analysed again. The scan said so.
            marks = codec.load_as(_InProject, in_project)
            project = project_of(checkout)
            session = replace(
                stored,
                project=project.folder,
                checkout=checkout,
                project_id=project.id,
                recurring=marks.recurring,
            )
            yield session.without_copies(set(marks.copied)) if marks.copied else session

    def session_ids(self, checkout: str) -> list[str]:
        rows = self._run("SELECT id FROM sessions WHERE project = ?", (checkout,))
        return [key for (key,) in rows]

    def checkout_of(self, session_id: str) -> str:
        """Where the session is stored, or else where its start was noted."""
        stored = self._select("SELECT project FROM sessions", id=session_id).fetchone()
        noted = self._select("SELECT project FROM decisions", kind="session", subject=session_id)
        return str((stored or noted.fetchone() or [""])[0])

    def projects(self) -> dict[str, int]:
        """Each project's folder, with its number of sessions."""
        counts: Counter[str] = Counter()
        for path, count in self._run("SELECT project, count(*) FROM sessions GROUP BY project"):
            counts[self.project(path).folder] += count
        return dict(counts)

    def latest_activity(self, project: str | None = None) -> float:
        row = self._select("SELECT max(ended) FROM sessions", "1", project=project).fetchone()
        return row[0] or 0.0

    def save_session(
        self, session_id: str, checkout: str, ended: float, remote: str, findings: bytes
    ) -> None:
        self._mark_where_counted(session_id)
        columns = "id, project, ended, day, remote, findings"
        row = (session_id, checkout, ended, clock.day(ended), remote, findings)
        self._run(f"REPLACE INTO sessions ({columns}) VALUES (?, ?, ?, ?, ?, ?)", row)
        self.mark(PROJECT, checkout)
        self.mark(DAY, clock.day(ended))

    def save_in_project(
        self, project: str, sessions: Iterable[Session], copied: dict[str, list[str]]
    ) -> None:
        """Keep what only its project shows of each session: what recurs, and what is a copy."""
        marks = {
            one.id: codec.dumps(_InProject(copied.get(one.id, []), one.recurring))
            for one in sessions
        }
        query = "SELECT id, day, CAST(in_project AS BLOB) FROM sessions"
        for session_id, day, saved in self._select(query, "", project=project).fetchall():
            if (content := marks.get(session_id, saved)) != saved:
                self._run("UPDATE sessions SET in_project = ? WHERE id = ?", (content, session_id))
                self.mark(DAY, day)

    def erase_session(self, session_id: str) -> None:
        self._mark_where_counted(session_id)
        self._run("DELETE FROM sessions WHERE id = ?", (session_id,))
        self._run("DELETE FROM facts WHERE session_id = ?", (session_id,))

    def erase_checkout(self, checkout: str) -> None:
        """Erase what came from one checkout. The project's others keep theirs."""
        others = set(self.project(checkout).checkouts) - {checkout}
        for session_id in self.session_ids(checkout):
            self.erase_session(session_id)
        for table in ("decisions", "cache"):
            self._run(f"DELETE FROM {table} WHERE project = ?", (checkout,))
        self._run("DELETE FROM decisions WHERE kind = 'digest' AND subject = ?", (checkout,))
        if others:  # They keep the ids of the patterns that are left.
            self._run("UPDATE patterns SET project = ? WHERE project = ?", (min(others), checkout))
            self.mark(PROJECT, min(others))
        self._run("DELETE FROM patterns WHERE project = ?", (checkout,))
        self._run("DELETE FROM checkouts WHERE path = ?", (checkout,))
        vars(self).pop("checkouts", None)
        # What was said or shown of several projects belongs to none of them.
        self._run("DELETE FROM cache WHERE kind IN ('analysis', 'look') AND project = ''")
        self.clear(PROJECT, checkout)

    def _mark_where_counted(self, session_id: str) -> None:
        query = "SELECT project, day FROM sessions"
        for project, day in self._select(query, id=session_id).fetchall():
            self.mark(PROJECT, project)
            self.mark(DAY, day)

    def patterns(self, project: str | None = None) -> list[bytes]:
        """The patterns as `patterns.catalog` encoded them."""
        rows = self._select("SELECT rowid, content FROM patterns", "", project=project)
        return [content for _, content in sorted(rows)]

    def has_pattern(self, pattern_id: str) -> bool:
        return bool(self._select("SELECT 1 FROM patterns", id=pattern_id).fetchone())

    def pattern_ids(self, project: str | None = None) -> list[str]:
        return [key for (key,) in self._select("SELECT id FROM patterns", project=project)]

    def save_patterns(self, project: str, by_id: Iterable[tuple[str, bytes]]) -> None:
        checkouts = [(path,) for path in self.project(project).checkouts]
        self.connection.executemany("DELETE FROM patterns WHERE project = ?", checkouts)
        rows = ((key, project, content) for key, content in by_id)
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
                if added.rowcount and row[2] and row[0] not in _ONLY_SEEN:
                    self.mark(PROJECT, str(row[2]))

    def decisions(
        self, kind: str | None = None, subject: str | None = None, project: str | None = None
    ) -> list[Decision]:
        """Oldest first. One made in a checkout that is gone names the one in use."""
        query = "SELECT kind, subject, project, time, data FROM decisions"
        rows = self._select(query, "time, rowid", kind=kind, subject=subject, project=project)
        return self._decoded(rows)

    def first_decisions(self, kind: str, project: str) -> list[Decision]:
        """Return the oldest decision on each subject, oldest first."""
        query = (
            "SELECT time, rowid, subject FROM decisions"
            " WHERE project = ? AND kind = ? AND subject = ? ORDER BY time LIMIT 1"
        )
        in_each_checkout = [
            self._run(query, (path, kind, subject)).fetchone()
            for path in self.project(project).checkouts
            for subject in self._distinct("subject", project=path, kind=kind)
        ]
        first = {subject: row for _, row, subject in sorted(in_each_checkout, reverse=True)}
        query = "SELECT * FROM decisions WHERE rowid IN (SELECT value FROM json_each(?))"
        rows = self._run(f"{query} ORDER BY time, rowid", (json.dumps(list(first.values())),))
        return self._decoded(rows)

    def _distinct(self, column: str, **equal: str) -> Iterator[str]:
        """Yield the values that decisions have there. DISTINCT would read every delivery."""
        conditions = " AND ".join([*(f"{name} = ?" for name in equal), f"{column} > ?"])
        query = f"SELECT min({column}) FROM decisions WHERE {conditions}"
        value = ""
        while value := self._run(query, (*equal.values(), value)).fetchone()[0]:
            yield value

    def subjects(self, kind: str, prefix: str) -> set[str]:
        """Return the subjects of this kind that begin so, in any project."""
        query = "SELECT subject FROM decisions WHERE kind = ? AND subject BETWEEN ? AND ?"
        return {subject for (subject,) in self._run(query, (kind, prefix, prefix + "\U0010ffff"))}

    def sessions_told(self, project: str | None = None) -> Counter[str]:
        """Return for each lesson the number of sessions into which it was delivered."""
        query = "SELECT subject, count(DISTINCT json_extract(data, '$.session_id')) FROM decisions"
        return Counter(dict(self._select(query, "", "subject", kind=DELIVERY, project=project)))

    def _decoded(self, rows: Iterable[tuple[str, str, str, float, str]]) -> list[Decision]:
        rows = list(rows)
        places = {path: self.project(path).place_of(path) for path in {row[2] for row in rows}}
        return [
            Decision(kind, subject, places[path], at, json.loads(data))
            for kind, subject, path, at, data in rows
        ]

    def switched_on(self, kind: str, project: str | None = None) -> set[str]:
        """The subjects whose last decision of this kind was not `undone=True`."""
        latest = {decision.subject: decision for decision in self.decisions(kind, None, project)}
        return {subject for subject, last in latest.items() if not last.data.get("undone")}

    # Bookkeeping.

    def mark(self, kind: str, key: str) -> None:
        self._run("INSERT OR IGNORE INTO pending VALUES (?, ?)", (kind, key))

    def mark_sessions_of(self, project: str) -> None:
        for (key,) in self._select("SELECT id FROM sessions", project=project).fetchall():
            self.mark(SESSION, key)

    def mark_days_of(self, project: str) -> None:
        query = "SELECT DISTINCT day FROM sessions"
        for (day,) in self._select(query, "day", project=project).fetchall():
            self.mark(DAY, day)

    def pending(self, kind: str) -> list[str]:
        return [key for (key,) in self._select("SELECT key FROM pending", "key", kind=kind)]

    def clear(self, kind: str, key: str) -> None:
        self._run("DELETE FROM pending WHERE kind = ? AND key = ?", (kind, key))

    def cached(self, kind: str, key: str) -> Any:
        row = self._select("SELECT content FROM cache", kind=kind, key=key).fetchone()
        return codec.loads(row[0]) if row else None

    def cached_keys(self, kind: str, project: str | None = None) -> list[str]:
        """In the order in which they were last written."""
        rows = self._select("SELECT key FROM cache", kind=kind, project=project)
        return [key for (key,) in rows]

    def forget_cached(self, kind: str, keys: list[str]) -> None:
        rows = [(kind, key) for key in keys]
        self.connection.executemany("DELETE FROM cache WHERE kind = ? AND key = ?", rows)

    def forget_cached_lessons(self, folder: str) -> None:
        self._run("DELETE FROM cache WHERE kind = 'lesson' AND instr(key, ?) = 1", (folder + "/",))

    def compact(self) -> None:
        """Leave no trace of deleted rows in the file or its log."""
        self._run("VACUUM")
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")

    def cache(self, kind: str, key: str, project: str, content: object) -> None:
        row = (kind, key, project, codec.dumps(content))
        self._run("REPLACE INTO cache VALUES (?, ?, ?, ?)", row)
