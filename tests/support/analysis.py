"""Run the reader and the detectors in this process, for tests with many small cases."""

import sqlite3
from contextlib import closing

from claude_signals.base.settings.table import defaults
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.detect.kind import History, Recurrence
from claude_signals.detect.kinds import KINDS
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


def days(*builders, folder="/project", **fields):
    """A session a day, each begun by a builder."""
    starts = (1_800_000_000 + 86400 * day for day in range(len(builders)))
    return [build(Transcript(folder, at, **fields)) for build, at in zip(builders, starts)]


def described(kind, transcripts):
    """What the kind says of each pattern, with the occurrences behind it."""
    sessions = list(map(analysed, transcripts))
    history = History(transcripts[0].cwd, sessions, defaults())
    found = [one for session in sessions for one in session.occurrences if one.type == kind]
    groups = [Recurrence(*group, history) for group in KINDS[kind].group(found).items()]
    said = [(KINDS[kind].describe(one), one.occurrences) for one in groups if one.frequency > 1]
    return [pair for pair in said if pair[0]]


def stored(home, session_id):
    """The header and the events that a scan kept of a session."""
    with closing(sqlite3.connect(home.data / "signals.db")) as connection:
        query = "SELECT name, content FROM facts WHERE session_id = ?"
        rows = connection.execute(query, (session_id,))
        return facts.assemble({name: facts.unpack(content) for name, content in rows})
