"""Recognise test, lint and build runs and their verdicts, also when a pipe hides the exit code."""

from __future__ import annotations

import re
from functools import lru_cache

from claude_signals.base.text import short_hash
from claude_signals.shell.checks.commands import ANY, CheckCommand, program_of, runs_of
from claude_signals.shell.checks.output import MOST_NAMES, Evidence, Line, clipped, ends, readable
from claude_signals.shell.checks.runners.launchers import LAUNCHER
from claude_signals.shell.checks.runners.row import BUILD, LISTED, TEST
from claude_signals.shell.programs import GIT_HOOKS, PAGERS, SILENT
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Protocol, TypedDict

    from claude_signals.shell.checks.runners.row import CheckKind
    from claude_signals.shell.syntax import Step
    from claude_signals.transcripts.events import Event

    Steps = tuple[tuple[Step, CheckCommand | None], ...]

    class Failed(Protocol):
        @property
        def kind(self) -> str: ...

        runner: str
        files: list[str]

    class Scope(TypedDict):
        suspects: list[str]  # The keys of the checks that have to pass.
        files: list[str]  # Hashes of the names of the files that failed.


_EXCERPT = 1500
_LONG = 2500
_ALARMS = ("Exit code ", "FAIL", "(fail)", "error TS", "✖", " issues:", "exited with", ".dll (")
_PIPES = ("|", "|&")
# Blank lines, a task runner's echo of its script, and Claude Code's own remarks.
_CHATTER = r"(?:\[\S+\] )?[>$] |\(.* no (?:output|content)\)|Shell cwd was reset|\s*$"
# Arguments that leave a check as wide as it was.
_NO_NARROWING = frozenset(("", ".", "-x", "--fix", "--write"))


class Check:
    """One call's test, lint or build run, with its verdict.

    `passed` is None when nothing tells. `summary` is empty when no runner shows in the output.
    The `key` of a command that runs several checks joins theirs with " && ".
    One that never started has not passed either. If that is for want of a project file in its
    directory, `lacks` has the globs for that file.
    """

    __slots__ = (
        "failures", "files", "has_started", "key", "kind", "lacks", "passed", "runner", "summary",
    )  # fmt: skip

    def __init__(
        self,
        runner: str,
        kind: CheckKind,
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
        self.has_started = True
        self.lacks: list[str] = []

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Check) and repr(self) == repr(other)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__slots__)
        return f"Check({fields})"


def looks_like_check(command: str) -> bool:
    """Whether `check_of` is worth asking: also true of `git commit`, whose hooks may run one."""
    return bool(runs_of(command))


def check_of(event: Event) -> Check | None:
    if not event.is_shell or event.status not in (events.OK, events.ERROR):
        return None
    steps = runs_of(event.target)
    return _check(steps, *_read(steps, event.text), event.status == events.OK) if steps else None


def check_in_output(output: str) -> Check | None:
    """The check that some runner shows in this output, whose command is not known."""
    seen = Evidence(readable(output), ("*",), alone=False)
    line = seen.failure or seen.success
    if not line:
        return None
    runner = seen.runner_of(line)
    return Check(runner.name, runner.kind, "", passed=not seen.failure)


def _check(steps: Steps, text: str, evidence: Evidence, ok: bool) -> Check | None:
    runs = _counted(steps, evidence)
    if not runs:
        return None
    key = " && ".join(dict.fromkeys(run.key for run in runs))
    if _never_started(steps, evidence):
        return _unstarted(runs, key, evidence)
    passed, line = _verdict(steps, evidence, ok)
    if passed is None and ok and _said_nothing(steps, text):
        passed = True
    findings = [] if passed else evidence.findings
    return Check(
        *_identity(runs, evidence, line),
        key,
        passed,
        " ".join(line.bare.strip("= ").split()) if line else "",
        [finding.name for finding in findings],
        [finding.file for finding in findings],
    )


def _never_started(steps: Steps, seen: Evidence) -> bool:
    if seen.found_no_work:
        return True
    has_spoken = seen.failure or seen.success or seen.started
    return bool(seen.not_run and not has_spoken and _only_checks(steps))


def _unstarted(runs: list[CheckCommand], key: str, seen: Evidence) -> Check:
    check = Check(*_identity(runs, seen, None), key, passed=False)
    check.has_started = False
    check.lacks = seen.no_work.rule.runner.name.split() if seen.no_work else []
    return check


