"""Everything that Signals leaves on a machine, and its removal."""

from __future__ import annotations

import os
import re
import shutil
import sqlite3
from contextlib import suppress

from claude_signals import config, files, locks, paths
from claude_signals.actions import schedule, shim
from claude_signals.actions.fixes import cleanup
from claude_signals.errors import SignalsError
from claude_signals.recovery import daemon
from claude_signals.store import database
from claude_signals.store.store import open_store

_DATED = r"\d{4}-\d\d-\d\d_(?:digest\.md|signals\.jsonl)"


def command_path() -> str:
    return os.path.expanduser("~/.local/bin/signals")


def install_command() -> str:
    path = command_path()
    if os.path.lexists(path) and not shim.is_ours(path):
        raise SignalsError(f"{path} exists and Signals did not write it. Move it away first.")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    files.write_atomic(path, shim.script(), 0o755)
    return path


def listing() -> list[str]:
    monitor = daemon.running_pid() if os.path.isdir(paths.data_dir("locks")) else 0
    running = [f"the monitor (process {monitor})"] if monitor else []
    return [*running, *schedule.status().entries, *_branches(remove=False), *_paths()]


def remove_all() -> None:
    doomed = _paths()
    daemon.stop()
    schedule.remove()
    _branches(remove=True)
    with locks.locked(paths.scan_lock()):
        for path in {*doomed, paths.data_dir()}:
            if os.path.isdir(path) and not os.path.islink(path):
                shutil.rmtree(path)
            else:
                files.remove(path)
    for folder in (
        *map(paths.history_dir, ("digests", "archive", "")),
        paths.claude_dir("history"),
    ):
        with suppress(OSError):  # Something else lives there too.
            os.rmdir(folder)


def _paths() -> list[str]:
    """Folders that a person may share with Signals are searched for its own files."""
    shared = {paths.history_dir(), paths.history_dir("archive"), paths.history_dir("digests")}
    shared.add(paths.digest_dir(config.load()["actions.digest.output_dir"]))
    dated = [
        os.path.join(folder, name)
        for folder in sorted(shared)
        for name in files.names_in(folder)
        if re.fullmatch(_DATED, name)
    ]
    own = [paths.data_dir(), paths.state_dir(), paths.cache_dir()]
    command = [command_path()] if shim.is_ours(command_path()) else []
    return [*filter(os.path.lexists, own), *command, *dated]


def _branches(remove: bool) -> list[str]:
    """A database that cannot be read must not stand in the way of removing it."""
    if os.path.exists(database.path()):
        with suppress(SignalsError, sqlite3.Error), open_store() as store:
            return cleanup.remove_leftovers(store) if remove else cleanup.leftovers(store)
    return []
