"""Say what failed, from the log of a GitHub Actions run. Memory does not grow with the log."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line, printable
from claude_signals.shell.checks import output as check_output
from claude_signals.shell.checks.output import MOST_NAMES, Evidence

_COMMAND, _END_OF_HEADER, _ERROR = "##[group]Run ", "##[endgroup]", "##[error]"
_EXITED = "Process completed with exit code"
_TIME = re.compile(r"\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
_CHECKOUT = re.compile(r"(?:/(?:home|Users)/runner/work|/__w)/[^/\s]+/[^/\s]+/")
_COMPLAINT = re.compile(r"(?i)\b(?:error|fatal)\b")
_LINES_AT_EACH_END = 300
_LONGEST_LINE = 2000
_LINES_OF_DETAILS = 25
_MOST_STEPS = 5  # A matrix fails the same way many times over.


@dataclass
class Failure:
    summary: str
    command: str = ""
    details: str = ""
    relevance_tags: list[str] = field(default_factory=lambda: ["ci"])
    affected_files: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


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


def failure_in(lines: Iterable[str]) -> Failure:
    failures = [_failure(step) for step in islice(_failed_steps(lines), _MOST_STEPS)]
    if not failures:
        return Failure("The run failed, and its log does not say why")
    first = failures[0]
    for names in ("relevance_tags", "affected_files", "failures"):
        merged = dict.fromkeys(name for one in failures for name in getattr(one, names) if name)
        setattr(first, names, list(merged)[:MOST_NAMES])
    return first


def _failed_steps(lines: Iterable[str]) -> Iterator[_Step]:
    """Where gh cannot tell steps apart it prints the whole job, so the log's own marks decide."""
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


def _failure(step: _Step) -> Failure:
    output = check_output.readable(step.output())
    last = [check_output.clipped(line) for line in output.split("\n") if line.strip()]
    last = last[-_LINES_OF_DETAILS:]
    evidence = Evidence(output, ("*",), alone=False)
    telling = [line.text for line in evidence.lines() if line.text not in last]
    failure = Failure(
        one_line(next(filter(_COMPLAINT.search, last), last[-1]) if last else "A step failed"),
        one_line(redact(step.command)),
        "\n".join(telling + last),
        affected_files=[line.file for line in evidence.findings],
        failures=[line.name for line in evidence.findings],
    )
    if evidence.failure:
        runner = evidence.runner_of(evidence.failure)
        failure.summary = one_line(evidence.failure.bare.strip("= "))
        failure.relevance_tags += [runner.name, runner.kind]
    return failure
