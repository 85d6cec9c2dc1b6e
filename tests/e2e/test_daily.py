import builtins
import json
import subprocess
import threading
import time

import pytest

from claude_signals.base.settings import config
from claude_signals.jobs import access, daily
from support import ROOT
from support.home import wait_until
from support.ollama import FaultyOllama, free_port, reply, save_pattern, words_for

STEPS = ["scan", "analysis", "tickets", "fixes", "clean-up", "digest", "archive"]


@pytest.fixture
def server(home):
    with FaultyOllama() as running:
        home.env["OLLAMA_HOST"] = running.url
        home.configure("analyzer: {retry_seconds: 0}")
        home.repository({"CLAUDE.md": "Run `python x.py`.\n"})
        save_pattern(home, times=3)
        yield running


def history(home):
    return home.claude / "history/signals"


def saved_digest(home):
    return max((history(home) / "digests").iterdir()).read_text()


def test_a_run_does_every_step_and_a_second_asks_nothing_again(home, server):
    steps = home.json("daily")["steps"]

    assert [(step["name"], step["ok"]) for step in steps] == [(name, True) for name in STEPS]
    assert "(llama3.2) says:** Model's root" in saved_digest(home)
    assert len(server.requests) == 2

    home.run("daily")
    assert len(server.requests) == 2
    assert home.json("schedule", "status")["last_run"]["failed"] == []
    assert not home.swallowed_errors()


def test_the_model_sets_no_figure(home, server):
    before = home.json("patterns")
    claims = {"frequency": 987654, "severity": "low", "scope": "pai", "auto_fixable": False}
    server.answer = lambda request: reply(words_for(request, **claims))

    home.run("daily")

    assert home.json("patterns") == before
    assert "987654" not in saved_digest(home)


def test_a_failing_server_gets_three_tries_in_all_and_the_digest_says_why(home, server):
    server.answer = lambda _: (500, {"error": "out of memory"})

    home.run("daily")

    assert len(server.requests) == 3
    assert all(words in saved_digest(home) for words in ("skipped", "out of memory", "3 of 3"))


def test_an_absent_server_is_no_failure(home, server):
    said = home.run("daily", env={"OLLAMA_HOST": f"127.0.0.1:{free_port()}"}).stdout

    assert "skipped: Ollama is not running" in said and "tried 3 times" in said
    assert "Ollama is not running" in saved_digest(home)


def test_a_dry_run_says_what_would_be_spent_and_does_none_of_it(home, server):
    home.configure("actions: {autofix: {enabled: true, min_severity: low, max_budget_usd: 0.25}}")
    home.program("claude", 'touch "$HOME/spent"')
    save_pattern(home, "ruby", times=1, days_ago=200)

    said = home.run("daily", "--dry-run").stdout

    assert all(words in said for words in ("Would ask", "Would fix", "$0.25", "Would move 1 file"))
    assert not server.requests and not (home.path / "spent").exists()
    assert all(path.is_file() for path in history(home).iterdir())
    assert home.json("schedule", "status")["last_run"] is None


def test_one_steps_failure_does_not_stop_the_rest(home, server):
    save_pattern(home, "ruby", times=1, days_ago=200)
    history(home).mkdir(parents=True)
    (history(home) / "digests").write_text("A file is in the way.")

    done = home.run("daily", "--json", expect=1)

    assert [one["name"] for one in json.loads(done.stdout)["steps"] if not one["ok"]] == ["digest"]
    assert "digest failed" in done.stderr and "digests" in home.swallowed_errors()
    assert list((history(home) / "archive").iterdir())
    assert "digest failed" in home.run("schedule", "status").stdout


def test_bad_settings_stop_the_run_and_show_in_its_status(home, server):
    home.configure("analyzer: {model: ''}")
    assert "analyzer.model" in home.run("daily", expect=1).stderr

    assert "settings failed" in home.run("schedule", "status").stdout