def condense(event: Event) -> tuple[str, Check | None]:
    """A short excerpt that `check_of` reads as it would the whole output, and that reading."""
    steps = runs_of(event.target)
    text, evidence = _read(steps, event.text)
    has_ended = event.status in (events.OK, events.ERROR)
    check = _check(steps, text, evidence, event.status == events.OK) if has_ended else None
    kept = {line.position: line.text for line in evidence.lines()}
    tells_all = evidence.success and _only_checks(steps) and not text.startswith("Exit code ")
    if (not evidence.failure or evidence.found_no_work) and not tells_all:
        _add_ends(kept, text)
    return "\n".join([kept[position] for position in sorted(kept)]), check


def _add_ends(kept: dict[int, str], text: str) -> None:
    """Add the first and last lines, where the errors of a command itself are."""
    lines = [(position, line) for position, line in enumerate(text.split("\n")) if line.strip()]
    half = (_EXCERPT - sum(len(line) + 1 for line in kept.values())) // 2 - 1
    for end in (lines[:8], lines[:-11:-1]):
        room = half
        for position, line in end:
            line = clipped(line)
            room -= len(line) + 1
            if room >= 0:
                kept[position] = line
    left_out = [position for position, _ in lines if position not in kept]
    kept.update(dict.fromkeys(left_out[:1], "…"))


def _read(steps: Steps, output: str) -> tuple[str, Evidence]:
    """The part of the output that was read, and what it shows."""
    text = readable(output)
    names = [run.runner.name if run.runner else "*" for _, run in steps if run]
    runners, alone = tuple(dict.fromkeys(names)), _only_checks(steps)
    # Most long outputs are the logs of one passing run, and reading their middle is the main cost.
    if len(text) > _LONG and len(names) == 1 and not any(alarm in text for alarm in _ALARMS):
        short = ends(text, 400, 800)
        seen = Evidence(short, runners, alone)
        if seen.success and not seen.failure and not seen.gave_up:
            return short, seen
    return text, Evidence(text, runners, alone)


def _counted(steps: Steps, seen: Evidence) -> list[CheckCommand]:
    """The steps that are checks by their words, or else those that the output shows to be."""
    runs = [run for _, run in steps if run]
    certain = [run for run in runs if run.kind]
    if certain:
        return certain
    line = seen.failure or seen.success or (seen.gave_up if runs[-1].name in GIT_HOOKS else None)
    return runs if line and not _is_echoed(line.text, steps) else []


def _verdict(steps: Steps, seen: Evidence, ok: bool) -> tuple[bool | None, Line | None]:
    """Whether the check passed, and the line that says so."""
    deciding = _deciding(steps)
    runs = [run for _, run in steps if run and run.kind]
    if seen.failure:
        only_logged = seen.success and seen.success.position > seen.failure.position
        exited_well = ok and len(runs) == 1 and runs[0] in deciding
        only_warned = not seen.closing and not seen.gave_up and runs and runs[0].kind == BUILD
        if exited_well and (only_logged or only_warned):
            return True, seen.success
        return False, seen.failure
    has_all_passed = seen.success and not seen.gave_up and len(runs) <= 1
    if seen.not_run and not seen.started and not has_all_passed:
        return None, None
    if seen.gave_up:
        return False, seen.gave_up
    line = seen.success or seen.started
    if not ok and deciding and all(run and run.kind for run in deciding):
        return False, line
    if seen.success:
        return True, line
    # A runner that only lists files exits 0 either way, and its list may be lost among other lines.
    lists = any(run.runner and LISTED in run.runner.lines for run in runs)
    exit_tells = runs[-1] in deciding and (not lists or _only_checks(steps))
    return (True if ok and exit_tells else None), line


def _deciding(steps: Steps) -> list[CheckCommand | None]:
    """The steps whose failure would be the exit code of the whole command."""
    pipefail = any("pipefail" in step.words for step, _ in steps)
    deciding: list[CheckCommand | None] = []
    for step, run in steps:
        can_fail = run or not (_program(step) in SILENT or _program(step) in PAGERS)
        if can_fail and (pipefail or step.then not in _PIPES):
            deciding.append(run)
        if step.then in ("||", "&") or (step.then == ";" and step is not steps[-1][0]):
            deciding.clear()
    return deciding


