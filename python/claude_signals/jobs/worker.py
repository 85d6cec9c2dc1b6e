"""The detached worker: it does the scans that hooks asked for, and ends."""

from __future__ import annotations

import os

from claude_signals.base import errors, files, locks, paths
from claude_signals.base.settings import config
from claude_signals.jobs import pipeline
from claude_signals.store import database

_TAKEN = ".taken"


def drain_queue() -> None:
    # A request that came just before the lock was let go found a worker running. Look again.
    while _requests():
        try:
            # Only one worker waits for a scan that a command is running. The rest can leave.
            with locks.locked(paths.data_dir("locks", "worker"), wait=False):
                _publish_settings()
                with locks.locked(paths.scan_lock()):
                    _serve()
        except locks.Busy:
            return


def _requests(ending: str = ".json") -> list[str]:
    names = files.names_in(paths.data_dir("queue"))
    return [paths.data_dir("queue", name) for name in names if name.endswith(ending)]


def _publish_settings() -> None:
    """Publish the settings. This comes first, because SessionStart may be waiting."""
    personal = config.load()
    for project in {"", *(files.read_json(path).get("project", "") for path in _requests())}:
        config.publish(personal, project)


def _serve() -> None:
    for path in _requests():
        os.replace(path, path + _TAKEN)  # A request that is made again meanwhile is a new file.
    taken = _requests(_TAKEN)  # With those of a worker that was killed.
    if not taken:
        return  # They were purged while this worker waited.
    transcripts = [files.read_json(path).get("transcript", "") for path in taken]
    try:
        places = transcripts if all(transcripts) else None
        for problem in pipeline.scan_while_locked(config.load(), places).problems:
            if problem not in database.untold_repairs().values():  # Those are logged already.
                errors.log_error("scan", errors.SignalsError(problem))
    except Exception as error:
        errors.log_error("worker", error)
    for path in taken:
        files.remove(path)
