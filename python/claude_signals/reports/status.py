"""What `signals status` reports."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from claude_signals import __version__
from claude_signals.actions import fixes, schedule
from claude_signals.base import clock, errors, paths
from claude_signals.base.exchange import announcements, journal
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import plural
from claude_signals.lessons import library
from claude_signals.lessons.runs import velocity
from claude_signals.patterns import catalog
from claude_signals.recovery import daemon
from claude_signals.reports.digest import sentences
from claude_signals.store.store import Store

_MOST_FIXES = 5


class ProjectStatus(Struct):
    path: str
    sessions: int
    patterns: int
    lessons: dict[str, int]  # How many are in each state.
    verdicts: dict[str, int]
    velocity: list[str]


class Status(Struct):
    version: str
    data: str
    sessions: int
    projects: int
    patterns: int
    latest_activity: str | None
    project: ProjectStatus
    fixes: list[str]
    news: list[str]  # What the line at a session's start had room only to count.
    schedule: str | None
    schedule_problem: str
    monitor_pid: int | None
    auto_resume: bool
    advice: str
    swallowed_errors: int
    session_id: str | None
    told: Sequence[Mapping[str, Any]]  # Entries of the journal.


def gather(store: Store, config: Config, project: str, session_id: str) -> Status:
    """Return the status. Without a `session_id`, `told` is of the latest session with hooks."""
    by_project = store.projects()
    patterns = catalog.load(store)
    here = [pattern for pattern in patterns if pattern.project == project]
    lessons = library.visible(store, library.read(store), project)
    recent = store.sessions(
        since=clock.start_of_window(config["analyzer.lookback_days"], time.time())
    )
    started = store.decisions("session", project=project)
    session_id = session_id or (started[-1].subject if started else "")
    timer = schedule.status()
    latest = store.latest_activity()
    return Status(
        version=__version__,
        data=paths.data_dir(),
        sessions=sum(by_project.values()),
        projects=len(by_project),
        patterns=len(patterns),
        latest_activity=clock.iso(latest) if latest else None,
        project=ProjectStatus(
            path=project,
            sessions=by_project.get(project, 0),
            patterns=len(here),
            lessons=dict(Counter(lesson.status for lesson in lessons)),
            verdicts=dict(Counter(one.status for one in here if one.verdict)),
            velocity=velocity.summary(store, config, project),
        ),
        fixes=[attempt.describe() for attempt in fixes.attempts(store)[-_MOST_FIXES:]],
        news=announcements.only_counted(project),
        schedule=timer.scheduler or None,
        schedule_problem=timer.problem,
        monitor_pid=daemon.running_pid() or None,
        auto_resume=config["recovery.auto_resume"],
        advice=sentences.auto_resume_advice([s for one in recent for s in one.signals], config),
        swallowed_errors=len(errors.logged_errors()),
        session_id=session_id or None,
        told=journal.told(session_id) if session_id else [],
    )


def in_words(status: Status) -> str:
    lines = [f"Signals {status.version}"]
    lines += [f"  {name:<13}{value}" for name, value in _rows(status)]
    if status.session_id:
        told = "was told:" if status.told else "was told nothing."
        lines += ["", f"Session {status.session_id} {told}"]
    for entry in status.told:
        listener = f", to subagent {entry['agent']}" if entry["agent"] else ""
        lines.append(f"  {clock.minute(entry['time'])} at {entry['event']}{listener}")
        lines += [f"    {line}" for line in entry["text"].split("\n")]
    return "\n".join(lines)


def _rows(status: Status) -> Iterator[tuple[str, str]]:
    project = status.project
    sessions = f"{plural(status.sessions, 'session')} in {plural(status.projects, 'project')}"
    latest = f", the latest on {status.latest_activity[:10]}" if status.latest_activity else ""
    yield "History", f"{sessions}{latest}; {plural(status.patterns, 'pattern')}"
    counts = f"{plural(project.sessions, 'session')}, {plural(project.patterns, 'pattern')}"
    yield "This project", f"{paths.abbreviate(project.path)}: {counts}"
    yield "Lessons", _tally(project.lessons) or "none for this project"
    if project.verdicts:
        yield "Verdicts", _tally(project.verdicts)
    lists = {"Velocity": project.velocity, "Fixes": status.fixes, "News": status.news}
    for name, lines in lists.items():
        yield from ((name if position == 0 else "", line) for position, line in enumerate(lines))
    timer = f"at midnight, by {status.schedule}" if status.schedule else "not scheduled"
    yield (
        "Daily run",
        f"{timer} (but {status.schedule_problem})" if status.schedule_problem else timer,
    )
    resuming = "on" if status.auto_resume else "off"
    monitor = f"running (process {status.monitor_pid})" if status.monitor_pid else "not running"
    yield "Recovery", f"auto-resume is {resuming}; the monitor is {monitor}"
    if status.advice:
        yield "", status.advice
    if status.swallowed_errors:
        count = plural(status.swallowed_errors, "error")
        yield "Trouble", f"{count} in the background: {invocation.command('doctor')}"
    yield "Data", paths.abbreviate(status.data)


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {state.replace('_', ' ')}" for state, count in counts.items())
