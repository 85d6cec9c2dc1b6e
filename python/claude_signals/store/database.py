"""Open the database, bring its format up to date, and get over its corruption."""

from __future__ import annotations

import os
import shutil
import sqlite3
import time

from claude_signals import files, locks, paths
from claude_signals.errors import SignalsError
from claude_signals.store.schema import MIGRATIONS

_BACKUP_AGE = 20 * 3600
_SIDE_FILES = ("", "-wal", "-shm")


def path() -> str:
    return paths.data_dir("signals.db")


def backup_path() -> str:
    return paths.data_dir("backups", "signals.db")


def recent_decisions_path() -> str:
    """The decisions made since the last backup."""
    return paths.data_dir("backups", "decisions.jsonl")


def connect() -> sqlite3.Connection:
    if not os.path.exists(path()):
        files.claim(path())  # SQLite would make it readable by everyone.
    connection = sqlite3.connect(path(), timeout=120, isolation_level=None)
    try:
        if _version(connection) != len(MIGRATIONS):
            _migrate(connection)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = FAST")
    except BaseException:
        connection.close()
        raise
    return connection


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise SignalsError(
            f"{path()} was written by a newer Signals (schema {version}; this one knows"
            f" {len(MIGRATIONS)}) and was left untouched. Update Signals."
        )
    return version


def _migrate(connection: sqlite3.Connection) -> None:
    with locks.locked(paths.data_dir("locks", "schema")):
        connection.execute("PRAGMA journal_mode = WAL")
        for number in range(_version(connection), len(MIGRATIONS)):
            script = f"BEGIN; {MIGRATIONS[number]} PRAGMA user_version = {number + 1}; COMMIT;"
            connection.executescript(script)


def is_corruption(error: BaseException) -> bool:
    """SQLite raises the base class itself for a damaged file, and subclasses for the rest."""
    return type(error) is sqlite3.DatabaseError


def back_up(connection: sqlite3.Connection, even_if_recent: bool = False) -> None:
    """At most once a day, and never a damaged database over a sound backup."""
    target = backup_path()
    is_recent = os.path.exists(target) and time.time() - os.path.getmtime(target) < _BACKUP_AGE
    if is_recent and not even_if_recent:
        return
    temporary = f"{target}.tmp"
    files.remove(temporary)
    files.claim(temporary)
    recent_before = files.stamp(recent_decisions_path())
    try:
        connection.execute("VACUUM INTO ?", (temporary,))  # It reads, and so checks, every row.
        os.replace(temporary, target)
    finally:
        files.remove(temporary)
    if files.stamp(recent_decisions_path()) == recent_before:
        files.remove(recent_decisions_path())


def set_aside_and_restore() -> str:
    """Returns what to tell the person."""
    aside = f"{path()}.corrupt-{time.strftime('%Y%m%d-%H%M%S')}"
    for suffix in _SIDE_FILES:
        if os.path.exists(path() + suffix):
            os.replace(path() + suffix, aside + suffix)
    source = "the transcripts"
    if _is_sound(backup_path()):
        shutil.copy(backup_path(), f"{path()}.tmp")
        os.replace(f"{path()}.tmp", path())
        connection = sqlite3.connect(path())
        connection.execute("PRAGMA journal_mode = WAL")
        connection.close()
        source = "its backup and the transcripts"
    kept = paths.abbreviate(aside)
    return f"The database was corrupt. It was set aside as {kept} and restored from {source}."


def _is_sound(database: str) -> bool:
    if not os.path.exists(database):
        return False
    connection = sqlite3.connect(database)
    try:
        return bool(connection.execute("PRAGMA quick_check").fetchone()[0] == "ok")
    except sqlite3.DatabaseError:
        return False
    finally:
        connection.close()


def is_sound() -> bool:
    return _is_sound(path())
