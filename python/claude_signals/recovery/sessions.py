"""The files in which Claude Code says what each running session is doing."""

from __future__ import annotations

import os

from claude_signals.base import clock, files, paths
from claude_signals.recovery import processes

IDLE = "idle"
BUSY = "busy"
WAITING = "waiting"
_IDLE_WITH_A_SHELL = "shell"  # The turn is over, and a background command still runs.


class SessionFile:
    """One reading of such a file. Its format is not published, so any field may be missing."""

    def __init__(self, path: str) -> None:
        fields = files.read_json(path)
        pid = fields.get("pid")
        self.path = path
        self.pid = pid if isinstance(pid, int) and pid > 0 else 0
        self.id = str(fields.get("sessionId") or "")
        self.cwd = str(fields.get("cwd") or "")
        self.status = str(fields.get("status") or "")
        if self.status == _IDLE_WITH_A_SHELL:
            self.status = IDLE
        self.waiting_for = str(fields.get("waitingFor") or "")
        self.changed_at = clock.parse(fields.get("statusUpdatedAt"))
        self._started = str(fields.get("procStart") or "")
        headless = str(fields.get("entrypoint")).startswith("sdk")
        self.interactive = fields.get("kind", "interactive") == "interactive" and not headless

    def is_alive(self) -> bool:
        """Return whether its process runs. A session that was killed leaves its file behind."""
        return bool(self.pid and self.id) and processes.is_alive(self.pid, self._started)

    def matches(self, choice: str) -> bool:
        """Return whether `choice` is its process id, or the start of its own id."""
        return choice == str(self.pid) or self.id.startswith(choice)

    def find_transcript(self) -> str:
        """Search for its transcript, whose folder is not predictable. Empty before a prompt."""
        projects = paths.claude_dir("projects")
        name = f"{paths.safe_name(self.id)}.jsonl"
        candidates = (os.path.join(projects, one, name) for one in files.names_in(projects))
        return max(filter(os.path.isfile, candidates), key=os.path.getmtime, default="")


def own_pid() -> int:
    """Return the Claude Code that runs this hook; 0 if it does not say."""
    pid = os.environ.get("CLAUDE_PID", "")
    return int(pid) if pid.isdecimal() else 0


def folder() -> str:
    return paths.claude_dir("sessions")


def files_of_sessions() -> list[str]:
    names = files.names_in(folder())
    return [os.path.join(folder(), name) for name in names if name.endswith(".json")]


def live() -> list[SessionFile]:
    """Return the interactive sessions that are running."""
    return [
        one for one in map(SessionFile, files_of_sessions()) if one.interactive and one.is_alive()
    ]
