"""What a scan keeps of a session, whether or not a detector asks for it."""

import json
import os
import time
from functools import partial

import pytest

from claude_signals.base import clock
from support import SHARED, needs_shared
from support.analysis import analysed, stored, transcript
from support.history import files_holding, stumble
from support.home import DAY

YEAR = 365


def scanned(home, session, *others):
    home.save(session, *others)
    home.run("scan")
    header, kept = stored(home, session.session_id)
    return header, [event for event in kept if event.kind == "tool"]


def test_a_call_keeps_its_action_paths_exit_code_size_and_first_line(home):
    session = home.session().prompt("Go", permissionMode="acceptEdits")
    session.bash("git status", "\nOn branch main\nnothing to commit").bash("./x", "It broke", 3)
    session.tool("Read", {"file_path": "/a.py"}, "my own file").edit("b.py")
    session.add("permission-mode", permissionMode="plan")
    session.tool("Grep", {"pattern": "x", "path": "src"}, "Found 2 files")
    session.tool("Agent", {}, "word " * 100).tool("WebFetch", {"url": "https://a.example"})
    passed_over = {"returnCodeInterpretation": "No matches found"}
    session.tool("Bash", {"command": "grep x y"}, toolUseResult=passed_over)
    _, calls = scanned(home, session)
    assert [(one.action, one.paths, one.exit_code, one.excerpt) for one in calls] == [
        ("shell", (), 0, "On branch main"),
        ("shell", (), 3, "It broke"),
        ("read", ("/a.py",), None, ""),
        ("edit", (f"{home.project}/b.py",), None, ""),
        ("search", ("src",), None, "Found 2 files"),
        ("agent", (), None, "word " * 23 + "word…"),
        ("other", (), None, ""),
        ("shell", (), None, ""),
    ]
    assert (calls[2].output_size, calls[5].output_size) == (11, 500)
    assert [one.mode for one in calls[3:5]] == ["acceptEdits", "plan"]


def test_waits_for_approval_and_who_refused(home):
    def refused(text, source="", **fields):
        decision = {"permissionDecision": {"source": source}} if source else {}
        session.tool("Bash", {"command": "rm x"}, text, error=True, **decision, **fields)

    session = home.session().prompt("Go").approved("rm -r build", 45).bash("ls")
    session.approved("make", 9).records[-1]["permissionDecision"]["source"] = "config"
    session.rejected("rm y")
    refused("Not here.", "hook", toolDenialKind="permission-rule")
    refused("Permission to use Bash has been denied.", "config", toolDenialKind="permission-rule")
    refused("PreToolUse:Bash hook error: [./check]: no")
    header, calls = scanned(home, session.turn_took(30))
    assert [(one.waited and round(one.waited), one.refused_by) for one in calls] == [
        (45, ""), (None, ""), (0, ""), (2, "person"), (0, "hook"), (0, "rule"), (None, "hook"),
    ]  # fmt: skip
    (turn,) = header.turns
    assert (turn.seconds, turn.waited) == (30, pytest.approx(turn.time - header.started - 30))


def test_each_run_of_a_hook_is_kept_once_and_is_no_event(home):
    session = home.session().prompt("Go").hook("PostToolUse", "./format", 1.5)
    session.hook("UserPromptSubmit", "./slow", 30, timed_out=True).hook("Stop", "./test", 11)
    batch = session.records[-1]["attachment"]["toolUseID"]
    session.stop_hooks({"./test": 11, "./notify": None}).records[-1]["toolUseID"] = batch
    header, _ = scanned(home, session.stop_hooks({"./test": 9, "./gate": None}, blocked="./gate"))
    flags = ("printed", "timed_out", "is_async", "blocked")
    assert [
        (run.batch, run.event, run.command, run.seconds, *filter(partial(getattr, run), flags))
        for run in header.hook_runs
    ] == [
        (1, "PostToolUse", "./format", 1.5, "printed"),
        (2, "UserPromptSubmit", "./slow", 30, "timed_out"),
        (3, "Stop", "./test", 11, "printed"),
        (3, "Stop", "./notify", None, "is_async"),
        (4, "Stop", "./gate", None, "blocked"),
        (4, "Stop", "./test", 9),
    ]  # fmt: skip
    assert [event.kind for event in stored(home, session.session_id)[1]] == ["prompt"]


