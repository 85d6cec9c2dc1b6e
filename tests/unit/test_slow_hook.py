"""Hooks that keep a session waiting."""

import json

import pytest

from support import ROOT
from support.analysis import days, described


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
