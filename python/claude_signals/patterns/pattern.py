"""Friction that recurs across the sessions of one project."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, Optional

from msgspec import Struct, field

from claude_signals.base import clock
from claude_signals.base.text import duration, listed, plural, rounded
from claude_signals.detect.findings import Occurrence, Remedy, Severity
from claude_signals.detect.kind import SESSIONS_TO_RECUR, Description
from claude_signals.patterns.significance import NO_EFFECT, REGRESSED, Tally

PREFIX = "pat-"

_CALLS_IN_A_MINUTE = 4
_TOKENS_IN_A_MINUTE = 200_000  # About a dollar of input.
_WORTH_DOING_FROM = 5.0  # Minutes of recent waste.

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


class Recent(Struct, frozen=True, array_like=True):
    """How a pattern fared in its project's latest sessions."""

    hits: int
    sessions: int
    waste: float
    is_usual: bool  # Most of them met it.


def waste_of(occurrences: Iterable[Occurrence]) -> float:
    """One scale for time, calls and tokens, in minutes of a person's time."""
    return sum(
        one.seconds / 60 + one.calls / _CALLS_IN_A_MINUTE + one.tokens / _TOKENS_IN_A_MINUTE
        for one in occurrences
    )


def cost_in_words(cost: Cost) -> str:
    """Such as "12 min, 31 calls and 1.2M tokens (inferred)". Empty when nothing was lost."""
    parts = [duration(cost.seconds)] if cost.seconds else []
    parts += [plural(cost.calls, "call")] if cost.calls else []
    parts += [f"{rounded(cost.tokens)} tokens"] if cost.tokens else []
    return listed(parts) + (" (inferred)" if parts and cost.is_inferred else "")


def total_cost(patterns: Sequence[Pattern]) -> Cost:
    return Cost(
        calls=sum(one.calls for one in patterns),
        seconds=sum(one.seconds for one in patterns),
        tokens=sum(one.tokens for one in patterns),
        is_inferred=any(one.is_cost_inferred for one in patterns),
    )


class Pattern(Description, frozen=True, kw_only=True):
    id: str
    project: str
    scope: str
    signal: str  # The name of its kind.
    subject: str
    occurrences: list[Occurrence] = field(name="episodes")  # Oldest first.
    total_sessions: int  # Of the project.
    recent: Recent
    severity: Severity
    trend: Trend
    auto_fixable: bool
    verdict: Optional[Verdict] = None
    state: State = "open"
    is_cure_applied: bool = False
    no_cure_because: str = ""  # Why the cure that its kind names cannot be made here.
    project_id: str = ""
    dated_id: str = ""  # A second id, in the form pat-YYYYMMDD-NNN.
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
    def cost(self) -> Cost:
        return total_cost([self])

    @property
    def waste(self) -> float:
        return waste_of(self.occurrences)

    @property
    def is_urgent(self) -> bool:
        """Whether it is an open error that most recent sessions meet."""
        return self.state == "open" and self.is_error and self.recent.is_usual

    @property
    def is_worth_doing(self) -> bool:
        """Whether it still costs enough or is the rule, and one command can remove it."""
        has_cure = self.cure is not None and not self.is_cure_applied
        is_removable = has_cure or self.auto_fixable or bool(self.step)
        is_costly = self.recent.hits >= SESSIONS_TO_RECUR and self.recent.waste >= _WORTH_DOING_FROM
        matters = is_costly or self.recent.is_usual
        return self.is_urgent or (self.state == "open" and is_removable and matters)

    @property
    def worth(self) -> tuple[bool, bool, bool, bool, float, float]:
        """The one ranking, highest first: what is worth doing, then by recent and total waste."""
        is_open, is_live = self.state == "open", self.state != "over"
        return self.is_urgent, self.is_worth_doing, is_open, is_live, self.recent.waste, self.waste

    def public(self) -> PatternRecord:
        remedy, cure = self.remedy, self.cure
        return PatternRecord(
            id=self.id,
            dated_id=self.dated_id,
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
            cost=self.cost,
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
    dated_id: str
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