def test_a_request_is_kept_once_with_its_tokens_by_price(home):
    session = home.session().prompt("Go")
    session.usage(input=3, cache_read=1000, cache_write=40, cache_write_1h=200).reply("A", tokens=2)
    first_line = session.records[-1]["message"]
    session.reply("B", tokens=10).records[-1]["message"]["id"] = first_line["id"]
    helper = home.session(session_id=session.session_id, agentId="a1", isSidechain=True)
    header, _ = scanned(home, session, helper.prompt("Look").reply("Seen", tokens=1))
    assert [(one.agent, one.context, one.cost) for one in header.requests] == [
        ("", 1243, 3 + 100 + 50 + 400 + 50),
        ("a1", 0, 5),
    ]


def test_a_hook_log_gives_the_same_fields(home):
    call = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "make"}}
    steps = [
        (0, "PreToolUse", {"permission_mode": "default", "cwd": str(home.project)}),
        (1, "PermissionRequest", {}),
        (31, "PostToolUseFailure", {"error": "Exit code 2\nNo rule", "duration_ms": 5000}),
    ]
    log = home.path / "all-events.jsonl"
    with log.open("w") as file:
        for second, hook, fields in steps:
            when = {"timestamp": 1_700_000_000 + second, "hook_event_name": hook}
            print(json.dumps({**call, **when, **fields}), file=file)
    home.run("scan", log)
    (one,) = stored(home, "s")[1]
    assert (one.action, one.exit_code, one.waited, one.mode) == ("shell", 2, 25, "default")


def test_what_is_kept_is_masked_also_by_a_later_pattern(home):
    token, bare = "ghp" + "_" + "a1B2c3D4e5F6" * 3, "correct-horse-battery"
    session = home.session().prompt("Go").bash("pass show mail", f"{bare}\n")
    for word in (token, "ACME-1234"):
        session.bash("env", f"{'x' * 380}\nThe key is {word}").bash("env", f"{'x ' * 52}{word}")
        session.bash("ruff check .", f"a.py:1:1: S105 Found {word}\nFound 1 error.", 1)
        session.tool("Grep", {"pattern": "x", "path": word}, f"It says {word}")
        session.stop_hooks({f"./notify {word}": 1}).edit(word)
    scanned(home, session)
    assert not files_holding(home, token[:10]) and not files_holding(home, bare)
    assert files_holding(home, "ACME-1234")
    os.remove(home.save(session))
    home.configure("redaction: {patterns: ['ACME-\\d+']}")
    home.run("scan")
    assert not files_holding(home, "ACME-1234")


def test_a_session_dated_ahead_ends_when_its_file_was_written(home):
    ahead = stumble(home, days_ago=-YEAR)
    written = time.time() - 3 * DAY
    os.utime(home.save(ahead), (written, written))
    home.save(stumble(home, days_ago=5), stumble(home, days_ago=4))
    home.run("scan")
    header, kept = stored(home, ahead.session_id)
    assert (header.started, header.ended) == pytest.approx((written - 10, written), abs=0.01)
    assert all(header.started <= event.time <= header.ended for event in kept)
    (pattern,) = home.json("patterns")
    assert clock.parse(pattern["last_seen"]) <= written
    assert [one["status"] for one in home.json("lessons", "--all")] == ["active"]
    home.save(home.session(2).prompt("Again").bash("python report.py", "ok"))
    home.run("scan")
    assert [one["status"] for one in home.json("lessons", "--all")] == ["retired"]


