"""A database that is damaged, lost or from a later release."""

import os
import sqlite3
from contextlib import closing

import pytest

from support.history import results, save_history, stored_sessions, stumble


def overwrite(path, offset, junk):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(junk)


def damage_the_page_of(path, table):
    with closing(sqlite3.connect(path)) as connection:
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        (page,) = connection.execute(query, (table,)).fetchone()
    overwrite(path, (page - 1) * 4096, b"\xa5" * 4096)


def damage_a_value(path):
    """Every page stays well formed."""
    path.write_bytes(path.read_bytes().replace(b'"facets"', b"\xa5" * 8))


def make_anew(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("VACUUM")


DAMAGE = {
    "garbage": lambda path: path.write_bytes(b"not a database\n" * 999),
    "emptied": lambda path: path.write_bytes(b""),
    "a line feed": lambda path: path.write_bytes(b"\n"),
    "a new database": make_anew,
    "cut in half": lambda path: os.truncate(path, path.stat().st_size // 2),
    "deleted": os.remove,
    "a page of sessions": lambda path: damage_the_page_of(path, "sessions"),
    "a page of facts": lambda path: damage_the_page_of(path, "facts"),
    "a value": damage_a_value,
}


def freeze_the_backup(home):
    """A large one is renewed only once a day."""
    with closing(sqlite3.connect(home.data / "backups/signals.db")) as connection:
        connection.executescript("CREATE TABLE ballast AS SELECT zeroblob(9000000)")


@pytest.mark.parametrize("damage", DAMAGE)
def test_it_is_restored_with_facts_whose_transcripts_are_gone(home, damage):
    home.run("scan")
    first, *_ = save_history(home)
    before = results(home)
    first.unlink()
    DAMAGE[damage](home.data / "signals.db")
    said = home.run("scan").stderr
    assert "restored from its backup" in said and said.count("\n") == 1
    assert results(home) == before
    assert bool(list(home.data.glob("signals.db.corrupt-*"))) == (damage != "deleted")
    assert home.run("scan").stderr == ""


@pytest.mark.parametrize("damage", ["garbage", "a page of sessions", "a value"])
def test_a_report_catches_up_with_what_came_after_the_backup(home, damage):
    save_history(home)
    pattern = home.json("patterns")[0]["id"]
    freeze_the_backup(home)
    home.save(stumble(home))
    home.run("mute", pattern)
    before = results(home)
    assert before["patterns"] == [] and len(before["sessions"]) == 4
    DAMAGE[damage](home.data / "signals.db")
    assert "set aside" in home.run("sessions", "--json").stderr
    assert results(home) == before


@pytest.mark.parametrize("damage", ["garbage", "deleted", "a page of sessions", "a value"])
@pytest.mark.parametrize("command", ["slash digest", "slash status", "status"])
def test_slash_commands_and_status_restore_it_and_answer(home, command, damage):
    save_history(home)
    home.run("scan")
    freeze_the_backup(home)
    DAMAGE[damage](home.data / "signals.db")
    done = home.run(*command.split())
    assert "restored from its backup" in done.stdout + done.stderr
    assert "3 sessions" in done.stdout


@pytest.mark.parametrize("told_by", ["session", "command"])
def test_the_person_is_told_once_when_the_worker_restored_it(home, told_by):
    save_history(home)
    home.run("scan")
    DAMAGE["garbage"](home.data / "signals.db")
    home.hook("SessionEnd", transcript_path=str(home.save(stumble(home))))
    home.wait_for_worker()
    assert stored_sessions(home) == 4
    ways = {
        "session": lambda: str(home.hook("SessionStart", source="startup")),
        "command": lambda: home.run("scan").stderr,
    }
    assert "set aside" in ways[told_by]()
    assert not any("set aside" in way() for way in ways.values())
    home.wait_for_worker()
    assert home.swallowed_errors().count("set aside") == 1


@pytest.mark.parametrize("damage", ["garbage", "a line feed", "deleted"])
def test_with_a_damaged_backup_too_the_transcripts_are_read_again(home, damage):
    save_history(home)
    before = results(home)
    for name in ("signals.db", "backups/signals.db"):
        DAMAGE[damage](home.data / name)
    assert "restored from the transcripts" in home.run("scan").stderr
    assert results(home)["patterns"] == before["patterns"]


def test_damage_is_never_copied_over_the_backup(home):
    first, *_ = save_history(home)
    home.run("scan")
    first.unlink()
    freeze_the_backup(home)
    os.utime(home.data / "backups/signals.db", (0, 0))
    damage_a_value(home.data / "signals.db")
    assert "restored from its backup" in home.run("scan").stderr
    assert len(home.json("sessions")) == 3


def test_a_newer_schema_is_refused_and_untouched(home):
    path = save_history(home)[0]
    home.run("scan")
    database = home.data / "signals.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript("ALTER TABLE facts RENAME TO later; PRAGMA user_version = 99")
    before = {one: one.read_bytes() for one in home.data.rglob("signals.db*")}
    for command in (["scan"], ["scan", "--repair"], ["sessions"], ["exclude", "."]):
        said = home.run(*command, expect=1).stderr
        assert "newer Signals" in said and said.count("\n") == 1
    home.hook("SessionEnd", transcript_path=str(path))
    home.wait_for_worker()
    assert "newer Signals" in home.swallowed_errors()
    assert {one: one.read_bytes() for one in home.data.rglob("signals.db*")} == before
