import json
import subprocess
import threading

import pytest

from support import ROOT
from support.home import wait_until
from support.ollama import FaultyOllama, free_port, reply, stumble, words_for

STEPS = ["scan", "analysis", "tickets", "fixes", "clean-up", "digest", "archive"]


@pytest.fixture
def server(home):
    with FaultyOllama() as running:
        home.env["OLLAMA_HOST"] = running.url
        home.configure("analyzer: {retry_seconds: 0}")
        home.repository({"CLAUDE.md": "Run `python x.py`.\n"})
        stumble(home, times=3)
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
    stumble(home, "ruby", times=1, days_ago=200)

    said = home.run("daily", "--dry-run").stdout

    assert all(words in said for words in ("Would ask", "Would fix", "$0.25", "Would move 1 file"))
    assert not server.requests and not (home.path / "spent").exists()
    assert all(path.is_file() for path in history(home).iterdir())
    assert home.json("schedule", "status")["last_run"] is None


def test_one_steps_failure_does_not_stop_the_rest(home, server):
    stumble(home, "ruby", times=1, days_ago=200)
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
    stumble(home, days_ago=200, times=1)
    stumble(home, days_ago=80, times=1)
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