def _only_checks(steps: Steps) -> bool:
    """Whether all that the command prints comes from its checks."""
    is_filter = False
    for step, run in steps:
        is_quiet = not run and (is_filter or _program(step) in SILENT)
        if not (is_quiet or (run and run.kind)):
            return False
        is_filter = step.then in _PIPES
    return True


def _said_nothing(steps: Steps, text: str) -> bool:
    """Whether a compiler or linter printed nothing, where `| tail` would show a complaint."""
    in_pipe = False
    for step, run in steps:
        if run and run.kind and (run.kind == TEST or step.then not in _PIPES):
            return False
        if in_pipe and _program(step) not in PAGERS:
            return False
        in_pipe = step.then in _PIPES and bool(run or in_pipe)
    return all(re.match(_CHATTER, line) or _is_echoed(line, steps) for line in text.split("\n"))


def _is_echoed(line: str, steps: Steps) -> bool:
    return any(step.words[0] == "echo" and " ".join(step.words[1:]) == line for step, _ in steps)


def _program(step: Step) -> str:
    return program_of(step.words[0])


def _identity(runs: list[CheckCommand], seen: Evidence, line: Line | None) -> tuple[str, CheckKind]:
    """The runner and the kind, of the run that the line came from."""
    if not line or line.rule.runner is LAUNCHER:
        return runs[-1].name, _promised(runs[-1]) or TEST
    runner = seen.runner_of(line)
    for run in sorted(runs, key=lambda run: run.runner is not runner):
        if run.runner and (len(runs) == 1 or runner.name in (run.name, *run.runner.also)):
            return run.name, _promised(run) or run.runner.kind
    promised = _promised(runs[0]) if len(runs) == 1 else None
    return runner.name, promised or runner.kind


def _promised(run: CheckCommand) -> CheckKind | None:
    return None if run.kind == ANY else run.kind or None


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))[:MOST_NAMES]


def scope_of(key: str, failed: Failed) -> Scope:
    """What has to pass. It is fit for JSON, and holds no text from the check's output.

    Of several checks in one command, only those that can have caused the failure are suspects.
    """
    parts = key.split(" && ")
    by_runner = [part for part in parts if _runner_and_kind(part)[0] == failed.runner]
    by_kind = [part for part in parts if _runner_and_kind(part)[1] == failed.kind]
    files = [short_hash(_last_name(path)) for path in failed.files]
    return {"suspects": by_runner or by_kind or parts, "files": files}


def covers(key: str, scope: Scope) -> bool:
    """Whether the command ran the same check, a wider run of it, or the files that failed."""
    return all(
        any(_includes(part, suspect, scope["files"]) for part in key.split(" && "))
        for suspect in scope["suspects"]
    )


def _includes(wide: str, narrow: str, files: list[str]) -> bool:
    if wide == narrow:
        return True
    program, *words = wide.split()
    failed_program, *failed_words = narrow.split()
    if _last_name(program) != _last_name(failed_program):
        return False
    if _runner_and_kind(wide)[1] != _runner_and_kind(narrow)[1]:
        return False  # `make` is no wider run of `make test`.
    known = _NO_NARROWING.union(*map(_names, failed_words))
    added = [word for word in words if _last_name(word) not in known]
    if not all(map(_is_path, added)):
        return False
    paths = {_last_name(word) for word in words if _is_path(word)}
    kept = [not paths.isdisjoint(_names(word)) for word in failed_words if _is_path(word)]
    has_the_same_paths = all(kept) if kept else not added
    if not paths or has_the_same_paths:
        return True
    return bool(files) and {short_hash(path.partition("::")[0]) for path in paths} >= set(files)


@lru_cache(maxsize=256)
def _runner_and_kind(key: str) -> tuple[str, str]:
    return next(((run.name, run.kind) for _, run in runs_of(key) if run), ("", ""))


def _is_path(word: str) -> bool:
    """Whether it names a part of the tree: `.` and `./...` are all of it."""
    names_a_place = ("/" in word or "." in word) and not word.startswith("-") and "|" not in word
    return names_a_place and _last_name(word) not in _NO_NARROWING


def _names(word: str) -> list[str]:
    """Its own name and those of all that holds it: `tests`, `a.py` and `a.py::test_b`."""
    name = _last_name(word)
    return [*word.split("/")[:-1], name.partition("::")[0], name]


def _last_name(word: str) -> str:
    """A word without its folders, which vary from run to run. `lint:fix` counts as `lint`."""
    return word.removesuffix("/...").rstrip("/").rpartition("/")[2].removesuffix(":fix")
