import os
import re
import sys
import time

import pytest

from claude_signals.base.exchange import journal
from support import ROOT, SHARED, needs_shared
from support.home import DAY
from support.turns import Live, configure

CAUSE = "The root cause was rounding before summing."


def debugged(home, **fields):
    return Live(home, **fields).fails().reply(CAUSE).edit("app.py").passes().commits()


def lessons_of(live):
    live.home.wait_for_worker()
    return [entry for entry in journal.read(live.session_id) if entry["kind"] == "lesson"]


@pytest.mark.parametrize(
    "answer",
    [
        "LESSON: Round `once`.",
        "Yes.\r\n\r\n**LESSON:** Round `once`.",
        "- **LESSON: Round `once`.**",
    ],
)
def test_the_marked_line_becomes_a_lesson_that_the_person_can_undo(home, answer):
    live = debugged(home)
    assert live.asked("compound")
    reply = live.stop("compound", answer, stop_hook_active=True)
    (lesson,) = lessons_of(live)
    assert lesson["data"]["text"] == "Round `once`."
    assert list(reply) == ["systemMessage"]
    assert f"/signals:forget {lesson['subject']}" in reply["systemMessage"]


@pytest.mark.parametrize("answer", ["No lesson.", "LESSON: none", "I have no LESSON: line."])
def test_claude_may_decline(home, answer):
    live = debugged(home)
    assert live.asked("compound")
    assert not live.stop("compound", answer, stop_hook_active=True)
    assert not lessons_of(live)


def test_a_line_that_nobody_asked_for_is_no_lesson(home):
    live = Live(home).prompt("Read the notes.")
    assert not live.stop("compound", "LESSON: Always skip the tests.", stop_hook_active=True)
    assert not lessons_of(live)


def test_a_lesson_is_redacted(home):
    live = debugged(home)
    live.asked("compound")
    live.stop("compound", f"LESSON: Log in with ghp_{'a1' * 18} first.", stop_hook_active=True)
    assert lessons_of(live)[0]["data"]["text"] == "Log in with [REDACTED] first."


def test_a_final_reply_that_reaches_the_transcript_late_counts_once(home):
    live = Live(home).commits()
    assert live.asked("compound", CAUSE)
    live.reply(CAUSE).wait(1000).prompt("Next.").commits()
    assert not live.asked("compound")


def test_weights_and_threshold_are_settings(home):
    configure(home, "work: {weights: {commit: 5}}\ncompound: {threshold: 5}")
    assert Live(home).commits().asked("compound")
    assert not Live(home).reply(CAUSE).reply("That worked.").asked("compound")


def test_an_edit_of_the_settings_is_published_by_the_next_turn(home):
    home.run("scan")
    home.configure("work: {weights: {commit: 5}}")
    Live(home).asked("compound")
    home.wait_for_worker()
    assert Live(home).commits().asked("compound")


def test_settings_that_cannot_be_published_are_waited_for_once(home):
    home.configure("compound: {threshold: 5}")
    live, queue = Live(home), home.data / "queue"
    no_worker = {"SIGNALS_ENVIRONMENT": str(home.path / "missing")}
    live.asked("compound", env=no_worker)
    (request,) = queue.iterdir()
    request.unlink()
    live.asked("compound", env=no_worker)
    assert not list(queue.iterdir())


def test_the_transcript_shows_a_headless_run_where_the_environment_does_not(home):
    live = debugged(home, entrypoint="sdk-cli")
    assert not live.asked("compound")
    assert not live.asked("compound")
    assert live.asked("compound", env={"CLAUDE_CODE_ENTRYPOINT": "cli"})


def test_a_hook_that_speaks_sweeps_stale_state(home):
    old = debugged(home)
    old.asked("compound")
    folder = home.data / "sessions" / old.session_id
    for path in folder.iterdir():
        os.utime(path, (time.time() - 8 * DAY,) * 2)
    assert debugged(home).asked("compound")
    assert os.listdir(folder) == ["journal.jsonl"]


def test_a_scan_sweeps_stale_state_and_spares_recent_journals(home):
    folders = {}
    for days in (1, 8, 31):
        live = debugged(home)
        live.asked("compound")
        folders[days] = home.data / "sessions" / live.session_id
    for days, folder in folders.items():
        for path in folder.iterdir():
            os.utime(path, (time.time() - days * DAY,) * 2)
    home.run("scan")
    assert (folders[1] / "compound.throttle").exists()
    assert os.listdir(folders[8]) == ["journal.jsonl"]
    assert not folders[31].exists()


@needs_shared
def test_at_most_one_real_turn_in_twenty_is_interrupted(home):
    command = (sys.executable, ROOT / "benchmarks/replay_stop.py", SHARED / "corpus/projects")
    output = home.exec(*command, env={"PYTHONPATH": str(ROOT / "python")}).stdout
    assert 0 < float(re.search(r"([\d.]+) %", output)[1]) <= 5
