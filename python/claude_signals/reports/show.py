"""Everything that is known about one pattern or lesson."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from claude_signals.actions import fixes, tickets
from claude_signals.base import clock, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.settings.config import Config
from claude_signals.base.text import clip, one_line, plural
from claude_signals.detect.command_error.search import LOOK_AHEAD
from claude_signals.detect.findings import Occurrence
from claude_signals.lessons import failed_checks, ids, library
from claude_signals.lessons.lesson import ACTIVE, Lesson
from claude_signals.patterns import catalog, verdicts
from claude_signals.patterns.pattern import Pattern
from claude_signals.reports.digest import sentences
from claude_signals.shell import syntax
from claude_signals.store.store import Store
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

_MOST_OCCURRENCES = 5
_MARKS = {"you": "you>", "failed": "✗", "worked": "✓", "call": "·", "event": "·"}


@dataclass
class Dossier:
    pattern: Pattern | None
    lesson: Lesson | None
    lesson_path: str
    replays: list[tuple[Occurrence, list[Line]]]  # The latest first.
    history: list[tuple[float, str]]
    is_about_lesson: bool

    def public(self) -> dict[str, Any]:
        pattern = msgspec.to_builtins(self.pattern.public()) if self.pattern else None
        lesson = {**vars(self.lesson), "path": self.lesson_path} if self.lesson else None
        moments = [
            {
                "session_id": occurrence.session_id,
                "time": clock.iso(occurrence.time),
                "uuids": occurrence.uuids,
                "replay": [line._asdict() for line in lines],
            }
            for occurrence, lines in self.replays
        ]
        history = [{"time": clock.iso(time), "event": event} for time, event in self.history]
        subject = (lesson if self.is_about_lesson else {**(pattern or {}), "lesson": lesson}) or {}
        return {**subject, "evidence": moments, "history": history}

    def in_words(self) -> str:
        parts = [_pattern_lines(self.pattern)] if self.pattern else []
        if self.lesson:
            parts.insert(
                0 if self.is_about_lesson else 1, _lesson_lines(self.lesson, self.lesson_path)
            )
        parts += [self._evidence_lines(), self._history_lines()]
        return "\n\n".join(filter(None, map("\n".join, parts)))

    def _evidence_lines(self) -> Iterator[str]:
        if self.pattern and self.replays:
            yield f"Evidence (the latest {len(self.replays)} of {len(self.pattern.occurrences)})"
        for occurrence, lines in self.replays:
            yield f"  {clock.minute(occurrence.time)}  session {one_line(occurrence.session_id)}"
            for line in lines:
                yield f"    {_MARKS[line.role]} {line.text}"
                yield from (f"        {row}" for row in line.output.splitlines())

    def _history_lines(self) -> Iterator[str]:
        if self.history:
            yield "History"
        yield from (f"  {clock.minute(time)}  {event}" for time, event in self.history)


def of(store: Store, config: Config, given: str) -> Dossier:
    shelf = library.read(store)
    if given.startswith(failed_checks.PREFIXES) and given not in shelf.lessons:
        return Dossier(None, failed_checks.find(store, config, given), "", [], [], True)
    is_about_lesson = given.startswith(ids.PREFIX) or given in shelf.lessons
    pattern: Pattern | None = None
    lesson: Lesson | None
    if is_about_lesson:
        lesson = library.find(shelf, given)
        try:
            pattern = catalog.find(store, lesson.pattern) if lesson.pattern else None
        except SignalsError:
            pass  # A lesson outlives its pattern.
    else:
        pattern = catalog.find(store, given)
        lesson = next((one for one in shelf.lessons.values() if one.pattern == pattern.id), None)
    history = [*_pattern_history(store, pattern), *_lesson_history(store, lesson)]
    return Dossier(
        pattern,
        lesson,
        shelf.paths[lesson.id] if lesson else "",
        latest(store, pattern, _MOST_OCCURRENCES, with_held=True) if pattern else [],
        sorted(history),
        is_about_lesson,
    )


def _pattern_lines(pattern: Pattern) -> Iterator[str]:
    yield f"{pattern.id}  [{pattern.severity.upper()}] {pattern.title}"
    details = {
        "Seen": sentences.share(pattern, paths.abbreviate(pattern.project)),
        "Trend": pattern.trend,
        "Also in": ", ".join(map(paths.abbreviate, pattern.also_in)),
        "Cost": sentences.cost(pattern),
        "Error": pattern.example if pattern.is_error else "",
        "Remedy": sentences.remedy(pattern, with_held=True) if pattern.is_error else "",
        "Cause": pattern.cause,
        "": "\n           ".join(f"{cause}: {cause.text}" for cause in pattern.causes),
        "Fix": pattern.fix,
        "Verdict": verdicts.describe(pattern.verdict) if pattern.verdict else "",
    }
    yield from (f"  {name:<8} {value}" for name, value in details.items() if value)


def _lesson_lines(lesson: Lesson, path: str) -> Iterator[str]:
    state = lesson.status + (f": {lesson.retired_because}" if lesson.retired_because else "")
    state += f": {lesson.held_because}" if lesson.held_because and lesson.status != ACTIVE else ""
    state += ", guard" if lesson.guard else ""
    yield f"{lesson.id}  [{state}] {lesson.learning or lesson.summary}"
    details = {
        "Type": f"{lesson.type}, from {one_line(lesson.source or 'a file')}",
        "Scope": lesson.scope,
        "Files": ", ".join(lesson.affected_files),
        "Details": "" if lesson.pattern else one_line(lesson.details, 600),
        "File": paths.abbreviate(path),
    }
    yield from (f"  {name:<8} {value}" for name, value in details.items() if value)


def _pattern_history(store: Store, pattern: Pattern | None) -> Iterator[tuple[float, str]]:
    if pattern is None:
        return
    yield pattern.occurrences[0].time, "first seen"
    yield pattern.last_seen, "last seen"
    for decision in store.decisions("mute", pattern.id):
        yield decision.time, "shown again" if decision.data.get("undone") else "muted"
    for decision in store.decisions(verdicts.RESOLVE, pattern.id):
        yield decision.data.get("since", decision.time), "resolved by hand"
    for ticket in tickets.known(store).get(pattern.id, []):
        yield ticket.time, f"{ticket.tracker} ticket {ticket.id}"
    for attempt in fixes.attempts(store, pattern.project):
        if attempt.pattern == pattern.id:
            yield attempt.time, attempt.describe()


def _lesson_history(store: Store, lesson: Lesson | None) -> Iterator[tuple[float, str]]:
    if lesson is None:
        return
    for decision in store.decisions("lesson_written", lesson.id):
        if status := decision.data.get("status"):
            yield decision.time, f"the lesson's status became {status}"
    if deliveries := store.decisions("delivery", lesson.id):
        sessions = plural(len({one.data["session_id"] for one in deliveries}), "session")
        yield deliveries[0].time, f"the lesson was first delivered ({sessions} so far)"


# A short replay of the moment behind an occurrence, from the stored facts.


_MOST_EVENTS = 5
_MOST_OUTPUT_LINES = 4


class Line(NamedTuple):
    role: str  # "you", "failed", "worked", "call" or "event".
    text: str
    output: str = ""


def latest(
    store: Store, pattern: Pattern, count: int, with_held: bool = False
) -> list[tuple[Occurrence, list[Line]]]:
    """One moment from each of the pattern's latest sessions, the latest first."""
    by_session = {occurrence.session_id: occurrence for occurrence in pattern.occurrences}
    occurrences = list(reversed(by_session.values()))[:count]
    return [(occurrence, _replay(store, occurrence, with_held)) for occurrence in occurrences]


