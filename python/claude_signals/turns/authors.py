"""Whether the session that left a note is still running."""

from __future__ import annotations

from claude_signals.recovery import processes, sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def this_process() -> dict[str, Any]:
    """The Claude Code that runs this hook."""
    pid = sessions.own_pid()
    return {"pid": pid, "procStart": processes.start_of(pid)}


def is_running(session_id: str, process: dict[str, Any], replaced: bool = False) -> bool:
    """`replaced` says that our own Claude Code has just left another session, as /clear does."""
    own = sessions.own_pid()
    listed = list(map(sessions.SessionFile, sessions.files_of_sessions()))
    for session in listed:
        is_outdated = replaced and session.pid == own
        if session.id == session_id and not is_outdated and session.is_alive():
            return True
    # Older versions keep no session file. A process that has one has moved on to another session.
    pid = process.get("pid", 0)
    if pid in (0, own, *(session.pid for session in listed)):
        return False
    return processes.is_alive(pid, process.get("procStart", ""))
