"""Turn a project's sessions into its patterns. Nothing here reads or writes the store."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from operator import attrgetter

from msgspec.structs import asdict, replace

from claude_signals.base import clock, projects
from claude_signals.base.text import short_hash
from claude_signals.detect.findings import Occurrence, Session, Severity
from claude_signals.detect.kind import SESSIONS_TO_RECUR, History, Recurrence, most_common
from claude_signals.detect.kinds import KINDS
from claude_signals.patterns.pattern import PREFIX, Pattern, Recent, Trend, waste_of
from claude_signals.store.store import Project

_HIGH_FROM = 5
_HIGH_SIGNAL_HIGH_FROM = 3
_RECENT_SESSIONS = 20
_SPANS_OF_THE_USUAL = (5, 10, _RECENT_SESSIONS)
_WEEK = 7
_DAYS_FOR_A_SLOPE = 3


def copied_evidence(sessions: Sequence[Session]) -> dict[str, list[str]]:
    """By session, the records that it repeats as a fork. They count for the older of the two."""
    seen: set[tuple[str, float]] = set()
    copied = {}
    suspects = _sharing_a_moment(sessions)
    for session in sorted(suspects, key=lambda one: (one.started, one.ended, one.id)):
        anchors = session.anchors()
        if shared := anchors & seen:
            copied[session.id] = sorted({uuid for uuid, _ in shared})
        seen |= anchors
    return copied


def _sharing_a_moment(sessions: Sequence[Session]) -> list[Session]:
    """Return those that may hold a copy, which has its original's time. That is quick to tell."""
    first: dict[float, Session] = {}
    found = {}
    for session in sessions:
        for one in session.evidence:
            if (other := first.setdefault(one.time, session)) is not session:
                found[other.id], found[session.id] = other, session
    return list(found.values())


def patterns_in(project: Project, history: History) -> Iterator[Pattern]:
    """What recurs and is worth a person's time, each with the id that its subject gives it."""
    scope = projects.scope_of(project.folder, history.settings["scope_rules.pai_paths"])
    is_checkout = os.path.exists(os.path.join(history.folder, ".git"))
    can_be_fixed_here = is_checkout or (scope == "pai" and os.path.isdir(history.folder))
    latest = max((session.ended for session in history.sessions), default=0.0)
    checkouts = {session.id: session.checkout for session in history.sessions}
    for kind, found in _recurrences(history):
        if described := KINDS[kind].describe(found):
            example = described.example or most_common(one.sample for one in found.occurrences)
            yield Pattern(
                **asdict(replace(described, example=example)),
                id=PREFIX + short_hash(_first_checkout(found, checkouts), kind, found.subject),
                project=project.folder,
                project_id=project.id,
                scope=scope,
                signal=kind,
                subject=found.subject,
                occurrences=found.occurrences,
                total_sessions=len(history.sessions),
                recent=_recent(found),
                severity=_severity(found),
                trend=trend_of(found.occurrences, latest),
                auto_fixable=described.is_understood and can_be_fixed_here,
            )


def _first_checkout(found: Recurrence, checkouts: dict[str, str]) -> str:
    """The oldest checkout that has the pattern by itself, or else where it first occurred."""
    counts = Counter(map(checkouts.__getitem__, found.session_ids))
    return max(counts, key=lambda checkout: counts[checkout] >= SESSIONS_TO_RECUR)


def _recurrences(history: History) -> Iterator[tuple[str, Recurrence]]:
    by_kind: dict[str, list[Occurrence]] = defaultdict(list)
    fewest = history.settings["analyzer.min_session_signals"]
    for session in history.sessions:
        counted = session.occurrences
        if fewest > 1 and sum(KINDS[one.type].is_friction for one in counted) < fewest:
            counted = [one for one in counted if not KINDS[one.type].is_friction]
        for occurrence in counted:
            by_kind[occurrence.type].append(occurrence)
    for kind, occurrences in by_kind.items():
        occurrences.sort(key=attrgetter("time"))
        for subject, group in KINDS[kind].group(occurrences).items():
            found = Recurrence(subject, group, history)
            if found.frequency >= SESSIONS_TO_RECUR:
                yield kind, found


