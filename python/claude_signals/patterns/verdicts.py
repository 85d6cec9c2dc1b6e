"""Did a fix work? Count the sessions that had the chance to fail, before it and after."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from claude_signals.base import clock
from claude_signals.base.exchange import announcements
from claude_signals.base.text import plural, short_hash
from claude_signals.detect.findings import RECURRING_ERROR, Session
from claude_signals.patterns import significance
from claude_signals.patterns.pattern import Pattern
from claude_signals.patterns.significance import TOO_EARLY, Tally
from claude_signals.shell import syntax
from claude_signals.store.store import Decision, Store

# Kinds of decision that start a fix. The subject of the first two is the pattern's id.
MERGE = "merge"
RESOLVE = "resolve"
_DELIVERY = "delivery"

_LESSON = "lesson"
_BRIEFING = "briefing"
_ABOUT_A_COMMAND = (RECURRING_ERROR, "retry_loop", "abandon_signal")
_ABOUT_THE_PERSON = ("rephrase_storm", "user_correction", "abandon_signal", "long_stall")
_FIXES = {MERGE: "the fix was merged", RESOLVE: "it was resolved", _LESSON: "the lesson"}


class Fix(NamedTuple):
    by: str
    since: float
    session_id: str = ""  # The session that a lesson was first delivered into,
    was_briefed: bool = False  # and whether that was before it could fail.


class Opportunity(NamedTuple):
    time: float  # When the session began.
    hit: bool
    session_id: str
    after: bool  # It belongs to the after-window of the latest fix.


def judge(store: Store, project: str, sessions: list[Session], patterns: list[Pattern]) -> None:
    """Set each pattern's verdict, and announce those that are new."""
    fixes = _fixes_by_pattern(store, project) if patterns else {}
    muted = store.switched_on("mute") if fixes else set()
    for pattern in patterns:
        if pattern.id in fixes:
            *earlier, fix = fixes[pattern.id]
            pattern.verdict = _verdict(fix, _opportunities(pattern, sessions, fix))
            if earlier and fix.by == _LESSON and _had_lapsed(earlier[-1], fix, pattern, sessions):
                pattern.verdict["follows_regression_of"] = clock.iso(earlier[-1].since)
            if pattern.status != TOO_EARLY and pattern.id not in muted:
                key = f"verdict-{pattern.id}-{short_hash(repr(fix.since))}-{pattern.status}"
                message = f"Signals: {pattern.description}. {describe(pattern.verdict)}"
                announcements.post(key, message, project)


def history(store: Store, pattern: Pattern, sessions: list[Session]) -> list[Opportunity]:
    """Oldest first. `sessions` may include those of other projects."""
    own = [session for session in sessions if session.project == pattern.project]
    fixes = _fixes_by_pattern(store, pattern.project).get(pattern.id)
    return _opportunities(pattern, own, fixes[-1] if fixes else None)


def regression_of(pattern: Pattern) -> float:
    """The time of the fix that no longer holds, which tells one regression from the next.

    A regression can bring a lesson's first delivery, and so a new verdict, within minutes.
    It stands until that lesson is seen to help.
    """
    verdict = pattern.verdict or {}
    if pattern.status in (TOO_EARLY, significance.NO_EFFECT):
        return clock.parse(verdict.get("follows_regression_of"))
    return clock.parse(verdict["since"]) if pattern.status == significance.REGRESSED else 0.0


def describe(verdict: dict[str, Any]) -> str:
    """One sentence, with the counts."""
    before, after = Tally(**verdict["before"]), Tally(**verdict["after"])
    status = "Too early to tell" if verdict["status"] == TOO_EARLY else verdict["status"]
    return (
        f"{status.replace('_', ' ').capitalize()}: it happened in {before.hits} of"
        f" {plural(before.opportunities, 'opportunity', 'opportunities')} before"
        f" {_FIXES[verdict['by']]}, and in {after} since."
    )


