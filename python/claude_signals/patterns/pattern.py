"""Friction that recurs across the sessions of one project."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Optional

from claude_signals.base import clock
from claude_signals.detect.findings import RECURRING_ERROR, SEVERITIES, Occurrence, Remedy

PREFIX = "pat-"
SESSIONS_TO_CONFIRM = 2


@dataclass
class Cause:
    """A line of an instruction or script that names the failing command."""

    path: str  # Relative to the project when it is inside it.
    line: int
    text: str  # From the person's file, so it is quoted as data.

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass
class Pattern:
    id: str
    project: str
    scope: str
    signal: str
    subject: str  # For an error, its fingerprint.
    occurrences: list[Occurrence]  # Oldest first.
    total_sessions: int  # Of the project.
    severity: str = "medium"
    trend: str = "new"
    description: str = ""  # This and the next two hold only commands and our own words.
    root_cause_hypothesis: str = ""
    suggested_fix: str = ""
    kind: str = ""
    command: str = ""  # The usual failing command.
    error: str = ""  # The usual message: tool output, so it is quoted as data and never injected.
    remedy: Optional[Remedy] = None
    remedy_sessions: int = 0  # In how many sessions that remedy worked.
    causes: list[Cause] = field(default_factory=list)
    auto_fixable: bool = False
    verdict: Optional[dict[str, Any]] = None
    also_in: list[str] = field(default_factory=list)  # Other projects. Not stored.
    muted: bool = False  # Not stored.

    @property
    def is_error(self) -> bool:
        return self.signal == RECURRING_ERROR

    @property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(occurrence.session_id for occurrence in self.occurrences))

    @property
    def frequency(self) -> int:
        return len(self.sessions)

    @property
    def last_seen(self) -> float:
        return self.occurrences[-1].time

    @property
    def calls(self) -> int:
        return sum(occurrence.calls for occurrence in self.occurrences)

    @property
    def seconds(self) -> int:
        return round(sum(occurrence.seconds for occurrence in self.occurrences))

    @property
    def safe_remedy(self) -> Remedy | None:
        """The remedy, unless it waits for the person. Only this one is ever suggested."""
        return self.remedy if self.remedy and not self.remedy.held_because else None

    @property
    def has_confirmed_remedy(self) -> bool:
        return self.safe_remedy is not None and self.remedy_sessions >= SESSIONS_TO_CONFIRM

    @property
    def status(self) -> str:
        """The verdict's, or an empty text while there is no fix."""
        return str(self.verdict["status"]) if self.verdict else ""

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

    def public(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "type": self.type,
            "signal": self.signal,
            "scope": self.scope,
            "project": self.project,
            "description": self.description,
            "severity": self.severity,
            "frequency": self.frequency,
            "total_sessions": self.total_sessions,
            "trend": self.trend,
            "command": self.command,
            "error": self.error,
            "root_cause_hypothesis": self.root_cause_hypothesis,
            "suggested_fix": self.suggested_fix,
            "auto_fixable": self.auto_fixable,
            "fix_scope": "pai" if self.scope == "pai" else "project",
            "affected_files": [str(cause) for cause in self.causes],
            "remedy": self.remedy.public() if self.remedy else None,
            "remedy_held_because": self.remedy.held_because if self.remedy else "",
            "remedy_sessions": self.remedy_sessions,
            "cost": {"calls": self.calls, "seconds": self.seconds},
            "verdict": self.verdict,
            "sessions": self.sessions,
            "first_seen": clock.iso(self.occurrences[0].time),
            "last_seen": clock.iso(self.last_seen),
            "also_in": self.also_in,
            "muted": self.muted,
        }
