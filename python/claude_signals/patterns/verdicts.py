"""Did a fix work? Count the sessions that had the chance to fail, before it and after."""

from __future__ import annotations

import math
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from claude_signals.base import clock
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.text import plural, short_hash
from claude_signals.detect.findings import Session
from claude_signals.detect.kind import Cure
from claude_signals.patterns import significance
from claude_signals.patterns.opportunities import Chances, Fix, Opportunities
from claude_signals.patterns.pattern import Pattern, State, Verdict
from claude_signals.patterns.significance import NO_EFFECT, REGRESSED, TOO_EARLY, Tally
from claude_signals.store.store import DELIVERY, Decision, Store

# Kinds of decision that start a fix. The subject of the first three is the pattern's id.
MERGE = "merge"
RESOLVE = "resolve"
APPLY = "apply"

_LESSON = "lesson"
_BRIEFING = "briefing"
_FAILED = (NO_EFFECT, REGRESSED)
_FIXES = {
    MERGE: "the fix was merged",
    RESOLVE: "it was resolved",
    APPLY: "the cure",
    _LESSON: "the lesson",
}


class Opportunity(Struct, frozen=True, gc=False):
    time: float  # When the session began.
    hit: bool
    session_id: str
    after: bool  # It belongs to the after-window of the latest fix.


def judged(
    store: Store,
    project: str,
    sessions: list[Session],
    patterns: list[Pattern],
    new_aliases: dict[str, str],
) -> list[Pattern]:
    """The patterns, each with its state, and the verdict on its latest fix if it has had one."""
    fixes = _fixes_by_pattern(store, project, new_aliases) if patterns else {}
    chances = Chances(sessions)
    return [_judged(one, chances, fixes.get(one.id, [])) for one in patterns]


def _judged(pattern: Pattern, chances: Chances, fixes: list[Fix]) -> Pattern:
    opportunities = Opportunities(chances, pattern, fixes)
    standing = _standing(opportunities, fixes)
    if standing:
        pattern = replace(pattern, verdict=_latest_verdict(opportunities, standing))
    if cure := next((one.cure for one in reversed(standing) if one.cure), None):
        pattern = replace(pattern, cure=cure, is_cure_applied=True)
    return replace(pattern, state=_state(pattern, opportunities))


def _standing(opportunities: Opportunities, fixes: list[Fix]) -> list[Fix]:
    """The fixes that count. A lesson takes no verdict from a cure, nor from a fix that may hold."""
    standing: list[Fix] = []
    for fix in fixes:
        if fix.by == _LESSON and standing and standing[-1].by != _LESSON:
            has_failed = _verdict(opportunities, standing[-1], fix.since).status in _FAILED
            if not has_failed or any(one.cure for one in standing):
                continue
        if fix.until == math.inf:
            standing.append(fix)
    return standing


def _latest_verdict(opportunities: Opportunities, fixes: list[Fix]) -> Verdict:
    *earlier, fix = fixes
    verdict = _verdict(opportunities, fix)
    is_later_lesson = earlier and fix.by == _LESSON
    if is_later_lesson and _verdict(opportunities, earlier[-1], fix.since).status == REGRESSED:
        return replace(verdict, follows_regression_of=clock.iso(earlier[-1].since))
    return verdict


def _judged_fix(verdict: Verdict, fixes: list[Fix]) -> Fix:
    """The fix that the verdict is about."""
    same = (one for one in reversed(fixes) if clock.iso(one.since) == verdict.since)
    return next((one for one in same if one.by == verdict.by), fixes[-1])


def _state(pattern: Pattern, opportunities: Opportunities) -> State:
    if pattern.status == significance.FIXED:
        return "over"
    if pattern.has_failed_fix or regression_of(pattern):
        return "open"
    if pattern.verdict and pattern.verdict.by != _LESSON and pattern.status == TOO_EARLY:
        return "watching"
    if _has_stopped(pattern, opportunities):
        return "over"
    # A lesson removes no cause, so it counts only while it is seen to be followed.
    since_lesson = pattern.verdict.after if pattern.verdict else Tally()
    return "watching" if since_lesson.opportunities and not since_lesson.hits else "open"


def _has_stopped(pattern: Pattern, opportunities: Opportunities) -> bool:
    earlier = opportunities.hits[: opportunities.count_until(pattern.last_seen)]
    clean_since = len(opportunities.hits) - len(earlier)
    while_seen = earlier[earlier.index(True) :] if True in earlier else []
    return significance.has_stopped(Tally.of(while_seen), clean_since)


def resolve(store: Store, pattern: Pattern, since: float) -> None:
    """Record that the person mended the pattern by hand at that time."""
    if since <= pattern.first_seen:
        raise SignalsError(
            f"{pattern.id} was first seen at {clock.minute(pattern.first_seen)}, so nothing before"
            " then can have fixed it. Give a later time."
        )
    store.decide(RESOLVE, pattern.id, pattern.project, since=since)


