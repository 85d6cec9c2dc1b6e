"""Friction that recurs across the sessions of one project."""

from __future__ import annotations

from typing import Literal, Optional

from msgspec import Struct, field

from claude_signals.base import clock
from claude_signals.detect.findings import SEVERITIES, Occurrence, Remedy, Severity
from claude_signals.detect.kind import Description
from claude_signals.patterns.significance import NO_EFFECT, REGRESSED, Tally

PREFIX = "pat-"

Trend = Literal["new", "increasing", "stable", "decreasing"]
# Still happening; mended, and the verdict is not in; fixed, or stopped by itself.
State = Literal["open", "watching", "over"]


class Verdict(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Whether the latest fix worked."""

    status: str  # One of those in `significance`.
    before: Tally
    after: Tally
    since: str
    by: str
    follows_regression_of: str = ""


class Pattern(Description, frozen=True, kw_only=True):
    id: str
    project: str
    scope: str
    signal: str  # The name of its kind.
    subject: str
    occurrences: list[Occurrence] = field(name="episodes")  # Oldest first.
    total_sessions: int  # Of the project.
    severity: Severity
    trend: Trend
    auto_fixable: bool
    verdict: Optional[Verdict] = None
    state: State = "open"
    is_cure_applied: bool = False
    no_cure_because: str = ""  # Why the cure that its kind names cannot be made here.
    project_id: str = ""
    also_in: list[str] = []  # Other projects. Not stored.
    muted: bool = False  # Not stored.

    @property
    def is_error(self) -> bool:
        """Whether its occurrences are commands that failed."""
        return self.occurrences[0].failure is not None

    @property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(one.session_id for one in self.occurrences))

    @property
    def frequency(self) -> int:
        return len(self.sessions)

    @property
    def first_seen(self) -> float:
        return self.occurrences[0].time

    @property
    def last_seen(self) -> float:
        return self.occurrences[-1].time

    @property
    def calls(self) -> int:
        return sum(one.calls for one in self.occurrences)

    @property
    def seconds(self) -> int:
        return round(sum(one.seconds for one in self.occurrences))

    @property
    def tokens(self) -> int:
        return sum(one.tokens for one in self.occurrences)

    @property
    def safe_remedy(self) -> Remedy | None:
        """The remedy, unless it waits for the person. Only this one is ever suggested."""
        return self.remedy if self.remedy and not self.remedy.held_because else None

    @property
    def status(self) -> str:
        """The verdict's status, or an empty text while there is no fix."""
        return self.verdict.status if self.verdict else ""

    @property
    def has_failed_fix(self) -> bool:
        """Whether its latest fix had no effect, or no longer holds."""
        return self.status in (NO_EFFECT, REGRESSED)

    @property
    def is_cured(self) -> bool:
        """Whether its cure is applied, and has not been seen to fail."""
        return self.is_cure_applied and not self.has_failed_fix

    @property
    def type(self) -> str:
        if self.status == "regressed":
            return "regression"
        return "new_friction" if self.trend == "new" else "recurring_friction"

    @property
    def worth(self) -> tuple[bool, float, int]:
        """Sorts by what is most worth fixing: what can be acted on, recurs often and costs most."""
        leverage = 4 if self.remedy or self.causes else 2 if self.is_error else 0.5
        weight = self.frequency * leverage * (1 + SEVERITIES.index(self.severity))
        return self.status != "fixed", weight, self.seconds

    def public(self) -> PatternRecord:
        remedy, cure = self.remedy, self.cure
        return PatternRecord(
            id=self.id,
            type=self.type,
            signal=self.signal,
            scope=self.scope,
            project=self.project,
            description=self.title,
            severity=self.severity,
            frequency=self.frequency,
            total_sessions=self.total_sessions,
            trend=self.trend,
            command=self.command,
            error=self.example,
            root_cause_hypothesis=self.cause,
            suggested_fix=self.fix,
            auto_fixable=self.auto_fixable,
            fix_scope="pai" if self.scope == "pai" else "project",
            affected_files=[str(cause) for cause in self.causes],
            remedy=RemedyRecord(remedy.failed, remedy.worked, remedy.change) if remedy else None,
            remedy_held_because=remedy.held_because if remedy else "",
            remedy_sessions=self.remedy_sessions,
            cost=Cost(self.calls, self.seconds, self.tokens, self.is_cost_inferred),
            verdict=self.verdict,
            sessions=self.sessions,
            first_seen=clock.iso(self.first_seen),
            last_seen=clock.iso(self.last_seen),
            also_in=self.also_in,
            muted=self.muted,
            project_id=self.project_id,
            state=self.state,
            cure=CureRecord(cure.kind, cure.summary, self.is_cure_applied) if cure else None,
        )


# What programs are given, as JSON or through the Python interface. Fields are only ever added.


class RemedyRecord(Struct, frozen=True):
    failed: str = ""
    worked: str = ""
    change: str = ""


class CureRecord(Struct, frozen=True):
    kind: str
    summary: str
    applied: bool


class Cost(Struct, frozen=True):
    calls: int
    seconds: int
    tokens: int
    is_inferred: bool


class PatternRecord(Struct, frozen=True, kw_only=True):
    id: str
    type: str
    signal: str
    scope: str
    project: str
    description: str
    severity: Severity
    frequency: int
    total_sessions: int
    trend: Trend
    command: str
    error: str
    root_cause_hypothesis: str
    suggested_fix: str
    auto_fixable: bool
    fix_scope: Literal["pai", "project"]
    affected_files: list[str]
    remedy: Optional[RemedyRecord]
    remedy_held_because: str
    remedy_sessions: int
    cost: Cost
    verdict: Optional[Verdict]
    sessions: list[str]
    first_seen: str
    last_seen: str
    also_in: list[str]
    muted: bool
    project_id: str
    state: State
    cure: Optional[CureRecord]
