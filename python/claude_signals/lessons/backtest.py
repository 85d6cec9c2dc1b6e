"""How many repeated errors a lesson would have covered. Coverage, not proof of prevention."""

from __future__ import annotations

from typing import Any

from claude_signals.lessons import library
from claude_signals.lessons.lesson import ACTIVE
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store


def report(store: Store, project: str | None = None, since: float = 0.0) -> dict[str, Any]:
    return of_patterns(store, catalog.load(store, project), project, since)


def of_patterns(
    store: Store, patterns: list[Pattern], project: str | None, since: float = 0.0
) -> dict[str, Any]:
    """Return the report for a caller that has the project's patterns already."""
    detail: list[dict[str, Any]] = []
    for pattern in patterns:
        if repeats := [repeat for repeat in pattern.repeats if repeat.time >= since]:
            entry = {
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


def _totals(detail: list[dict[str, Any]]) -> dict[str, int]:
    return {count: sum(entry[count] for entry in detail) for count in ("repeats", "covered")}


def in_words(result: dict[str, Any]) -> str:
    if not result["repeats"]:
        return "No error has been repeated yet, so there is nothing to replay."
    words = (
        f"Replayed in order, a lesson with the right remedy was already active for {_share(result)}"
    )
    rest = result["without_top_pattern"]
    words += f", or {_share(rest, '')} without the top pattern." if rest["repeats"] else "."
    return f"{words} That is coverage, not proof of prevention."


def _share(counts: dict[str, int], noun: str = " repeated errors") -> str:
    covered, repeats = counts["covered"], counts["repeats"]
    return f"{covered} of {repeats}{noun} ({covered / repeats:.0%})"
