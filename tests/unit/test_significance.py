"""The exact test, the order of statuses, and a small run of the seeded simulation."""

import math
import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claude_signals.patterns.significance import (
    Tally,
    baseline,
    chance_of_drop,
    has_stopped,
    statuses,
)
from support import ROOT

simulation = runpy.run_path(str(ROOT / "benchmarks/bench_verdicts.py"))
tallies = st.lists(st.booleans(), max_size=40).map(Tally.of)


def outcomes(text):
    return [mark == "x" for mark in text]


@given(tallies, tallies)
def test_the_chance_is_the_hypergeometric_tail(high, low):
    hits = high.hits + low.hits
    ways = sum(
        math.comb(low.opportunities, few) * math.comb(high.opportunities, hits - few)
        for few in range(low.hits + 1)
    )
    exact = ways / math.comb(high.opportunities + low.opportunities, hits)
    assert chance_of_drop(high, low) == pytest.approx(exact)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ((16, 20), "....", "too_early"),
        ((16, 20), ".....", "too_early fixed"),
        ((2, 2), "." * 12, "too_early"),
        ((2, 2), "." * 13, "too_early fixed"),
        ((3, 3), "." * 7, "too_early fixed"),
        ((5, 5), "." * 5, "too_early fixed"),
        ((2, 10), "." * 300, "too_early"),
        ((0, 0), "." * 50, "too_early"),
        ((16, 20), "x...." * 4, "too_early improved"),
        ((16, 20), "xxxx." * 4, "too_early no_effect"),
        ((2, 2), "x." * 15, "too_early no_effect"),
        ((16, 20), "xxxxx" + "." * 30, "too_early no_effect improved"),
        ((16, 20), "......" + "x" * 20, "too_early fixed regressed"),
        ((16, 20), "......x" + "." * 20, "too_early fixed regressed improved"),
        ((16, 20), "x" + "." * 30 + "xxxxx", "too_early improved regressed"),
    ],
)
def test_the_statuses_that_a_fix_goes_through(before, after, expected):
    assert " ".join(dict.fromkeys(statuses(Tally(*before), outcomes(after)))) == expected


def test_a_long_healthy_past_does_not_dilute_new_trouble():
    assert baseline(outcomes("." * 100 + "xxxx")) == Tally(4, 4)
    assert baseline(outcomes("." * 30 + "x......x")) == Tally(2, 38)
    assert baseline(outcomes("...." + "x" * 16)) == Tally(16, 20)


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize("rate", [0.05, 0.1, 0.3, 0.8])
def test_a_useless_fix_is_rarely_praised(rate, at_once):
    assert simulation["share_praised"](rate, at_once, 300) <= 0.05


@pytest.mark.parametrize("rate", [0.01, 0.02])
def test_nor_is_a_rare_error_that_is_watched_for_long(rate):
    assert simulation["share_praised"](rate, True, 300, sessions=300) <= 0.05


def test_a_cure_is_seen_within_eight_opportunities():
    assert simulation["opportunities_until_fixed"](outcomes("xxxx." * 4)) <= 8
    assert sum(wait > 8 for wait in simulation["waits_after_a_cure"](500)) <= 5


@pytest.mark.parametrize(
    ("while_seen", "needed"),
    [(Tally(30, 30), 5), (Tally(2, 2), 5), (Tally(2, 10), 33), (Tally(2, 90), 50)],
)
def test_the_rarer_it_was_the_longer_it_must_stay_away(while_seen, needed):
    assert not has_stopped(while_seen, needed - 1)
    assert has_stopped(while_seen, needed)


@given(
    before=st.sampled_from([Tally(2, 2), Tally(3, 40), Tally(4, 200), Tally(20, 30)]),
    lulls=st.lists(st.integers(0, 90), min_size=1, max_size=3),
)
def test_a_status_does_not_depend_on_what_comes_later(before, lulls):
    after = outcomes("x".join("." * length for length in lulls))
    as_it_went = [[*statuses(before, after[:seen])][-1] for seen in range(1, len(after) + 1)]
    assert list(statuses(before, after)) == as_it_went
