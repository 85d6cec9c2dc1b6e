"""A turn that the person took back is gone from handoffs and retros."""

import json

import pytest

from claude_signals.recovery import sessions
from claude_signals.transcripts import events
from claude_signals.transcripts.reader import Reader
from claude_signals.transcripts.rewinds import without_rewound
from support.analysis import analysed, transcript
from support.claude import bash
from support.home import wait_until
from support.turns import Live


def still_said(records):
    read = without_rewound(list(Reader().read_to_end(records)))
    return [one.text for one in read if one.kind in (events.PROMPT, events.REPLY)]


def talk():
    made = transcript().reply("a").turn_took(1).prompt("Two").reply("b").turn_took(1)
    return made.prompt("Three").reply("c")


def test_any_number_of_turns_can_be_taken_back():
    first = "Get on with the task"
    assert still_said(talk().rewind("New").records) == [first, "a", "Two", "b", "New"]
    assert still_said(talk().rewind("New", 2).records) == [first, "a", "New"]
    assert still_said(talk().rewind("New", 3).records) == ["New"]
    twice = talk().rewind("New").reply("d").rewind("Newer", 3)
    assert still_said(twice.records) == [first, "a", "Newer"]


def test_a_rewind_is_seen_through_the_records_that_precede_a_prompt():
    made = talk()
    made.prompt("Caveat", isMeta=True, parentUuid=made.records[1]["uuid"]).prompt("New")
    assert still_said(made.records) == ["Get on with the task", "a", "New"]


def test_a_compaction_and_a_file_without_parents_are_no_rewinds():
    made = talk().add("system", subtype="compact_boundary", parentUuid=None).prompt("Four")
    assert len(still_said(made.records)) == 7
    assert len(still_said([{**one, "parentUuid": None} for one in made.records])) == 7


def test_a_retro_leaves_out_the_turn_but_for_its_tokens(home):
    made = Live(home).prompt("Add the discount").edit("app.py").passes().reply("Done.")
    made.prompt("Rewrite it").edit("app.py").wait(300).fails().fails().fails()
    home.save(made.rewind("Rename it").edit("app.py").reply("Done."))
    (retro,) = home.json("retro")
    assert (retro["checks"]["failed"], retro["signals"], retro["recommendations"]) == (0, [], [])
    assert (retro["tool_calls"], retro["tokens_used"], retro["wall_clock_seconds"]) == (3, 900, 16)


def test_a_pause_is_no_working_time():
    made = transcript().edit("a.py").reply("Done.").wait(3 * 86400).prompt("Go on").wait(1200)
    (run,) = analysed(made.edit("a.py").approved("make", 9 * 3600)).runs
    assert run.seconds == 6 + 1204


def test_a_handoff_goes_back_to_the_request_before(home):
    home.repository({"app.py": "old\n"})
    live = Live(home).prompt("Add the discount to the invoice totals.").writes("app.py")
    live.reply("Done.").stop("handoff")
    live.prompt("Now port all of the invoice code to Rust.").edit("app.py").fails()
    live.tool("TodoWrite", {"todos": [{"content": "Port it", "status": "pending"}]}).stop("handoff")
    live.prompt("And then write the benchmarks for it, too.").reply("Yes.").stop("handoff")
    live.rewind("thanks", turns=2).reply("Welcome.").stop("handoff")
    (note,) = home.json("handoff")
    assert note["request"] == "Add the discount to the invoice totals."
    assert (note["pending"], note["failing_checks"], note["files"]) == ([], [], ["app.py"])


def test_its_failure_is_not_asked_about(home):
    home.repository({"app.py": "old\n"})
    live = Live(home).prompt("Look around").passes().prompt("Change it").writes("app.py").fails()
    live.rewind("<command-name>/explain</command-name>").reply("It adds up totals.")
    assert not live.asked("heal")


@pytest.mark.real
def test_a_rewind_in_the_real_claude_code(home, claude, terminal):
    steps = {"First": [{"text": "One."}], "Second": [bash("ls"), {"text": "Two."}]}
    claude.script({**steps, "Third": [{"text": "Three."}]})
    terminal.start(home.bin / "claude", "--permission-mode", "default")
    terminal.wait_for("? for shortcuts")
    for prompt, reply in (("First", "One."), ("Second", "Two."), ("/rewind", "Rewind")):
        terminal.submit(prompt)
        terminal.wait_for(reply)
    terminal.press("Up")
    terminal.press("Enter")
    terminal.wait_for("Restore conversation")
    terminal.press("Enter")
    wait_until(lambda: "Two." not in terminal.text() and "Restore" not in terminal.text())
    terminal.press("C-u")
    terminal.submit("Third")
    path = home.path / sessions.live()[0].find_transcript()
    wait_until(lambda: "Three." in path.read_text())
    records = map(json.loads, path.read_text().split("\n")[:-1])
    assert still_said(records) == ["First", "One.", "Third", "Three."]
