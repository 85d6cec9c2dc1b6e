"""Everything that is known about one pattern or lesson."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec

from claude_signals.actions import fixes, tickets
from claude_signals.actions.fixes import offers, review
from claude_signals.base import clock, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import clip, one_line, plural
from claude_signals.detect.command_error.search import LOOK_AHEAD
from claude_signals.detect.findings import Occurrence
from claude_signals.lessons import failed_checks, ids, library
from claude_signals.lessons.lesson import ACTIVE, Lesson
from claude_signals.patterns import catalog, verdicts
from claude_signals.patterns.pattern import Pattern, State, cost_in_words
from claude_signals.reports.digest import sentences
from claude_signals.shell import syntax
from claude_signals.shell.outcome import judge
from claude_signals.store.store import Store
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

Role = Literal["you", "failed", "worked", "call", "event"]

_MOST_OCCURRENCES = 5
_MOST_EVENTS = 5
_MOST_OUTPUT_LINES = 4
_MARKS: dict[Role, str] = {"you": "you>", "failed": "✗", "worked": "✓", "call": "·", "event": "·"}
_STATES: dict[State, str] = {
    "open": "open: it still happens",
    "watching": "watching: it was mended, and the verdict is not in",
    "over": "over: it no longer happens",
}


class Line(NamedTuple):
    """One line in the replay of an occurrence."""

    role: Role
    text: str
    output: str = ""


@dataclass(frozen=True)
class Dossier:
    pattern: Pattern | None
    lesson: Lesson | None
    is_about_lesson: bool
    lesson_path: str = ""
    replays: Sequence[tuple[Occurrence, list[Line]]] = ()  # The latest first.
    history: Sequence[tuple[float, str]] = ()
    attempts: Sequence[fixes.FixAttempt] = ()  # At a fix for the pattern, oldest first.

    def public(self) -> dict[str, object]:
        """Return the pattern's or the lesson's record, with more keys."""
        lesson = None
        if self.lesson:
            lesson = {**msgspec.to_builtins(self.lesson), "path": self.lesson_path}
        subject = lesson or {}
        if self.pattern and not self.is_about_lesson:
            subject = {**msgspec.to_builtins(self.pattern.public()), "lesson": lesson}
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
        fix = review.of(attempt) if (attempt := review.waiting_among(self.attempts)) else None
        return {**subject, "evidence": moments, "history": history, "fix": fix}

    def in_words(self) -> str:
        parts = [_pattern_lines(self.pattern)] if self.pattern else []
        if self.lesson:
            lesson = _lesson_lines(self.lesson, self.lesson_path)
            parts.insert(0 if self.is_about_lesson else 1, lesson)
        # What can be done comes last, where a terminal leaves it in view.
        parts += [self._evidence_lines(), self._history_lines(), self._next_lines()]
        waiting = review.waiting_among(self.attempts)
        sections = [*map("\n".join, parts), review.in_words(waiting) if waiting else ""]
        return "\n\n".join(filter(None, sections))

    def _next_lines(self) -> Iterator[str]:
        steps = _next_steps(self.pattern, self.attempts) if self.pattern else ()
        if commands := {_spelled(step): why for step, why in steps}:
            width = max(map(len, commands))
            yield "Next"
            yield from (f"  {command:<{width}}  {why}" for command, why in commands.items())

    def _evidence_lines(self) -> Iterator[str]:
        if self.pattern and self.replays:
            yield f"Evidence (the latest {len(self.replays)} of {len(self.pattern.occurrences)})"
        for occurrence, lines in self.replays:
            yield f"  {clock.minute(occurrence.time)}  session {one_line(occurrence.session_id)}"
            if not occurrence.failure and occurrence.context:
                yield f"    {one_line(occurrence.context)}"
            for line in lines:
                yield f"    {_MARKS[line.role]} {line.text}"
                yield from (f"        {row}" for row in line.output.splitlines())

    def _history_lines(self) -> Iterator[str]:
        if self.history:
            yield "History"
        yield from (f"  {clock.minute(time)}  {event}" for time, event in self.history)


def of(store: Store, config: Config, given: str) -> Dossier:
    on_file = library.read(store)
    if given.startswith(failed_checks.PREFIXES) and given not in on_file.lessons:
        return Dossier(None, failed_checks.find(store, config, given), is_about_lesson=True)
    is_about_lesson = given.startswith(ids.PREFIX) or given in on_file.lessons
    pattern: Pattern | None = None
    lesson: Lesson | None
    if is_about_lesson:
        lesson = library.find(on_file, given)
        try:
            pattern = catalog.find(store, lesson.pattern) if lesson.pattern else None
        except SignalsError:
            pass  # A lesson outlives its pattern.
    else:
        pattern = catalog.find(store, given)
        lesson = next((one for one in on_file.lessons.values() if one.pattern == pattern.id), None)
    attempts = []
    if pattern:
        attempts = [one for one in fixes.attempts(store) if pattern.id in one.patterns]
    history = [
        *(_pattern_history(store, pattern) if pattern else ()),
        *((attempt.time, attempt.describe()) for attempt in attempts),
        *(_lesson_history(store, lesson) if lesson else ()),
    ]
    return Dossier(
        pattern,
        lesson,
        is_about_lesson,
        lesson_path=on_file.paths[lesson.id] if lesson else "",
        replays=latest(store, pattern, _MOST_OCCURRENCES, with_held=True) if pattern else (),
        history=sorted(history),
        attempts=attempts,
    )


def _pattern_lines(pattern: Pattern) -> Iterator[str]:
    yield f"{pattern.id}  [{pattern.severity.upper()}] {pattern.title}"
    cost = cost_in_words(pattern.cost)  # It says so if it is inferred.
    is_measured = cost and not pattern.is_cost_inferred
    has_remedy_row = pattern.is_error or pattern.remedy
    details = {
        "State": _STATES[pattern.state] + (" (muted)" if pattern.muted else ""),
        "Seen": sentences.share(pattern, paths.abbreviate(pattern.project)),
        "Trend": pattern.trend,
        "Also in": ", ".join(map(paths.abbreviate, pattern.also_in)),
        "Cost": f"{cost} (measured)" if is_measured else cost,
        "Error": pattern.example if pattern.is_error else "",
        "Remedy": sentences.remedy(pattern, with_held=True) if has_remedy_row else "",
        "Cause": pattern.cause,
        "": "\n           ".join(f"{cause}: {cause.text}" for cause in pattern.causes),
        "Fix": pattern.fix,
        "Cure": pattern.cure.summary if pattern.cure else "",
        "Verdict": verdicts.describe(pattern.verdict) if pattern.verdict else "",
    }
    if pattern.is_cure_applied:
        details["Cure"] += " (applied)"
    yield from (f"  {name:<8} {value}" for name, value in details.items() if value)


def _next_steps(
    pattern: Pattern, attempts: Sequence[fixes.FixAttempt]
) -> Iterator[tuple[str, str]]:
    """Yield each command that is worth running now, and what it does."""
    if pattern.muted:
        yield f"mute --undo {pattern.id}", "shows it again"
        return
    if pattern.is_cure_applied:
        why = ", which has not helped" if pattern.has_failed_fix else ""
        yield f"apply --undo {pattern.id}", f"takes the cure back{why}"
    if pattern.state != "open":
        return
    if offers.has_untried_cure(pattern):
        yield f"apply {pattern.id}", "shows the cure as a diff, before it changes anything"
    if pattern.step:
        yield pattern.step, "changes the set-up that causes it"
    if fixes.offered([pattern], attempts):
        yield f"fix {pattern.id}", "has Claude prepare a fix for you to review"
    if pattern.is_error and not pattern.remedy:
        yield f'learn "TEXT" --for {pattern.id}', "tells Claude what to do instead"
    yield f"mute {pattern.id}", "hides it everywhere"


def _spelled(step: str) -> str:
    """Return a command of ours as the person would type it, and one of Claude Code's as it is."""
    return step if step.startswith("/") else invocation.command(step)


