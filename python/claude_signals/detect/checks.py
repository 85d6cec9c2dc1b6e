"""Recognise test, lint and build runs and their verdicts, also when a pipe hides the exit code."""

from __future__ import annotations

import re

from claude_signals.detect import check_commands, check_output
from claude_signals.detect.check_commands import ANY, Run, runs_of
from claude_signals.detect.check_output import MOST_NAMES, Evidence, Line
from claude_signals.detect.runners import LAUNCHER, TEST
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from claude_signals.detect.shell import Step
    from claude_signals.transcripts.events import Event

    Steps = tuple[tuple[Step, Run | None], ...]

_EXCERPT = 1500
_PIPES = ("|", "|&")
# They pass on whatever they are given, and do not fail.
_PLAIN = frozenset(("cd", "echo", "export", "set", "true", "tail", "head", "tee", "cat", "sort"))
# Blank lines, a task runner's echo of its script, and Claude Code's own remarks.
_CHATTER = r"(?:\[\S+\] )?[>$] |\(.* no (?:output|content)\)|Shell cwd was reset|\s*$"


class Check:
    """`passed` is None when nothing tells. `summary` is empty when no runner shows in the output.

    The `key` of a command that runs several checks joins theirs with " && ".
    """

    __slots__ = ("failures", "files", "key", "kind", "passed", "runner", "summary")

    def __init__(
        self,
        runner: str,
        kind: str,
        key: str,
        passed: bool | None,
        summary: str = "",
        failures: Iterable[str] = (),
        files: Iterable[str] = (),
    ) -> None:
        self.runner = runner
        self.kind = kind
        self.key = key
        self.passed = passed
        self.summary = summary
        self.failures = _distinct(failures)
        self.files = _distinct(files)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Check) and repr(self) == repr(other)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__slots__)
        return f"Check({fields})"


def looks_like_check(command: str) -> bool:
    """Also true of `git commit`, `git push` and any task: `check_of` then goes by the output."""
    return bool(runs_of(command))


def check_of(event: Event) -> Check | None:
    if not event.is_shell or event.status not in (events.OK, events.ERROR):
        return None
    steps = runs_of(event.target)
    if not steps:
        return None
    text = check_output.readable(event.text)
    evidence = _evidence(steps, text)
    runs = [run for _, run in steps if run and run.kind]
    if not runs and (evidence.failure or evidence.success or evidence.started):
        runs = [run for _, run in steps if run]
    if not runs:
        return None
    passed, line = _verdict(steps, evidence, event.status == events.OK, text)
    findings = [] if passed else evidence.findings
    return Check(
        *_identity(runs, line),
        " && ".join(dict.fromkeys(run.key for run in runs)),
        passed,
        " ".join(line.bare.strip("= ").split()) if line else "",
        [finding.name for finding in findings],
        [finding.file for finding in findings],
    )


def condense(command: str, output: str) -> str:
    """A short excerpt that `check_of` reads as it would the whole output."""
    text = check_output.readable(output)
    steps = runs_of(command)
    evidence = _evidence(steps, text)
    kept = [line.text for line in evidence.lines()]
    if evidence.failure or (evidence.success and not text.startswith("Exit code ")):
        return "\n".join(kept)
    return _ends(text, kept)


def _ends(text: str, kept: list[str]) -> str:
    """The first and last lines, where a command's own errors are, around the `kept` ones."""
    lines = [line for line in text.split("\n") if line and not line.isspace()]
    room = _EXCERPT - sum(len(line) + 1 for line in kept)
    head = _within(lines[:6], room // 2)
    tail = _within(lines[len(head) :][:-9:-1], room // 2)[::-1]
    if len(head) + len(tail) == len(lines):
        return "\n".join(head + tail)
    return "\n".join([*head, *(line for line in kept if line not in head + tail), "…", *tail])


def _within(lines: list[str], room: int) -> list[str]:
    taken = []
    for line in map(check_output.clipped, lines):
        room -= len(line) + 1
        if room < 0:
            break
        taken.append(line)
    return taken


def _evidence(steps: Steps, text: str) -> Evidence:
    names = [run.runner.name if run.runner else "*" for _, run in steps if run]
    return Evidence(text, tuple(dict.fromkeys(names)))


def _verdict(steps: Steps, seen: Evidence, ok: bool, text: str) -> tuple[bool | None, Line | None]:
    """Whether the check passed, and the line that says so."""
    deciding = _deciding(steps)
    runs = [run for _, run in steps if run]
    exit_shows = runs[-1] in deciding
    if seen.failure:
        only_logged = seen.success and seen.success.position > seen.failure.position
        if ok and only_logged and all(run in deciding for run in runs):
            return True, seen.success
        return False, seen.failure
    if seen.not_run and not seen.started and (not seen.success or seen.gave_up or len(runs) > 1):
        return False, None
    if seen.gave_up:
        return False, seen.gave_up
    line = seen.success or seen.started
    if not ok and deciding and all(deciding):
        return False, line
    if seen.success or (ok and (exit_shows or _said_nothing(steps, text))):
        return True, line
    return None, line


def _deciding(steps: Steps) -> list[Run | None]:
    """The steps whose failure would be the exit code of the whole command."""
    pipefail = any("pipefail" in step.words for step, _ in steps)
    deciding: list[Run | None] = []
    for step, run in steps:
        if (pipefail or step.then not in _PIPES) and (run or not _is_plain(step)):
            deciding.append(run)
        if step.then in ("||", "&") or (step.then == ";" and step is not steps[-1][0]):
            deciding.clear()
    return deciding


def _is_plain(step: Step) -> bool:
    return check_commands.program_of(step.words[0]) in _PLAIN


def _said_nothing(steps: Steps, text: str) -> bool:
    """Compilers and linters are silent when all is well, and `| tail` would show a complaint."""
    unfiltered = all(run.kind != TEST if run else _is_plain(step) for step, run in steps)
    return unfiltered and all(re.match(_CHATTER, line) for line in text.split("\n"))


def _identity(runs: list[Run], line: Line | None) -> tuple[str, str]:
    """The runner and the kind, of the run that the line came from."""
    runner = line.rule.runner if line and line.rule.runner is not LAUNCHER else None
    if not runner:
        return runs[-1].name, TEST if runs[-1].kind in (ANY, "") else runs[-1].kind
    direct = [run for run in runs if run.runner is runner]
    direct += [run for run in runs if run.runner and runner.name in run.runner.also]
    if direct:
        return direct[0].name, direct[0].kind
    named = len(runs) == 1 and runs[0].kind not in (ANY, "")
    return runner.name, runs[0].kind if named else runner.kind


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))[:MOST_NAMES]
