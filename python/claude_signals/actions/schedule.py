"""Have the daily run start at midnight, with launchd, a systemd user timer or cron."""

from __future__ import annotations

import os
import plistlib
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from claude_signals.actions import shim
from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, plural, short_hash
from claude_signals.recovery import processes
from claude_signals.services import programs

# A scheduler gives a job next to no environment. These say where things are; none is a key.
_CARRIED_OVER = (
    "CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "OLLAMA_HOST",
    "GH_CONFIG_DIR", "SIGNALS_PYTHON", "SIGNALS_ENVIRONMENT", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
)  # fmt: skip

_WORDS_FOR_NO_TABLE = (b"no crontab", b"no such file")
_CRON_DAEMONS = {"cron", "crond", "cronie", "dcron", "fcron", "bcron-sched"}
_CRON_WITHOUT_A_DAEMON = "/lib/systemd/system-generators/systemd-crontab-generator"
_NO_LAUNCHD_DOMAIN = (112, 125)  # Its exit codes for a domain that is missing or not in use.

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


class Problem(NamedTuple):
    cause: str
    remedy: str


class _NoSession(SignalsError):
    """The scheduler is here, but takes no timer from this login. Another may."""


_NO_DESKTOP = Problem(
    "launchd runs your timers only while you are logged in at this Mac's desktop, and you are not",
    "Log in there, or install the timer with `--scheduler cron`.",
)


@dataclass
class TimerStatus:
    scheduler: str  # Empty when no timer is installed.
    catches_up: bool  # Whether a run that was missed in sleep is made up for.
    entries: list[str]  # Where the timer is written down.
    log: str
    last_run: DailyRun | None  # By the timer or by hand.
    problem: str = ""  # Why an installed timer will not run.
    remedy: str = ""  # What mends that, as a sentence.

    @property
    def installed(self) -> bool:
        return bool(self.scheduler)


def status() -> TimerStatus:
    """Return the timer's state. With no timer installed, it starts no program."""
    found = TimerStatus("", catches_up=False, entries=[], log=log_path(), last_run=last_run())
    for scheduler in SCHEDULERS.values():
        if entries := scheduler.entries():
            found.scheduler, found.catches_up = scheduler.name, scheduler.catches_up
            found.entries = entries
            is_whole = os.path.exists(script_path())
            problem = (
                scheduler.problem() if is_whole else _mended_by_install("its script is missing")
            )
            found.problem, found.remedy = problem or ("", "")
            break
    return found


def _mended_by_install(cause: str) -> Problem:
    return Problem(cause, f"Run `{invocation.command('schedule install')}`.")


def install(wanted: str | None = None) -> None:
    """Install one timer, in place of whatever there was before."""
    refusal = None
    for scheduler in SCHEDULERS.values():
        if wanted in (None, scheduler.name) and scheduler.is_available():
            try:
                return _install_with(scheduler)
            except _NoSession as error:
                refusal = error
    missing = wanted or "launchd, systemd user session or cron"
    remedy = f"Set one up, or run `{invocation.command('daily')}` yourself."
    raise refusal or SignalsError(f"There is no {missing} here. {remedy}")


def _install_with(chosen: Scheduler) -> None:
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
    """Undo `install`, and return what was removed."""
    removed = [entry for scheduler in SCHEDULERS.values() for entry in scheduler.remove()]
    return removed + _remove_script()


def spending(config: Config) -> str:
    """Return what one daily run may cost under these settings."""
    if not config["actions.autofix.enabled"]:
        return "It spends no Claude tokens: unattended fixes are off (actions.autofix.enabled)."
    fixes = config["actions.autofix.max_per_day"]
    each = config["actions.autofix.max_budget_usd"]
    return (
        f"It may spend about ${fixes * each:.2f} a day of your Claude allowance: up to"
        f" {plural(fixes, 'unattended fix', 'unattended fixes')}, each stopped at ${each:.2f}."
    )


class Scheduler(Protocol):
    name: str
    catches_up: bool
    missed_runs: str  # What becomes of them, as a sentence.

    def is_available(self) -> bool: ...

    def install(self) -> None: ...

    def entries(self) -> list[str]:
        """Return what `install` wrote and is still there."""

    def problem(self) -> Problem | None:
        """Return why the scheduler will not act on those entries, if so."""

    def remove(self) -> list[str]:
        """Remove those entries, and return them."""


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


def _attempt(*command: str) -> programs.Done:
    return programs.attempt(list(command), "/", {}, timeout=30)


