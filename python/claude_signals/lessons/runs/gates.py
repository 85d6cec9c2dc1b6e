"""How each check of a run ended: passed, failed or borderline."""

from __future__ import annotations

from typing import Literal, NamedTuple

from claude_signals.base.text import plural
from claude_signals.detect.findings import CheckRun
from claude_signals.shell.names import without_wordy
from claude_signals.shell.programs import GIT_HOOKS

Result = Literal["passed", "borderline", "failed"]

_MANY_FAILURES = 3  # Fewer is ordinary work.


class Gate(NamedTuple):
    """All the runs of one check."""

    runs: list[CheckRun]
    is_left_failing: bool

    @property
    def command(self) -> str:
        return without_wordy(self.runs[0].key)

    @property
    def failures(self) -> list[CheckRun]:
        return [check for check in self.runs if _has_failed(check)]

    @property
    def flaky(self) -> list[CheckRun]:
        return [check for check in self.failures if check.flaky]

    @property
    def stuck(self) -> list[CheckRun]:
        """The most runs that failed in one way with no pass between, if they were many."""
        alike: dict[tuple[float, str], list[CheckRun]] = {}
        for check in self.failures:
            alike.setdefault((check.closed_at, signature_of(check)), []).append(check)
        longest = max(alike.values(), key=len, default=[])
        return longest if len(longest) >= _MANY_FAILURES else []

    @property
    def has_outcome(self) -> bool:
        """Whether its end is known. A git hook that passes may print nothing."""
        last = self.runs[-1]
        return bool(last.passed or last.closed_at) or not _is_git_hook(last)

    @property
    def outcome(self) -> tuple[Result, str]:
        """Its result, and the reason unless it simply passed."""
        last = self.runs[-1]
        if self.is_left_failing:
            return "failed", "its last run failed"
        if self.flaky:
            return "borderline", "it passed only when it was run again"
        if not last.passed and not last.closed_at:
            return "borderline", "it failed, and was not seen to pass again"
        if len(self.failures) >= _MANY_FAILURES:
            return "borderline", f"it passed after {plural(len(self.failures), 'failure')}"
        if last.has_warnings:
            return "borderline", "it passed with warnings or reruns"
        return "passed", ""


def gates_of(checks: list[CheckRun]) -> list[Gate]:
    """Return a gate for each check that was seen to pass or to fail. `checks` are in time order."""
    by_key: dict[str, list[CheckRun]] = {}
    for check in checks:
        if check.passed or _has_failed(check):
            by_key.setdefault(check.key, []).append(check)
    # Of each kind and runner, the latest run and the latest pass tell all that is needed.
    latest = list({(one.kind, one.runner, one.passed): one for one in checks}.values())
    return [Gate(runs, _is_left_failing(runs[-1], latest)) for runs in by_key.values()]


def signature_of(failure: CheckRun) -> str:
    """Return a text that is equal for two runs that failed in the same way."""
    names = " ".join(sorted(failure.failures or failure.files))
    return names or failure.summary.partition(" in ")[0]


def _has_failed(check: CheckRun) -> bool:
    """Whether a runner said so. A bare exit code may be that of another command."""
    return check.passed is False and bool(check.summary)


def _is_git_hook(check: CheckRun) -> bool:
    return any(key in GIT_HOOKS for key in check.key.split(" && "))


def _is_left_failing(last: CheckRun, others: list[CheckRun]) -> bool:
    """Whether it is known to have failed for good: no later check took its place."""
    if last.passed or last.closed_at or _is_git_hook(last):
        return False
    later = [check for check in others if check.time > last.time]
    toolchain = last.runner.partition(" ")[0] + " "
    is_compiled = any(check.passed and check.runner.startswith(toolchain) for check in later)
    is_replaced = any(check.kind == last.kind for check in later)
    return not is_replaced and not (last.kind == "build" and is_compiled)
