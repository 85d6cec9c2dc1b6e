"""The model cannot be reached."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from claude_signals.base.text import one_line
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_WORK, Description, Kind, Recurrence, Settings
from claude_signals.detect.timeline import Timeline
from claude_signals.transcripts import events

NAME = "api_error"
_FEWEST_RETRIES_WORTH_TELLING = 3
_LONGEST_OUTAGE = 4 * 3600.0


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """One for each stretch in which the model could not be reached. Its time is the cost."""
    stretch: list[int] = []
    for index, event in timeline.main:
        if event.kind == events.API_ERROR:
            stretch.append(index)
        elif stretch and event.kind in (events.REPLY, events.THINKING, events.TOOL):
            yield from _outage(timeline, stretch, until=event.started or event.time)
            stretch = []
    if stretch:
        yield from _outage(timeline, stretch, until=timeline.events[stretch[-1]].time)


def _outage(timeline: Timeline, stretch: list[int], until: float) -> Iterator[Occurrence]:
    errors = [timeline.events[index] for index in stretch]
    final = [error for error in errors if error.status == events.ERROR]
    seconds = min(max(until - errors[0].time, 0.0), _LONGEST_OUTAGE)
    if final:
        ended = timeline.occurrence(NAME, "medium", stretch, "An API error ended the turn")
        yield replace(ended, sample=one_line(final[0].text), seconds=seconds)
    elif len(errors) >= _FEWEST_RETRIES_WORTH_TELLING:
        context = f"A request to the API was retried {len(errors)} times"
        yield replace(timeline.occurrence(NAME, "low", stretch, context), seconds=seconds)


def describe(found: Recurrence) -> Description:
    return Description(
        title="API errors interrupt the work",
        cause="Overload, a usage limit, a login that expired or a dropped connection.",
        fix="Set `recovery.auto_resume` to go on by itself after passing errors.",
        chances=[ANY_WORK],
    )


KIND = Kind(NAME, detect, describe)
