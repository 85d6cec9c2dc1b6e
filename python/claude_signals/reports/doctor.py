"""What `signals doctor` checks. It works when the config or the database does not."""

from __future__ import annotations

import os
import platform
import shutil
import sqlite3
from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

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

OK: Final = "ok"
NOTE: Final = "note"
PROBLEM: Final = "problem"
_OPTIONAL_PROGRAMS = {
    "git": "fix branches and the handoff note",
    "claude": "fix branches",
    "bd": "Beads tickets",
    "gh": "GitHub tickets and imports",
    "tmux": "recovery through tmux",
}


class Diagnosis(NamedTuple):
    state: Literal["ok", "note", "problem"]
    topic: str
    detail: str


def diagnose(project: str) -> list[Diagnosis]:
    in_force = config.load().for_project(project)
    return [
        *_install(project),
        *_config(in_force),
        *_history(),
        *_store(),
        *_programs(in_force),
        *_swallowed_errors(),
    ]


def _install(project: str) -> Iterator[Diagnosis]:
    where = paths.abbreviate(invocation.executable())
    yield Diagnosis(
        OK, "signals", f"{__version__} on Python {platform.python_version()}, at {where}"
    )
    if not installation.is_active():
        yield Diagnosis(NOTE, "plugin", "it is disabled or uninstalled, so no hook runs")
    if os.environ.get("SIGNALS_DISABLE", "0") not in ("", "0"):
        yield Diagnosis(NOTE, "hooks", "SIGNALS_DISABLE turns every hook off")
    for name in files.names_in(os.path.join(project, ".claude")):
        if name.startswith("signals.no-"):
            yield Diagnosis(NOTE, "hooks", f"this project has opted out with .claude/{name}")
    if problem := schedule.status().problem:
        yield Diagnosis(
            PROBLEM, "schedule", f"{problem}; run `{invocation.command('schedule install')}`"
        )


def _config(config: Config) -> Iterator[Diagnosis]:
    yield from (Diagnosis(PROBLEM, "config", problem) for problem in config.problems)
    yield from (Diagnosis(NOTE, "config", warning) for warning in config.warnings)
    if not config.problems:
        used = sorted(set(config.origins.values()))
        yield Diagnosis(OK, "config", ", ".join(map(paths.abbreviate, used)) or "all defaults")


def _history() -> Iterator[Diagnosis]:
    found = sources.find(sources.default_places())
    folder = paths.abbreviate(paths.claude_dir())
    size = f"{sum(source.size for source in found) / 1e6:,.0f} MB"
    yield Diagnosis(
        OK if found else NOTE, "history", f"{plural(len(found), 'file')} ({size}) in {folder}"
    )


def _store() -> Iterator[Diagnosis]:
    if not os.path.exists(database.path()) and database.is_sound():
        yield Diagnosis(NOTE, "database", f"none yet; `{invocation.command('scan')}` makes it")
    elif not database.is_sound():
        remedy = f"`{invocation.command('scan --repair')}` sets it aside and restores it"
        yield Diagnosis(PROBLEM, "database", f"{database.path()} is corrupt; {remedy}")
    else:
        try:
            with open_store() as store:
                sessions = plural(sum(store.projects().values()), "session")
                broken = library.read(store).problems
        except (errors.SignalsError, sqlite3.Error, OSError) as error:
            yield Diagnosis(PROBLEM, "database", str(error))
            return
        yield Diagnosis(OK, "database", f"{sessions} in {paths.abbreviate(database.path())}")
        yield from (Diagnosis(PROBLEM, "lesson", problem) for problem in broken)


def _programs(config: Config) -> Iterator[Diagnosis]:
    for program, purpose in _OPTIONAL_PROGRAMS.items():
        path = shutil.which(program)
        yield Diagnosis(
            OK if path else NOTE, program, path or f"not on PATH; only {purpose} would use it"
        )
    if not config["analyzer.enabled"]:
        yield Diagnosis(OK, "ollama", "not used, since analyzer.enabled is false")
    elif notice := analysis.remote_notice(config):
        yield Diagnosis(NOTE, "ollama", notice)
    elif analysis.reachable(config):
        yield Diagnosis(OK, "ollama", f"a server answers; the model is {config['analyzer.model']}")
    else:
        yield Diagnosis(NOTE, "ollama", "no server answers; digests do without a model's remarks")


def _swallowed_errors() -> Iterator[Diagnosis]:
    times: dict[tuple[str, str], list[float]] = {}
    for entry in errors.logged_errors():
        times.setdefault((entry["source"], entry["message"]), []).append(entry["time"])
    for (source, message), moments in times.items():
        when = f"{plural(len(moments), 'time')}, last at {clock.minute(moments[-1])}"
        yield Diagnosis(NOTE, source, f"{one_line(message, 400)} ({when})")
    if times:
        log = paths.abbreviate(errors.error_log())
        yield Diagnosis(NOTE, "error log", f"tracebacks are in {log}; --clear empties it")
    else:
        yield Diagnosis(OK, "hooks", "no error was swallowed")