def current_ids(store: Store) -> dict[str, str]:
    """For each id that a pattern once had, the one that it has now."""
    now: dict[str, str] = {}
    for alias in reversed(store.decisions("alias")):
        now.setdefault(alias.subject, now.get(alias.data["now"], alias.data["now"]))
    return now


def _verdict(fix: Fix, opportunities: Sequence[Opportunity]) -> dict[str, Any]:
    before = significance.baseline([one.hit for one in opportunities if not one.after])
    after = [one.hit for one in opportunities if one.after]
    return {
        "status": [TOO_EARLY, *significance.statuses(before, after)][-1],
        "before": before._asdict(),
        "after": Tally.of(after)._asdict(),
        "since": clock.iso(fix.since),
        "by": fix.by,
    }


def _had_lapsed(fix: Fix, next_fix: Fix, pattern: Pattern, sessions: list[Session]) -> bool:
    until_then = [
        one for one in _opportunities(pattern, sessions, fix) if one.time < next_fix.since
    ]
    return bool(_verdict(fix, until_then)["status"] == significance.REGRESSED)


def _fixes_by_pattern(store: Store, project: str) -> dict[str, list[Fix]]:
    """In the order that they were made or declared, whatever times they declare."""
    fixes = sorted(_fixes(store, project), key=lambda found: found[0])
    renamed = current_ids(store) if fixes else {}
    by_pattern: dict[str, list[Fix]] = {}
    for _, pattern_id, fix in fixes:
        by_pattern.setdefault(renamed.get(pattern_id, pattern_id), []).append(fix)
    return by_pattern


def _fixes(store: Store, project: str) -> Iterator[tuple[float, str, Fix]]:
    for kind in (MERGE, RESOLVE):
        for one in store.decisions(kind, project=project):
            yield one.time, one.subject, Fix(kind, one.data.get("since", one.time))
    first: dict[str, Decision] = {}
    for delivery in store.decisions(_DELIVERY, project=project):
        first.setdefault(delivery.subject, delivery)
    for one in first.values():
        if pattern_id := one.data.get("pattern"):
            was_briefed = one.data.get("channel") == _BRIEFING
            yield one.time, pattern_id, Fix(_LESSON, one.time, one.data["session_id"], was_briefed)


def _opportunities(pattern: Pattern, sessions: list[Session], fix: Fix | None) -> list[Opportunity]:
    programs = _programs(pattern)
    found = []
    for session in sorted(sessions, key=lambda one: (one.started, one.id)):
        hit_times = [
            occurrence.time
            for occurrence in (session.errors if pattern.is_error else session.signals)
            if (occurrence.type, occurrence.subject) == (pattern.signal, pattern.subject)
        ]
        if hit_times or _had_the_chance(session, pattern.signal, programs):
            is_after = fix is not None and _is_after(session, hit_times, fix)
            found.append(Opportunity(session.started, bool(hit_times), session.id, is_after))
    return found


def _programs(pattern: Pattern) -> set[str]:
    """The failing commands and their remedy, by program and subcommand."""
    programs = {occurrence.program for occurrence in pattern.occurrences}
    if pattern.remedy and (step := syntax.main_step(syntax.parse(pattern.remedy.worked))):
        programs.add(step.program)
    return programs


def _had_the_chance(session: Session, signal: str, programs: set[str]) -> bool:
    if session.headless and signal in _ABOUT_THE_PERSON:
        return False
    return not programs.isdisjoint(session.ran) if signal in _ABOUT_A_COMMAND else bool(session.ran)


def _is_after(session: Session, hit_times: list[float], fix: Fix) -> bool:
    """A session that was already running had read its instructions before the fix."""
    if session.id == fix.session_id:
        # A briefing also comes after a compaction, when the error may have happened already.
        return fix.was_briefed and all(time > fix.since for time in hit_times)
    return session.started >= fix.since
