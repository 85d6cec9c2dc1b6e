"""Have the daily run start at midnight, with launchd, a systemd user timer or cron."""

from __future__ import annotations

import os
import plistlib
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Protocol

from claude_signals.actions import shim
from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, plural, short_hash
from claude_signals.services import programs

# A scheduler gives a job next to no environment. These say where things are; none is a key.
_CARRIED_OVER = (
    "CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "OLLAMA_HOST",
    "GH_CONFIG_DIR", "SIGNALS_PYTHON", "SIGNALS_ENVIRONMENT", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
)  # fmt: skip

_WORDS_FOR_NO_TABLE = (b"no crontab", b"no such file")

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


@dataclass
class TimerStatus:
    scheduler: str  # Empty when no timer is installed.
    catches_up: bool  # Whether a run that was missed in sleep is made up for.
    entries: list[str]  # Where the timer is written down.
    log: str
    last_run: DailyRun | None  # By the timer or by hand.
    problem: str = ""  # Why an installed timer will not run.

    @property
    def installed(self) -> bool:
        return bool(self.scheduler)


def status() -> TimerStatus:
    """Return the timer's state. With no timer installed, it starts no program."""
    found = TimerStatus(
        scheduler="",
        catches_up=False,
        entries=[],
        log=log_path(),
        last_run=last_run(),
    )
    for scheduler in SCHEDULERS.values():
        if entries := scheduler.entries():
            found.scheduler, found.catches_up = scheduler.name, scheduler.catches_up
            found.entries = entries
            is_whole = os.path.exists(script_path())
            found.problem = scheduler.problem() if is_whole else "its script is missing"
            break
    return found


def install(wanted: str | None = None) -> None:
    """Install one timer, in place of whatever there was before."""
    chosen = _choose(wanted)
    was_installed = bool(chosen.entries())
    _write_script()
    try:
        chosen.install()
    except SignalsError:
        if not was_installed:
            chosen.remove()
        if not any(scheduler.entries() for scheduler in SCHEDULERS.values()):
            _remove_script()
        raise
    for scheduler in SCHEDULERS.values():
        if scheduler is not chosen:
            scheduler.remove()


def remove() -> list[str]:
    """Undo `install`. Returns what was removed."""
    removed = [entry for scheduler in SCHEDULERS.values() for entry in scheduler.remove()]
    return removed + _remove_script()


def spending(config: Config) -> str:
    """What one daily run may cost under these settings."""
    if not config["actions.autofix.enabled"]:
        return "It spends no Claude tokens: unattended fixes are off (actions.autofix.enabled)."
    fixes = config["actions.autofix.max_per_day"]
    each = config["actions.autofix.max_budget_usd"]
    return (
        f"It may spend about ${fixes * each:.2f} a day of your Claude allowance: up to"
        f" {plural(fixes, 'unattended fix', 'unattended fixes')}, each stopped at ${each:.2f}."
    )


def _choose(wanted: str | None) -> Scheduler:
    for scheduler in SCHEDULERS.values():
        if wanted in (None, scheduler.name) and scheduler.is_available():
            return scheduler
    missing = wanted or "launchd, systemd user session or cron"
    by_hand = invocation.command("daily")
    raise SignalsError(f"There is no {missing} here. Set one up, or run `{by_hand}` yourself.")


class Scheduler(Protocol):
    name: str
    catches_up: bool

    def is_available(self) -> bool: ...

    def install(self) -> None: ...

    def entries(self) -> list[str]:
        """What `install` wrote and is still there."""

    def problem(self) -> str:
        """Why the scheduler will not act on those entries, or an empty text."""

    def remove(self) -> list[str]:
        """Returns the entries that it removed."""


@dataclass
class DailyRun:
    time: float
    failed: list[str]  # The steps that failed.


