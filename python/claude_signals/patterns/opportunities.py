"""Which sessions could have met a pattern, and which of them did.

A project may have hundreds of patterns and thousands of sessions. So the sessions are indexed once,
and a pattern takes a step only for each session that met it.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from claude_signals.detect.findings import Session
from claude_signals.detect.kind import Cure
from claude_signals.detect.kinds import KINDS
from claude_signals.patterns.pattern import Pattern

Item = TypeVar("Item")


class Fix(NamedTuple):
    by: str
    since: float
    session_id: str = ""  # The session that a lesson was first delivered into,
    was_briefed: bool = False  # and whether that was before it could fail.
    cure: Cure | None = None
    until: float = math.inf  # When a cure was undone.


class Chances:
    """A project's sessions in the order of their start. A place is an index into them."""

    def __init__(self, sessions: Iterable[Session]) -> None:
        self.sessions = sorted(sessions, key=lambda one: (one.started, one.id))
        self.starts = [one.started for one in self.sessions]
        self.places = {one.id: place for place, one in enumerate(self.sessions)}
        self._by_chance: dict[str, list[int]] = defaultdict(list)
        for place, session in enumerate(self.sessions):
            for chance in session.chances:
                self._by_chance[chance].append(place)
        self._having = cache(self._with_chance)

    def of(self, pattern: Pattern, met: set[int]) -> list[int]:
        """Return the places of the sessions that `met` it or had one of its chances, in order."""
        needs_person = KINDS[pattern.signal].needs_person
        each = (self._having(chance, needs_person) for chance in pattern.chances)
        *others, most = sorted([{}, *each], key=len)
        return sorted([*most, *met.union(*others).difference(most)])

    def _with_chance(self, chance: str, needs_person: bool) -> dict[int, None]:
        places = self._by_chance[chance]
        return {one: None for one in places if not (needs_person and self.sessions[one].headless)}


class Opportunities:
    """The sessions that say something of one pattern, in the order of their start.

    Those under a cure that was undone since say nothing of the set-up as it is now.
    """

    def __init__(self, chances: Chances, pattern: Pattern, fixes: Sequence[Fix]) -> None:
        self._chances = chances
        self._first_hits = {one.session_id: one.time for one in reversed(pattern.occurrences)}
        met = {chances.places[one] for one in self._first_hits if one in chances.places}
        self._places = chances.of(pattern, met)
        for undone in (one for one in fixes if one.until < math.inf):
            del self._places[self._count_before(undone.since) : self._count_before(undone.until)]
        self.hits = [False] * len(self._places)
        for place in met:
            if (position := _position(self._places, place)) is not None:
                self.hits[position] = True

    @property
    def sessions(self) -> list[Session]:
        return [self._chances.sessions[place] for place in self._places]

    def count_until(self, time: float) -> int:
        """Return how many began at that time or earlier."""
        return bisect_left(self._places, bisect_right(self._chances.starts, time))

    def _count_before(self, time: float) -> int:
        return bisect_left(self._places, bisect_left(self._chances.starts, time))

    def split(
        self, items: list[Item], fix: Fix, until: float = math.inf
    ) -> tuple[list[Item], list[Item]]:
        """Return those before the fix and those after it, of a list with one for each session.

        A session that was already running had read its instructions before the fix.
        """
        end = self._count_before(until)
        cut = min(self._count_before(fix.since), end)
        before, after = items[:cut], items[cut:end]
        told = _position(self._places, self._chances.places.get(fix.session_id, -1))
        # A briefing also comes after a compaction, when the error may have happened already.
        in_time = fix.was_briefed and self._first_hits.get(fix.session_id, math.inf) > fix.since
        if told is not None and told < cut and in_time:
            after.insert(0, before.pop(told))
        elif told is not None and cut <= told < end and not in_time:
            before.append(after.pop(told - cut))
        return before, after


def _position(places: list[int], place: int) -> int | None:
    position = bisect_left(places, place)
    return position if position < len(places) and places[position] == place else None
