"""The person corrects Claude."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from claude_signals.detect import prompts
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_WORK, Description, Kind, Recurrence, Settings
from claude_signals.detect.timeline import DIALOGUES, Timeline
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

NAME = "user_correction"


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    for index, event, was_asked in _reactions(timeline):
        if event.kind in events.TYPED and prompts.is_correction(event.text, was_asked):
            yield timeline.occurrence(NAME, "medium", [index], "You corrected Claude")


def stated_rules(timeline: Timeline) -> Iterator[Occurrence]:
    """Yield the prompts that state a lasting rule. They are no friction, but candidate lessons."""
    for index, event, was_asked in _reactions(timeline):
        if rule := prompts.lasting_rule(event.text, was_asked):
            yield replace(
                timeline.occurrence("rule", "low", [index], "You stated a rule"), sample=rule
            )


def _reactions(timeline: Timeline) -> Iterator[tuple[int, Event, bool]]:
    """Yield what the person typed once Claude had done something, and whether it was an answer.

    A prompt that is taken back and sent again with more words counts once.
    """
    has_acted = was_asked = False
    unanswered = ""
    for index, event in timeline.main:
        if event.status == events.REJECTED:
            yield index, event, event.tool in DIALOGUES
        elif has_acted and event.kind in events.TYPED:
            if not (unanswered and event.text.startswith(unanswered)):
                yield index, event, was_asked
            unanswered = event.text
        if event.kind in (events.TOOL, events.REPLY):
            has_acted, unanswered = True, ""
            ends_on_question = event.kind == events.REPLY and event.text.endswith("?")
            was_asked = ends_on_question or event.tool == "AskUserQuestion"


def describe(found: Recurrence) -> Description:
    return Description(
        title="You have to correct Claude",
        cause="Work is handed over untried, or expectations are not written down.",
        fix="Read the corrections, and turn what they share into a lesson or a check.",
        chances=[ANY_WORK],
    )


KIND = Kind(NAME, detect, describe, needs_person=True)
