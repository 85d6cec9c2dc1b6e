"""What the person is told at a session's start."""

import os
import re
import time

from claude_signals.base import files, paths
from claude_signals.base.exchange import announcements
from claude_signals.base.redaction import VERSION
from support.home import DAY
from support.lessons import start, stumbles

LESSON = "Signals learned: " + "Run the linter before each commit. " * 4


def take(project="/shop"):
    return announcements.take(project)


def test_three_pieces_are_one_whole_line_with_the_most_pressing_first():
    announcements.post("les-1", "Signals learned: Round once.", "/shop")
    announcements.post("fix-1", "Signals: a fix\nawaits review.", "/shop")
    announcements.post("database-1", "The Signals database was restored.")
    announcements.post("les-2", "Signals learned: Not here.", "/other")
    assert take() == [
        "The Signals database was restored. · a fix awaits review. · Signals learned: Round once."
    ]
    assert take() == announcements.only_counted("/shop") == []
    assert take("/other") == ["Signals learned: Not here."]


def test_what_has_no_room_is_counted_and_none_is_left_for_later():
    for number in range(12):
        announcements.post(f"les-{number}", f"{LESSON}({number})", "/shop")
    announcements.post("verdict-1", "Signals: " + "long " * 100, "/shop")
    (line,) = take()
    assert len(line) <= 400 and line.count("Signals learned") == 2
    assert line.endswith(") · Also 1 verdict, 10 new lessons: /signals:status")
    assert take() == []
    assert len(announcements.only_counted("/shop")) == 11


def test_counted_news_goes_when_it_is_withdrawn_excluded_or_a_week_old():
    for key, project in (("les-1", "/shop"), ("les-2", "/shop"), ("les-3", "/other")):
        announcements.post(key, LESSON * 5, project)
    assert take() == ["Signals has 2 new lessons: /signals:status"] and take("/other")
    announcements.withdraw("les-1")
    os.utime(paths.data_dir("announcements", "counted", "les-2"), (time.time() - 8 * DAY,) * 2)
    announcements.discard("/other")
    assert announcements.only_counted("/shop") == announcements.only_counted("/other") == []


def test_a_message_that_was_stored_clipped_ends_at_a_word():
    entry = {"message": "Signals learned: use the proj… (undo)", "project": "", "masked": VERSION}
    files.write_json(paths.data_dir("announcements", "waiting", "les-1"), entry)
    assert take() == ["Signals learned: use the … (undo)"]


def test_waiting_news_is_replaced_or_withdrawn_and_a_key_is_shown_once():
    for key in ("verdict-old", "verdict-new"):
        announcements.post(key, "Stale.", "/shop")
    announcements.post("verdict-new", "True.", "/shop")
    announcements.withdraw_others("verdict-", ["verdict-new"], "/shop")
    assert take() == ["True."]
    announcements.post("verdict-new", "Again.", "/shop")
    assert take() == []


def test_news_whose_ground_has_changed_waits_for_a_scan(tmp_path):
    branch = tmp_path / "branch"
    announcements.post("fix-1", "It awaits review.", "/shop", [str(branch)])
    branch.write_text("merged")
    assert announcements.is_in_doubt("/shop") and take() == []
    announcements.renew("fix-1", [str(branch)])
    assert take() == ["It awaits review."]


def test_a_start_tells_of_every_new_lesson_and_status_has_the_rest(home):
    for days_ago in (2, 1):
        stumbles(home, days_ago)
        for program, launcher in {
            "tsc": "npx",
            "rubocop": "bundle exec",
            "kubectl": "microk8s",
        }.items():
            session = home.session(days_ago).prompt("Check it.")
            session.bash(f"{program} version", f"bash: {program}: command not found", 127)
            home.save(session.bash(f"{launcher} {program} version", "All is well."))
    lessons = [one["id"] for one in home.json("lessons") if one["status"] == "active"]
    _, line = start(home)
    assert len(lessons) == 4 and "\n" not in line and "…" not in line
    assert start(home, "next")[1] == ""
    told = line + "".join(home.json("status")["news"])
    assert sorted(re.findall(r"les-\w+", told)) == sorted(lessons)
