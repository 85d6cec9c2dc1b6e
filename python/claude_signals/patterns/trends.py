"""Is a pattern growing? The week ends with the project's latest session: a holiday is no cure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from claude_signals.base import clock
from claude_signals.detect.findings import Episode

_WEEK = 7
_DAYS_FOR_A_SLOPE = 3


def trend_of(episodes: Sequence[Episode], latest: float) -> str:
    hits = {(clock.day(episode.time), episode.session_id) for episode in episodes}
    by_day = Counter(day for day, _ in hits)
    fortnight = clock.last_days(2 * _WEEK, latest)
    before = sum(by_day[day] for day in fortnight[:_WEEK])
    week = [by_day[day] for day in fortnight[_WEEK:]]
    is_new = sum(week) == len(hits)
    if sum(map(bool, week)) >= _DAYS_FOR_A_SLOPE:
        return _slope(week, from_first_hit=is_new)
    if is_new:
        return "new"
    return "decreasing" if sum(week) < max(before, 1) else "stable"


def _slope(week: list[int], from_first_hit: bool) -> str:
    counts = (
        week[next(day for day, count in enumerate(week) if count) :] if from_first_hit else week
    )
    half = len(counts) // 2
    earlier, later = sum(counts[:half]), sum(counts[-half:])
    if later > 1.25 * earlier:
        return "increasing"
    return "decreasing" if earlier > 1.25 * later else "stable"
