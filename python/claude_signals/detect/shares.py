"""How many of a project's sessions had a pattern, for as long as it lasted."""

from __future__ import annotations

from claude_signals.detect.kind import Recurrence

_NEARLY_ALL = 0.8


def share_of_sessions(found: Recurrence) -> float:
    """Return its share of the sessions up to its last. Those after a cure change nothing."""
    last = found.occurrences[-1].time
    until_last = sum(one.started <= last for one in found.history.sessions)
    return found.frequency / max(until_last, found.frequency)


def is_the_rule(found: Recurrence) -> bool:
    """Whether nearly every session had it, so that any later one tells whether it has stopped."""
    return share_of_sessions(found) >= _NEARLY_ALL
