"""A launchd agent, for macOS."""

from __future__ import annotations

import os
import plistlib

from claude_signals.actions import shim
from claude_signals.actions.schedule import job
from claude_signals.base import files
from claude_signals.services import programs


class Launchd:
    name = "launchd"
    catches_up = True

    def is_available(self) -> bool:
        return bool(programs.find("launchctl"))

    def install(self) -> None:
        agent = {
            "Comment": shim.MARKER,
            "Label": _label(),
            "ProgramArguments": ["/bin/sh", job.script_path()],
            "StartCalendarInterval": {"Hour": 0, "Minute": 0},
            "Nice": 10,
        }
        job.write_own(_agent_path(), plistlib.dumps(agent, sort_keys=False).decode())
        job.works("launchctl", "bootout", _target())  # A loaded agent cannot be loaded again.
        job.run("launchctl", "bootstrap", _domain(), _agent_path())

    def entries(self) -> list[str]:
        return list(filter(shim.is_ours, [_agent_path()]))

    def problem(self) -> str:
        return "" if job.works("launchctl", "print", _target()) else "launchd has not loaded it"

    def remove(self) -> list[str]:
        entries = self.entries()
        if entries:
            job.works("launchctl", "bootout", _target())
            files.remove(_agent_path())
        return entries


def _label() -> str:
    return f"local.{job.name()}"


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _target() -> str:
    return f"{_domain()}/{_label()}"


def _agent_path() -> str:
    return os.path.expanduser(f"~/Library/LaunchAgents/{_label()}.plist")