def _run(*command: str) -> None:
    done = _attempt(*command)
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
    missed_runs = "A run that falls due while this machine sleeps is skipped."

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

    def problem(self) -> Problem | None:
        # macOS starts cron on demand, and a hardened Linux hides the processes of others.
        if not os.path.exists("/proc/1") or os.path.exists(_CRON_WITHOUT_A_DAEMON):
            return None
        running = processes.names()
        if not running or running & _CRON_DAEMONS:
            return None
        remedy = "Start it, as with `sudo service cron start`. In WSL, do so at each start."
        return Problem("no cron daemon is running", remedy)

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
    missed_runs = "A run that falls due while this machine sleeps is made up for on waking."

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
        _works("launchctl", "enable", _agent_target())  # Nor can one that was once disabled.
        done = _attempt("launchctl", "bootstrap", _agent_domain(), _agent_path())
        if _lacks_its_domain(done):
            raise _NoSession(f"{_NO_DESKTOP.cause}, as is usual over ssh. {_NO_DESKTOP.remedy}")
        if done.returncode:
            raise programs.failure(done)

    def entries(self) -> list[str]:
        return list(filter(shim.is_ours, [_agent_path()]))

    def problem(self) -> Problem | None:
        try:
            done = _attempt("launchctl", "print", _agent_target())
        except SignalsError as error:
            return _mended_by_install(str(error).rstrip("."))
        if _lacks_its_domain(done):
            return _NO_DESKTOP
        return _mended_by_install("launchd has not loaded it") if done.returncode else None

    def remove(self) -> list[str]:
        entries = self.entries()
        if entries:
            _works("launchctl", "bootout", _agent_target())
            files.remove(_agent_path())
        return entries


def _lacks_its_domain(done: programs.Done) -> bool:
    said = done.stderr.lower()
    says_so = "domain does not support" in said or "could not find domain" in said
    return done.returncode in _NO_LAUNCHD_DOMAIN or bool(done.returncode and says_so)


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
    missed_runs = (
        "A run that falls due while this machine sleeps is made up for on waking. While you are"
        " logged out it waits for your next login, unless you ran `loginctl enable-linger`."
    )

    def is_available(self) -> bool:
        """Return whether there is a user session. Containers and WSL often have none."""
        return _systemctl("show-environment")

    def install(self) -> None:
        path = script_path().replace("%", "%%")
        argument = path.replace("\\", "\\\\").replace('"', '\\"').replace("$", "$$")
        service = _SERVICE.format(marker=shim.MARKER, path=path, argument=argument)
        folder = _folder_of_the_manager()
        _write_own(os.path.join(folder, _service()), service)
        _write_own(os.path.join(folder, _timer()), _TIMER.format(marker=shim.MARKER))
        for unit in self.entries():
            if not os.path.samefile(os.path.dirname(unit), folder):
                _remove_unit(unit)
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", _timer())

    def entries(self) -> list[str]:
        folders = [_unit_folder(""), _unit_folder(os.environ.get("XDG_CONFIG_HOME", ""))]
        if os.path.exists(script_path()):
            folders.append(_folder_of_the_manager())
        distinct = {os.path.realpath(folder): folder for folder in folders}.values()
        units = (os.path.join(one, name) for one in distinct for name in (_timer(), _service()))
        return list(filter(shim.is_ours, units))

    def problem(self) -> Problem | None:
        if _systemctl("is-active", "--quiet", _timer()):
            return None
        return _mended_by_install("systemd has not started it")

    def remove(self) -> list[str]:
        entries = self.entries()
        if _timer() in map(os.path.basename, entries):
            _systemctl("disable", "--now", _timer())
            _systemctl("clean", "--what=state", _timer())  # Its note of when it last fired.
        for unit in entries:
            _remove_unit(unit)
        if entries:
            _systemctl("daemon-reload")
        return entries


def _remove_unit(path: str) -> None:
    """Remove it with its link, which `disable` leaves behind when there is no user session."""
    folder, name = os.path.split(path)
    files.remove(os.path.join(folder, "timers.target.wants", name))
    files.remove(path)


def _timer() -> str:
    return f"{timer_name()}.timer"


def _service() -> str:
    return f"{timer_name()}.service"


def _unit_folder(config_home: str) -> str:
    base = config_home if os.path.isabs(config_home) else os.path.expanduser("~/.config")
    return os.path.join(base, "systemd", "user")


def _folder_of_the_manager() -> str:
    """Return where systemd looks for the person's units. It knows nothing of a shell's profile."""
    for folder in _words_of("show", "--property=UnitPath", "--value"):
        own = folder.removesuffix(".control")  # The first on the path stands beside it.
        if own != folder and os.path.isabs(own):
            return own
    variables = dict(word.partition("=")[::2] for word in _words_of("show-environment"))
    return _unit_folder(variables.get("XDG_CONFIG_HOME", "").removeprefix("$"))


def _words_of(*arguments: str) -> list[str]:
    """Return what systemctl prints, which it quotes as for a shell; nothing if it fails."""
    try:
        return shlex.split(_attempt("systemctl", "--user", *arguments).stdout)
    except (SignalsError, ValueError):
        return []


def _systemctl(*arguments: str) -> bool:
    return _works("systemctl", "--user", *arguments)


# The better first: cron skips a run that falls due while the machine sleeps.
_IN_ORDER: list[Scheduler] = [Systemd(), Cron(), Launchd()]
if sys.platform == "darwin":
    _IN_ORDER = [Launchd(), Systemd(), Cron()]
SCHEDULERS = {scheduler.name: scheduler for scheduler in _IN_ORDER}
