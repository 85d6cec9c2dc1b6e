"""Open the database, bring its format up to date, and get over its corruption."""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing

from claude_signals.base import files, locks, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import announcements, snapshot
from claude_signals.store import codec
from claude_signals.store.schema import MIGRATIONS

FIRST_SCAN = "first-scan"  # The announcement that the database has held sessions.

_BACKUP_AGE = 20 * 3600
_CHEAP_TO_COPY = 8 * 1024 * 1024
_NEARLY_FULL = 1024 * 1024
_SMALLEST_PAGE = 512
_CORRUPT = "signals.db.corrupt-"
_MOST_CORRUPT_COPIES = 2
_SIDE_FILES = ("-wal", "-shm", "")
_REPAIR_NEWS = "database-"
_OUTSIDE_CAUSES = {
    "disk is full": "the disk is full",
    "disk I/O error": "cannot be written; the disk is full, over a limit or failing",
    "unable to open": "cannot be opened; the disk is full or read-only, or access is denied",
    "readonly": "it is read-only",
    "is locked": "another program keeps it locked",
}
# SQLite keeps no checksums: damage inside a long value shows only when that is parsed.
_JSON_COLUMNS = {
    "facts": "content",
    "sessions": "findings",
    "patterns": "content",
    "decisions": "data",
    "cache": "content",
}


def path() -> str:
    return paths.data_dir("signals.db")


def backup_path() -> str:
    return paths.data_dir("backups", "signals.db")


def recent_decisions_path() -> str:
    """The decisions made since the last backup."""
    return paths.data_dir("backups", "decisions.jsonl")


def exclusions_path() -> str:
    """The exclusions, which must outlive the database and its backups."""
    return paths.data_dir("exclusions.json")


def connect() -> sqlite3.Connection:
    if _is_lost():
        raise sqlite3.DatabaseError("the database is missing or empty")
    return _open(path())


def _is_lost() -> bool:
    """Starting afresh would end with an empty database saved over the backup."""
    traces = (
        backup_path(),
        recent_decisions_path(),
        exclusions_path(),
        snapshot.path_of("excluded"),
    )
    has_a_past = any(map(os.path.exists, traces)) or announcements.was_posted(FIRST_SCAN)
    return has_a_past and _is_blank(path())


def _is_blank(database: str) -> bool:
    """It is missing, or SQLite would take it for a new database."""
    if not os.path.exists(database) or os.path.getsize(database) < _SMALLEST_PAGE:
        return True
    try:
        with closing(sqlite3.connect(database, timeout=120)) as connection:
            return not connection.execute("PRAGMA user_version").fetchone()[0]
    except sqlite3.DatabaseError:
        return False  # Whoever opens it next meets the same error.


def _open(database: str) -> sqlite3.Connection:
    if not os.path.exists(database):
        files.claim(database)  # SQLite would make it readable by everyone.
    connection = sqlite3.connect(database, timeout=120, isolation_level=None)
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
    if isinstance(error, sqlite3.OperationalError):
        return str(error).startswith(("Could not decode", "unsupported file format"))
    if isinstance(error, (codec.Unreadable, json.JSONDecodeError, UnicodeDecodeError)):
        return not is_sound()
    return type(error) is sqlite3.DatabaseError


def outside_cause(error: BaseException) -> str:
    """Why the machine kept SQLite from working, if that is what happened."""
    if not isinstance(error, sqlite3.OperationalError):
        return ""
    # SQLite has many words for a full disk, and some name only what it was doing.
    if os.path.isdir(paths.data_dir()) and shutil.disk_usage(paths.data_dir()).free < _NEARLY_FULL:
        return "the disk is full"
    return next((cause for words, cause in _OUTSIDE_CAUSES.items() if words in str(error)), "")


def is_sound() -> bool:
    return not _is_lost() and (not os.path.exists(path()) or _is_sound(path()))


def _is_sound(database: str) -> bool:
    try:
        with closing(sqlite3.connect(database)) as connection:
            _check(connection)
    except sqlite3.DatabaseError as error:
        if not is_corruption(error):
            raise
        return False
    return True


