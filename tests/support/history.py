"""A small made-up history, and ways to compare what Signals made of it."""

import io
import json
import os
import sqlite3
from contextlib import closing, redirect_stdout
from pathlib import Path

from claude_signals.cli.main import signals


def stumble(home, days_ago=0, cwd=None, words="Get me the figures", **fields):
    """A session with one error, and its remedy."""
    session = home.session(days_ago, cwd, **fields).prompt(words)
    session.bash("python report.py", "bash: python: command not found", 127)
    return session.bash("python3 report.py", "ok").reply("Here they are.")


def save_history(home, count=3):
    return [home.save(stumble(home, days_ago=number % 5)) for number in range(count)]


def results(home):
    """What a person sees, and the exports."""
    reports = {}
    for name in ("sessions", "patterns", "lessons"):
        with redirect_stdout(io.StringIO()) as printed:  # In this process: it is asked for often.
            signals([name, "--all", "--json"], standalone_mode=False)
        reports[name] = json.loads(printed.getvalue())
    exports = sorted((home.claude / "history/signals").glob("*.jsonl"))
    return {**reports, "exports": {path.name: path.read_text() for path in exports}}


def stored_sessions(home):
    """Without the scan that every report starts with."""
    with closing(sqlite3.connect(home.data / "signals.db")) as connection:
        return connection.execute("SELECT count(*) FROM sessions").fetchone()[0]


def files_under(folder):
    return {path for path in Path(folder).rglob("*") if path.is_file()}


def files_holding(home, text):
    """In their bytes or their names. Transcripts are not Signals's."""
    ours = files_under(home.path) - files_under(home.claude / "projects")
    return sorted(
        str(path.relative_to(home.path))
        for path in ours
        if text.encode() in path.read_bytes() or text in str(path.relative_to(home.path))
    )


def processes_of(home):
    """The ids of the live processes that were started in this home."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            if Path("/proc", name, "cwd").resolve().is_relative_to(home.path.resolve()):
                found.append(int(name))
        except OSError:
            continue
    return found
