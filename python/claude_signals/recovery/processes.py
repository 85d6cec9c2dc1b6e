"""What the system knows about a process: from /proc where there is one, else from ps."""

from __future__ import annotations

import os
import time
from collections import namedtuple
from functools import lru_cache

_HAS_PROC = os.path.exists("/proc/self/stat")
_PS_SECONDS = 5
_TRUSTED_SECONDS = 30  # For this long, ps is not asked again about a process that still runs.
_LSTART = "%a %b %d %H:%M:%S %Y"
_LSTART_JITTER = 2

Process = namedtuple("Process", "name state parent group foreground_group started")


def describe(pid: int) -> Process | None:
    return _from_proc(pid) if _HAS_PROC else _from_ps(pid)


def is_alive(pid: int, started: str = "") -> bool:
    """Return whether the process runs. With `started`, a new one with the same id does not count.

    `started` is as `start_of` returns it, which is also how Claude Code writes `procStart`.
    """
    if _HAS_PROC:
        process = _from_proc(pid)
        if not process or process.state == "Z":
            return False
        if started.isdigit():
            return bool(started == process.started)
    elif not _is_ours(pid):
        return False
    return not started or _may_have_started_at(pid, started, time.time() // _TRUSTED_SECONDS)


def start_of(pid: int) -> str:
    """Return the process's start: in clock ticks since boot, or without /proc as ps prints it."""
    if not _HAS_PROC:
        return _lstart(pid) if pid else ""
    process = _from_proc(pid)
    return process.started if process else ""


def _is_ours(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


@lru_cache(maxsize=256)
def _may_have_started_at(pid: int, started: str, _period: float) -> bool:
    """Return False only if ps shows another start. Not knowing must not end a live session."""
    from datetime import datetime, timezone

    try:
        stated = datetime.strptime(started.strip(), _LSTART)
        actual = datetime.strptime(_lstart(pid), _LSTART).replace(tzinfo=timezone.utc).timestamp()
        # The text names no zone. Claude Code means UTC, while a plain ps means the local one.
        readings = (stated.replace(tzinfo=timezone.utc).timestamp(), stated.timestamp())
    except (ValueError, OverflowError):
        return True
    return any(abs(actual - reading) <= _LSTART_JITTER for reading in readings)


def _lstart(pid: int) -> str:
    return _ps("-o", "lstart=", "-p", str(pid)).strip()


def names() -> set[str]:
    """Return the names of all the programs that run; none if ps cannot tell."""
    return {os.path.basename(line.strip()) for line in _ps("-A", "-o", "comm=").splitlines()}


def has_the_keyboard(pid: int) -> bool:
    """Return False when the process is suspended or gone, so that keys would reach a shell."""
    process = describe(pid)
    if not process or process.state in "TtZ":
        return False
    return bool(process.foreground_group == process.group or process.foreground_group <= 0)


def terminal_of(pid: int) -> tuple[int, int]:
    """Return the first process on this one's terminal, and the program that provides it."""
    try:
        first = os.getsid(pid)
    except OSError:
        return 0, 0
    process = describe(first)
    return (first, process.parent) if process and process.foreground_group > 0 else (0, 0)


def name_of(pid: int) -> str:
    process = describe(pid) if pid else None
    return process.name if process else ""


def _from_proc(pid: int) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            head, _, rest = file.read().decode("utf-8", "replace").rpartition(") ")
        fields = rest.split()
        parent, group, foreground_group = (int(fields[index]) for index in (1, 2, 5))
    except (OSError, IndexError):
        return None
    return Process(head.partition("(")[2], fields[0], parent, group, foreground_group, fields[19])


def _from_ps(pid: int) -> Process | None:
    columns = ("stat=", "ppid=", "pgid=", "tpgid=", "comm=")
    line = _ps(*(word for column in columns for word in ("-o", column)), "-p", str(pid))
    try:
        state, *numbers, name = line.strip().split(None, 4)
        parent, group, foreground_group = map(int, numbers)
    except ValueError:
        return None
    return Process(os.path.basename(name), state[0], parent, group, foreground_group, "")


def _ps(*arguments: str) -> str:
    """Return what ps prints, in English and UTC; empty if it fails."""
    from claude_signals.services import programs

    command = ["env", "LC_ALL=C", "TZ=UTC", programs.find("ps"), *arguments]
    return programs.output_of(command, "/", time.monotonic() + _PS_SECONDS) or ""
