"""The context is compacted again and again."""

from __future__ import annotations

from collections.abc import Iterator

from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_WORK, Description, Kind, Recurrence, Settings
from claude_signals.detect.timeline import Timeline
from claude_signals.transcripts import events

NAME = "context_churn"


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    indices = [index for index, event in timeline.main if event.kind == events.COMPACTION]
    if len(indices) > settings["tagger.context_churn_threshold"]:
        context = f"The context was compacted {len(indices)} times"
        yield timeline.occurrence(NAME, "medium", indices, context)


def describe(found: Recurrence) -> Description:
    return Description(
        title="Sessions are compacted again and again",
        cause="Long sessions or large outputs fill the context.",
        fix="Split the work into smaller sessions, and give wide searches to subagents.",
        chances=[ANY_WORK],
    )


KIND = Kind(
    NAME,
    detect,
    describe,
    retro_advice="Split work of this size, or give wide searches to subagents.",
)
