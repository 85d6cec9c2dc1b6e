"""Nothing happens for a long time after a prompt."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from claude_signals.base.text import duration
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_WORK, Description, Kind, Recurrence, Settings
from claude_signals.detect.timeline import DIALOGUES, Timeline
from claude_signals.transcripts import events

NAME = "long_stall"
# Claude writes their whole input before the call shows.
_SLOW_TO_WRITE = (*events.EDIT_TOOLS, *DIALOGUES, *events.AGENT_TOOLS)


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """Silence between a prompt and its first call, that neither thinking nor writing explains."""
    opened: int | None = None
    for index, event in timeline.main:
        if event.kind in events.OPENS_A_TURN:
            opened = index
        elif event.kind != events.REPLY:
            if opened is not None and event.kind == events.TOOL:
                seconds = event.started - timeline.events[opened].time
                is_long = seconds > settings["tagger.stall_threshold_seconds"]
                if is_long and event.tool not in _SLOW_TO_WRITE:
                    context = f"{duration(seconds)} passed between a prompt and its first call"
                    stall = timeline.occurrence(NAME, "low", [opened, index], context)
                    yield replace(stall, count=1, seconds=min(seconds, 3600))
            opened = None


def describe(found: Recurrence) -> Description:
    return Description(
        title="Claude is slow to make its first call",
        cause="A slow hook, MCP server or connection, or a very large context.",
        fix="Check your hooks and MCP servers, and compact sooner.",
        chances=[ANY_WORK],
    )


KIND = Kind(NAME, detect, describe, needs_person=True)
