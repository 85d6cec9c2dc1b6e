"""Mask all stored text again when the rules or the person's patterns have changed.

A scan calls `begin`, computes findings anew from the masked facts, and calls `finish`. Only then
are the rules noted as applied, so a scan that is killed in between does it all again.
"""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from claude_signals.base import files, paths, redaction
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import announcements, snapshot
from claude_signals.base.redaction import redact_all
from claude_signals.base.settings.config import Config
from claude_signals.base.text import short_hash
from claude_signals.lessons import library
from claude_signals.lessons.runs import retro_files
from claude_signals.store import database, facts
from claude_signals.store.store import PROJECT, SESSION, Store

Mask = Callable[[str], str]

_OLD_TEXT = "old text"  # Pending work.
_NEWS = (
    "Signals masked secrets that it had stored. Tickets, HTML reports and lessons that were"
    " written into CLAUDE.md before now may still hold them."
)
# Folders of JSON and logs. Patches are left out: a masked one would no longer apply.
_RECORDS = (
    "announcements", "backups", "handoffs", "logs", "recovery", "sessions", "snapshots", "velocity",
)  # fmt: skip


def begin(store: Store, config: Config) -> None:
    """Mask the files and rows that a scan does not compute again, and mark all that it does."""
    if _is_done():
        return
    secrets, leaking = _secrets_in_facts(store)
    # A lesson or a digest may quote a secret without the words that give it away.
    mask = redaction.masking_also(secrets)
    if secrets:
        announcements.post(f"masked-{_rules()}", _NEWS)
        database.remove_stray_copies()
    _mask_lessons(store, mask)
    _mask_files(config, mask)
    announcements.release_masked()
    with store.transaction():
        if store.cached_keys("project") or store.cached_keys("lesson") or store.projects():
            store.mark(_OLD_TEXT, "")  # A new store has none to clear out.
        _mask_facts(store, leaking, mask)
        _mask_rows(store, mask)
        for (session_id,) in store.connection.execute("SELECT session_id FROM facts").fetchall():
            store.mark(SESSION, session_id)
        for project in {*store.projects(), *store.cached_keys("project")}:
            store.mark(PROJECT, project)


def finish(store: Store) -> None:
    """Clear the old text out of the free pages, the write-ahead log and the backup."""
    if _is_done():
        return
    if store.pending(_OLD_TEXT):
        store.connection.execute("VACUUM")
        is_busy = store.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        database.back_up(store.connection, even_if_recent=True)
        if is_busy:
            return
        store.clear(_OLD_TEXT, "")
    snapshot.publish("masking", "", {"stamp": _rules()})


def _rules() -> str:
    return short_hash(*redaction.rules_in_force())


def _is_done() -> bool:
    return snapshot.read("masking").get("stamp") == _rules()


def _secrets_in_facts(store: Store) -> tuple[set[str], list[int]]:
    """With the rows that hold them."""
    secrets: set[str] = set()
    rows = []
    for row, content in store.connection.execute("SELECT rowid, content FROM facts"):
        header, events = facts.unpack(content)
        texts = {run.command for run in header.hook_runs}
        texts.update(text for one in events for text in one.texts)
        if found := [secret for text in texts for secret in redaction.secrets_in(text)]:
            secrets.update(found)
            rows.append(row)
    return secrets, rows


def _mask_facts(store: Store, rows: list[int], mask: Mask) -> None:
    run = store.connection.execute
    for row in rows:
        (content,) = run("SELECT content FROM facts WHERE rowid = ?", (row,)).fetchone()
        header, events = facts.unpack(content)
        for event in events:
            event.mask(mask)
        for hook_run in header.hook_runs:
            hook_run.command = mask(hook_run.command)
        run("UPDATE facts SET content = ? WHERE rowid = ?", (facts.pack(header, events), row))


def _mask_rows(store: Store, mask: Mask) -> None:
    run = store.connection.execute
    for row, text in run("SELECT rowid, data FROM decisions").fetchall():
        if (masked := redact_all(data := json.loads(text), mask)) != data:
            update = "UPDATE OR REPLACE decisions SET data = ? WHERE rowid = ?"
            run(update, (json.dumps(masked, sort_keys=True), row))
    # Lesson files are parsed again. Their rows stay, because they list the global ones.
    run("UPDATE cache SET content = ? WHERE kind = 'lesson'", (b"{}",))
    query = "SELECT kind, key, project FROM cache WHERE kind NOT IN ('stamp', 'project', 'fix')"
    for kind, key, project in run(query).fetchall():
        if (masked := redact_all(cached := store.cached(kind, key), mask)) != cached:
            store.cache(kind, key, project, masked)


def _mask_lessons(store: Store, mask: Mask) -> None:
    for path in _files_under(paths.data_dir("lessons")):
        if path.endswith((".yaml", ".yml")) and not library.mask_again(store, path, mask):
            message = f"Signals left your lesson {paths.abbreviate(path)} as it is, but it holds"
            announcements.post(f"secret-{short_hash(path)}", f"{message} what looks like a secret.")


def _mask_files(config: Config, mask: Mask) -> None:
    for path in _files_under(paths.data_dir("retros")):
        with suppress(SignalsError):  # An edit has broken it, so it is the person's.
            retro_files.mask_again(path, mask)
    ours = [path for name in _RECORDS for path in _files_under(paths.data_dir(name))]
    ours += glob.glob(f"{glob.escape(paths.data_dir())}/*.log")
    digest_folder = paths.digest_dir(config["actions.digest.output_dir"])
    if files.names_in(paths.history_dir()) or files.names_in(digest_folder):
        from claude_signals.jobs import footprint  # Slow to import, and a first scan has no need.

        ours += footprint.dated_files(digest_folder)
    for path in ours:
        if not path.startswith(database.backup_path()):
            with suppress(FileNotFoundError):  # A hook has just removed it.
                _mask_file(path, mask)


def _files_under(folder: str) -> Iterator[str]:
    return filter(os.path.isfile, glob.glob(f"{glob.escape(folder)}/**", recursive=True))


def _mask_file(path: str, mask: Mask) -> None:
    before = os.stat(path)
    lines = files.read_text(path).split("\n")
    masked = [_masked_line(line, mask) for line in lines]
    if masked == lines:
        return
    if ".log" in os.path.basename(path):  # In place, because a running monitor keeps it open.
        with open(path, "w", encoding="utf-8") as log:
            log.write("\n".join(masked))
    else:
        files.write_atomic(path, "\n".join(masked))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # Files expire by their age.


def _masked_line(line: str, mask: Mask) -> str:
    """Signals writes each JSON value on one line. Any other line may be Markdown."""
    if line.startswith("{"):
        with suppress(ValueError):
            masked = redact_all(value := json.loads(line), mask)
            return line if masked == value else json.dumps(masked, separators=(",", ":"))
    unescaped = re.sub(r"\\([_*~&|])", r"\1", line)
    for secret in redaction.secrets_in(unescaped) if unescaped != line else ():
        line = line.replace(re.sub(r"([*~&|])", r"\\\1", secret), redaction.MASK)
    return mask(line)
