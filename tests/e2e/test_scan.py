"""Reading history through `signals scan` and `signals sessions`."""

import json
import random
import shutil
import time
import uuid

import pytest

from claude_signals.base import clock
from support import SHARED, needs_shared
from support.home import Home

MISSING = "bash: line 1: pytest: command not found"


def misses_pytest(session):
    session.prompt("Run the tests").bash("pytest -q", MISSING, 127)
    return session.bash("uv run pytest -q | tail -1", "3 passed in 0.1s").reply("They pass.")


def records(home):
    return {record["session_id"]: record for record in home.json("sessions", "--all")}


def types(record):
    return [signal["type"] for signal in record["signals"]]


def exported(home):
    days = sorted((home.claude / "history/signals").glob("*_signals.jsonl"))
    return [json.loads(line) for day in days for line in day.read_text().splitlines()]


def test_a_record_has_its_facets_checks_and_evidence(home):
    first, second = misses_pytest(home.session(1)), misses_pytest(home.session()).edit("src/app.py")
    home.save(first, second)
    record = records(home)[second.session_id]
    assert record["scope"] == f"project:{home.project}"
    assert record["facets"] == {
        "languages": ["python"],
        "tools_used": ["Bash", "Edit"],
        "tool_failure_rate": 0.333,
        "session_duration_min": 0.2,
        "total_turns": 1,
        "outcome": "completed",
        "typed_prompts": 1,
        "tool_calls": 3,
        "tool_errors": 1,
        "compactions": 0,
        "output_tokens": 400,
    }
    uuids = [one["uuid"] for one in second.records]
    passed = {"command": "uv run pytest -q | tail -1", "passed": True, "uuid": uuids[4]}
    assert record["checks"] == [passed]
    assert [signal["evidence"]["uuids"] for signal in record["signals"]] == [uuids[1:3]]


def test_only_what_a_person_typed_is_a_prompt(home):
    session = home.session().prompt("<ide_selection>x</ide_selection>Explain this")
    session.prompt("Skill text", isMeta=True).prompt("Summary", isCompactSummary=True)
    session.slash("review").prompt("<local-command-stdout>ok</local-command-stdout>")
    session.prompt("[Request interrupted by user]").prompt("Implement the following plan: x")
    session.prompt("<task-notification>done</task-notification>").prompt("<bash-input>ls")
    session.prompt("Search the tree", isSidechain=True).prompt("[signals] Go on.")
    home.save(session.add("a-type-from-the-future", message=7))
    assert records(home)[session.session_id]["facets"]["typed_prompts"] == 1


def test_usage_counts_once_for_each_message(home):
    session = home.session().prompt("Hello").reply("One", tokens=5).reply("Two", tokens=80)
    session.records[2]["message"]["id"] = session.records[1]["message"]["id"]
    home.save(session)
    assert records(home)[session.session_id]["facets"]["output_tokens"] == 80


def test_scanning_twice_changes_nothing_and_deleting_loses_nothing(home):
    home.save(misses_pytest(home.session(2)), misses_pytest(home.session()))
    before = records(home), home.json("patterns"), exported(home)
    assert list(before[0].values()) == before[2]
    assert home.json("scan")["files_read"] == 0
    shutil.rmtree(home.claude / "projects")
    assert (records(home), home.json("patterns"), exported(home)) == before


def test_a_resumed_session_updates_its_one_record(home):
    session = misses_pytest(home.session(3))
    home.save(session)
    home.run("scan")
    home.save(session.wait(2 * 86400).prompt("One more thing").reply("Done."))
    assert home.json("scan")["files_read"] == 1
    assert [record["facets"]["typed_prompts"] for record in exported(home)] == [2]


def test_evidence_that_a_fork_copied_counts_once(home):
    parent, fork = misses_pytest(home.session()), home.session()
    fork.records = [{**record, "sessionId": fork.session_id} for record in parent.records]
    home.save(parent, fork.wait(600).prompt("Try another way"))
    assert home.json("patterns") == []
    assert sum(len(record["checks"]) for record in records(home).values()) == 1
    home.save(misses_pytest(home.session(1)))
    assert [pattern["frequency"] for pattern in home.json("patterns")] == [2]


