"""`exclude` erases what was named and no more, says so first, and holds through any fault."""

import os
import pty
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from claude_signals.base.exchange import announcements
from support import ROOT
from support.history import files_holding, results, stumble


def project(home, name, word="zebra"):
    """A repository with two sessions, a pattern and a lesson by hand."""
    folder = home.path / name
    folder.mkdir(parents=True, exist_ok=True)
    home.git("init", "-q", cwd=folder)
    for days_ago in (1, 0):
        session = stumble(home, days_ago, folder, f"Count each {word}")
        home.save(session.bash(f"{word} up", f"bash: {word}: command not found", 127))
    home.run("learn", f"Feed the {word}", cwd=folder)
    return folder


def projects_read(home):
    return {one["project"] for one in home.json("sessions", "--all")}


@pytest.mark.parametrize("name", ["vendor", "vendro", "vendor/deep/er", "../linked", "../worktree"])
def test_a_part_of_a_repository_does_not_stand_for_all_of_it(home, name):
    home.repository()
    project(home, "project")
    (home.project / "vendor").mkdir()
    (home.path / "linked").symlink_to(home.project / "vendor")
    home.git("worktree", "add", "-q", "../worktree")
    before = results(home)
    said = home.run("exclude", name, expect=1).stderr
    assert "No project" in said and f"exclude {home.project}\n" in said
    assert results(home) == before and home.json("exclude") == []


def test_a_repository_inside_another_goes_alone(home):
    project(home, "project", "camel")
    project(home, "project/vendor/lib")
    assert "erased 2 sessions" in home.run("exclude", "vendor/").stdout
    assert projects_read(home) == {str(home.project)}
    assert files_holding(home, "Feed the camel") and not files_holding(home, "zebra")
    assert home.json("exclude", "--undo", "vendor") == [] and len(projects_read(home)) == 2


def test_a_folder_with_no_history_is_excluded_for_later_and_that_is_said(home):
    project(home, "app")
    said = home.run("exclude", "~/ap").stderr
    assert "~/ap (no such folder), so there is nothing to erase" in said
    home.save(stumble(home, cwd=home.path / "ap"))
    assert projects_read(home) == {str(home.path / "app")}


@pytest.mark.parametrize(
    ("other", "word"), [("shop", "wrapper"), ("shop", "app"), ("old/app", "camel"), ("app2", "ox")]
)
def test_only_digests_and_log_lines_about_the_project_go(home, other, word):
    app, kept = project(home, "app"), project(home, other, word)
    digests = home.claude / "history/signals/digests"
    for day, options in enumerate((["--project", kept], ["--project", app], []), 1):
        home.run("digest", *options)
        max(digests.iterdir()).rename(digests / f"2020-01-0{day}_digest.md")
    log = home.data / "daily.log"
    theirs = f"{kept}: the wrapper ran src/app and app.py\n"
    log.write_text(f"{app}/x.py is odd\n{theirs}")
    home.run("exclude", app)
    assert [one.name for one in digests.iterdir()] == ["2020-01-01_digest.md"]
    assert log.read_text() == theirs


def test_what_cannot_be_undone_is_said_first(home):
    app = project(home, "app")
    next(home.claude.glob("projects/*/*.jsonl")).unlink()
    before = results(home)
    said = home.run("exclude", "--dry-run", app).stderr
    assert "cannot be undone for what you wrote" in said and "1 session with no transcript" in said
    assert results(home) == before
    assert home.run("exclude", app).stderr == said and projects_read(home) == set()


