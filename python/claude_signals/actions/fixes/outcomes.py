"""What became of each attempt at a fix. It is kept as decisions, each of which adds fields."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from claude_signals.base import clock, locks, paths
from claude_signals.base.install import invocation
from claude_signals.base.text import code_span, duration, plural
from claude_signals.patterns import verdicts
from claude_signals.store.store import Store

_KIND = "fix"

RUNNING = "running"
COMMITTED = "committed"
PATCH = "patch"
NO_CHANGE = "no_change"
DENIED = "denied"
INTERRUPTED = "interrupted"

# Beside the outcomes above, an attempt can have any bad ending of services.claude.
_WITHOUT_A_RESULT = {
    NO_CHANGE: "Claude changed nothing",
    DENIED: "Claude was denied a tool and changed nothing",
    INTERRUPTED: "the run was interrupted",
    "max_turns": "Claude reached the limit on turns, actions.autofix.max_turns",
    "max_budget": "Claude reached the budget, actions.autofix.max_budget_usd",
    "timeout": "Claude timed out, after actions.autofix.timeout_seconds",
    "usage_limit": "a usage limit was reached",
    "api_error": "an API error ended the run",
    "failed": "the run failed",
}


@dataclass
class FixAttempt:
    id: str
    pattern: str
    project: str
    time: float
    outcome: str = RUNNING
    detail: str = ""  # What Claude or an error said, so it is quoted as data.
    unattended: bool = False
    dollars: float | None = None
    root: str = ""  # The folder that the fix is for: the project, or Claude Code's own.
    workspace: str = ""
    base: str = ""  # The commit that the branch starts from,
    base_branch: str = ""  # and the branch that was checked out then.
    branch: str = ""
    commit: str = ""
    patch: str = ""  # Its path. A branch has one too if Claude Code refused part of the fix.
    merged_at: float = 0.0
    delete_after: float = 0.0  # Set by the warning.
    deleted: float = 0.0  # When, by Signals or by the person.

    @property
    def has_result(self) -> bool:
        return self.outcome in (COMMITTED, PATCH)

    @property
    def is_open(self) -> bool:
        """Its branch waits for the person."""
        return bool(self.commit) and not self.merged_at and not self.deleted

    @property
    def warning(self) -> str:
        if not (self.is_open and self.delete_after):
            return ""
        return f"It will be deleted on {clock.day(self.delete_after)} unless it is merged."

    @property
    def spent(self) -> str:
        return "an unknown amount" if self.dollars is None else f"${self.dollars:.2f}"

    def describe(self) -> str:
        if self.outcome == RUNNING:
            return f"A fix for {self.pattern} is running since {clock.minute(self.time)}."
        if not self.has_result:
            said = f" ({code_span(self.detail, 240)})" if self.detail else ""
            return f"No fix for {self.pattern}: {_WITHOUT_A_RESULT[self.outcome]}{said}."
        patch = paths.abbreviate(self.patch)
        if self.outcome == PATCH:
            then = invocation.command(f"resolve {self.pattern}")
            return f"A fix for {self.pattern} is in the patch {patch}. Once applied: `{then}`."
        return self._describe_branch() + (f" The rest is in the patch {patch}." if patch else "")

    def _describe_branch(self) -> str:
        if self.merged_at:
            return f"{self.branch} was merged on {clock.day(self.merged_at)}."
        if self.deleted:
            return (
                f"{self.branch} was deleted unmerged on {clock.day(self.deleted)}."
                f" To restore it: `git branch {self.branch} {self.commit}`."
            )
        made = f"{self.branch} ({self.commit[:12]}) awaits review since {clock.day(self.time)}."
        return f"{made} {self.warning}".rstrip()

    def public(self) -> dict[str, Any]:
        times = ("time", "merged_at", "delete_after", "deleted")
        texts = ("pattern", "project", "outcome", "detail", "branch", "commit", "patch")
        return {
            **{name: getattr(self, name) or None for name in texts},
            **{name: clock.iso(at) if (at := getattr(self, name)) else None for name in times},
            "unattended": self.unattended,
            "cost_usd": self.dollars,
        }


class Acceptance(NamedTuple):
    branches: int
    merged: int
    waiting: int
    seconds_to_merge: float | None  # The median.

    @property
    def rate(self) -> float | None:
        return self.merged / self.branches if self.branches else None

    def describe(self) -> str:
        if not self.branches:
            return "No fix branch has been made."
        made = plural(self.branches, "fix branch", "fix branches")
        undecided = f", with {self.waiting} still to review" if self.waiting else ""
        line = f"Acceptance rate: {self.merged} of {made} merged ({self.rate:.0%}){undecided}."
        if self.seconds_to_merge is None:
            return line
        return f"{line} Median time to merge: {duration(self.seconds_to_merge)}."


def lock_of(pattern_id: str) -> str:
    """Return the lock that is held for as long as a fix for the pattern runs."""
    return paths.data_dir("locks", f"fix-{pattern_id}")


def begin(store: Store, attempt: FixAttempt) -> None:
    store.decide(_KIND, attempt.pattern, attempt.project, attempt=vars(attempt))


def update(store: Store, attempt: FixAttempt, **changes: object) -> None:
    vars(attempt).update(changes)
    store.decide(_KIND, attempt.pattern, attempt.project, attempt={"id": attempt.id, **changes})


def attempts(store: Store, project: str | None = None) -> list[FixAttempt]:
    """Return the attempts, oldest first."""
    found = _recorded(store, project)
    if abandoned := {one.id for one in found if one.outcome == RUNNING and not _is_alive(one)}:
        found = _recorded(store, project)  # It may have ended properly just now.
    latest = {attempt.pattern: attempt for attempt in found}
    renamed = verdicts.current_ids(store) if found else {}
    for attempt in found:
        is_dead = attempt.id in abandoned or attempt is not latest[attempt.pattern]
        if attempt.outcome == RUNNING and is_dead:
            attempt.outcome = INTERRUPTED
        attempt.pattern = renamed.get(attempt.pattern, attempt.pattern)
    return found


def _recorded(store: Store, project: str | None) -> list[FixAttempt]:
    fields: dict[str, dict[str, Any]] = {}
    for decision in store.decisions(_KIND, project=project):
        changes = decision.data["attempt"]
        fields.setdefault(changes["id"], {}).update(changes)
    # A run can end after its project was excluded, which erased its beginning.
    return [FixAttempt(**one) for one in fields.values() if "pattern" in one]


def _is_alive(attempt: FixAttempt) -> bool:
    return locks.is_held(lock_of(attempt.pattern))


def acceptance(store: Store, project: str | None = None) -> Acceptance:
    import statistics  # Every scan imports this module.

    branches = [attempt for attempt in attempts(store, project) if attempt.commit]
    waits = [max(one.merged_at - one.time, 0.0) for one in branches if one.merged_at]
    median = statistics.median(waits) if waits else None
    return Acceptance(len(branches), len(waits), sum(one.is_open for one in branches), median)