def news_of(store: Store, project: str, patterns: list[Pattern]) -> Iterator[tuple[str, str]]:
    """A key and a line for each verdict that is in. The key changes only with the verdict."""
    decided = [one for one in patterns if one.status not in ("", TOO_EARLY)]
    fixes = _fixes_by_pattern(store, project) if decided else {}
    muted = store.switched_on("mute") if decided else set()
    for pattern in decided:
        if pattern.verdict and pattern.id not in muted:
            since = short_hash(repr(_judged_fix(pattern.verdict, fixes[pattern.id]).since))
            line = f"Signals: {pattern.title}. {describe(pattern.verdict)}"
            if pattern.is_cure_applied and pattern.status == NO_EFFECT:
                undo = invocation.in_claude_code(f"apply --undo {pattern.id}")
                line += f" To undo it: {undo}"
            yield f"verdict-{pattern.id}-{since}-{pattern.status}", line


def history(store: Store, pattern: Pattern, sessions: list[Session]) -> list[Opportunity]:
    """Oldest first. `sessions` may include those of other projects."""
    chances = Chances(one for one in sessions if one.project == pattern.project)
    fixes = _fixes_by_pattern(store, pattern.project).get(pattern.id, [])
    opportunities = Opportunities(chances, pattern, fixes)
    own = opportunities.sessions
    after: set[str] = set()
    if pattern.verdict and fixes:
        latest = _judged_fix(pattern.verdict, fixes)
        after = {one.id for one in opportunities.split(own, latest)[1]}
    return [
        Opportunity(one.started, hit, one.id, one.id in after)
        for one, hit in zip(own, opportunities.hits)
    ]


def regression_of(pattern: Pattern) -> float:
    """The time of the fix that no longer holds, which tells one regression from the next.

    A regression can bring a lesson's first delivery, and so a new verdict, within minutes.
    It stands until that lesson is seen to help.
    """
    verdict = pattern.verdict
    if verdict and verdict.status in (TOO_EARLY, NO_EFFECT):
        return clock.parse(verdict.follows_regression_of)
    return clock.parse(verdict.since) if verdict and verdict.status == REGRESSED else 0.0


def describe(verdict: Verdict) -> str:
    """One sentence, with the counts."""
    status = "Too early to tell" if verdict.status == TOO_EARLY else verdict.status
    chances = plural(verdict.before.opportunities, "opportunity", "opportunities")
    return (
        f"{status.replace('_', ' ').capitalize()}: it happened in {verdict.before.hits} of"
        f" {chances} before {_FIXES[verdict.by]}, and in {verdict.after} since."
    )


def current_ids(store: Store) -> dict[str, str]:
    """For each id that a pattern once had, the one that it has now."""
    now: dict[str, str] = {}
    for alias in reversed(store.decisions("alias")):
        now.setdefault(alias.subject, now.get(alias.data["now"], alias.data["now"]))
    return now


def _verdict(opportunities: Opportunities, fix: Fix, until: float = math.inf) -> Verdict:
    earlier, after = opportunities.split(opportunities.hits, fix, until)
    before = significance.baseline(earlier)
    status = [TOO_EARLY, *significance.statuses(before, after)][-1]
    since = clock.iso(fix.since)
    return Verdict(status=status, before=before, after=Tally.of(after), since=since, by=fix.by)


def _fixes_by_pattern(
    store: Store, project: str, new_aliases: dict[str, str] | None = None
) -> dict[str, list[Fix]]:
    """In the order that they were made or declared, whatever times they declare."""
    fixes = sorted(_fixes(store, project), key=lambda found: found[0])
    renamed = current_ids(store) if fixes else {}
    by_pattern: dict[str, list[Fix]] = {}
    for _, pattern_id, fix in fixes:
        current = renamed.get(pattern_id, pattern_id)
        by_pattern.setdefault((new_aliases or {}).get(current, current), []).append(fix)
    return by_pattern


def _fixes(store: Store, project: str) -> Iterator[tuple[float, str, Fix]]:
    for kind in (MERGE, RESOLVE):
        for one in store.decisions(kind, project=project):
            yield one.time, one.subject, Fix(kind, one.data.get("since", one.time))
    yield from _cures(store.decisions(APPLY, project=project))
    for one in store.first_decisions(DELIVERY, project):
        if pattern_id := one.data.get("pattern"):
            was_briefed = one.data.get("channel") == _BRIEFING
            yield one.time, pattern_id, Fix(_LESSON, one.time, one.data["session_id"], was_briefed)


def _cures(decisions: list[Decision]) -> Iterator[tuple[float, str, Fix]]:
    undone_at: dict[str, float] = {}
    for one in reversed(decisions):
        if one.data.get("undone"):
            undone_at[one.subject] = one.time
        else:
            cure = Cure(one.data["cure"], one.data["summary"])
            until = undone_at.get(one.subject, math.inf)
            yield one.time, one.subject, Fix(APPLY, one.time, cure=cure, until=until)
