"""What any release stored, this one opens. support/freeze_format.py makes the samples."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from claude_signals.store.schema import MIGRATIONS
from claude_signals.store.store import open_store
from support import ROOT
from support.analysis import stored
from support.history import stumble
from support.release import Release

PROJECT = "/made-up/shop"


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_stored_data_opens_without_its_transcripts(home, version):
    shutil.copytree(ROOT / f"tests/samples/format-{version}", home.data)
    with closing(sqlite3.connect(home.data / "signals.db")) as connection:
        connection.executescript((home.data / "signals.sql").read_text())

    assert home.run("scan").stderr == ""
    sessions = home.json("sessions", "--all")
    assert [one["session_id"] for one in sessions] == ["day-0", "day-1", "day-2"]
    assert all(one["facets"]["tool_calls"] == 5 and one["checks"][0]["passed"] for one in sessions)
    (unmuted,) = (one for one in home.json("patterns", "--all") if one["remedy"])
    assert (unmuted["frequency"], unmuted["remedy"]["worked"]) == (3, "python3 report.py")
    assert len(home.json("lessons", "--all")) == 2
    assert home.json("exclude") == ["/made-up/private"]
    assert home.json("config")["tagger"]["retry_loop_min"] == 4
    with open_store() as store:
        assert any(one.data["session_id"] == "unread" for one in store.decisions("delivery"))
    header, kept = stored(home, "day-0")
    missing, worked, _, edit, _ = (one for one in kept if one.kind == "tool")
    assert (missing.action, missing.exit_code) == ("shell", 127)
    assert (edit.action, edit.paths) == ("edit", (f"{PROJECT}/report.py",))
    if version > 1:
        assert (worked.waited, worked.mode, header.requests[0].context) == (40, "default", 9005)
        assert [(run.command, run.seconds) for run in header.hook_runs] == [("./notify", 0.25)]
        assert header.turns[0].seconds == 20

    briefing = home.told("SessionStart", source="startup", cwd=PROJECT)
    assert "Prices are in cents." in briefing and "python3" in briefing
    home.wait_for_worker()
    assert not home.swallowed_errors()


def test_an_update_reads_again_what_is_still_on_disk(home, tmp_path):
    names = ("usual", "elsewhere", "gone")
    made = {name: stumble(home, session_id=name).stop_hooks({"./notify": 1}) for name in names}
    home.save(made["usual"])
    gone = home.save(made["gone"])
    release = Release(home)
    release.run("scan", made["elsewhere"].save(str(tmp_path / "archive")))
    before = release.json("sessions", "--all")
    gone.unlink()

    assert home.json("scan")["files_read"] == 2
    assert home.json("scan")["files_read"] == 0
    assert [len(stored(home, name)[0].hook_runs) for name in names] == [1, 1, 0]
    assert len({len(stored(home, name)[1]) for name in names}) == 1
    after = home.json("sessions", "--all")
    assert [{key: new[key] for key in old} for old, new in zip(before, after)] == before


def test_the_last_release_refuses_the_newer_store(home):
    home.save(stumble(home))
    home.run("scan")
    refusal = home.exec(Release(home).root / "bin/signals", "scan", expect=1)
    assert "newer Signals" in refusal.stderr
