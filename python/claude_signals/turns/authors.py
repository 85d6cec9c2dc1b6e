"""Whether the session that left a note is still running."""

from __future__ import annotations

import os

from claude_signals import files, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def this_process() -> dict[str, Any]:
    """The Claude Code that runs this hook, in the form of its own status files."""
    pid = _own_pid()
    return {"pid": pid, "procStart": _state_and_start(pid)[1]}


def is_running(session_id: str, process: dict[str, Any], replaced: bool = False) -> bool:
    """`replaced` says that our own Claude Code has just left another session, as /clear does."""
    folder = paths.claude_dir("sessions")
    names = [name for name in files.names_in(folder) if name.endswith(".json")]
    statuses = [files.read_json(os.path.join(folder, name)) for name in names]
    for status in statuses:
        is_outdated = replaced and status.get("pid") == _own_pid()
        if status.get("sessionId") == session_id and not is_outdated and _is_alive(status):
            return True
    # Older versions keep no status file. A process that has one has moved on to another session.
    pid = process.get("pid")
    return pid != _own_pid() and f"{pid}.json" not in names and _is_alive(process)


def _own_pid() -> int:
    pid = os.environ.get("CLAUDE_PID", "")
    return int(pid) if pid.isdecimal() else 0


def _is_alive(process: dict[str, Any]) -> bool:
    pid = process.get("pid")
    if not isinstance(pid, int) or pid <= 0:
        return False
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False  # Gone, or the number now belongs to another user.
    state, start = _state_and_start(pid)
    recorded = str(process.get("procStart") or "")
    return state != "Z" and not (start and recorded and start != recorded)


def _state_and_start(pid: int) -> tuple[str, str]:
    """The start time tells a process from a later one with its number. Only Linux has it here."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].decode().split()
        return fields[0], fields[19]
    except (OSError, IndexError):
        return "", ""
