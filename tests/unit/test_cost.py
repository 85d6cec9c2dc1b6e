"""What a tool call costs in tokens."""

from claude_signals.detect.cost import Prices
from claude_signals.transcripts import events
from claude_signals.transcripts.reader import Reader
from support.analysis import transcript


def priced(made):
    reader = Reader()
    read = list(reader.read_to_end(made.records))
    return Prices(reader.header.requests, read), [one for one in read if one.kind == events.TOOL]


def test_a_call_costs_its_request_and_the_carrying_of_its_result_until_a_compaction():
    made = transcript().usage(input=10, cache_read=1000, cache_write=40, cache_write_1h=20)
    made.bash("cat log", "x" * 4000).reply("One.").reply("Two.").compaction().reply("Three.")
    prices, calls = priced(made)
    request = 10 + 100 + 50 + 40 + 5 * 100
    assert prices.of_calls(calls) == request + 2 * 100
    assert prices.between(calls[0].time, made.now) == 3 * request


def test_parallel_calls_share_their_request():
    reads = [{"type": "tool_use", "id": name, "name": "Read", "input": {}} for name in "ab"]
    prices, calls = priced(transcript().assistant(*reads, tokens=200))
    assert [prices.of_calls([call]) for call in calls] == [500, 500]
