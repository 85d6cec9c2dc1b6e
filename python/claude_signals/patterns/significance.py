"""Did the rate drop? Fisher's exact test, read again after every opportunity."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, repeat

from msgspec import Struct

TOO_EARLY = "too_early"
FIXED = "fixed"
IMPROVED = "improved"
NO_EFFECT = "no_effect"
REGRESSED = "regressed"

# A pattern is picked for having been unlucky, and is then tested again and again. These levels
# allow for both. benchmarks/bench_verdicts.py measures how often a useless fix is still praised.
_STOPPED_LEVEL = 0.01
_CHANGED_LEVEL = 0.005
# A rare error that happened to come twice in a short time passes any fixed level, if one keeps
# looking. So beyond this many looks, those two levels shrink in proportion to their number.
_LOOKS_AT_FULL_LEVEL = 20
_NO_SIGN_LEVEL = 0.1
_ONSET_LEVEL = 0.001
# Laxer, because no fix gets the credit, and one more hit takes it back.
_QUIET_LEVEL = 0.05

FEWEST_OPPORTUNITIES = 5
_FEWEST_HITS_FOR_NO_EFFECT = 3
_PLENTY_OF_HITS = 10
_ABOUT_AS_OFTEN = 0.75
_SHORTEST_HEALTHY_PAST = 20
LONGEST_LULL = 50


class Tally(Struct, frozen=True):
    hits: int = 0
    opportunities: int = 0

    @classmethod
    def of(cls, outcomes: Sequence[bool]) -> Tally:
        return cls(sum(outcomes), len(outcomes))

    @property
    def rate(self) -> float:
        return self.hits / self.opportunities if self.opportunities else 0.0

    def __str__(self) -> str:
        return f"{self.hits} of {self.opportunities}"


def chance_of_drop(high: Tally, low: Tally) -> float:
    """If both had one rate, the chance that `low` would get so few of the hits."""
    return sum(_ways_to_drop(high, low))


def _is_unlikely(high: Tally, low: Tally, level: float) -> bool:
    """Return whether `chance_of_drop` is at most a level under a half, mostly without its sum."""
    misses = high.opportunities - high.hits + 1
    if not low.hits and (misses / (misses + low.opportunities)) ** high.hits > 1.001 * level:
        return False  # The chance is at least that.
    has_dropped = low.hits * high.opportunities < high.hits * low.opportunities
    return has_dropped and all(chance <= level for chance in accumulate(_ways_to_drop(high, low)))


def _ways_to_drop(high: Tally, low: Tally) -> Iterator[float]:
    """Yield the chance that `low` gets as many hits as it has, then one fewer, and so on."""
    hits = high.hits + low.hits
    arrangements = _log_choose(high.opportunities + low.opportunities, hits)
    for in_low in reversed(range(max(0, hits - high.opportunities), low.hits + 1)):
        ways = _log_choose(low.opportunities, in_low)
        ways += _log_choose(high.opportunities, hits - in_low)
        yield math.exp(ways - arrangements)


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def baseline(before: Sequence[bool]) -> Tally:
    """All of it, unless the trouble clearly began after a long healthy past."""
    first = before.index(True) if True in before else 0
    if first >= _SHORTEST_HEALTHY_PAST:
        since_then = Tally.of(before[first + 1 :])
        if chance_of_drop(since_then, Tally(0, first)) <= _ONSET_LEVEL:
            return Tally.of(before[first:])
    return Tally.of(before)


def has_stopped(while_seen: Tally, clean_since: int) -> bool:
    """Whether the clean opportunities since the last hit are too many for a lull."""
    if clean_since < FEWEST_OPPORTUNITIES:
        return False
    if clean_since >= LONGEST_LULL:
        return True
    return chance_of_drop(while_seen, Tally(0, clean_since)) <= _QUIET_LEVEL


def statuses(before: Tally, after: Sequence[bool]) -> Iterator[str]:
    """The status after each opportunity. It depends on the order: only a cure can relapse."""
    status = TOO_EARLY
    stretch = Tally()  # Since the fix, or since the error came back.
    seen = 0
    while seen < len(after):
        is_hit = after[seen]
        seen += 1
        stretch = Tally(stretch.hits + is_hit, stretch.opportunities + 1)
        if is_hit and status in (FIXED, IMPROVED):
            latest = after[seen - min(stretch.opportunities, FEWEST_OPPORTUNITIES) : seen]
            if status == FIXED or _is_back(before, stretch, Tally.of(latest)):
                status, stretch = REGRESSED, Tally(1, 1)
        elif status not in (FIXED, IMPROVED) and stretch.opportunities >= FEWEST_OPPORTUNITIES:
            status = _weigh(before, stretch, status)
        idle = _idle(before, stretch, status, after[seen : seen + stretch.opportunities // 4])
        yield from repeat(status, 1 + idle)
        seen += idle
        stretch = Tally(stretch.hits, stretch.opportunities + idle)


def _idle(before: Tally, stretch: Tally, status: str, coming: Sequence[bool]) -> int:
    """Return how many coming opportunities need no look, as in a long history most do not.

    Clean ones can only bring praise, and none can if all of them together would not.
    """
    if len(coming) < FEWEST_OPPORTUNITIES or any(coming):
        return 0
    with_all = Tally(stretch.hits, stretch.opportunities + len(coming))
    is_settled = status in (FIXED, IMPROVED) or not _is_unlikely(before, with_all, _level(stretch))
    return len(coming) if is_settled else 0


def _level(after: Tally) -> float:
    allowance = min(1.0, _LOOKS_AT_FULL_LEVEL / after.opportunities)
    return allowance * (_CHANGED_LEVEL if after.hits else _STOPPED_LEVEL)


def _weigh(before: Tally, after: Tally, status: str) -> str:
    if _is_unlikely(before, after, _level(after)):
        return IMPROVED if after.hits else FIXED
    if status != TOO_EARLY:
        return status
    goes_on = after.hits >= _FEWEST_HITS_FOR_NO_EFFECT and _is_about_as_often(before, after)
    is_plenty = after.hits >= _PLENTY_OF_HITS
    shows_nothing = is_plenty and not _is_unlikely(before, after, _NO_SIGN_LEVEL)
    return NO_EFFECT if goes_on or shows_nothing else status


def _is_back(before: Tally, stretch: Tally, latest: Tally) -> bool:
    earlier = Tally(stretch.hits - latest.hits, stretch.opportunities - latest.opportunities)
    return _is_unlikely(latest, earlier, _CHANGED_LEVEL) or _is_about_as_often(before, stretch)


def _is_about_as_often(before: Tally, after: Tally) -> bool:
    return after.rate >= _ABOUT_AS_OFTEN * before.rate
