"""Group a project's episodes into patterns, and count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from claude_signals.base import clock
from claude_signals.base.text import short_hash
from claude_signals.detect.findings import Episode, Remedy, Session
from claude_signals.patterns.pattern import PREFIX, Pattern
from claude_signals.patterns.trends import trend_of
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
    groups: dict[tuple[str, str], list[Episode]] = {}
    for session in sessions:
        if len(session.signals) + len(session.errors) >= fewest_signals:
            for episode in (*session.errors, *session.signals):
                if not _is_editing_slip(episode):
                    groups.setdefault((episode.type, episode.subject), []).append(episode)
    latest = max((session.ended for session in sessions), default=0.0)
    patterns = []
    for (signal, subject), episodes in groups.items():
        episodes.sort(key=lambda episode: episode.time)
        pattern_id = PREFIX + short_hash(project, signal, subject)
        pattern = Pattern(pattern_id, project, scope, signal, subject, episodes, len(sessions))
        if pattern.frequency >= FEWEST_SESSIONS:
            patterns.append(_counted(pattern, latest))
    return patterns


def _is_editing_slip(episode: Episode) -> bool:
    return episode.type == "tool_failure_cascade" and episode.subject in events.FILE_TOOLS


def _counted(pattern: Pattern, latest: float) -> Pattern:
    episodes = pattern.episodes
    is_high_signal = any(episode.severity == "high" for episode in episodes)
    high_from = _HIGH_SIGNAL_HIGH_FROM if is_high_signal else _HIGH_FROM
    if pattern.frequency >= high_from and len({clock.day(one.time) for one in episodes}) > 1:
        pattern.severity = "high"
    pattern.trend = trend_of(episodes, latest)
    pattern.remedy, pattern.remedy_sessions = best_remedy(episodes)
    pattern.kind = episodes[0].kind
    typical = [episode for episode in episodes if episode.remedy == pattern.remedy]
    pattern.command = most_common(episode.command for episode in typical)
    typical = [episode for episode in typical if episode.command == pattern.command]
    pattern.error = most_common(episode.sample for episode in typical)
    return pattern


def best_remedy(episodes: Sequence[Episode]) -> tuple[Remedy | None, int]:
    """The change that worked in the most sessions, in its usual form, and how many those were."""
    episodes = [one for one in episodes if one.remedy and not one.remedy.held_because] or episodes
    sessions: dict[str, set[str]] = {}
    for episode in episodes:
        if episode.remedy:
            sessions.setdefault(episode.remedy.key, set()).add(episode.session_id)
    if not sessions:
        return None, 0
    key = leading_change(sessions)
    remedies = [one.remedy for one in episodes if one.remedy and one.remedy.key == key]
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