@pytest.mark.parametrize("beside_its_parent", [False, True])
def test_a_subagents_errors_belong_to_its_parent(home, beside_its_parent):
    parent = home.session().prompt("Delegate it").reply("Done.")
    agent = misses_pytest(
        home.session(session_id=parent.session_id, isSidechain=True, agentId="a1")
    )
    path = home.save(misses_pytest(home.session(1)), parent, agent)
    if beside_its_parent:
        path.rename(path.parents[2] / path.name)
    found = records(home)
    assert len(found) == 2
    assert types(found[parent.session_id]) == ["recurring_error"]
    assert found[parent.session_id]["facets"]["tool_calls"] == 0


def test_headless_runs_are_marked_and_our_own_are_never_counted(home):
    theirs = misses_pytest(home.session(entrypoint="sdk-cli"))
    ours = misses_pytest(home.session(entrypoint="sdk-cli").prompt("[signals] Fix this pattern"))
    in_a_fix = misses_pytest(home.session(cwd=home.path / ".local/state/claude-signals/fixes/x"))
    home.save(theirs, ours, in_a_fix)
    assert {key: one["headless"] for key, one in records(home).items()} == {theirs.session_id: True}


def test_damaged_lines_are_skipped_and_counted(home):
    session = misses_pytest(home.session())
    path = home.save(session)
    first, *rest = path.read_bytes().splitlines(keepends=True)
    damage = [b"{not json\n", b"[1, 2]\n", b'{"type":"user","message":3}\n']
    path.write_bytes(b"".join([first, *damage, *rest, b'{"type":"assist']))
    assert home.json("scan")["bad_lines"] == 4
    assert records(home)[session.session_id]["facets"]["tool_calls"] == 2


@pytest.mark.parametrize(
    "roughen",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
        lambda data: data.rstrip(b"\n"),
        lambda data: data.replace(b"Run the tests", "テスト 🎉".encode() + b"\xff\\ud83d"),
    ],
)
def test_rough_transcripts_give_the_same_record(home, roughen):
    path = home.save(misses_pytest(home.session()))
    clean = records(home)
    path.write_bytes(roughen(path.read_bytes()))
    assert home.json("scan", env={"LANG": "C", "LC_ALL": "C"})["bad_lines"] == 0
    assert records(home) == clean


def test_a_check_that_moved_to_the_background_has_no_verdict(home):
    session = home.session().prompt("Test it")
    session.bash("pytest", "2 passed in 1s")
    moved = {"backgroundTaskId": "b1"}
    session.tool("Bash", {"command": "pytest -x"}, "Still going", toolUseResult=moved)
    home.save(session)
    assert [check["command"] for check in records(home)[session.session_id]["checks"]] == ["pytest"]


def test_any_split_into_appends_equals_one_scan(home, tmp_path):
    chance = random.Random(7)
    sessions = [misses_pytest(misses_pytest(home.session(day)).compaction()) for day in range(3)]
    whole = {path: path.read_bytes() for path in map(home.save, sessions)}
    expected = records(home), home.json("patterns"), exported(home)
    for name in ("signals", "history"):
        shutil.rmtree(home.claude / name)
    cuts = {path: sorted(chance.sample(range(len(data)), 6)) for path, data in whole.items()}
    for step in range(6):
        for path, data in whole.items():
            path.write_bytes(data[: cuts[path][step]])
        home.run("scan")
    for path, data in whole.items():
        path.write_bytes(data)
    assert (records(home), home.json("patterns"), exported(home)) == expected


def test_a_scan_in_parallel_equals_one_in_small_steps(home, tmp_path):
    paths = [home.save(misses_pytest(home.session(day % 9))) for day in range(130)]
    other = Home(tmp_path / "other")
    for start in (0, 65):
        other.run("scan", *paths[start : start + 65])
    assert records(home) == records(other)


def test_worktrees_and_subfolders_fold_into_their_repository(home):
    home.repository({"web/index.html": ""})
    home.git("worktree", "add", "-q", home.path / "elsewhere")
    gone = home.project / ".claude/worktrees/deleted"
    places = (home.project / "web", home.path / "elsewhere", gone)
    home.save(*(misses_pytest(home.session(cwd=place)) for place in places))
    assert {record["project"] for record in records(home).values()} == {str(home.project)}


def test_session_start_notes_the_repository_of_a_worktree_that_is_later_removed(home):
    home.repository()
    worktree = home.path / "short-lived"
    home.git("worktree", "add", "-q", worktree)
    session = misses_pytest(home.session(cwd=worktree))
    home.hook("SessionStart", session_id=session.session_id, cwd=str(worktree))
    home.wait_for_worker()
    home.git("worktree", "remove", worktree)
    home.save(session)
    assert records(home)[session.session_id]["project"] == str(home.project)


