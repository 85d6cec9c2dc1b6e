"""A systemd user timer."""

from __future__ import annotations

import os

from claude_signals.actions import shim
from claude_signals.actions.schedule import job
from claude_signals.base import files

_SERVICE = """\
# {marker}
[Unit]
Description=The daily run of Signals
ConditionPathExists={path}

[Service]
Type=oneshot
ExecStart=/bin/sh "{argument}"
Nice=10
"""

_TIMER = """\
# {marker}
[Unit]
Description=Start the daily run of Signals at midnight

[Timer]
OnCalendar=*-*-* 00:00:00
Persistent=true

[Install]
WantedBy=timers.target
"""


class Systemd:
    name = "systemd"
    catches_up = True

    def is_available(self) -> bool:
        """Containers and WSL often have the program and no user session."""
        return _works("show-environment")

    def install(self) -> None:
        path = job.script_path().replace("%", "%%")
        argument = path.replace("\\", "\\\\").replace('"', '\\"').replace("$", "$$")
        service = _SERVICE.format(marker=shim.MARKER, path=path, argument=argument)
        job.write_own(_unit_path(_service()), service)
        job.write_own(_unit_path(_timer()), _TIMER.format(marker=shim.MARKER))
        job.run("systemctl", "--user", "daemon-reload")
        job.run("systemctl", "--user", "enable", "--now", _timer())

    def entries(self) -> list[str]:
        return list(filter(shim.is_ours, map(_unit_path, (_timer(), _service()))))

    def problem(self) -> str:
        return "" if _works("is-active", "--quiet", _timer()) else "systemd has not started it"

    def remove(self) -> list[str]:
        entries = self.entries()
        if _unit_path(_timer()) in entries:
            _works("disable", "--now", _timer())
            _works("clean", "--what=state", _timer())  # Its note of when it last fired.
            # Without a user session, as over ssh, `disable` may leave its link behind.
            files.remove(_unit_path("timers.target.wants", _timer()))
        for path in entries:
            files.remove(path)
        if entries:
            _works("daemon-reload")
        return entries


def _timer() -> str:
    return f"{job.name()}.timer"


def _service() -> str:
    return f"{job.name()}.service"


def _unit_path(*parts: str) -> str:
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(base, "systemd", "user", *parts)


def _works(*arguments: str) -> bool:
    return job.works("systemctl", "--user", *arguments)
