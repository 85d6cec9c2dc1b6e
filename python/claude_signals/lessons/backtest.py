"""How many repeated errors a lesson would have covered. Coverage, not proof of prevention."""

from __future__ import annotations

from typing import TypedDict

from claude_signals.lessons import library
from claude_signals.lessons.lesson import ACTIVE
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern, RemedyRecord
from claude_signals.store.store import Store


class Counts(TypedDict):
    repeats: int
    covered: int


class PatternCoverage(Counts):
    pattern: str
    project: str
    description: str
    remedy: RemedyRecord | None
    covered_sessions: list[str]


class Coverage(Counts):
    lessons: int
    without_top_pattern: Counts
    detail: list[PatternCoverage]


def report(store: Store, project: str | None = None, since: float = 0.0) -> Coverage:
    return of_patterns(store, catalog.load(store, project), project, since)


def of_patterns(
    store: Store, patterns: list[Pattern], project: str | None, since: float = 0.0
) -> Coverage:
    """Return the report for a caller that has the project's patterns already."""
    detail: list[PatternCoverage] = []
    for pattern in patterns:
        if repeats := [repeat for repeat in pattern.repeats if repeat.time >= since]:
            entry: PatternCoverage = {
                "pattern": pattern.id,
                "project": pattern.project,
                "description": pattern.title,
                "remedy": pattern.public().remedy,
                "repeats": len(repeats),
                "covered": sum(repeat.is_covered for repeat in repeats),
                "covered_sessions": [one.session_id for one in repeats if one.is_covered],
            }
            detail.append(entry)
    detail.sort(key=lambda entry: entry["repeats"], reverse=True)
    lessons = library.read(store, project).lessons.values()
    return {
        **_totals(detail),
        "lessons": sum(bool(one.pattern) and one.status == ACTIVE for one in lessons),
        "without_top_pattern": _totals(detail[1:]),
        "detail": detail,
    }


def _totals(detail: list[PatternCoverage]) -> Counts:
    return Counts(
        repeats=sum(entry["repeats"] for entry in detail),
        covered=sum(entry["covered"] for entry in detail),
    )


def in_words(result: Coverage) -> str:
    if not result["repeats"]:
        return "No error has been repeated yet, so there is nothing to replay."
    words = (
        f"Replayed in order, a lesson with the right remedy was already active for {_share(result)}"
    )
    rest = result["without_top_pattern"]
    words += f", or {_share(rest, '')} without the top pattern." if rest["repeats"] else "."
    return f"{words} That is coverage, not proof of prevention."


def _share(counts: Counts, noun: str = " repeated errors") -> str:
    covered, repeats = counts["covered"], counts["repeats"]
    return f"{covered} of {repeats}{noun} ({covered / repeats:.0%})"