@pytest.mark.parametrize(("typed", "flags", "left"), [("n", [], 1), ("y", [], 0), ("n", ["-y"], 0)])
def test_a_person_at_a_terminal_is_asked(home, typed, flags, left):
    command = [ROOT / "bin/signals", "exclude", project(home, "app"), *flags]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    done = subprocess.run(command, stdin=terminal, stdout=terminal, env=home.env, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == len(projects_read(home)) == left


def test_killed_at_any_point_it_is_not_begun_or_the_next_scan_finishes_it(home):
    project(home, "shop", "camel")
    project(home, "work/app")
    home.run("digest")
    saved = shutil.copytree(home.claude, home.path.parent / "saved")

    def exclude(killed_at):
        shutil.rmtree(home.claude)
        shutil.copytree(saved, home.claude)
        killer = ROOT / "tests/support/kill_at.py"
        return home.exec(sys.executable, killer, killed_at, "exclude", "~/work", expect=None)

    writes, finished = int(exclude(0).stderr.split()[-1]), 0
    for number in range(1, writes, writes // 12):
        assert exclude(number).returncode == -9
        if home.json("exclude"):
            finished += 1
            assert files_holding(home, "zebra") == [], number
        else:
            assert files_holding(home, "Feed the zebra") and len(projects_read(home)) == 2
        assert files_holding(home, "Feed the camel")
    assert finished > 3


def test_erasing_that_an_earlier_release_left_is_finished(home):
    app = project(home, "app")
    with closing(sqlite3.connect(home.data / "signals.db")) as connection, connection:
        connection.execute("INSERT INTO decisions VALUES ('exclude', ?, '', 1, '{}')", (str(app),))
    home.run("scan")
    assert files_holding(home, "zebra") == []


@pytest.mark.parametrize("also_gone", ["", "snapshots", "exclusions.json"])
def test_it_outlives_the_database_and_its_backups(home, also_gone):
    shop, app = project(home, "shop", "camel"), project(home, "app")
    home.run("exclude", app)
    home.exec("rm", "-r", "signals.db", "backups", *also_gone.split(), cwd=home.data)
    assert "was missing. It was restored" in home.run("scan").stderr
    assert projects_read(home) == {str(shop)} and files_holding(home, "zebra") == []
    home.run("exclude", "--undo", app)
    home.exec("rm", "-r", "signals.db", "backups", cwd=home.data)
    assert projects_read(home) == {str(shop), str(app)}


def test_a_backup_from_before_it_brings_nothing_back(home):
    app = project(home, "app")
    older = (home.data / "backups/signals.db").read_bytes()
    home.run("exclude", app)
    (home.data / "backups/signals.db").write_bytes(older)
    (home.data / "signals.db").write_text("\n")
    assert "was empty" in home.run("scan").stderr
    assert files_holding(home, "zebra") == []


def test_no_file_keeps_the_name_of_a_project_under_the_folder(home):
    project(home, "shop", "camel")
    app = project(home, "work/okapi")
    home.git("remote", "add", "origin", "git@example.com:acme/okapi.git", cwd=app)
    home.git("commit", "-q", "--allow-empty", "-m", "Begin", cwd=app)
    worktree = home.path / "work/okapi-next"
    home.git("worktree", "add", "-q", worktree, cwd=app)
    for days_ago in (4, 3, 2):
        session = stumble(home, days_ago, worktree).bash(
            "okapi", "bash: okapi: command not found", 127
        )
        home.save(session.bash("npx okapi", "ok").stop_hooks({"make okapi": 90}))
    for number in range(3):
        announcements.post(f"news-{number}", "The okapi is out. " * 15, str(app))
    home.hook("SessionStart", source="startup", cwd=str(worktree))
    home.wait_for_worker()
    ids = [one["id"] for one in home.json("patterns", "--all") if "okapi" in one["project"]]
    home.run("mute", ids[0])
    for options in (["--project", app], []):
        command = [ROOT / "bin/signals", "digest", *options]
        keyboard, terminal = pty.openpty()  # Only there is the person's look noted.
        with subprocess.Popen(command, stdout=terminal, env=home.env):
            os.close(terminal)
            with suppress(OSError):
                while os.read(keyboard, 4096):
                    pass
        os.close(keyboard)
    holding = " ".join(files_holding(home, "okapi"))
    assert all(name in holding for name in ("checkouts", "machine", "known", "counted"))
    home.run("exclude", "~/work")
    shutil.rmtree(home.path / "work")
    assert [files_holding(home, text) for text in ("okapi", *ids)] == [[]] * (len(ids) + 1)
    assert files_holding(home, "Feed the camel")
