"""Keep a sample of today's stored data, which every later release must open.

Run it once for each schema version, just before that is released:

    PYTHONPATH=python:tests "$(tests/run --python)" -m support.freeze_format
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from claude_signals.cli.demo.transcript import Transcript
from claude_signals.store.schema import MIGRATIONS
from support import ROOT
from support.home import DAY, Home

PROJECT = "/made-up/shop"
START = 1_780_000_000
CONFIG = "# Mine.\ntagger:\n  retry_loop_min: 4\nredaction:\n  patterns: ['ACME-\\d+']\n"


def live_a_little(home):
    home.configure(CONFIG)
    for day in range(3):
        session = Transcript(PROJECT, START + day * DAY, f"day-{day}")
        session.usage(input=5, cache_read=9000).prompt(
            "Get me the figures", permissionMode="default"
        )
        session.bash("python report.py", "bash: python: command not found", 127)
        session.approved("python3 report.py", 40, "ok").bash(
            "jq . a", "bash: jq: command not found", 127
        )
        session.edit("report.py").bash("pytest", "2 passed in 0.1s").reply("Done.")
        home.save(session.stop_hooks({"./notify": 0.25}).turn_took(20))
    ids = {
        "jq" in one["description"]: one["id"]
        for one in home.json("patterns", "--all")
        if one["command"]
    }
    home.run("mute", ids[True])
    home.run("learn", "--project", PROJECT, "Prices are in cents.")
    home.run("exclude", "/made-up/private")
    # No worker can start, so this session's journal is left for the later release to read.
    no_worker = {"SIGNALS_ENVIRONMENT": "/made-up/nothing"}
    home.hook("SessionStart", no_worker, source="startup", session_id="unread", cwd=PROJECT)


def as_sql(path):
    with closing(sqlite3.connect(path)) as connection:
        # So that findings are computed again, as they are when the detectors have changed.
        connection.execute("""UPDATE cache SET content = CAST('{"detection":""}' AS BLOB)
            WHERE kind = 'project'""")
        yield f"PRAGMA user_version = {len(MIGRATIONS)};"
        layout = connection.execute("SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL")
        for kind, name, definition in layout.fetchall():
            yield f"{definition};"
            for row in connection.execute(f"SELECT * FROM {name}") if kind == "table" else ():
                yield f"INSERT INTO {name} VALUES ({', '.join(map(literal, row))});"


def literal(value):
    if isinstance(value, bytes):
        return f"CAST({literal(value.decode())} AS BLOB)"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else repr(value)


def freeze(target):
    shutil.rmtree(target, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch).resolve())
        live_a_little(home)
        kept = {"signals.sql": "\n".join(as_sql(home.data / "signals.db")) + "\n"}
        for pattern in ("config.yaml", "lessons/*/*.yaml", "sessions/*/journal.jsonl"):
            kept.update(
                {one.relative_to(home.data): one.read_text() for one in home.data.glob(pattern)}
            )
        for name, text in kept.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_text(text.replace(str(home.path), "/made-up/home"))


if __name__ == "__main__":
    freeze(ROOT / f"tests/samples/format-{len(MIGRATIONS)}")
