"""Group a project's occurrences into patterns, and count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from claude_signals.base import clock
from claude_signals.base.text import short_hash
from claude_signals.detect.findings import Occurrence, Remedy, Session
from claude_signals.patterns.pattern import PREFIX, Pattern
from claude_signals.transcripts import events

FEWEST_SESSIONS = 2
_HIGH_FROM = 5
_HIGH_SIGNAL_HIGH_FROM = 3


def drop_copied_evidence(sessions: list[Session]) -> dict[str, list[str]]:
    """A fork repeats its parent's records. They count for the older of the two."""
    seen: set[tuple[str, float]] = set()
    copied = {}
    for session in sorted(sessions, key=lambda one: (one.started, one.ended, one.id)):
        anchors = session.anchors()
        if shared := {uuid for uuid, _ in anchors & seen}:
            session.drop_copies(shared)
            copied[session.id] = sorted(shared)
        seen |= anchors
    return copied


def apply_the_persons_word(sessions: list[Session], accepted: set[str]) -> None:
    """Drop each change that the person objected to in any session, and free those `accepted`."""
    errors = [error for session in sessions for error in session.errors]
    objected = {one.remedy.change for one in errors if one.remedy and one.remedy.was_objected_to}
    for error in errors:
        if error.remedy and f"{error.subject}: {error.remedy.change}" in accepted:
            error.remedy.held_because = ""
        elif error.remedy and error.remedy.change in objected:
            error.remedy, error.had_remedy = None, True


def group(project: str, scope: str, sessions: list[Session], fewest_signals: int) -> list[Pattern]:
    groups: dict[tuple[str, str], list[Occurrence]] = {}
    for session in sessions:
        if len(session.signals) + len(session.errors) >= fewest_signals:
            for occurrence in (*session.errors, *session.signals):
                if not _is_editing_slip(occurrence):
                    groups.setdefault((occurrence.type, occurrence.subject), []).append(occurrence)
    latest = max((session.ended for session in sessions), default=0.0)
    patterns = []
    for (signal, subject), occurrences in groups.items():
        occurrences.sort(key=lambda occurrence: occurrence.time)
        pattern_id = PREFIX + short_hash(project, signal, subject)
        pattern = Pattern(pattern_id, project, scope, signal, subject, occurrences, len(sessions))
        if pattern.frequency >= FEWEST_SESSIONS:
            patterns.append(_counted(pattern, latest))
    return patterns


def _is_editing_slip(occurrence: Occurrence) -> bool:
    return occurrence.type == "tool_failure_cascade" and occurrence.subject in events.FILE_TOOLS


def _counted(pattern: Pattern, latest: float) -> Pattern:
    occurrences = pattern.occurrences
    is_high_signal = any(occurrence.severity == "high" for occurrence in occurrences)
    high_from = _HIGH_SIGNAL_HIGH_FROM if is_high_signal else _HIGH_FROM
    if pattern.frequency >= high_from and len({clock.day(one.time) for one in occurrences}) > 1:
        pattern.severity = "high"
    pattern.trend = trend_of(occurrences, latest)
    pattern.remedy, pattern.remedy_sessions = best_remedy(occurrences)
    pattern.kind = occurrences[0].kind
    typical = [occurrence for occurrence in occurrences if occurrence.remedy == pattern.remedy]
    pattern.command = most_common(occurrence.command for occurrence in typical)
    typical = [occurrence for occurrence in typical if occurrence.command == pattern.command]
    pattern.error = most_common(occurrence.sample for occurrence in typical)
    return pattern


def best_remedy(occurrences: Sequence[Occurrence]) -> tuple[Remedy | None, int]:
    """The change that worked in the most sessions, in its usual form, and how many those were."""
    occurrences = [
        one for one in occurrences if one.remedy and not one.remedy.held_because
    ] or occurrences
    sessions: dict[str, set[str]] = {}
    for occurrence in occurrences:
        if occurrence.remedy:
            sessions.setdefault(occurrence.remedy.key, set()).add(occurrence.session_id)
    if not sessions:
        return None, 0
    key = leading_change(sessions)
    remedies = [one.remedy for one in occurrences if one.remedy and one.remedy.key == key]
    # Quoting a word keeps what the command meant, which leaving it out does not.
    remedies = [one for one in remedies if one.change.startswith("quote")] or remedies
    change = most_common(remedy.change for remedy in remedies)
    remedies = [remedy for remedy in remedies if remedy.change == change]
    example = most_common(remedy.example for remedy in remedies if remedy.example)
    remedies = [remedy for remedy in remedies if remedy.example == example]
    worked = most_common(remedy.worked for remedy in remedies)
    return next(remedy for remedy in remedies if remedy.worked == worked), len(sessions[key])


def leading_change(sessions_by_change: dict[str, set[str]]) -> str:
    """Of two that worked equally often, the one that was found later."""
    changes = reversed(sessions_by_change)
    return max(changes, key=lambda change: len(sessions_by_change[change]), default="")


def most_common(texts: Iterable[str]) -> str:
    """Of equally common ones, the shortest."""
    counts = Counter(texts)
    return max(counts, key=lambda text: (counts[text], -len(text)), default="")


# Is a pattern growing? The week ends with the project's latest session: a holiday is no cure.


_WEEK = 7
_DAYS_FOR_A_SLOPE = 3


def trend_of(occurrences: Sequence[Occurrence], latest: float) -> str:
    hits = {(clock.day(occurrence.time), occurrence.session_id) for occurrence in occurrences}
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
