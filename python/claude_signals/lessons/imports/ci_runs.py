"""Failed GitHub Actions runs, as evidence. A later green run of the workflow closes them."""

from __future__ import annotations

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from claude_signals.base import clock
from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import masked_line, redact
from claude_signals.base.text import one_line, printable, short_hash
from claude_signals.lessons.failed_checks import CI_RUN, CI_RUN_PREFIX
from claude_signals.lessons.imports import streams
from claude_signals.lessons.imports.target import ImportReport, Target
from claude_signals.services import github
from claude_signals.shell.checks import output as check_output
from claude_signals.shell.checks.output import MOST_NAMES, Evidence

_GREEN_RUNS = 100

_COMMAND, _END_OF_HEADER, _ERROR = "##[group]Run ", "##[endgroup]", "##[error]"
_EXITED = "Process completed with exit code"
_TIME = re.compile(r"\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
_CHECKOUT = re.compile(r"(?:/(?:home|Users)/runner/work|/__w)/[^/\s]+/[^/\s]+/")
_COMPLAINT = re.compile(r"(?i)\b(?:error|fatal)\b")
_LINES_AT_EACH_END = 300
_LONGEST_LINE = 2000
_LINES_OF_DETAILS = 25
_MOST_STEPS = 5  # A matrix fails the same way many times over.


class FailedRun(msgspec.Struct):
    """What is stored of a run, as a decision's data."""

    summary: str
    command: str = ""
    details: str = ""
    relevance_tags: list[str] = msgspec.field(default_factory=lambda: ["ci"])
    affected_files: list[str] = msgspec.field(default_factory=list)
    failures: list[str] = msgspec.field(default_factory=list)
    source: str = ""
    url: str = ""
    series: str = ""
    closed: bool = False


def import_runs(target: Target, limit: int) -> ImportReport:
    repository = github.Repository(target.project)
    failed = repository.runs("failure", limit)
    report = ImportReport("ci_failure", "failed run", len(failed))
    known = {one.subject for one in target.store.decisions(CI_RUN, project=target.project)}
    for run in reversed(failed):
        run_id = target.id_among(known, CI_RUN_PREFIX, str(run.id))
        if run_id in known:
            report.known += 1
            continue
        try:
            evidence = _evidence(repository, run)
        except github.RateLimited:
            raise
        except SignalsError as error:
            report.skipped += 1
            report.problems.append(f"Run {run.id} is left for next time. {error}")
            continue
        at = clock.parse(run.created_at)
        target.store.decide(CI_RUN, run_id, target.project, at=at, **msgspec.to_builtins(evidence))
        report.note_added(run_id)
    report.closed = _close_what_passed(target, repository)
    return report


def _evidence(repository: github.Repository, run: github.Run) -> FailedRun:
    try:
        with repository.failed_log(run) as log:
            # A job prints whatever bytes it likes.
            failure = _failure_in(streams.lines_of(io.TextIOWrapper(log, "utf-8", "replace")))
    except github.Gone:
        failure = FailedRun("The run failed, and its log has expired")
    workflow = masked_line(repository.workflow_name(run), 60)
    branch = masked_line(run.head_branch or "no branch", 60)
    source = f"GitHub Actions, {workflow} on {branch}"
    return msgspec.structs.replace(failure, source=source, url=run.html_url, series=_series(run))


def _series(run: github.Run) -> str:
    """Return a key that the runs of one workflow on one branch share."""
    return short_hash(str(run.workflow_id), run.head_branch or "")


def _close_what_passed(target: Target, repository: github.Repository) -> int:
    latest = {one.subject: one for one in target.store.decisions(CI_RUN, project=target.project)}
    still_open = [one for one in latest.values() if not one.data["closed"]]
    green = repository.runs("success", _GREEN_RUNS) if still_open else []
    passed = {_series(run): clock.parse(run.created_at) for run in reversed(green)}
    # A run that passed when it was run again keeps its time.
    closed = [one for one in still_open if passed.get(one.data["series"], 0.0) >= one.time]
    for one in closed:
        at = passed[one.data["series"]]
        target.store.decide(CI_RUN, one.subject, one.project, at, **{**one.data, "closed": True})
    return len(closed)


class _Step:
    def __init__(self, name: str, command: str = "") -> None:
        self.name = name
        self.command = command
        self.is_in_header = bool(command)  # The script's echo, and its environment.
        self.has_error = False
        self._head: list[str] = []
        self._tail: deque[str] = deque(maxlen=_LINES_AT_EACH_END)

    def add(self, line: str) -> None:
        if self.is_in_header:
            self.is_in_header = _END_OF_HEADER not in line
        else:
            end = self._head if len(self._head) < _LINES_AT_EACH_END else self._tail
            end.append(line[:_LONGEST_LINE])

    def output(self) -> str:
        lines = (_without_time(line).removeprefix(_ERROR) for line in (*self._head, *self._tail))
        kept = (line for line in lines if not line.startswith(("##[", _EXITED)))
        # gh writes the escape character as ^[.
        return redact(_CHECKOUT.sub("", printable("\n".join(kept).replace("^[", "\x1b"))))


def _failure_in(lines: Iterable[str]) -> FailedRun:
    failures = [_failure(step) for step in islice(_failed_steps(lines), _MOST_STEPS)]
    if not failures:
        return FailedRun("The run failed, and its log does not say why")
    first = failures[0]
    for names in ("relevance_tags", "affected_files", "failures"):
        merged = dict.fromkeys(name for one in failures for name in getattr(one, names) if name)
        setattr(first, names, list(merged)[:MOST_NAMES])
    return first


def _failed_steps(lines: Iterable[str]) -> Iterator[_Step]:
    """Yield the steps that the log marks as failed, else the last. gh may print a whole job."""
    step, has_marks = None, False
    for step in _steps(lines):
        if step.has_error:
            has_marks = True
            yield step
    if step and not has_marks:
        yield step


def _steps(lines: Iterable[str]) -> Iterator[_Step]:
    step = None
    for line in lines:
        *names, text = line.split("\t", 2)
        name = " / ".join(names)
        mark = _without_time(text) if "##[" in text else ""
        if step is None or (names and name != step.name) or mark.startswith(_COMMAND):
            if step:
                yield step
            step = _Step(name, mark.removeprefix(_COMMAND) if mark.startswith(_COMMAND) else "")
        if mark.startswith(_ERROR):
            step.has_error, step.is_in_header = True, False
        step.add(text)
        if mark.startswith(_ERROR + _EXITED):  # What follows is the job's clean-up.
            yield step
            step = None
    if step:
        yield step


def _without_time(text: str) -> str:
    time = _TIME.match(text)
    return text[time.end() if time else 0 :].rstrip("\n")


def _failure(step: _Step) -> FailedRun:
    output = check_output.readable(step.output())
    last = [check_output.clipped(line) for line in output.split("\n") if line.strip()]
    last = last[-_LINES_OF_DETAILS:]
    evidence = Evidence(output, ("*",), alone=False)
    telling = [line.text for line in evidence.lines() if line.text not in last]
    complaint = next(filter(_COMPLAINT.search, last), last[-1]) if last else "A step failed"
    failure = FailedRun(
        summary=one_line(complaint),
        command=masked_line(step.command),
        details="\n".join(telling + last),
        affected_files=[line.file for line in evidence.findings],
        failures=[line.name for line in evidence.findings],
    )
    if evidence.failure:
        runner = evidence.runner_of(evidence.failure)
        failure.summary = one_line(evidence.failure.bare.strip("= "))
        failure.relevance_tags += [runner.name, runner.kind]
    return failure
