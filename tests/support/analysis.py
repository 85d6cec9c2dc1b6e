"""Run the reader and the detectors in this process, for tests with many small cases."""

from claude_signals.base.settings.table import defaults
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.detect.session import analyse
from claude_signals.shell.facts import distill
from claude_signals.transcripts.reader import Reader


def transcript(**fields):
    return Transcript("/project", 1_800_000_000, **fields).prompt("Get on with the task")


def analysed(made, **settings):
    reader = Reader()
    facts = [distill(event) for event in reader.read_to_end(made.records)]
    tuned = {f"tagger.{name}": value for name, value in settings.items()}
    return analyse(made.session_id, made.cwd, reader.header, facts, {**defaults(), **tuned})
