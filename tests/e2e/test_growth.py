"""History grows: session by session gives what one scan gives, and what is of no use goes."""

import os
import random
import runpy
import shutil
import sqlite3
import time
from contextlib import closing

from claude_signals.base.exchange import announcements, snapshot
from claude_signals.base.settings import config
from claude_signals.jobs import pipeline
from claude_signals.store.store import open_store
from support import ROOT
from support.history import files_holding, files_under, results, save_history

DAY = 86400
histories = runpy.run_path(str(ROOT / "benchmarks/histories.py"))


def rows(home, query):
    with closing(sqlite3.connect(home.data / "signals.db")) as connection:
        return sorted(row[0] for row in connection.execute(query))


def scan_a_day_later(home):
    with open_store() as store:
        store.cache("stamp", "pruned", "", time.time() - DAY - 1)
    home.run("scan")


def age(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)


def test_ending_sessions_one_by_one_gives_what_one_scan_gives(home):
    lessons = []
    for number in range(24):
        start = time.time() - (25 - number) * DAY
        made = histories["busy_session"](str(home.project), start, random.Random(number))
        histories["save_journal"](home.claude, made, lessons)
        pipeline.scan(config.load(), [str(home.save(made))])
        if number == 11:
            lessons = [one for one in results(home)["lessons"] if one["pattern"]]
    stored = "SELECT content FROM patterns"
    as_the_worker_left_it = rows(home, stored)
    one_by_one = results(home)
    assert rows(home, stored) == as_the_worker_left_it
    assert len({one["signal"] for one in one_by_one["patterns"]}) > 4
    assert any(one["verdict"] for one in one_by_one["patterns"])

    # The decisions stay: ids and verdicts rest on them. All that is computed goes.
    with closing(sqlite3.connect(home.data / "signals.db")) as connection, connection:
        for table in ("files", "facts", "sessions", "cache"):
            connection.execute(f"DELETE FROM {table}")
    shutil.rmtree(home.claude / "history")
    assert results(home) == one_by_one


def test_rows_of_files_that_are_gone_go_and_what_was_learned_stays(home):
    transcripts = save_history(home)
    home.run("learn", "Feed the zebra")
    (lesson,) = (one for one in files_under(home.data / "lessons") if "zebra" in one.read_text())
    lesson.unlink()
    before = results(home)
    transcripts[0].unlink()
    scan_a_day_later(home)
    assert rows(home, "SELECT path FROM files") == sorted(map(str, transcripts[1:]))
    assert str(lesson) not in rows(home, "SELECT key FROM cache")
    assert results(home) == before and "Read 0 of 2" in home.run("scan").stdout


def test_only_the_latest_answers_of_the_model_are_kept(home):
    with open_store() as store, store.transaction():
        for number in (*range(2005), 0):
            store.cache("analysis", str(number), "", {})
    home.run("scan")
    kept = rows(home, "SELECT CAST(key AS INTEGER) FROM cache WHERE kind = 'analysis'")
    assert kept == [0, *range(6, 2005)]


def test_what_a_killed_write_left_goes_after_a_day(home):
    home.run("scan")
    names = ("cures.json.7.tmp", "queue/a.json.7.tmp", "lessons/x/a.yaml.7.tmp")
    spared = ("lessons/x/mine.tmp", "queue/young.json.7.tmp")
    for name in (*names, *spared):
        (home.data / name).parent.mkdir(parents=True, exist_ok=True)
        (home.data / name).write_text("{")
        age(home.data / name, 0 if "young" in name else 2)
    scan_a_day_later(home)
    assert sorted(home.data.rglob("*.tmp")) == [home.data / name for name in spared]


def test_the_settings_of_a_checkout_go_with_it(home):
    clone = home.path / "clone"
    (clone / ".claude").mkdir(parents=True)
    (clone / ".claude/signals.yaml").write_text("memory: {enabled: false}")
    config.publish(config.load(), str(clone))
    scan_a_day_later(home)
    assert snapshot.read("settings", str(clone))
    shutil.rmtree(clone)
    scan_a_day_later(home)
    assert not os.path.exists(snapshot.folder_of(str(clone))) and snapshot.read("settings")


def test_news_that_was_only_counted_goes_after_a_week(home):
    for number in range(3):
        announcements.post(f"news-{number}", "The okapi is out. " * 15)
    announcements.take("")
    first, second = sorted((home.data / "announcements/counted").iterdir())
    age(first, 8)
    home.run("scan")
    assert files_holding(home, "okapi") == [str(second.relative_to(home.path))]