def _recent(found: Recurrence) -> Recent:
    """Its share of the latest sessions. One that made no call, and was not hit, says nothing."""
    hit = found.session_ids.keys()
    newest_first = reversed(found.history.sessions)
    telling = (one.id for one in newest_first if one.facets.tool_calls or one.id in hit)
    recent = list(islice(telling, _RECENT_SESSIONS))
    hits = hit & recent
    waste = waste_of(one for one in found.occurrences if one.session_id in hits)
    spans = ([one in hit for one in recent[:count]] for count in _SPANS_OF_THE_USUAL)
    is_usual = any(sum(span) > max(len(span) / 2, 1) for span in spans)
    return Recent(len(hits), len(recent), round(waste, 2), is_usual)


def _severity(found: Recurrence) -> Severity:
    is_high_signal = any(one.severity == "high" for one in found.occurrences)
    is_frequent = found.frequency >= (_HIGH_SIGNAL_HIGH_FROM if is_high_signal else _HIGH_FROM)
    spans_days = clock.day(found.occurrences[0].time) != clock.day(found.occurrences[-1].time)
    return "high" if is_frequent and spans_days else "medium"


def with_distinct_titles(patterns: Sequence[Pattern]) -> list[Pattern]:
    """The patterns, with a number after each title that an older pattern has too."""
    counts: Counter[str] = Counter()
    titles = {}
    for pattern in sorted(patterns, key=lambda one: one.first_seen):
        counts[pattern.title] += 1
        number = counts[pattern.title]
        titles[pattern.id] = pattern.title if number == 1 else f"{pattern.title} ({number})"
    return [replace(one, title=titles[one.id]) for one in patterns]


def with_what_recurs(sessions: Sequence[Session], patterns: Sequence[Pattern]) -> list[Session]:
    """The sessions, each knowing which of its occurrences are friction because they recur."""
    recurring: dict[str, set[str]] = {}
    friction = (pattern for pattern in patterns if KINDS[pattern.signal].is_friction)
    for occurrence in (one for pattern in friction for one in pattern.occurrences):
        if not occurrence.is_signal:
            recurring.setdefault(occurrence.session_id, set()).add(occurrence.key)
    return [
        replace(one, recurring=sorted(recurring[one.id])) if one.id in recurring else one
        for one in sessions
    ]


def trend_of(occurrences: Sequence[Occurrence], latest: float) -> Trend:
    """Whether it grows, in the week up to the project's latest session: a holiday is no cure.

    The occurrences are oldest first.
    """
    since = clock.start_of_window(2 * _WEEK + 1, latest)
    lately = list(takewhile(lambda one: one.time >= since, reversed(occurrences)))
    hits = {(clock.day(one.time), one.session_id) for one in lately}
    by_day = Counter(day for day, _ in hits)
    fortnight = clock.last_days(2 * _WEEK, latest)
    before = sum(by_day[day] for day in fortnight[:_WEEK])
    week = [by_day[day] for day in fortnight[_WEEK:]]
    is_new = sum(week) == len(hits) and len(lately) == len(occurrences)
    if sum(map(bool, week)) >= _DAYS_FOR_A_SLOPE:
        return _slope(week, from_first_hit=is_new)
    if is_new:
        return "new"
    return "decreasing" if sum(week) < max(before, 1) else "stable"


def _slope(week: list[int], from_first_hit: bool) -> Trend:
    counts = (
        week[next(day for day, count in enumerate(week) if count) :] if from_first_hit else week
    )
    half = len(counts) // 2
    earlier, later = sum(counts[:half]), sum(counts[-half:])
    if later > 1.25 * earlier:
        return "increasing"
    return "decreasing" if earlier > 1.25 * later else "stable"
