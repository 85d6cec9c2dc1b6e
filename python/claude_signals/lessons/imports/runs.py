"""Failed GitHub Actions runs, as evidence. A later green run of the workflow closes them."""

from __future__ import annotations

import tempfile
from typing import Any

from claude_signals.base import clock
from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line, short_hash
from claude_signals.lessons.failed_checks import CI_RUN, CI_RUN_PREFIX
from claude_signals.lessons.imports import run_logs, streams
from claude_signals.lessons.imports.target import Report, Target
from claude_signals.services import github

_FIELDS = ("databaseId", "workflowDatabaseId", "workflowName", "headBranch", "createdAt", "url")
_GREEN_RUNS = 100


def import_runs(target: Target, limit: int) -> Report:
    failed = github.runs(target.project, "failure", limit, *_FIELDS)
    report = Report("ci_failure", "failed run", len(failed))
    known = {one.subject for one in target.store.decisions(CI_RUN, project=target.project)}
    for run in reversed(failed):
        run_id = CI_RUN_PREFIX + short_hash(target.project, str(run["databaseId"]))
        if run_id in known:
            report.known += 1
            continue
        try:
            evidence = _evidence(target.project, run)
        except SignalsError as error:
            report.skipped += 1
            report.problems.append(f"Run {run['databaseId']} is left for next time. {error}")
            continue
        at = clock.parse(run["createdAt"])
        target.store.decide(CI_RUN, run_id, target.project, at=at, **evidence)
        report.note_added(run_id)
    report.closed = _close_what_passed(target)
    return report


def _evidence(project: str, run: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryFile() as log:
        try:
            github.save_failed_log(project, run["databaseId"], log)
        except github.Gone:
            failure = run_logs.Failure("The run failed, and its log has expired")
        else:
            log.seek(0)
            failure = run_logs.failure_in(streams.lines_of(streams.as_text(log)))
    workflow, branch = (one_line(redact(str(run[key])), 60) for key in _FIELDS[2:4])
    return {
        **vars(failure),
        "source": f"GitHub Actions, {workflow} on {branch}",
        "url": run["url"],
        "series": _series(run),
        "closed": False,
    }


def _series(run: dict[str, Any]) -> str:
    """The same for the runs of one workflow on one branch."""
    return short_hash(str(run["workflowDatabaseId"]), str(run["headBranch"]))


def _close_what_passed(target: Target) -> int:
    latest = {one.subject: one for one in target.store.decisions(CI_RUN, project=target.project)}
    still_open = [one for one in latest.values() if not one.data["closed"]]
    green = github.runs(target.project, "success", _GREEN_RUNS, *_FIELDS) if still_open else []
    passed = {_series(run): clock.parse(run["createdAt"]) for run in reversed(green)}
    # A run that passed when it was run again keeps its time.
    closed = [one for one in still_open if passed.get(one.data["series"], 0.0) >= one.time]
    for one in closed:
        at = passed[one.data["series"]]
        target.store.decide(CI_RUN, one.subject, one.project, at, **{**one.data, "closed": True})
    return len(closed)