def test_scopes_ignored_paths_and_windows_paths(home):
    home.configure(f"scope_rules:\n  pai_paths: ['{home.path}/pai']\n")
    places = {
        home.claude / "skills": "pai",
        home.path / "pai/hooks": "pai",
        home.path / "rebuild": f"project:{home.path}/rebuild",
        "C:\\Users\\me\\my app": "project:C:/Users/me/my app",
        home.path / "app/node_modules/left-pad": None,
    }
    sessions = [misses_pytest(home.session(cwd=place)) for place in places]
    home.save(*sessions)
    found = records(home)
    assert [found.get(one.session_id, {}).get("scope") for one in sessions] == [*places.values()]
    assert len(home.json("sessions", "--project", "C:\\Users\\me\\my app")) == 1


def test_new_settings_apply_to_history_whose_transcripts_are_gone(home):
    session = home.session().prompt("Go").compaction().compaction()
    path = home.save(session)
    assert types(records(home)[session.session_id]) == []
    path.unlink()
    (home.project / ".claude").mkdir()
    (home.project / ".claude/signals.yaml").write_text("tagger: {context_churn_threshold: 1}")
    assert types(records(home)[session.session_id]) == ["context_churn"]


def test_days_are_local_also_when_the_clocks_change(home):
    for moment in ("2026-03-28T22:50:00Z", "2026-03-28T23:10:00Z", "2026-03-29T22:10:00Z"):
        session = home.session()
        session.now = clock.parse(moment)
        home.save(misses_pytest(session))
    zone = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
    stamps = [record["timestamp"][:13] for record in home.json("sessions", "--all", env=zone)]
    assert stamps == ["2026-03-28T23", "2026-03-29T00", "2026-03-30T00"]
    days = sorted(path.name[:10] for path in (home.claude / "history/signals").glob("*.jsonl"))
    assert days == [stamp[:10] for stamp in stamps]


def test_the_window_chooses_what_is_listed(home):
    home.save(misses_pytest(home.session(20)), misses_pytest(home.session(1)))
    assert [len(home.json("sessions", *days)) for days in ([], ["--days", "30"])] == [1, 2]
    assert home.json("patterns")[0]["frequency"] == 2
    assert "no such file" in home.run("scan", "nowhere", expect=1).stderr


def log_entries(session_id, cwd, start):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}}
    asked = {"tool_name": "Write", "tool_input": {"file_path": "/etc/hosts"}}
    steps = [
        ("UserPromptSubmit", {"prompt": "Run the tests"}),
        *[("PreToolUse", asked), ("PermissionRequest", asked)] * 2,
        *[("PreToolUse", call), ("PostToolUseFailure", {**call, "error": MISSING})] * 3,
        ("SessionEnd", {"reason": "other"}),
    ]
    return [
        {
            "session_id": session_id,
            "hook_event_type": hook,
            "timestamp": int((start + number) * 1000),
            "payload": {"cwd": str(cwd), **payload},
        }
        for number, (hook, payload) in enumerate(steps)
    ]


def test_a_hook_log_with_sessions_interleaved(home):
    transcribed = home.session().prompt("Hello").reply("Hi.")
    names = (str(uuid.uuid4()), str(uuid.uuid4()), transcribed.session_id)
    sessions = [log_entries(name, home.project, time.time() - 900) for name in names]
    log = home.claude / "history/raw-outputs/2026-01/2026-01-01_all-events.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text("".join(json.dumps(one) + "\n" for step in zip(*sessions) for one in step))
    home.save(transcribed)
    found = records(home)
    assert set(types(found[names[0]])) == {
        "permission_friction",
        "tool_failure_cascade",
        "retry_loop",
        "recurring_error",
        "abandon_signal",
    }
    assert types(found[transcribed.session_id]) == []


@needs_shared
def test_counts_on_real_transcripts_equal_an_independent_count(home):
    home.run("scan", SHARED / "corpus/projects")
    found = records(home)
    names = ("typed_prompts", "tool_calls", "tool_errors", "compactions", "output_tokens")
    for path, counts in json.loads((SHARED / "corpus/counts.json").read_text())["files"].items():
        facets = found.get(path.rpartition("/")[2].removesuffix(".jsonl"), {}).get("facets", {})
        assert [facets.get(name, 0) for name in names] == [counts[name] for name in names], path
    top = home.json("patterns", "--all")[0]
    assert top["frequency"] >= 60
    assert top["remedy"]["change"].startswith("drop")
