"""What the system knows about a process: from /proc where there is one, else from ps."""

from __future__ import annotations

import os
from collections import namedtuple

_HAS_PROC = os.path.exists("/proc/self/stat")

Process = namedtuple("Process", "name state parent group foreground_group started")


def describe(pid: int) -> Process | None:
    return _from_proc(pid) if _HAS_PROC else _from_ps(pid)


def is_alive(pid: int, started: str = "") -> bool:
    """Whether the process runs. With `started`, a new one with the same id does not count."""
    if _HAS_PROC:
        process = _from_proc(pid)
        if not process or process.state == "Z":
            return False
        return not started.isdigit() or started == process.started
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def start_of(pid: int) -> str:
    """Return the process's start in clock ticks since boot; empty where there is no /proc."""
    process = _from_proc(pid)
    return process.started if process else ""


def has_the_keyboard(pid: int) -> bool:
    """False when the process is suspended or gone, so that keys would reach a shell."""
    process = describe(pid)
    if not process or process.state in "TtZ":
        return False
    return bool(process.foreground_group == process.group or process.foreground_group <= 0)


def terminal_of(pid: int) -> tuple[int, int]:
    """The first process on this one's terminal, and the program that provides the terminal."""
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
    from claude_signals.base.errors import SignalsError
    from claude_signals.services import programs

    columns = [word for name in ("stat", "ppid", "pgid", "tpgid", "comm") for word in ("-o", name)]
    try:
        done = programs.attempt(["ps", *columns, "-p", str(pid)], "/", {}, timeout=5)
        state, *numbers, name = done.stdout.splitlines()[1].split(None, 4)
        parent, group, foreground_group = map(int, numbers)
    except (SignalsError, IndexError, ValueError):
        return None
    return Process(os.path.basename(name), state[0], parent, group, foreground_group, "")