def _lesson_lines(lesson: Lesson, path: str) -> Iterator[str]:
    state = lesson.status + (f": {lesson.retired_because}" if lesson.retired_because else "")
    state += f": {lesson.held_because}" if lesson.held_because and lesson.status != ACTIVE else ""
    state += ", guard" if lesson.guard else ""
    yield f"{lesson.id}  [{state}] {lesson.learning or lesson.summary}"
    details = {
        "Type": f"{lesson.type}, from {one_line(lesson.source or 'a file')}",
        "Session": lesson.session_id,
        "Scope": lesson.scope,
        "Files": ", ".join(lesson.affected_files),
        "Details": "" if lesson.pattern else one_line(lesson.details, 600),
        "File": paths.abbreviate(path),
    }
    yield from (f"  {name:<8} {value}" for name, value in details.items() if value)


def _pattern_history(store: Store, pattern: Pattern) -> Iterator[tuple[float, str]]:
    yield pattern.first_seen, "first seen"
    yield pattern.last_seen, "last seen"
    for decision in store.decisions("mute", pattern.id):
        yield decision.time, "shown again" if decision.data.get("undone") else "muted"
    for decision in store.decisions(verdicts.RESOLVE, pattern.id):
        yield decision.data.get("since", decision.time), "resolved by hand"
    for ticket in tickets.known(store).get(pattern.id, []):
        yield ticket.time, f"{ticket.tracker} ticket {ticket.id}"
    for decision in store.decisions(verdicts.APPLY, pattern.id):
        yield decision.time, "cure undone" if decision.data.get("undone") else "cure applied"


def _lesson_history(store: Store, lesson: Lesson) -> Iterator[tuple[float, str]]:
    for decision in store.decisions("lesson_written", lesson.id):
        if status := decision.data.get("status"):
            yield decision.time, f"the lesson's status became {status}"
    if deliveries := store.decisions("delivery", lesson.id):
        sessions = plural(len({one.data["session_id"] for one in deliveries}), "session")
        yield deliveries[0].time, f"the lesson was first delivered ({sessions} so far)"


def latest(
    store: Store, pattern: Pattern, count: int, with_held: bool = False
) -> list[tuple[Occurrence, list[Line]]]:
    """Return a replay from each of the pattern's latest sessions, the latest first."""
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
    remedy = occurrence.remedy
    if remedy and remedy.worked and (with_held or not remedy.held_because):
        later = facts[indices[-1] + 1 : indices[-1] + 4 * LOOK_AHEAD]
        lines.append(Line("worked", _command_that_worked(remedy.worked, later)))
    return lines


def _line(event: Event, occurrence: Occurrence) -> Line:
    if event.kind in events.TYPED:
        return Line("you", one_line(event.text, 240))
    if event.kind != events.TOOL:
        return Line("event", one_line(event.text or f"{event.kind} {event.target}"))
    call = event.target if event.is_shell else f"{event.tool} {event.target}"
    check = judge(event).check
    has_failed = event.status != events.OK or (check is not None and check.passed is False)
    if not has_failed and not occurrence.failure:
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
    """Return the whole command line, where it can be told from the shortened step."""
    for event in later:
        steps = syntax.parse(event.target) if event.is_shell else ()
        has_step = any(worked.endswith(syntax.brief(step.written)) for step in steps)
        if has_step and all(word in event.target for word in worked.split() if "…" not in word):
            return one_line(event.target)
    return worked