def _check(connection: sqlite3.Connection) -> None:
    """A newer format is not ours to judge."""
    if not 0 < connection.execute("PRAGMA user_version").fetchone()[0] <= len(MIGRATIONS):
        return
    if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError("a page is damaged")
    for table, column in _JSON_COLUMNS.items():
        doubtful = f"FROM {table} WHERE NOT json_valid(CAST({column} AS TEXT))"
        for (content,) in connection.execute(f"SELECT CAST({column} AS BLOB) {doubtful}"):
            try:
                json.loads(content)  # It also knows NaN.
            except (ValueError, TypeError):
                raise sqlite3.DatabaseError(f"a row of {table} is damaged") from None


def back_up(connection: sqlite3.Connection, even_if_recent: bool = False) -> None:
    """Daily, or at every change while that is cheap. Never a damaged database over a sound one."""
    target = backup_path()
    if os.path.exists(target):
        is_due = even_if_recent or abs(time.time() - os.path.getmtime(target)) > _BACKUP_AGE
        if not is_due and os.path.getsize(target) > _CHEAP_TO_COPY:
            return
        if is_due or os.path.getsize(path()) <= 2 * _CHEAP_TO_COPY:
            _check(connection)
        if not is_due and not connection.total_changes:
            return
    temporary = f"{target}.tmp"
    _remove(temporary)
    files.claim(temporary)
    recent_before = files.stamp(recent_decisions_path())
    try:
        with closing(sqlite3.connect(temporary)) as copy:
            connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")  # One file, which can be renamed.
        os.replace(temporary, target)
    finally:
        _remove(temporary)
    if files.stamp(recent_decisions_path()) == recent_before:
        files.remove(recent_decisions_path())


def _remove(database: str) -> None:
    for suffix in ("-journal", *_SIDE_FILES):
        files.remove(database + suffix)


def set_aside_and_restore(replay: Callable[[sqlite3.Connection], None]) -> str:
    """Returns what to tell the person. `replay` adds the decisions made since the backup.

    The new database is whole before it is put in place, so this may be killed at any point.
    """
    restored = f"{path()}.tmp"
    _remove(restored)
    has_backup = not _is_blank(backup_path()) and _is_sound(backup_path())
    if has_backup:
        shutil.copy(backup_path(), restored)
    with closing(_open(restored)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        replay(connection)
    name = f"{_CORRUPT}{time.strftime('%Y%m%d-%H%M%S')}"
    state = "empty" if _is_blank(path()) else "corrupt"
    fate = f"{state}. It was set aside as {name} and" if files.stamp(path()) else "missing. It was"
    for suffix in _SIDE_FILES:
        if os.path.exists(path() + suffix):
            os.replace(path() + suffix, paths.data_dir(name + suffix))
    os.replace(restored, path())
    _prune_corrupt_copies()
    source = "its backup and the transcripts" if has_backup else "the transcripts"
    message = f"The Signals database was {fate} restored from {source}."
    announcements.post(f"{_REPAIR_NEWS}{time.time_ns()}", message)
    return message


def untold_repairs() -> dict[str, str]:
    """Announcements by key. Whichever comes first tells the person: a session or a command."""
    folder = paths.data_dir("announcements", "waiting")
    keys = (name for name in files.names_in(folder) if name.startswith(_REPAIR_NEWS))
    return {key: files.read_json(os.path.join(folder, key)).get("message", "") for key in keys}


def _prune_corrupt_copies() -> None:
    names = files.names_in(paths.data_dir())
    copies = sorted(
        {one.removesuffix("-wal").removesuffix("-shm") for one in names if one.startswith(_CORRUPT)}
    )
    for name in copies[:-_MOST_CORRUPT_COPIES]:
        _remove(paths.data_dir(name))


def remove_stray_copies() -> None:
    """Those that were set aside as corrupt, or left by a restore that was killed."""
    for name in files.names_in(paths.data_dir()):
        if name.startswith("signals.db."):
            files.remove(paths.data_dir(name))
