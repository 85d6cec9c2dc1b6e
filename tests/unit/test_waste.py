"""Waste that is no error: what it costs, when it is worth showing, and when it has stopped."""

import json

import pytest

from claude_signals.base.settings.table import defaults
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.detect.cost import Prices
from claude_signals.detect.kind import History, Recurrence
from claude_signals.detect.kinds import KINDS
from claude_signals.transcripts import events
from claude_signals.transcripts.reader import Reader
from support import ROOT
from support.analysis import analysed, transcript


def days(*builders, folder="/project", **fields):
    """A session a day, each begun by a builder."""
    starts = (1_800_000_000 + 86400 * day for day in range(len(builders)))
    return [build(Transcript(folder, at, **fields)) for build, at in zip(builders, starts)]


def described(kind, transcripts):
    """What the kind says of each pattern, with the occurrences behind it."""
    sessions = list(map(analysed, transcripts))
    history = History(transcripts[0].cwd, sessions, defaults())
    found = [one for session in sessions for one in session.occurrences if one.type == kind]
    groups = [Recurrence(*group, history) for group in KINDS[kind].group(found).items()]
    said = [(KINDS[kind].describe(one), one.occurrences) for one in groups if one.frequency > 1]
    return [pair for pair in said if pair[0]]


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


def stopping(seconds, **options):
    def build(made):
        for _ in range(3):
            made.prompt("Go on").reply("Done.").stop_hooks(seconds, **options)
        return made

    return build


def test_hooks_that_run_side_by_side_share_the_wait():
    hooks = {"./upload": 12, "./index": 4, "./beep": 0.2, "./log": None}
    found = described("slow_hook", days(*[stopping(hooks)] * 4))
    assert [said.cure.values["command"] for said, _ in found] == ["./upload", "./index"]
    assert sum(one.seconds for _, group in found for one in group) == 4 * 3 * 12


def test_a_hook_that_is_quick_or_seldom_slow_is_no_finding():
    assert not described("slow_hook", days(*[stopping({"./sync": 2})] * 20))
    seldom = [stopping({"./sync": 0.5})] * 20 + [stopping({"./sync": 9})] * 2
    assert not described("slow_hook", days(*seldom))


def test_a_hook_of_a_second_is_slow_when_it_follows_every_call():
    def build(made):
        for _ in range(50):
            made.edit("a.py").hook("PostToolUse", "./format", 1.5)
        return made

    ((said, _),) = described("slow_hook", days(build, build))
    assert "PostToolUse" in said.title and said.cure is None


def test_a_hook_that_once_blocked_is_not_made_asynchronous():
    gate = stopping({"./test": 0.1}, blocked="./test")
    ((said, _),) = described("slow_hook", days(gate, *[stopping({"./test": 20})] * 2))
    assert said.cure is None and "async" not in said.fix


def test_our_own_hooks_are_never_a_finding():
    files = [json.loads(path.read_text()) for path in (ROOT / "hooks").glob("*.json")]
    groups = [group for one in files for event in one["hooks"].values() for group in event]
    ours = {hook.get("statusMessage", hook["command"]) for one in groups for hook in one["hooks"]}
    ours |= {'"${CLAUDE_PLUGIN_ROOT}/hooks/stop-drift.sh"', "/p/cache/signals/0.1.0/hooks/stop.sh"}
    assert not described("slow_hook", days(*[stopping(dict.fromkeys(ours, 900))] * 2))


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_a_slow_hook_cites_the_line_that_declares_it(home, name):
    command = '"$CLAUDE_PROJECT_DIR"/prüfen'
    hooks = [{"type": "command", "command": one} for one in (f"{command} --fast", command)]
    (home.project / ".claude").mkdir()
    content = json.dumps({"hooks": {"Stop": [{"hooks": hooks}]}}, indent=2)
    (home.project / ".claude" / name).write_text(content)
    ((said, _),) = described(
        "slow_hook", days(*[stopping({command: 9})] * 2, folder=str(home.project))
    )
    assert list(map(str, said.causes)) == [f".claude/{name}:12"]
    assert said.is_of_repository == (name == "settings.json")
