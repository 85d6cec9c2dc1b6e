"""Remove what ended sessions left behind."""

from __future__ import annotations

import os
import shutil
import time

from claude_signals.base import files, paths
from claude_signals.base.exchange import journal

_DAY = 86400
_STATE_DAYS = 7
_RECORD_DAYS = 30  # As long as Claude Code keeps a transcript.


def sweep() -> None:
    """Remove old notes, and the state of each session that has been idle for a week."""
    now = time.time()
    for session_id in files.names_in(paths.data_dir("sessions")):
        try:
            _sweep_session(session_id, now)
        except (FileNotFoundError, NotADirectoryError):
            continue  # A hook replaced a file just now, or this is no session.
    for project in files.names_in(paths.data_dir("handoffs")):
        _sweep_notes(paths.data_dir("handoffs", project), now)


def _sweep_notes(folder: str, now: float) -> None:
    notes = [os.path.join(folder, name) for name in files.names_in(folder)]
    # A new, empty folder belongs to a hook that is about to write in it.
    old = [path for path in notes or [folder] if _days_old(path, now) > _RECORD_DAYS]
    for path in set(old) - {folder}:
        files.remove(path)
    if old:
        _remove_if_empty(folder)


def _sweep_session(session_id: str, now: float) -> None:
    folder = paths.data_dir("sessions", session_id)
    entries = [os.path.join(folder, name) for name in os.listdir(folder)]
    if any(_days_old(entry, now) < _STATE_DAYS for entry in entries or [folder]):
        return
    for entry in entries:
        if os.path.isdir(entry) and not os.path.islink(entry):
            shutil.rmtree(entry, ignore_errors=True)
        elif entry != journal.path_of(session_id) or _days_old(entry, now) > _RECORD_DAYS:
            files.remove(entry)
    _remove_if_empty(folder)


def _days_old(path: str, now: float) -> float:
    try:
        return (now - os.lstat(path).st_mtime) / _DAY
    except FileNotFoundError:
        return 0


def _remove_if_empty(folder: str) -> None:
    try:
        os.rmdir(folder)
    except OSError:
        pass
