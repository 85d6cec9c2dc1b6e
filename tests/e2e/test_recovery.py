"""Recovery against the real Claude Code in tmux."""

import json
import socket

import pytest

from claude_signals.recovery import sessions
from claude_signals.transcripts import events, lines
from claude_signals.transcripts.reader import Reader
from support import ROOT, require
from support.claude import bash
from support.home import wait_until
from support.terminal import configure, recoveries, write_tasks

pytestmark = pytest.mark.real

THREE_529S = {"status": 529, "error": "overloaded_error", "message": "Overloaded", "repeat": 3}
# The protocol of the public bridge: `send TEXT` includes Enter, and there is no reply.
EXPECT_BRIDGE = r"""
lassign $argv port log
log_file -noappend $log
spawn -noecho {*}[lrange $argv 2 end]
set claude $spawn_id
proc take {client} {
    if {[gets $client line] < 0} { close $client; return }
    if {[string match "send *" $line]} { send -i $::claude -- "[string range $line 5 end]\r" }
    if {$line eq "enter"} { send -i $::claude "\r" }
}
proc accept {client host port} { fileevent $client readable [list take $client] }
socket -server accept -myaddr 127.0.0.1 $port
interact
"""


def start(home, terminal, *arguments, through=()):
    terminal.start(*through, home.bin / "claude", "--permission-mode", "default", *arguments)
    terminal.wait_for("? for shortcuts")
    return wait_until(sessions.live)[0]


def typed_prompts(session):
    reader = Reader()
    with lines.open_lines(session.find_transcript()) as file:
        found = list(reader.read(lines.records(file, reader.header)))
    return [event.text for event in found if event.kind in (events.PROMPT, events.QUEUED)]


def done(session):
    return [(one["by"], one["action"], one["succeeded"]) for one in recoveries(session.id)]


def test_the_hook_resumes_after_529s(home, claude, terminal):
    configure(home, {"recovery.auto_resume": True})
    claude.script({"Summarise": [THREE_529S, {"text": "Back again."}]})
    session = start(home, terminal, "--plugin-dir", ROOT)

    terminal.submit("Summarise the repository")

    terminal.wait_for("Back again.")
    assert done(session) == [("hook", "resume", True)]
    assert "[signals] The last turn was cut short" in claude.requests()[-1]["text"]
    assert typed_prompts(session) == ["Summarise the repository"]
    home.wait_for_worker()


def test_the_parent_of_a_background_agent_that_hit_a_limit_is_woken_once(home, claude, terminal):
    configure(home, {"recovery.auto_resume": True})
    limit = {"status": 429, "error": "rate_limit_error", "headers": {"retry-after": "3600"}}
    task = {"description": "Survey", "prompt": "Survey the tree", "run_in_background": True}
    claude.script(
        {
            "Delegate": [{"tool": "Agent", "input": task}, {"text": "Started."}],
            "Survey the tree": [limit],
            "<task-notification>": [limit],
            "cut short": [{"text": "Back again."}],
        }
    )
    session = start(home, terminal, "--plugin-dir", ROOT)

    terminal.submit("Delegate it")

    terminal.wait_for("Back again.")
    assert done(session) == [("hook", "resume", True)]
    assert "<status>failed</status>" in claude.requests()[-1]["text"]  # So it can start it again.
    home.wait_for_worker()


@pytest.mark.parametrize("transport", ["tmux", "bridge", "tcp"])
def test_the_monitor_resumes_after_529s(home, claude, terminal, watch, transport):
    through, settings = (), {}
    if transport == "bridge":
        through = (ROOT / "bin/signals", "run", "--")
    elif transport == "tcp":
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        script, log = home.path / "bridge.exp", home.path / "terminal.log"
        script.write_text(EXPECT_BRIDGE)
        through = (require("/usr/bin/expect"), script, port, log)
        settings = {"tcp.host": "127.0.0.1", "tcp.port": port, "monitoring.terminal_log": str(log)}
    configure(home, settings)
    claude.script({"Summarise": [THREE_529S, {"text": "Back again."}]})
    session = start(home, terminal, through=through)
    watcher = watch()

    terminal.submit("Summarise the repository")

    terminal.wait_for("Back again.")
    watcher.wait_for("took effect")
    assert done(session) == [("monitor", "resume", True)]
    assert recoveries(session.id)[0]["cause"] == "overload"
    assert home.json("watch", "status")["sessions"][0]["transport"] == transport
    assert typed_prompts(session) == ["Summarise the repository"]


