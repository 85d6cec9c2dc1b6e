"""One tool fails several times in a row."""

from __future__ import annotations

from collections.abc import Iterator

from claude_signals.base.text import code_span
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_WORK, Description, Kind, Recurrence, Settings
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.transcripts import events

NAME = "tool_failure_cascade"


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    for thread in timeline.threads.values():
        for run in _runs_of_failures(thread):
            messages = {call.event.message_id for call in run}
            if len(messages) >= settings["tagger.tool_failure_cascade_min"]:
                tool = run[0].event.tool
                context = f"{tool} failed {len(run)} times in a row"
                yield timeline.wasted(NAME, "high", run, context, subject=tool)


def _runs_of_failures(thread: list[Call]) -> Iterator[list[Call]]:
    """By tool. An edit that succeeds is progress, and ends every run."""
    runs: dict[str, list[Call]] = {}
    for call in thread:
        event = call.event
        if event.status == events.OK and not call.error:
            for tool in list(runs) if event.tool in events.EDIT_TOOLS else [event.tool]:
                if tool in runs:
                    yield runs.pop(tool)
        elif call.failed or call.was_denied:
            runs.setdefault(event.tool, []).append(call)
    yield from runs.values()


def describe(found: Recurrence) -> Description | None:
    if found.subject in events.FILE_TOOLS:
        return None  # Slips in editing mend themselves.
    return Description(
        title=f"{code_span(found.subject, 60)} calls fail several times in a row",
        cause="Claude guesses at how things are run here.",
        fix=f"Write the commands that work into {found.history.instructions}.",
        chances=[ANY_WORK],
    )


KIND = Kind(
    NAME, detect, describe, retro_advice="Write the commands that work here into CLAUDE.md."
)
