"""Run the reader and the detectors in this process, for tests with many small cases."""

import sqlite3
from contextlib import closing

from claude_signals.base.settings.table import defaults
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.detect.session import analyse
from claude_signals.shell.facts import distill
from claude_signals.store import facts
from claude_signals.transcripts.reader import Reader


def transcript(**fields):
    return Transcript("/project", 1_800_000_000, **fields).prompt("Get on with the task")


def analysed(made, **settings):
    reader = Reader()
    kept = [distill(event) for event in reader.read_to_end(made.records)]
    tuned = {f"tagger.{name}": value for name, value in settings.items()}
    return analyse(made.session_id, made.cwd, reader.header, kept, {**defaults(), **tuned})


def stored(home, session_id):
    """The header and the events that a scan kept of a session."""
    with closing(sqlite3.connect(home.data / "signals.db")) as connection:
        query = "SELECT name, content FROM facts WHERE session_id = ?"
        rows = connection.execute(query, (session_id,))
        return facts.assemble({name: facts.unpack(content) for name, content in rows})
