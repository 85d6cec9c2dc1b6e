import json
import os
import sys
import time

import pytest

from claude_signals.base import files
from claude_signals.base.exchange import journal
from claude_signals.turns.sweep import sweep
from support import ROOT
from support.home import DAY
from support.release import Release
from support.turns import Live

HOOKS = ("handoff", "heal", "compound", "drift", "budget")
REQUESTS = ("failed after this session's edits", "LESSON:", "/interwatch:watch")


@pytest.fixture
def live(home):
    """A turn about which heal, compound and drift all have something to ask."""
    home.repository({"app.py": "TOTAL = 2\n"})
    home.env["INTERWATCH_ROOT"] = str(home.bin)
    live = Live(home).edit("app.py").fails().reply("The root cause was rounding before summing.")
    return live.edit("app.py").passes().commits().writes("app.py").fails()


def stop(live, **fields):
    return live.home.told("Stop", **live.payload(last_assistant_message="Done.", **fields))


def stdin_of(live, message="Done."):
    return json.dumps(live.payload(hook_event_name="Stop", last_assistant_message=message))


def asked_in(text):
    return tuple(request for request in REQUESTS if request in text)


def has_note(home):
    return [note["files"] for note in home.json("handoff")] == [["app.py"]]


def test_all_hooks_ask_in_one_reply_and_only_once(home, live):
    assert asked_in(stop(live)) == REQUESTS
    assert not stop(live)
    assert not any(live.asked(hook) for hook in HOOKS)


@pytest.mark.parametrize(
    ("version", "agent", "is_block"),
    [
        ("2.1.162", "", True),
        ("2.1.163", "another-agent_1-0", False),
        ("", "claude-code_2-1-161_harness", True),
    ],
)
def test_a_request_has_the_form_that_this_claude_code_takes(home, version, agent, is_block):
    live = Live(home, version=version).passes().writes("app.py").fails()
    (reply,) = home.hook("Stop", env={"AI_AGENT": agent}, **live.payload())
    assert reply.keys() == ({"decision", "reason"} if is_block else {"hookSpecificOutput"})
    (told,) = journal.told(live.session_id)
    assert REQUESTS[0] in told["text"]


def test_a_hook_that_ran_alone_or_was_off_keeps_its_own_place(home, live):
    assert live.asked("heal")
    opt_out = home.project / ".claude/signals.no-compound"
    opt_out.parent.mkdir(exist_ok=True)
    opt_out.touch()
    assert asked_in(stop(live.bash("ls"))) == ("/interwatch:watch",)
    opt_out.unlink()
    assert asked_in(stop(live.bash("ls"))) == ("LESSON:",)


@pytest.mark.parametrize(
    "damage",
    [{"checks": 7}, {"checks": {"steps": "x"}}, {"began": "x"}],
    ids=["at its start", "at an event", "at its end"],
)
def test_a_hook_that_crashes_stops_no_other(home, live, damage):
    cursor = {"format": 1, "places": {}, "checksum": 0, "state": damage}
    files.write_json(str(home.data / "sessions" / live.session_id / "heal.cursor.json"), cursor)
    assert asked_in(stop(live)) == REQUESTS[1:]
    assert {error["source"] for error in files.read_json_lines(log_of(home))} == {"hook stop_heal"}
    assert has_note(home)


def log_of(home):
    return str(home.data / "logs/errors.jsonl")


def test_a_git_status_that_hangs_costs_neither_the_note_nor_the_drift_check(home):
    home.repository({"app.py": "", "old.py": "x = 1\n", "README.md": "Run old.py.\n"})
    live = Live(home).runs("git rm -q old.py && git commit -m Remove").writes("app.py")
    git = home.bin / "git"
    git.write_text(
        '#!/bin/sh\ncase "$*" in *" status "*) exec sleep 30 ;; esac\nexec /usr/bin/git "$@"\n'
    )
    git.chmod(0o755)
    assert "README.md:1 mentions `old.py`" in stop(live)
    git.unlink()
    assert has_note(home)


def test_an_update_in_mid_session_asks_nothing_twice_and_keeps_the_answer(home, live):
    release = Release(home)
    said = [release.exec(f"hooks/stop-{hook}.sh", stdin=stdin_of(live)) for hook in HOOKS]
    assert asked_in("".join(said)) == REQUESTS
    answer = live.payload(last_assistant_message="LESSON: Round once.", stop_hook_active=True)
    (reply,) = home.hook("Stop", **answer)
    assert "Signals kept lesson" in reply["systemMessage"]
    assert not stop(live.fails())
    home.wait_for_worker()
    assert not home.swallowed_errors()


def test_an_update_in_mid_session_loses_no_failure_or_evidence(home):
    home.repository({"app.py": "TOTAL = 2\n"})
    live = Live(home).writes("app.py").fails().fails().fails()
    release = Release(home)
    for hook in HOOKS:
        release.exec(f"hooks/stop-{hook}.sh", stdin=stdin_of(live, "Shall I go on?"))
    assert "recovery (`pytest`)" in stop(live.edit("app.py").passes().commits())
    assert has_note(home)
    assert not home.swallowed_errors()


def test_the_example_of_the_first_release_runs_on_this_code(home, live):
    example = Release(home).root / "examples/work_signals_hook.py"

    def run():
        env = {"SIGNALS_ROOT": str(ROOT)}
        return home.exec(sys.executable, "-I", "-S", example, stdin=stdin_of(live), env=env).stdout

    assert "Work done: investigation, recovery (`pytest`), commit" in run()
    assert not run()


def test_a_sweep_spares_a_folder_that_a_hook_has_just_made(home):
    new, old = home.data / "handoffs/new", home.data / "handoffs/old"
    for folder in (new, old):
        folder.mkdir(parents=True)
    os.utime(old, (time.time() - 31 * DAY,) * 2)
    sweep()
    assert (new.exists(), old.exists()) == (True, False)