def _replay(store: Store, occurrence: Occurrence, with_held: bool) -> list[Line]:
    facts = store.events(occurrence.session_id)
    indices = [index for index in occurrence.indices if index < len(facts)][:_MOST_EVENTS]
    if not indices:
        return []
    first = facts[indices[0]]
    lines = [_line(facts[index], occurrence) for index in indices]
    asked = [
        one for one in facts[: indices[0]] if one.kind in events.TYPED and one.time <= first.time
    ]
    if asked and first.kind not in events.TYPED:
        lines.insert(0, Line("you", one_line(asked[-1].text, 160)))
    if occurrence.remedy and (with_held or not occurrence.remedy.held_because):
        later = facts[indices[-1] + 1 : indices[-1] + 4 * LOOK_AHEAD]
        lines.append(Line("worked", _command_that_worked(occurrence.remedy.worked, later)))
    return lines


def _line(event: Event, occurrence: Occurrence) -> Line:
    if event.kind in events.TYPED:
        return Line("you", one_line(event.text, 240))
    if event.kind != events.TOOL:
        return Line("event", one_line(event.text or f"{event.kind} {event.target}"))
    call = event.target if event.is_shell else f"{event.tool} {event.target}"
    went_well = event.status == events.OK and not occurrence.calls
    if went_well or (event.status == events.OK and occurrence.type == "permission_friction"):
        return Line("call", one_line(call))
    output = occurrence.sample if occurrence.failure else _excerpt(event)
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
