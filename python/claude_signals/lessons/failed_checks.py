"""Failed checks, listed in the shape of lessons. They are evidence: no file, never injected."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from claude_signals.base import clock, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, short_hash
from claude_signals.detect.findings import CheckRun, Session
from claude_signals.lessons.lesson import CANDIDATE, RETIRED, Lesson
from claude_signals.lessons.proposals import tags_of
from claude_signals.shell import checks
from claude_signals.shell.failing import FailingChecks
from claude_signals.store.store import Decision, Store

if TYPE_CHECKING:
    from claude_signals.shell.failing import Failure

    class _Listed(Failure):
        id: str


_PREFIX = "chk-"
CI_RUN, CI_RUN_PREFIX = "ci_run", "gha-"  # An imported run's kind of decision, and its id's start.
PREFIXES = (_PREFIX, CI_RUN_PREFIX)


def listed(store: Store, config: Config, project: str | None, since: float) -> list[dict[str, Any]]:
    """Return the failed checks, oldest first. One that is closed has the status `retired`."""
    entries = list(_imported(store, project, since))
    sessions = store.sessions(project, since)
    by_project: dict[str, list[Session]] = {}
    for session in sessions:
        by_project.setdefault(session.project, []).append(session)
    passed_later = {check_id for group in by_project.values() for check_id in _passed_later(group)}
    for session in sessions:
        entries += _of_session(store, session, passed_later)
    for entry in entries:
        entry["scope"] = projects.scope_of(entry["project"], config["scope_rules.pai_paths"])
        entry["status"] = RETIRED if entry["closed"] else CANDIDATE
    return sorted(entries, key=lambda entry: clock.parse(entry["timestamp"]))


def find(store: Store, config: Config, check_id: str) -> Lesson:
    for entry in listed(store, config, None, 0.0):
        if entry["id"] == check_id:
            return msgspec.convert(entry, Lesson)
    listing = invocation.command("lessons --type ci_failure")
    raise SignalsError(f"No check has the id {one_line(check_id, 40)!r}. `{listing}` lists them.")


def _failures_of(session: Session) -> list[tuple[str, CheckRun]]:
    """Return the id and the last run of each distinct failure."""
    last = {(run.key, *run.failures): run for run in session.checks if run.passed is False}
    return [(_PREFIX + short_hash(session.id, run.uuid), run) for run in last.values()]


def _of_session(store: Store, session: Session, passed_later: set[str]) -> Iterator[dict[str, Any]]:
    failed = _failures_of(session)
    outputs = {event.uuid: event.text for event in store.events(session.id)} if failed else {}
    for check_id, run in failed:
        evidence = Lesson(
            check_id,
            "ci_failure",
            summary=run.summary or f"{run.key} failed",
            learning="",
            project=session.project,
            source=run.runner,
            timestamp=clock.iso(run.time),
            details=outputs.get(run.uuid, ""),
            relevance_tags=tags_of(run),
            affected_files=[path.removeprefix(session.project + "/") for path in run.files],
        )
        yield {
            **msgspec.to_builtins(evidence),
            "command": run.command,
            "failures": run.failures,
            "closed": bool(run.closed_at) or check_id in passed_later,
            "flaky": run.flaky,
            "session_id": session.id,
        }


def _passed_later(sessions: list[Session]) -> Iterator[str]:
    """Yield the ids of the failures that a later pass ended, in any of a project's sessions."""
    passes = {run.key: run for session in sessions for run in session.checks if run.passed}
    runs = [("", run) for run in passes.values()]
    runs += [failure for session in sessions for failure in _failures_of(session)]
    failing: FailingChecks[_Listed] = FailingChecks()
    for check_id, run in sorted(runs, key=lambda pair: pair[1].time):
        if run.passed:
            yield from (failure["id"] for failure in failing.end_with_pass(run.key))
        elif not run.closed_at:
            failing.add(check_id, {"id": check_id, "scope": checks.scope_of(run.key, run)})


def _imported(store: Store, project: str | None, since: float) -> Iterator[dict[str, Any]]:
    history: dict[str, list[Decision]] = {}
    for decision in store.decisions(CI_RUN, project=project):
        history.setdefault(decision.subject, []).append(decision)
    for first, last in ((decisions[0], decisions[-1]) for decisions in history.values()):
        if first.time >= since:
            evidence = Lesson(first.subject, "ci_failure", "", "", project=first.project)
            evidence.timestamp = clock.iso(first.time)
            defaults = {
                **msgspec.to_builtins(evidence),
                "command": "",
                "flaky": False,
                "closed": False,
            }
            yield {**defaults, **first.data, **last.data}
