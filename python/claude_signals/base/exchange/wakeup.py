"""Ask the detached worker for a scan."""

from __future__ import annotations

import os

from claude_signals.base import files, paths
from claude_signals.base.install import invocation
from claude_signals.base.text import short_hash

_MOST_INHERITED = 256


def request_scan(transcript: str = "", project: str = "") -> None:
    """Queue a scan of one transcript, or of everything, and make sure that a worker runs."""
    request = {"transcript": transcript, "project": project}
    name = f"{short_hash(project)}-{short_hash(transcript)}" if transcript else short_hash(project)
    files.write_json(paths.data_dir("queue", f"{name}.json"), request)
    start_detached("worker")


def is_awaited(project: str) -> bool:
    """Whether a transcript of this project is queued, or is being read."""
    prefix = f"{short_hash(project)}-"
    names = files.names_in(paths.data_dir("queue"))
    return any(name.startswith(prefix) and not name.endswith(".tmp") for name in names)


def start_detached(*arguments: str) -> int:
    """Run a Signals command that outlives this process and holds none of its pipes."""
    ready, detached = os.pipe()
    child = os.fork()
    if child:
        # Until the child has its own session, it would die with a hook that is killed.
        os.close(detached)
        os.read(ready, 1)
        os.close(ready)
        return child
    try:
        os.setsid()
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        words = [*invocation.argv(), *arguments]
        os.closerange(3, _MOST_INHERITED)
        os.execv(words[0], words)
    except OSError as error:
        from claude_signals.base.errors import log_error

        log_error("start of the worker", error)
    finally:
        os._exit(1)
