"""What `signals doctor` checks. It works when the config or the database does not."""

from __future__ import annotations

import os
import platform
import re
import sqlite3
import time
from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from claude_signals import __version__
from claude_signals.actions import schedule
from claude_signals.base import clock, errors, files, paths
from claude_signals.base.install import installation, invocation, versions
from claude_signals.base.settings import config
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, plural
from claude_signals.lessons import library
from claude_signals.reports import analysis
from claude_signals.services import ollama, programs
from claude_signals.store import database
from claude_signals.store.store import open_store
from claude_signals.transcripts import sources

OK: Final = "ok"
NOTE: Final = "note"
PROBLEM: Final = "problem"
_SECONDS_FOR_A_VERSION = 10
# Each program's purpose, and the option that prints its version.
_OPTIONAL_PROGRAMS = {
    "claude": ("fix branches", "--version"),
    "git": ("fix branches and the handoff note", "--version"),
    "bd": ("Beads tickets", "version"),
    "gh": ("GitHub tickets and imports", "--version"),
    "tmux": ("recovery through tmux", "-V"),
}
# What an older version lacks, by the version that brings it. docs/compatibility.md has the same.
LACKING_BEFORE = {
    "claude": {
        "2.0.43": "subagents get no briefing",
        "2.0.56": "a failed command gets no remedy",
        "2.1.78": "nothing resumes a session after an API error",
        "2.1.116": "each slash command costs a model turn",
        "2.1.139": "the monitor needs a terminal log",
    },
    "sqlite": {"3.9": "the database cannot be read"},
    "git": {"2.20": "fix branches may fail"},
    "bd": {"0.62": "Beads tickets may fail"},
    "gh": {"2.23": "GitHub tickets and imports may fail"},
    "ollama": {"0.5": "its answers follow no schema"},
    "tmux": {"2.0": "the monitor cannot type into it"},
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
        *_programs(),
        _ollama(in_force),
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
    timer = schedule.status()
    if timer.problem:
        yield Diagnosis(PROBLEM, "schedule", f"{timer.problem}. {timer.remedy}")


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


def _programs() -> Iterator[Diagnosis]:
    yield _of_version("sqlite", sqlite3.sqlite_version, "in this Python")
    for program, (purpose, option) in _OPTIONAL_PROGRAMS.items():
        if not (path := programs.find(program)):
            yield Diagnosis(NOTE, program, f"not on PATH; only {purpose} would use it")
            continue
        deadline = time.monotonic() + _SECONDS_FOR_A_VERSION
        said = programs.output_of([program, option], "/", deadline)
        if said is None:
            yield Diagnosis(NOTE, program, f"{path} failed at `{program} {option}`")
        else:
            yield _of_version(program, said, f"at {path}")


def _of_version(program: str, said: str, where: str) -> Diagnosis:
    """Return the verdict on the first version number in what the program said."""
    found = re.search(r"\d+(?:\.\d+)+", said[:200])
    version = found[0] if found else "an unknown version"
    lacking = {
        since: what
        for since, what in LACKING_BEFORE[program].items()
        if versions.is_older(version, since) and version != "0.0.0"  # A build from source.
    }
    if not lacking:
        return Diagnosis(OK, program, f"{version} {where}")
    remedy = f"Update to {list(lacking)[-1]} or later"
    return Diagnosis(NOTE, program, f"{version} {where}: {'; '.join(lacking.values())}. {remedy}")


def _ollama(config: Config) -> Diagnosis:
    if not config["analyzer.enabled"]:
        return Diagnosis(OK, "ollama", "not used, since analyzer.enabled is false")
    if notice := analysis.remote_notice(config):
        return Diagnosis(NOTE, "ollama", notice)
    try:
        version = ollama.greet(analysis.server_of(config))
    except errors.SignalsError as error:
        return Diagnosis(NOTE, "ollama", f"{error}; digests do without a model's remarks")
    return _of_version("ollama", version, f"answers; the model is {config['analyzer.model']}")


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
