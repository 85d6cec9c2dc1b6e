"""The person corrects Claude."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from claude_signals.detect import prompts
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_WORK, Description, Kind, Recurrence, Settings
from claude_signals.detect.timeline import Timeline
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

NAME = "user_correction"


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    for index, event in _reactions(timeline):
        if event.kind in events.TYPED and prompts.is_correction(event.text):
            yield timeline.occurrence(NAME, "medium", [index], "You corrected Claude")


def stated_rules(timeline: Timeline) -> Iterator[Occurrence]:
    """The prompts that state a lasting rule. They are no friction, but candidate lessons."""
    for index, event in _reactions(timeline):
        if rule := prompts.lasting_rule(event.text):
            yield replace(
                timeline.occurrence("rule", "low", [index], "You stated a rule"), sample=rule
            )


def _reactions(timeline: Timeline) -> Iterator[tuple[int, Event]]:
    """What the person typed once Claude had done something, in a prompt or with a refusal."""
    has_acted = False
    for index, event in timeline.main:
        if (has_acted and event.kind in events.TYPED) or event.status == events.REJECTED:
            yield index, event
        has_acted = has_acted or event.kind in (events.TOOL, events.REPLY)


def describe(found: Recurrence) -> Description:
    return Description(
        title="You have to correct Claude",
        cause="Work is handed over untried, or expectations are not written down.",
        fix="Read the corrections, and turn what they share into a lesson or a check.",
        chances=[ANY_WORK],
    )


KIND = Kind(
    NAME,
    detect,
    describe,
    needs_person=True,
    retro_advice="If the correction is a lasting rule, record it with /signals:learn.",
)
