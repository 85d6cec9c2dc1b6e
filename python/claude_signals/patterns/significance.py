"""Did the rate drop? Fisher's exact test, read again after every opportunity."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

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
_LONGEST_LULL = 50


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
    hits = high.hits + low.hits
    arrangements = _log_choose(high.opportunities + low.opportunities, hits)
    return sum(
        math.exp(
            _log_choose(low.opportunities, in_low)
            + _log_choose(high.opportunities, hits - in_low)
            - arrangements
        )
        for in_low in range(max(0, hits - high.opportunities), low.hits + 1)
    )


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
    is_unlikely = chance_of_drop(while_seen, Tally(0, clean_since)) <= _QUIET_LEVEL
    return is_unlikely or clean_since >= _LONGEST_LULL


def statuses(before: Tally, after: Sequence[bool]) -> Iterator[str]:
    """The status after each opportunity. It depends on the order: only a cure can relapse."""
    status = TOO_EARLY
    stretch: list[bool] = []  # Since the fix, or since the error came back.
    for is_hit in after:
        stretch.append(is_hit)
        if is_hit and (status == FIXED or (status == IMPROVED and _is_back(before, stretch))):
            status, stretch = REGRESSED, [True]
        elif status not in (FIXED, IMPROVED) and len(stretch) >= FEWEST_OPPORTUNITIES:
            status = _weigh(before, Tally.of(stretch), status)
        yield status


def _weigh(before: Tally, after: Tally, status: str) -> str:
    chance = chance_of_drop(before, after)
    allowance = min(1.0, _LOOKS_AT_FULL_LEVEL / after.opportunities)
    if not after.hits:
        return FIXED if chance <= _STOPPED_LEVEL * allowance else status
    if chance <= _CHANGED_LEVEL * allowance:
        return IMPROVED
    goes_on = after.hits >= _FEWEST_HITS_FOR_NO_EFFECT and _is_about_as_often(before, after)
    shows_nothing = after.hits >= _PLENTY_OF_HITS and chance > _NO_SIGN_LEVEL
    return NO_EFFECT if status == TOO_EARLY and (goes_on or shows_nothing) else status


def _is_back(before: Tally, stretch: Sequence[bool]) -> bool:
    earlier, latest = stretch[:-FEWEST_OPPORTUNITIES], stretch[-FEWEST_OPPORTUNITIES:]
    has_jumped = chance_of_drop(Tally.of(latest), Tally.of(earlier)) <= _CHANGED_LEVEL
    return has_jumped or _is_about_as_often(before, Tally.of(stretch))


def _is_about_as_often(before: Tally, after: Tally) -> bool:
    return after.rate >= _ABOUT_AS_OFTEN * before.rate
