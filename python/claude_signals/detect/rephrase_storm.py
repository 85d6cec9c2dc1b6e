"""The person has to make the same request several times in a row."""

from __future__ import annotations

from collections.abc import Iterator

from claude_signals.detect import prompts
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_WORK, Description, Kind, Recurrence, Settings
from claude_signals.detect.similarity import similarity
from claude_signals.detect.timeline import Timeline
from claude_signals.shell import syntax
from claude_signals.transcripts import events

NAME = "rephrase_storm"
_TURNS_IN_A_STORM = 5
_LONGEST_STORM = 1800


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    typed = [
        (index, event)
        for index, event in timeline.main
        if event.kind == events.PROMPT and prompts.own_words(event.text)
    ]
    used: set[int] = set()
    for position, (index, first) in enumerate(typed):
        if index in used or not prompts.is_request(first.text):
            continue
        storm = [
            later_index
            for later_index, later in typed[position : position + _TURNS_IN_A_STORM]
            if later.time - first.time < _LONGEST_STORM
            and _likeness(first.text, later.text) > settings["tagger.rephrase_similarity"]
        ]
        if len(storm) >= settings["tagger.rephrase_threshold"] and not _committed(timeline, storm):
            used.update(storm)
            context = f"The same request was made {len(storm)} times"
            yield timeline.occurrence(NAME, "high", storm, context)


def _likeness(one: str, other: str) -> float:
    return similarity(prompts.own_words(one).lower(), prompts.own_words(other).lower())


def _committed(timeline: Timeline, storm: list[int]) -> bool:
    between = timeline.events[storm[0] : storm[-1]]
    return any("git commit" in syntax.program_keys(one.target) for one in between if one.is_shell)


def describe(found: Recurrence) -> Description:
    return Description(
        title="You have to repeat a request several times",
        cause="Claude lacks context that you take for granted.",
        fix=f"Put what you keep repeating into {found.history.instructions}.",
        chances=[ANY_WORK],
    )


KIND = Kind(
    NAME,
    detect,
    describe,
    needs_person=True,
    retro_advice="Put what had to be repeated into CLAUDE.md.",
)
