"""Tie a process, and all that it starts, to this one's life.

A process that is killed outright can clean nothing up, and macOS has no signal for a parent's
death. So this file also runs as a watcher, on a pipe that closes however its holder dies.
As a watcher it can import only the standard library.
"""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_SECONDS_TO_EXIT = 3
_SECONDS_TO_LIST = 5
_LONGEST_WAIT = 10**8  # More overflows select().


@contextmanager
def tethered(process: subprocess.Popen[bytes], seconds: float) -> Iterator[None]:
    """End `process`, which leads a session, when the block or this process ends.

    Should this process be suspended, the watcher ends it soon after `seconds`.
    """
    watcher = None
    try:
        folder, script = os.path.split(os.path.abspath(__file__))
        # Its command line does not name Signals, so that `pkill -f signals` spares it.
        python = os.path.realpath(sys.executable)
        watcher = subprocess.Popen(
            [python, "-I", "-S", script, str(process.pid), str(seconds)],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        yield
    finally:
        _end(process.pid, lambda: process.poll() is None)
        process.wait()
        if watcher:
            watcher.kill()
            watcher.communicate()


def _end(leader: int, is_running: Callable[[], bool]) -> None:
    groups = {leader}
    try:
        groups = _with_descendants(groups)  # While their parents still show whose they are.
        _send(groups, signal.SIGTERM)
        deadline = time.monotonic() + _SECONDS_TO_EXIT
        while is_running() and time.monotonic() < deadline:
            time.sleep(0.02)
        groups = _with_descendants(groups)
    finally:
        _send(groups, signal.SIGKILL)


def _send(groups: set[int], number: int) -> None:
    for group in groups:
        with suppress(OSError):
            os.killpg(group, number)


def _with_descendants(groups: set[int]) -> set[int]:
    """Return these process groups, and those of all their members' descendants."""
    table = _processes()
    while True:
        members = {pid for pid, _, group in table if group in groups}
        more = {group for _, parent, group in table if parent in members} - groups
        if not more:
            return groups
        groups = groups | more


def _processes() -> list[tuple[int, ...]]:
    """Return the id, parent and group of every process; none where `ps` is missing."""
    try:
        listing = subprocess.check_output(
            ["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="],
            cwd="/",
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS_TO_LIST,
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return [tuple(map(int, line.split())) for line in listing.splitlines()]


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def _watch(leader: int, seconds: float) -> None:
    select.select([sys.stdin], [], [], min(seconds + _SECONDS_TO_EXIT, _LONGEST_WAIT))
    _end(leader, lambda: _exists(leader))


if __name__ == "__main__":
    _watch(int(sys.argv[1]), float(sys.argv[2]))