def test_a_run_that_finds_another_under_way_does_nothing(home, server):
    may_answer = threading.Event()
    server.answer = lambda request: may_answer.wait(120) and reply(words_for(request))
    command = [ROOT / "bin/signals", "daily"]

    with subprocess.Popen(command, env=home.env, stdout=subprocess.DEVNULL) as first:
        try:
            wait_until(lambda: server.requests)
            second = home.json("daily")
        finally:
            may_answer.set()

    assert second == {"dry_run": False, "busy": True, "steps": []}
    assert (first.returncode, len(server.requests)) == (0, 2)


def test_old_days_are_archived_and_still_count(home, server):
    save_pattern(home, days_ago=200, times=1)
    save_pattern(home, days_ago=80, times=1)
    home.run("scan")
    oldest = min(history(home).glob("*.jsonl"))
    record = oldest.read_text()
    (history(home) / "2001-01-01_notes.jsonl").write_text("Not ours.")

    home.run("daily")

    assert [path.name for path in (history(home) / "archive").iterdir()] == [oldest.name]
    assert (history(home) / "archive" / oldest.name).read_text() == record
    assert not oldest.exists() and (history(home) / "2001-01-01_notes.jsonl").exists()
    assert home.json("patterns")[0]["frequency"] == 5

    oldest.write_text(record + '{"session_id": "from a backup"}\n')
    home.run("daily")
    assert (history(home) / "archive" / oldest.name).read_text().count("\n") == 2
    assert not oldest.exists()


@pytest.mark.parametrize(
    ("hour", "scheduled", "first_day"), [(0, False, 9), (0, True, 9), (9, True, 9), (9, False, 10)]
)
def test_a_run_at_night_or_by_the_timer_covers_the_day_that_ended(home, hour, scheduled, first_day):
    home.configure("analyzer: {lookback_days: 1}")
    now = time.mktime((2026, 3, 10, hour, 1, 0, 0, 0, -1))
    since = daily.start_of_report(config.load(), scheduled, now)
    assert time.localtime(since)[:5] == (2026, 3, first_day, 0, 0)


def test_the_digest_at_one_past_midnight_shows_the_evenings_work(home):
    home.configure("analyzer: {enabled: false, lookback_days: 1}")
    save_pattern(home, times=3)
    minutes = int(time.time() // 60 - 1) % 1440

    home.run("daily", env={"TZ": f"XXX+{minutes // 60}:{minutes % 60:02}"})

    assert "3 sessions" in saved_digest(home)


def deny(monkeypatch, folder):
    """Its files can be listed but not opened. Permission bits would not stop root."""
    real_open = open

    def guarded(path, *arguments, **options):
        if str(path).startswith(str(folder)):
            raise PermissionError(1, "Operation not permitted", str(path))
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(builtins, "open", guarded)


def test_a_project_whose_files_cannot_be_opened_is_skipped_and_that_is_said(home, monkeypatch):
    home.configure("analyzer: {enabled: false}")
    home.repository({"CLAUDE.md": "Run `python x.py`.\n"})
    save_pattern(home, times=3)
    home.run("scan")
    before = home.json("patterns"), home.json("lessons")
    assert "CLAUDE.md" in str(before[0])
    save_pattern(home, times=1)

    with monkeypatch.context() as at_night:
        deny(at_night, home.project)
        scan, *_ = steps = list(daily.run(config.load(), dry_run=False, scheduled=True))

    assert all(step.ok for step in steps)
    assert "~/project was skipped: access to ~/project/CLAUDE.md is denied" in scan.lines[1]
    assert "CLAUDE.md" in saved_digest(home)
    (pattern,) = home.json("patterns")
    assert (pattern["frequency"], pattern["project_id"]) == (4, before[0][0]["project_id"])
    assert [one["status"] for one in home.json("lessons")] == [one["status"] for one in before[1]]


def test_one_stray_file_that_cannot_be_opened_skips_no_project(home, monkeypatch):
    for name in ("README.md", "root.log"):
        (home.project / name).touch()
    deny(monkeypatch, home.project / "root.log")
    assert not access.problem_with(str(home.project))
    deny(monkeypatch, home.project)
    assert access.problem_with(str(home.project))