def timer_name() -> str:
    """Return the timer's name. Each Claude Code configuration folder has its own."""
    is_usual = paths.claude_dir() == os.path.abspath(os.path.expanduser("~/.claude"))
    return "claude-signals" if is_usual else f"claude-signals-{short_hash(paths.claude_dir())}"


def script_path() -> str:
    return paths.data_dir("daily.sh")


def log_path() -> str:
    return paths.data_dir("daily.log")


def _write_script() -> None:
    if not script_path().isprintable():
        raise SignalsError("No scheduler takes a path with a control character. Rename the folder.")
    environment = {name: os.environ[name] for name in _CARRIED_OVER if os.environ.get(name)}
    if "CLAUDE_CONFIG_DIR" in environment:
        environment["CLAUDE_CONFIG_DIR"] = paths.claude_dir()
    folders = filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep))
    environment["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    _write_own(script_path(), shim.script(["daily", "--scheduled"], environment, log_path()), 0o700)
    files.claim(log_path())  # The shell would make it readable by everyone.


def _remove_script() -> list[str]:
    if not shim.is_ours(script_path()):
        return []
    return list(filter(files.remove, (script_path(), log_path())))


def _write_own(path: str, content: str, mode: int = 0o600) -> None:
    if os.path.lexists(path) and not shim.is_ours(path):
        raise SignalsError(f"{path} was not written by Signals. Move it away and run this again.")
    files.write_atomic(path, content, mode)


def _run(*command: str) -> None:
    done = programs.attempt(list(command), "/", {}, timeout=30)
    if done.returncode:
        raise programs.failure(done)


def _works(*command: str) -> bool:
    try:
        _run(*command)
    except SignalsError:
        return False
    return True


def note_run(failed: list[str]) -> None:
    files.write_json(paths.data_dir("daily.json"), {"time": time.time(), "failed": failed})


def last_run() -> DailyRun | None:
    note = files.read_json(paths.data_dir("daily.json"))
    return DailyRun(note["time"], note.get("failed", [])) if "time" in note else None


class Cron:
    name = "cron"
    catches_up = False

    def is_available(self) -> bool:
        return bool(programs.find("crontab"))

    def install(self) -> None:
        script = shlex.quote(script_path()).replace("%", r"\%")  # To cron, % ends the line.
        line = os.fsencode(f"0 0 * * * test ! -e {script} || /bin/sh {script}") + _cron_tag()
        _write_crontab([*(one for one in _read_crontab() if not _is_our_line(one)), line])

    def entries(self) -> list[str]:
        # Without the script the line does nothing, and most people have neither.
        if not (os.path.exists(script_path()) and self.is_available()):
            return []
        try:
            return ["a line in your crontab"] if any(map(_is_our_line, _read_crontab())) else []
        except SignalsError:
            return []  # Someone who may not use cron can still have another timer.

    def problem(self) -> str:
        return ""

    def remove(self) -> list[str]:
        entries = self.entries()
        if entries:
            _write_crontab([line for line in _read_crontab() if not _is_our_line(line)])
        return entries


def _cron_tag() -> bytes:
    return f" # {timer_name()}".encode()


def _is_our_line(line: bytes) -> bool:
    return line.endswith(_cron_tag())


def _read_crontab() -> list[bytes]:
    done = _crontab("-l")
    said = done.stderr.lower().strip()
    # Taking a table that cannot be read for an empty one would wipe it.
    if done.returncode and said and not any(words in said for words in _WORDS_FOR_NO_TABLE):
        raise _crontab_failure(done)
    return done.stdout.removesuffix(b"\n").split(b"\n") if done.stdout else []


def _write_crontab(lines: list[bytes]) -> None:
    done = _crontab("-", b"".join(line + b"\n" for line in lines))
    if done.returncode:
        raise _crontab_failure(done)


def _crontab(argument: str, table: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run crontab on bytes: as text, the person's line endings would change."""
    command, environment = [programs.find("crontab"), argument], {**os.environ, "LC_ALL": "C"}
    try:
        return subprocess.run(
            command, input=table, capture_output=True, env=environment, timeout=60
        )
    except subprocess.TimeoutExpired:
        raise SignalsError("`crontab` took over 60 s.") from None


def _crontab_failure(done: subprocess.CompletedProcess[bytes]) -> SignalsError:
    return SignalsError(f"`crontab` failed: {one_line(done.stderr.decode(errors='replace'))}")


class Launchd:
    name = "launchd"
    catches_up = True

    def is_available(self) -> bool:
        return bool(programs.find("launchctl"))

    def install(self) -> None:
        agent = {
            "Comment": shim.MARKER,
            "Label": _agent_label(),
            "ProgramArguments": ["/bin/sh", script_path()],
            "StartCalendarInterval": {"Hour": 0, "Minute": 0},
            "Nice": 10,
        }
        _write_own(_agent_path(), plistlib.dumps(agent, sort_keys=False).decode())
        _works("launchctl", "bootout", _agent_target())  # A loaded agent cannot be loaded again.
        _run("launchctl", "bootstrap", _agent_domain(), _agent_path())

    def entries(self) -> list[str]:
        return list(filter(shim.is_ours, [_agent_path()]))

    def problem(self) -> str:
        return "" if _works("launchctl", "print", _agent_target()) else "launchd has not loaded it"

    def remove(self) -> list[str]:
        entries = self.entries()
        if entries:
            _works("launchctl", "bootout", _agent_target())
            files.remove(_agent_path())
        return entries


def _agent_label() -> str:
    return f"local.{timer_name()}"


def _agent_domain() -> str:
    return f"gui/{os.getuid()}"


def _agent_target() -> str:
    return f"{_agent_domain()}/{_agent_label()}"


def _agent_path() -> str:
    return os.path.expanduser(f"~/Library/LaunchAgents/{_agent_label()}.plist")


class Systemd:
    name = "systemd"
    catches_up = True

    def is_available(self) -> bool:
        """Whether there is a user session. Containers and WSL often have only the program."""
        return _systemctl("show-environment")

    def install(self) -> None:
        path = script_path().replace("%", "%%")
        argument = path.replace("\\", "\\\\").replace('"', '\\"').replace("$", "$$")
        service = _SERVICE.format(marker=shim.MARKER, path=path, argument=argument)
        _write_own(_unit_path(_service()), service)
        _write_own(_unit_path(_timer()), _TIMER.format(marker=shim.MARKER))
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", _timer())

    def entries(self) -> list[str]:
        return list(filter(shim.is_ours, map(_unit_path, (_timer(), _service()))))

    def problem(self) -> str:
        return "" if _systemctl("is-active", "--quiet", _timer()) else "systemd has not started it"

    def remove(self) -> list[str]:
        entries = self.entries()
        if _unit_path(_timer()) in entries:
            _systemctl("disable", "--now", _timer())
            _systemctl("clean", "--what=state", _timer())  # Its note of when it last fired.
            # Without a user session, as over ssh, `disable` may leave its link behind.
            files.remove(_unit_path("timers.target.wants", _timer()))
        for path in entries:
            files.remove(path)
        if entries:
            _systemctl("daemon-reload")
        return entries


def _timer() -> str:
    return f"{timer_name()}.timer"


def _service() -> str:
    return f"{timer_name()}.service"


def _unit_path(*parts: str) -> str:
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(base, "systemd", "user", *parts)


def _systemctl(*arguments: str) -> bool:
    return _works("systemctl", "--user", *arguments)


# The better first: cron skips a run that falls due while the machine sleeps.
_IN_ORDER: list[Scheduler] = [Systemd(), Cron()]
_IN_ORDER.insert(0 if sys.platform == "darwin" else 2, Launchd())
SCHEDULERS = {scheduler.name: scheduler for scheduler in _IN_ORDER}
