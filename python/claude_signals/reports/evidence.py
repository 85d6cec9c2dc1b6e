"""A short replay of the moment behind an episode, from the stored facts."""

from __future__ import annotations

from typing import NamedTuple

from claude_signals.base.text import clip, one_line
from claude_signals.detect.findings import Episode
from claude_signals.detect.remedies import LOOK_AHEAD
from claude_signals.patterns.pattern import Pattern
from claude_signals.shell import syntax
from claude_signals.store.store import Store
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

_MOST_EVENTS = 5
_MOST_OUTPUT_LINES = 4


class Line(NamedTuple):
    role: str  # "you", "failed", "worked", "call" or "event".
    text: str
    output: str = ""


def latest(
    store: Store, pattern: Pattern, count: int, with_held: bool = False
) -> list[tuple[Episode, list[Line]]]:
    """One moment from each of the pattern's latest sessions, the latest first."""
    by_session = {episode.session_id: episode for episode in pattern.episodes}
    episodes = list(reversed(by_session.values()))[:count]
    return [(episode, _replay(store, episode, with_held)) for episode in episodes]


def _replay(store: Store, episode: Episode, with_held: bool) -> list[Line]:
    facts = store.events(episode.session_id)
    indices = [index for index in episode.indices if index < len(facts)][:_MOST_EVENTS]
    if not indices:
        return []
    first = facts[indices[0]]
    lines = [_line(facts[index], episode) for index in indices]
    asked = [
        one for one in facts[: indices[0]] if one.kind in events.TYPED and one.time <= first.time
    ]
    if asked and first.kind not in events.TYPED:
        lines.insert(0, Line("you", one_line(asked[-1].text, 160)))
    if episode.remedy and (with_held or not episode.remedy.held_because):
        later = facts[indices[-1] + 1 : indices[-1] + 4 * LOOK_AHEAD]
        lines.append(Line("worked", _command_that_worked(episode.remedy.worked, later)))
    return lines


def _line(event: Event, episode: Episode) -> Line:
    if event.kind in events.TYPED:
        return Line("you", one_line(event.text, 240))
    if event.kind != events.TOOL:
        return Line("event", one_line(event.text or f"{event.kind} {event.target}"))
    call = event.target if event.is_shell else f"{event.tool} {event.target}"
    went_well = event.status == events.OK and not episode.calls
    if went_well or (event.status == events.OK and episode.type == "permission_friction"):
        return Line("call", one_line(call))
    output = episode.sample if episode.kind else _excerpt(event)
    return Line("failed", one_line(call), output)


def _excerpt(event: Event) -> str:
    lines = [line for line in dict.fromkeys(event.text.split("\n")) if line.strip()]
    shown = "\n".join(clip(line, 160) for line in lines[:_MOST_OUTPUT_LINES])
    return (
        shown if event.status in (events.OK, events.ERROR) else f"({event.status}) {shown}".strip()
    )


def _command_that_worked(worked: str, later: list[Event]) -> str:
    """The whole command line, where it can be told from the shortened step."""
    for event in later:
        steps = syntax.parse(event.target) if event.is_shell else ()
        has_step = any(worked.endswith(syntax.brief(step.written)) for step in steps)
        if has_step and all(word in event.target for word in worked.split() if "…" not in word):
            return one_line(event.target)
    return worked
