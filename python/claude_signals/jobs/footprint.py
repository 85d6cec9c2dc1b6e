"""Everything that Signals leaves on a machine, and its removal."""

from __future__ import annotations

import os
import re
import sqlite3
from contextlib import suppress

from claude_signals.actions import schedule, shim
from claude_signals.actions.cures import plan
from claude_signals.actions.fixes import branches
from claude_signals.base import files, locks, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.settings import config
from claude_signals.recovery import daemon
from claude_signals.store import database, exports
from claude_signals.store.store import open_store

# With the ending of a write that was killed.
_DAY_FILE = exports.DAY_FILE + r"(?:\.\d+\.tmp)?"
_DIGEST_FILE = r"\d{4}-\d\d-\d\d_digest\.md(?:\.\d+\.tmp)?"
_DIGEST_TITLE = "# Signals Digest"


def command_path() -> str:
    return os.path.expanduser("~/.local/bin/signals")


def install_command() -> str:
    path = command_path()
    if os.path.realpath(path) == os.path.realpath(invocation.executable()):
        return path  # pip, pipx or the person has put this very program there.
    if os.path.lexists(path) and not shim.is_ours(path):
        raise SignalsError(f"{path} exists and Signals did not write it. Move it away first.")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    files.write_atomic(path, shim.script(), 0o700)
    return path


def listing() -> list[str]:
    monitor = daemon.running_pid() if os.path.isdir(paths.data_dir("locks")) else 0
    running = [f"the monitor (process {monitor})"] if monitor else []
    elsewhere = [*schedule.status().entries, *plan.applied_under(), *_branches(remove=False)]
    return [*running, *elsewhere, *_paths()]


def remove_all() -> list[str]:
    """Remove it all. Returns a line for each cure that could not be undone."""
    daemon.stop()
    schedule.remove()
    _branches(remove=True)
    left = plan.undo_under()
    # A scan in flight ends first, and no worker starts another.
    with locks.locked(paths.data_dir("locks", "worker")), locks.locked(paths.scan_lock()):
        doomed = _paths()
        for path in (paths.data_dir("queue"), *doomed):
            files.remove_tree(path)
    for folder in (
        *map(paths.history_dir, ("digests", "archive", "")),
        paths.claude_dir("history"),
    ):
        with suppress(OSError):  # Something else lives there too.
            os.rmdir(folder)
    return left


def dated_files(digest_folder: str) -> list[str]:
    """Return the exports and digests. A person may keep files of their own beside them."""
    found = _named(paths.history_dir(), _DAY_FILE) + _named(paths.history_dir("archive"), _DAY_FILE)
    found += _named(paths.history_dir("digests"), _DIGEST_FILE)
    if digest_folder != paths.history_dir("digests"):
        elsewhere = _named(digest_folder, _DIGEST_FILE)
        found += [path for path in elsewhere if files.read_text(path).startswith(_DIGEST_TITLE)]
    return found


def _named(folder: str, expression: str) -> list[str]:
    names = (name for name in files.names_in(folder) if re.fullmatch(expression, name))
    return [os.path.join(folder, name) for name in names]


def _paths() -> list[str]:
    dated = dated_files(paths.digest_dir(config.load()["actions.digest.output_dir"]))
    command = [command_path()] if shim.is_ours(command_path()) else []
    folders = (paths.data_dir(), paths.state_dir(), paths.cache_dir())
    return [*(path for folder in folders for path in _own_part_of(folder)), *command, *dated]


def _own_part_of(folder: str) -> list[str]:
    """Return what to remove. A link is the person's, as is anything hidden behind it."""
    if os.path.islink(folder):
        return _named(folder, r"[^.].*")
    return [folder] if os.path.exists(folder) else []


def _branches(remove: bool) -> list[str]:
    """List or remove our branches. An unreadable database has none, so that it can be purged."""
    if os.path.exists(database.path()):
        with suppress(SignalsError, sqlite3.Error, ValueError), open_store() as store:
            return branches.remove_leftovers(store) if remove else branches.leftovers(store)
    return []
