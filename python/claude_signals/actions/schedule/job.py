"""What every scheduler starts, and the note of how the last run went."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from typing import Protocol

from claude_signals.actions import shim
from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.text import short_hash
from claude_signals.services import programs

# A scheduler gives a job next to no environment. These say where things are; none is a key.
_CARRIED_OVER = (
    "CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "OLLAMA_HOST",
    "GH_CONFIG_DIR", "SIGNALS_PYTHON", "SIGNALS_ENVIRONMENT", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
)  # fmt: skip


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


def name() -> str:
    """Each Claude Code configuration folder has a timer of its own."""
    is_usual = paths.claude_dir() == os.path.abspath(os.path.expanduser("~/.claude"))
    return "claude-signals" if is_usual else f"claude-signals-{short_hash(paths.claude_dir())}"


def script_path() -> str:
    return paths.data_dir("daily.sh")


def log_path() -> str:
    return paths.data_dir("daily.log")


def write_script() -> None:
    if not script_path().isprintable():
        raise SignalsError("No scheduler takes a path with a control character. Rename the folder.")
    environment = {name: os.environ[name] for name in _CARRIED_OVER if os.environ.get(name)}
    if "CLAUDE_CONFIG_DIR" in environment:
        environment["CLAUDE_CONFIG_DIR"] = paths.claude_dir()
    folders = filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep))
    environment["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    write_own(script_path(), shim.script(["daily", "--scheduled"], environment, log_path()), 0o700)
    files.claim(log_path())  # The shell would make it readable by everyone.


def remove_script() -> list[str]:
    if not shim.is_ours(script_path()):
        return []
    return list(filter(files.remove, (script_path(), log_path())))


def write_own(path: str, content: str, mode: int = 0o600) -> None:
    if os.path.lexists(path) and not shim.is_ours(path):
        raise SignalsError(f"{path} was not written by Signals. Move it away and run this again.")
    files.write_atomic(path, content, mode)


def run(*command: str) -> None:
    done = programs.attempt(list(command), "/", {}, timeout=30)
    if done.returncode:
        raise programs.failure(done)


def works(*command: str) -> bool:
    try:
        run(*command)
    except SignalsError:
        return False
    return True


def note_run(failed: list[str]) -> None:
    files.write_json(paths.data_dir("daily.json"), {"time": time.time(), "failed": failed})


def last_run() -> DailyRun | None:
    note = files.read_json(paths.data_dir("daily.json"))
    return DailyRun(note["time"], note.get("failed", [])) if "time" in note else None
