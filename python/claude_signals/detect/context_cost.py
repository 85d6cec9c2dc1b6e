"""A large context is paid for again with every request, and in full after a break."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_REPLY, Cure, Description, Kind, Recurrence, Settings
from claude_signals.detect.shares import is_the_rule
from claude_signals.detect.timeline import Timeline
from claude_signals.transcripts import events
from claude_signals.transcripts.events import CACHE_READ_PRICE, Request

NAME = "context_cost"
_CARRIED = "carried"
_REWRITTEN = "rewritten"
_LONG_SESSION = "(a long session)"

# Tokens of context.
_WINDOW = 200_000
_LARGE = 100_000
_CACHE_LIFE = 300.0  # Seconds, at the least.
# To be worth telling: its share of what the sessions with it cost, and how many they are.
_SMALLEST_SHARE = 0.02
_FEWEST_SESSIONS = {_CARRIED: 2, _REWRITTEN: 3}


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """At most one of each subject. No token is in the cost of both."""
    requests = _main_requests(timeline) if timeline.main else []
    if past := [one for one in requests if one.context > _WINDOW]:
        cost = sum(map(_cost_past_the_window, past))
        context = f"The context grew to {_thousands(max(one.context for one in past))} tokens"
        yield _occurrence(timeline, _CARRIED, past, cost, context)
    if rewrites := [one for before, one in zip(requests, requests[1:]) if _is_rewrite(before, one)]:
        cost = sum(one.cost_of_writing - CACHE_READ_PRICE * one.written for one in rewrites)
        written = _thousands(sum(one.written for one in rewrites))
        context = f"{written} tokens were written to the cache again after a break"
        yield _occurrence(timeline, _REWRITTEN, rewrites, cost, context)


def _main_requests(timeline: Timeline) -> list[Request]:
    return [one for one in timeline.header.requests if not one.agent and one.context]


def _cost_past_the_window(request: Request) -> float:
    """What was not cached at all comes last in the context, and is paid for in full."""
    past = request.context - _WINDOW
    uncached = min(past, request.input)
    return uncached + CACHE_READ_PRICE * (past - uncached)


def _is_rewrite(before: Request, request: Request) -> bool:
    sent_before = min(request.written, before.context - request.cache_read)
    return sent_before >= _LARGE and request.time - before.time > _CACHE_LIFE


def _thousands(tokens: int) -> str:
    return f"{tokens // 1000:,}k"


def _occurrence(
    timeline: Timeline, subject: str, requests: list[Request], cost: float, context: str
) -> Occurrence:
    """Its evidence is what Claude did first in answer to the first of these requests."""
    times = [event.started or event.time for _, event in timeline.main]
    _, first = timeline.main[min(bisect_left(times, requests[0].time), len(times) - 1)]
    return Occurrence(
        type=NAME,
        severity="low",
        subject=subject,
        context=context,
        sample="",
        time=requests[0].time,
        indices=[],  # A request is no event.
        uuids=first.uuids,
        session_id=timeline.session_id,
        count=len(requests),
        tokens=round(cost),
        is_signal=False,
        details={"of": str(round(sum(one.cost for one in timeline.header.requests)))},
    )


def chances(timeline: Timeline) -> list[str]:
    """A session that stays short says nothing about the window."""
    is_long = any(one.context >= _LARGE for one in _main_requests(timeline))
    was_compacted = any(event.kind == events.COMPACTION for _, event in timeline.main)
    return [_LONG_SESSION] if is_long or was_compacted else []


def describe(found: Recurrence) -> Description | None:
    whole = sum(int(one.details["of"]) for one in found.occurrences)
    share = sum(one.tokens for one in found.occurrences) / whole
    if share < _SMALLEST_SHARE or found.frequency < _FEWEST_SESSIONS[found.subject]:
        return None
    part = f"{share:.0%} of what these sessions cost, by their recorded usage"
    if found.subject == _REWRITTEN:
        times = sum(one.count for one in found.occurrences)
        return Description(
            title="A large context is paid for anew after each break",
            cause=f"The cache expires in a pause, and all of the context is written to it again."
            f" That happened {times:,} times, and was {part}.",
            fix="Run `/compact` before a long break, or `/clear` if what follows is other work.",
            chances=[_LONG_SESSION],
        )
    window = _thousands(_WINDOW)
    return Description(
        title=f"Sessions run on past {window} tokens of context",
        cause=f"Every request carries all of the context. What lay past {window} was {part}.",
        fix=f"Set `autoCompactWindow` to {_WINDOW} in Claude Code's settings, or run `/compact`"
        " between tasks. A summary loses some detail.",
        chances=[ANY_REPLY if is_the_rule(found) else _LONG_SESSION],
        cure=Cure("compaction_window", f"Compact within {window} tokens", {"tokens": str(_WINDOW)}),
    )


KIND = Kind(NAME, detect, describe, chances, is_friction=False)
