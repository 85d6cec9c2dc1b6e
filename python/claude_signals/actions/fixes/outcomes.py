"""What became of each attempt at a fix. It is kept as decisions, each of which adds fields."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Union

from msgspec import Struct

from claude_signals.base import clock, locks, paths
from claude_signals.base.text import code_span, duration, plural
from claude_signals.patterns import significance, verdicts
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.services.claude import Ending

    Outcome = Union[
        Literal["running", "committed", "patch", "no_change", "denied", "interrupted"], Ending
    ]

_KIND = "fix"

_WITHOUT_A_RESULT: dict[Outcome, str] = {
    "no_change": "Claude changed nothing",
    "denied": "Claude was denied a tool and changed nothing",
    "interrupted": "the run was interrupted",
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
    others: list[str] = field(default_factory=list)  # Further patterns in the same fix.
    outcome: Outcome = "running"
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
    files: list[str] = field(default_factory=list)  # What it changes, once that was looked up.
    merged_at: float = 0.0  # For a patch, when it was applied.
    delete_after: float = 0.0  # Set by the warning.
    deleted: float = 0.0  # When, by Signals or by the person.

    @property
    def patterns(self) -> list[str]:
        return list(dict.fromkeys((self.pattern, *self.others)))

    @property
    def subject(self) -> str:
        return ", ".join(self.patterns)

    @property
    def has_result(self) -> bool:
        return self.outcome in ("committed", "patch")

    @property
    def awaits_review(self) -> bool:
        """Whether its branch or its patch waits for the person."""
        return self.has_result and not self.merged_at and not self.deleted

    @property
    def is_open(self) -> bool:
        """Whether a branch of it waits for the person."""
        return self.awaits_review and bool(self.commit)

    @property
    def warning(self) -> str:
        if not (self.is_open and self.delete_after):
            return ""
        return f"It will be deleted on {clock.day(self.delete_after)} unless it is merged."

    @property
    def spent(self) -> str:
        return "an unknown amount" if self.dollars is None else f"${self.dollars:.2f}"

    @property
    def failure(self) -> str:
        return f"No fix for {self.subject}: {_WITHOUT_A_RESULT[self.outcome]}"

    def describe(self) -> str:
        if self.outcome == "running":
            return f"A fix for {self.subject} has been running since {clock.minute(self.time)}."
        if self.outcome == "patch":
            return self._describe_patch()
        if self.outcome == "committed":
            rest = f" The rest is in the patch {paths.abbreviate(self.patch)}."
            return self._describe_branch() + (rest if self.patch else "")
        said = f" ({code_span(self.detail, 240)})" if self.detail else ""
        return f"{self.failure}{said}."

    def _describe_patch(self) -> str:
        if self.merged_at:
            return f"The patch for {self.subject} was applied on {clock.day(self.merged_at)}."
        if self.deleted:
            return f"The patch for {self.subject} was dropped on {clock.day(self.deleted)}."
        return f"A fix for {self.subject} awaits review as {paths.abbreviate(self.patch)}."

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

    def public(self) -> FixRecord:
        return FixRecord(
            pattern=self.pattern,
            patterns=self.patterns,
            project=self.project,
            outcome=self.outcome,
            detail=self.detail or None,
            branch=self.branch or None,
            commit=self.commit or None,
            patch=self.patch or None,
            time=clock.iso(self.time),
            merged_at=_iso_if_set(self.merged_at),
            delete_after=_iso_if_set(self.delete_after),
            deleted=_iso_if_set(self.deleted),
            unattended=self.unattended,
            cost_usd=self.dollars,
        )


class FixRecord(Struct, frozen=True, kw_only=True):
    """What programs are given of an attempt. Fields are only ever added."""

    pattern: str
    patterns: list[str]
    project: str
    outcome: str
    detail: str | None
    branch: str | None
    commit: str | None
    patch: str | None
    time: str
    merged_at: str | None
    delete_after: str | None
    deleted: str | None
    unattended: bool
    cost_usd: float | None


def _iso_if_set(time: float) -> str | None:
    return clock.iso(time) if time else None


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


def note_taken(store: Store, attempt: FixAttempt, time: float) -> None:
    """Record that the fix came into force, which starts a verdict for each of its patterns."""
    with store.transaction():
        for pattern_id in attempt.patterns:
            store.decide(verdicts.MERGE, pattern_id, attempt.project, time)
        update(store, attempt, merged_at=time)


def attempts(store: Store, project: str | None = None) -> list[FixAttempt]:
    """Return the attempts, oldest first."""
    found = _recorded(store, project)
    if abandoned := {one.id for one in found if one.outcome == "running" and not _is_alive(one)}:
        found = _recorded(store, project)  # It may have ended properly just now.
    latest = {pattern_id: attempt for attempt in found for pattern_id in attempt.patterns}
    renamed = verdicts.current_ids(store) if found else {}
    for attempt in found:
        is_dead = attempt.id in abandoned or attempt is not latest[attempt.pattern]
        if attempt.outcome == "running" and is_dead:
            attempt.outcome = "interrupted"
        attempt.pattern, *attempt.others = (renamed.get(one, one) for one in attempt.patterns)
    return found


def _recorded(store: Store, project: str | None) -> list[FixAttempt]:
    found: dict[str, FixAttempt] = {}
    for decision in store.decisions(_KIND, project=project):
        fields = decision.data["attempt"]
        if fields["id"] in found:
            found[fields["id"]] = replace(found[fields["id"]], **fields)
        elif "pattern" in fields:  # Excluding a project erases the beginning of a run that goes on.
            attempt = FixAttempt(**fields)
            if attempt.root == attempt.project:  # A repository takes its branches along in a move.
                attempt.root = decision.project
            found[attempt.id] = replace(attempt, project=decision.project)
    return list(found.values())


def _is_alive(attempt: FixAttempt) -> bool:
    return locks.is_held(lock_of(attempt.pattern))


def offered(patterns: Iterable[Pattern], attempts: Iterable[FixAttempt]) -> list[Pattern]:
    """Return the patterns that are understood, still happen, and have no fix under way."""
    under_way = (one for one in attempts if one.awaits_review or one.outcome == "running")
    busy = {pattern_id for attempt in under_way for pattern_id in attempt.patterns}
    return [
        one
        for one in patterns
        if one.auto_fixable
        and one.state == "open"
        and one.status != significance.IMPROVED
        and one.id not in busy
    ]


def acceptance(store: Store, project: str | None = None) -> Acceptance:
    import statistics  # Every scan imports this module.

    branches = [attempt for attempt in attempts(store, project) if attempt.commit]
    waits = [max(one.merged_at - one.time, 0.0) for one in branches if one.merged_at]
    median = statistics.median(waits) if waits else None
    return Acceptance(len(branches), len(waits), sum(one.is_open for one in branches), median)