def test_records_dated_ahead_take_the_last_credible_time(home):
    session = stumble(home, days_ago=30)
    credible = session.now
    header, calls = scanned(home, session.wait(YEAR * DAY).bash("ls"))
    times = (header.ended, calls[-1].started, calls[-1].time)
    assert times == pytest.approx((credible,) * 3, abs=0.01)


@needs_shared
def test_waits_and_hooks_in_transcripts_of_the_real_claude_code(home):
    home.run("scan", SHARED / "host/samples/transcripts")
    sessions = [stored(home, one["session_id"]) for one in home.json("sessions", "--all")]
    calls = [event for _, kept in sessions for event in kept]
    assert any(one.waited and one.status == "ok" for one in calls)
    assert {"person", "rule"} <= {one.refused_by for one in calls}
    assert any(run.blocked for header, _ in sessions for run in header.hook_runs)


def test_a_transcript_is_read_however_it_was_saved(home):
    def as_lines(records, ending):
        return "".join(json.dumps(record, ensure_ascii=False) + ending for record in records)

    forms = [
        lambda records: json.dumps(records).encode(),
        lambda records: ("\n" + json.dumps(records, indent=2)).encode("utf-8-sig"),
        lambda records: as_lines(records, "\r").encode(),
        lambda records: as_lines(records, "\r\n").encode("utf-16"),
        lambda records: ("[1, 2]\n" + as_lines(records, "\n")).encode(),
    ]
    for form in forms:
        made = home.session().prompt("Größe\u2028ändern").bash("ls").bash("make", "no", 2)
        home.save(made).write_bytes(form(made.records))
    assert [one["facets"]["tool_calls"] for one in home.json("sessions")] == [2] * len(forms)


def passes(**kinds):
    """The usage of each pass of one message, from its input and output tokens."""
    return [
        {"type": kind.rstrip("_"), "input_tokens": sent, "output_tokens": written}
        for kind, (sent, written) in kinds.items()
    ]


@pytest.mark.parametrize(
    ("iterations", "total"),
    [
        (passes(message=(10, 100)), 110),
        (passes(advisor_message=(5000, 700)), 5810),
        (passes(message=(10, 100), advisor_message=(5000, 700)), 5810),
        (passes(message=(10, 40), advisor_message=(5000, 700), message_=(20, 60)), 5830),
        (passes(compaction=(9000, 300), message=(10, 100)), 9410),
    ],
)
def test_every_token_of_a_message_counts_once(iterations, total):
    made = transcript().usage(input=10).tool("Edit", {"file_path": "a.py"})
    call = made.records[1]
    call["message"]["usage"]["iterations"] = iterations
    made.records.insert(2, {**call, "uuid": "the same message, on a second line"})
    assert analysed(made).runs[0].tokens == total


def test_the_tokens_of_a_call_without_a_result_count():
    made = transcript().edit("a.py").bash("make")
    made.records.pop()
    assert analysed(made).runs[0].tokens == 200


def test_what_hooks_and_programs_say_is_not_the_persons(home):
    report = "Operation stopped by hook: no, that's wrong. Always use pnpm, never npm."
    made = transcript().reply("Done.").prompt(report).prompt(report, isMeta=True, hookText=True)
    made.add("system", subtype="informational", content=report, preventContinuation=True)
    made.prompt("<teammate-message>No, that's wrong</teammate-message>")
    session = analysed(made.prompt("No, that's wrong", origin={"kind": "peer"}))
    assert (session.facets.typed_prompts, session.signals, session.rules) == (1, [], [])


def test_the_pull_requests_of_a_session_are_kept_without_credentials(home):
    made = home.session().prompt("Go").reply("Done.")
    for address in ("https://me:hunter22@example.com/o/r/pull/1", *["https://a/o/r/pull/2"] * 2):
        made.add("pr-link", prUrl=address)
    home.save(made)
    home.run("scan")
    first, second = stored(home, made.session_id)[0].pull_requests
    assert "hunter22" not in first and second == "https://a/o/r/pull/2"
