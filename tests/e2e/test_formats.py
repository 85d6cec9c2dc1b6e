"""What any release stored, this one opens. support/freeze_format.py makes the samples."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from claude_signals.store.schema import MIGRATIONS
from claude_signals.store.store import open_store
from support import ROOT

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
    (unmuted,) = home.json("patterns", "--all")
    assert (unmuted["frequency"], unmuted["remedy"]["worked"]) == (3, "python3 report.py")
    assert len(home.json("lessons", "--all")) == 2
    assert home.json("exclude") == ["/made-up/private"]
    assert home.json("config")["tagger"]["retry_loop_min"] == 4
    with open_store() as store:
        assert any(one.data["session_id"] == "unread" for one in store.decisions("delivery"))

    briefing = home.told("SessionStart", source="startup", cwd=PROJECT)
    assert "Prices are in cents." in briefing and "python3" in briefing
    home.wait_for_worker()
    assert not home.swallowed_errors()
