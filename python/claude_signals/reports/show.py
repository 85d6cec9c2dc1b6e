"""Everything that is known about one pattern or lesson."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from claude_signals.actions import fixes, tickets
from claude_signals.base import clock, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, plural
from claude_signals.detect.findings import Episode
from claude_signals.lessons import failed_checks, ids, library
from claude_signals.lessons.lesson import ACTIVE, Lesson
from claude_signals.patterns import catalog, verdicts
from claude_signals.patterns.pattern import Pattern
from claude_signals.reports import evidence
from claude_signals.reports.digest import sentences
from claude_signals.store.store import Store

_MOST_EPISODES = 5
_MARKS = {"you": "you>", "failed": "✗", "worked": "✓", "call": "·", "event": "·"}


@dataclass
class Dossier:
    pattern: Pattern | None
    lesson: Lesson | None
    lesson_path: str
    replays: list[tuple[Episode, list[evidence.Line]]]  # The latest first.
    history: list[tuple[float, str]]
    is_about_lesson: bool

    def public(self) -> dict[str, Any]:
        pattern = self.pattern.public() if self.pattern else None
        lesson = {**vars(self.lesson), "path": self.lesson_path} if self.lesson else None
        moments = [
            {
                "session_id": episode.session_id,
                "time": clock.iso(episode.time),
                "uuids": episode.uuids,
                "replay": [line._asdict() for line in lines],
            }
            for episode, lines in self.replays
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
            yield f"Evidence (the latest {len(self.replays)} of {len(self.pattern.episodes)})"
        for episode, lines in self.replays:
            yield f"  {clock.minute(episode.time)}  session {one_line(episode.session_id)}"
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
        evidence.latest(store, pattern, _MOST_EPISODES, with_held=True) if pattern else [],
        sorted(history),
        is_about_lesson,
    )


def _pattern_lines(pattern: Pattern) -> Iterator[str]:
    yield f"{pattern.id}  [{pattern.severity.upper()}] {pattern.description}"
    details = {
        "Seen": sentences.share(pattern, paths.abbreviate(pattern.project)),
        "Trend": pattern.trend,
        "Also in": ", ".join(map(paths.abbreviate, pattern.also_in)),
        "Cost": sentences.cost(pattern),
        "Error": pattern.error if pattern.is_error else "",
        "Remedy": sentences.remedy(pattern, with_held=True) if pattern.is_error else "",
        "Cause": pattern.root_cause_hypothesis,
        "": "\n           ".join(f"{cause}: {cause.text}" for cause in pattern.causes),
        "Fix": pattern.suggested_fix,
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
    yield pattern.episodes[0].time, "first seen"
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
