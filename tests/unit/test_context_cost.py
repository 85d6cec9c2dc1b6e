"""What a long context costs, and a cache that is written again."""

from claude_signals.detect.kind import ANY_REPLY
from support.analysis import days, described


def carrying(tokens):
    return lambda made: made.prompt("Go").usage(cache_read=tokens).reply("One.").reply("Two.")


def test_only_the_context_past_the_window_is_the_cost():
    ((said, group),) = described("context_cost", days(*[carrying(300_000)] * 2))
    assert [one.tokens for one in group] == [20_000] * 2 and said.cure.values == {
        "tokens": "200000"
    }
    assert not described("context_cost", days(*[carrying(201_000)] * 9))
    assert not described("context_cost", days(*[carrying(300_000)] * 9, isSidechain=True))


def test_context_that_was_not_cached_costs_its_full_price():
    uncached = lambda made: made.prompt("Go").usage(input=240_000).reply("One.")  # noqa: E731
    ((_, group),) = described("context_cost", days(uncached, uncached))
    assert [one.tokens for one in group] == [40_000] * 2


def test_a_short_session_is_a_chance_only_where_nearly_all_were_long():
    long, short = [carrying(300_000)] * 3, [carrying(20_000)] * 3
    ((always, _),) = described("context_cost", days(*long, *short))
    ((sometimes, _),) = described("context_cost", days(*short, *long))
    assert always.chances == [ANY_REPLY] != sometimes.chances


def test_a_cache_that_is_written_again_counts_only_after_a_break():
    def paused(seconds, before=150_000):
        def build(made):
            carrying(before)(made).wait(seconds).prompt("More")
            return made.usage(cache_write_1h=150_000).reply("Three.")

        return days(*[build] * 3)

    ((said, group),) = described("context_cost", paused(4000))
    assert [one.tokens for one in group] == [285_000] * 3 and said.cure is None
    assert not described("context_cost", paused(10))
    assert not described("context_cost", paused(4000, before=20_000))
