"""A session ends right after a failure."""

from __future__ import annotations

from collections.abc import Iterator

from claude_signals.base.text import code_span
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import Description, Kind, Recurrence, Settings
from claude_signals.detect.timeline import DIALOGUES, Timeline
from claude_signals.transcripts import events

NAME = "abandon_signal"


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """Nothing was tried after a failure. Too weak a sign to be of high severity."""
    if not timeline.threads[""]:
        return
    last = timeline.threads[""][-1]
    if last.event.status != events.ERROR or not last.failed or last.event.tool in DIALOGUES:
        return
    seconds = timeline.main[-1][1].time - last.event.time
    if seconds < settings["tagger.abandon_window_seconds"]:
        context = f"The session ended just after {code_span(last.program)} failed"
        yield timeline.wasted(NAME, "medium", [last], context)


def describe(found: Recurrence) -> Description:
    return Description(
        title=f"Sessions end right after {code_span(found.subject, 60)} fails",
        cause="The failure blocks the work, and no way round it is known.",
        fix="Run the command yourself and mend what stops it.",
        chances=found.programs,
    )


KIND = Kind(NAME, detect, describe, needs_person=True)
