"""What calls cost in tokens, weighted by price with a token of input as 1."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from claude_signals.transcripts import events
from claude_signals.transcripts.events import CACHE_READ_PRICE, Event, Request

_CHARACTERS_IN_A_TOKEN = 4


class Prices:
    """One session's. Nothing is computed until a price is asked for."""

    def __init__(self, requests: Sequence[Request], session_events: Sequence[Event]) -> None:
        self._requests = requests
        self._events = session_events

    def of_calls(self, calls: Iterable[Event]) -> int:
        """Each call's share of its request, and the carrying of its result through later ones."""
        return round(sum(self._share(call) + self._carrying(call) for call in calls))

    def between(self, start: float, end: float) -> int:
        """The requests made after `start` and up to `end`, subagents' too."""
        return round(sum(one.cost for one in self._requests if start < one.time <= end))

    def _share(self, call: Event) -> float:
        return self._shares.get(call.message_id, 0.0)

    def _carrying(self, call: Event) -> float:
        """A result is sent again with every request of its thread, until a compaction."""
        times = self._request_times.get(call.agent, [])
        compactions = self._compaction_times.get(call.agent, [])
        until = next((time for time in compactions if time > call.time), float("inf"))
        later_requests = bisect_right(times, until) - bisect_right(times, call.time)
        size = call.output_size or len(call.text)  # Release 0.1.0 stored no size.
        return later_requests * CACHE_READ_PRICE * size / _CHARACTERS_IN_A_TOKEN

    @cached_property
    def _shares(self) -> dict[str, float]:
        calls = Counter(event.message_id for event in self._events if event.kind == events.TOOL)
        return {one.message_id: one.cost / (calls[one.message_id] or 1) for one in self._requests}

    @cached_property
    def _request_times(self) -> dict[str, list[float]]:
        return _times_by_agent(self._requests)

    @cached_property
    def _compaction_times(self) -> dict[str, list[float]]:
        return _times_by_agent(one for one in self._events if one.kind == events.COMPACTION)


def _times_by_agent(timed: Iterable[Request | Event]) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {}
    for one in sorted(timed, key=lambda one: one.time):
        times.setdefault(one.agent, []).append(one.time)
    return times
