"""What `signals doctor` checks. It works when the config or the database does not."""

from __future__ import annotations

import os
import platform
import shutil
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from claude_signals import __version__
from claude_signals.actions import schedule
from claude_signals.base import clock, errors, files, paths
from claude_signals.base.install import installation, invocation
from claude_signals.base.settings import config
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, plural
from claude_signals.lessons import library
from claude_signals.reports import analysis
from claude_signals.store import database
from claude_signals.store.store import open_store
from claude_signals.transcripts import sources

OK, NOTE, PROBLEM = "ok", "note", "problem"
_OPTIONAL_PROGRAMS = {
    "git": "fix branches and the handoff note",
    "claude": "fix branches",
    "bd": "Beads tickets",
    "gh": "GitHub tickets and imports",
    "tmux": "recovery through tmux",
}


class Finding(NamedTuple):
    state: str
    topic: str
    detail: str


def diagnose(project: str) -> list[Finding]:
    in_force = config.load().for_project(project)
    return [
        *_install(project),
        *_config(in_force),
        *_history(),
        *_store(),
        *_programs(in_force),
        *_swallowed_errors(),
    ]


def _install(project: str) -> Iterator[Finding]:
    where = paths.abbreviate(invocation.executable())
    yield Finding(OK, "signals", f"{__version__} on Python {platform.python_version()}, at {where}")
    if not installation.is_active():
        yield Finding(NOTE, "plugin", "it is disabled or uninstalled, so no hook runs")
    if os.environ.get("SIGNALS_DISABLE", "0") not in ("", "0"):
        yield Finding(NOTE, "hooks", "SIGNALS_DISABLE turns every hook off")
    for name in files.names_in(os.path.join(project, ".claude")):
        if name.startswith("signals.no-"):
            yield Finding(NOTE, "hooks", f"this project has opted out with .claude/{name}")
    if problem := schedule.status().problem:
        yield Finding(
            PROBLEM, "schedule", f"{problem}; run `{invocation.command('schedule install')}`"
        )


def _config(config: Config) -> Iterator[Finding]:
    yield from (Finding(PROBLEM, "config", problem) for problem in config.problems)
    yield from (Finding(NOTE, "config", warning) for warning in config.warnings)
    if not config.problems:
        used = sorted(set(config.origins.values()))
        yield Finding(OK, "config", ", ".join(map(paths.abbreviate, used)) or "all defaults")


def _history() -> Iterator[Finding]:
    found = sources.find(sources.default_places())
    folder = paths.abbreviate(paths.claude_dir())
    size = f"{sum(source.size for source in found) / 1e6:,.0f} MB"
    yield Finding(
        OK if found else NOTE, "history", f"{plural(len(found), 'file')} ({size}) in {folder}"
    )


def _store() -> Iterator[Finding]:
    if not os.path.exists(database.path()) and database.is_sound():
        yield Finding(NOTE, "database", f"none yet; `{invocation.command('scan')}` makes it")
    elif not database.is_sound():
        remedy = f"`{invocation.command('scan --repair')}` sets it aside and restores it"
        yield Finding(PROBLEM, "database", f"{database.path()} is corrupt; {remedy}")
    else:
        try:
            with open_store() as store:
                sessions = plural(sum(store.projects().values()), "session")
                broken = library.read(store).problems
        except (errors.SignalsError, sqlite3.Error, OSError) as error:
            yield Finding(PROBLEM, "database", str(error))
            return
        yield Finding(OK, "database", f"{sessions} in {paths.abbreviate(database.path())}")
        yield from (Finding(PROBLEM, "lesson", problem) for problem in broken)


def _programs(config: Config) -> Iterator[Finding]:
    for program, purpose in _OPTIONAL_PROGRAMS.items():
        path = shutil.which(program)
        yield Finding(
            OK if path else NOTE, program, path or f"not on PATH; only {purpose} would use it"
        )
    if not config["analyzer.enabled"]:
        yield Finding(OK, "ollama", "not used, since analyzer.enabled is false")
    elif notice := analysis.remote_notice(config):
        yield Finding(NOTE, "ollama", notice)
    elif analysis.reachable(config):
        yield Finding(OK, "ollama", f"a server answers; the model is {config['analyzer.model']}")
    else:
        yield Finding(NOTE, "ollama", "no server answers; digests do without a model's remarks")


def _swallowed_errors() -> Iterator[Finding]:
    times: dict[tuple[str, str], list[float]] = {}
    for entry in errors.logged_errors():
        times.setdefault((entry["source"], entry["message"]), []).append(entry["time"])
    for (source, message), moments in times.items():
        when = f"{plural(len(moments), 'time')}, last at {clock.minute(moments[-1])}"
        yield Finding(NOTE, source, f"{one_line(message, 400)} ({when})")
    if times:
        log = paths.abbreviate(errors.error_log())
        yield Finding(NOTE, "error log", f"tracebacks are in {log}; --clear empties it")
    else:
        yield Finding(OK, "hooks", "no error was swallowed")