def test_a_spend_limit_is_told_though_a_background_shell_runs(home, claude, terminal, watch):
    configure(home)
    server = {"tool": "Bash", "input": {"command": "tail -f /dev/null", "run_in_background": True}}
    capped = {"status": 429, "error": "rate_limit_error", "headers": {"retry-after": "3600"}}
    claude.script({"Serve": [server, {**capped, "message": "Monthly spend limit reached."}]})
    session = start(home, terminal, "--allowedTools", "Bash")
    watcher = watch()

    terminal.submit("Serve the site")

    watcher.wait_for("Raise the spend limit")
    (status,) = home.json("watch", "status")["sessions"]
    assert (status["cause"], status["confidence"]) == ("spend_limit", 0.9)
    assert status["context_lines"][1:] == ["Bash: “tail -f /dev/null”", "You: “Serve the site”"]
    assert done(session) == []


def test_a_full_context_is_compacted_and_the_work_goes_on(home, claude, terminal, watch):
    configure(home)
    preferences = json.loads((home.claude / ".claude.json").read_text())
    (home.claude / ".claude.json").write_text(
        json.dumps(preferences | {"autoCompactEnabled": False})
    )
    full = {"text": "Read it.", "usage": {"input_tokens": 990_000}}
    claude.script({"Read part one": [full], "cut short": [{"text": "On with part two."}]})
    session = start(home, terminal)
    terminal.submit("Read part one")
    terminal.wait_for("· done")
    terminal.submit("Read part two")
    terminal.wait_for("Context limit reached")

    watch()

    terminal.wait_for("On with part two.")
    wait_until(lambda: len(done(session)) == 2)
    assert done(session) == [("monitor", "compact", True), ("monitor", "resume", True)]
    assert [request["step"] for request in claude.requests()][-2:] == ["$compact", "cut short#0"]
    assert typed_prompts(session) == ["Read part one", "Read part two"]


def test_it_nudges_until_the_tasks_are_done_and_then_exits(home, claude, terminal, watch):
    configure(home)
    path = write_tasks(home.project, "   ")
    one_task = [bash(rf"sed -i '0,/\[ \]/s//[x]/' {path}"), {"text": "One more is done."}]
    claude.script({"Start on the tasks": one_task, "next open task": one_task})
    session = start(home, terminal, "--allowedTools", "Bash")
    terminal.submit("Start on the tasks")
    terminal.wait_for("One more is done.")

    watcher = watch()

    assert watcher.process.wait(90) == 0
    assert path.read_text().count("[x]") == 3
    assert done(session) == [("monitor", "input", True)] * 2
    assert "All tasks are complete: 3 tasks done." in watcher.log()


def test_half_typed_text_and_a_permission_prompt_are_left_alone(home, claude, terminal, watch):
    configure(home)
    write_tasks(home.project, " ")
    refused = {"status": 429, "error": "rate_limit_error", "headers": {"retry-after": "3600"}}
    claude.script({"Summarise": [refused], "make a file": [bash("touch made")]})
    session = start(home, terminal)
    terminal.submit("Summarise the repository")
    terminal.wait_for("API Error")
    terminal.type("make a file")
    terminal.press("Home")  # Where the cursor also is in an empty line.

    watcher = watch()

    watcher.wait_for("there is text in its input line")
    assert "❯\xa0make a file\n" in terminal.text()

    terminal.press("Enter")
    watcher.wait_for("It asks for permission")
    terminal.wait_for("Do you want to proceed?")
    assert not (home.project / "made").exists()
    assert done(session) == []
    assert typed_prompts(session) == ["Summarise the repository", "make a file"]
