"""The digest on one screen: what is worth doing, what changed, and whether fixes worked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct, convert

from claude_signals.actions.fixes import FixAttempt
from claude_signals.base import clock
from claude_signals.base.install import invocation
from claude_signals.base.text import plural
from claude_signals.lessons.lesson import ACTIVE
from claude_signals.patterns.pattern import Pattern, State
from claude_signals.patterns.significance import FIXED, TOO_EARLY
from claude_signals.reports.digest import sentences
from claude_signals.reports.digest.model import Digest
from claude_signals.store.store import Store

# With these and each line's `rows`, the screen has at most 38 rows. Two are left for the caller.
_MOST_CHANGES = 2
_MOST_FIXES = 4
_LOOK = "look"


class Line(NamedTuple):
    """One entry of the screen. Its text may hold code spans."""

    text: str = ""
    style: Literal["plain", "heading", "title", "detail"] = "plain"
    mark: str = ""  # Before its first row. The others are indented as far.
    rows: int = 1  # What takes more is cut.
    ending: str = ""  # After the text, and never cut.
    command: str = ""  # Likewise, and set off so that it can be copied.


class Look(Struct, frozen=True):
    """What the person was last shown."""

    time: float = 0.0
    states: dict[str, State] = {}  # By pattern.
    verdicts: dict[str, str] = {}
    lessons: set[str] = set()


def last_look(store: Store, digest: Digest) -> Look:
    """Return the later of the last looks at this project and at all of them."""
    stored = (store.cached(_LOOK, key) for key in ("", _key(store, digest)))
    return max((convert(one or {}, Look) for one in stored), key=lambda look: look.time)


def note_look(store: Store, digest: Digest) -> None:
    if digest.latest_activity:
        look = Look(
            time=digest.made_at,
            states={one.id: one.state for one in digest.everything},
            verdicts={one.id: one.status for one in digest.judged},
            lessons={one.id for one in digest.lessons if one.status == ACTIVE},
        )
        store.cache(_LOOK, _key(store, digest), digest.project or "", look)


def _key(store: Store, digest: Digest) -> str:
    return store.project(digest.project).id if digest.project else ""


def lines(digest: Digest, look: Look) -> Iterator[Line]:
    yield Line(f"Signals digest, {clock.day(digest.made_at)}", "heading")
    yield Line(sentences.headline(digest), rows=3)
    if not digest.latest_activity:
        return
    sections = {
        "Worth doing now": _worth_doing(digest),
        f"Since you last looked, on {clock.day(look.time)}": _changes(digest, look),
        "Your fixes": _fixes(digest, look),
    }
    for heading, section in sections.items():
        if found := list(section):
            yield from (Line(), Line(heading, "heading"), *found)
    if digest.broken_lessons:
        yield Line("A lesson file cannot be read: ", command=invocation.command("doctor"))


def _worth_doing(digest: Digest) -> Iterator[Line]:
    for number, pattern in enumerate(digest.worth_doing, 1):
        yield Line(pattern.title, "title", f"{number}. ", rows=2)
        lately = sentences.lately(pattern)
        share = sentences.share(pattern, digest.place_of(pattern)) + (lately and f" ({lately})")
        figures = "; ".join(filter(None, (share, sentences.cost(pattern))))
        yield Line(figures, "detail", "   ", rows=2)
        step = digest.next_step(pattern)
        yield Line(step.lead_in(), mark="   ")
        yield Line(mark="   ", command=step.command)
    shown = {pattern.id for pattern in digest.worth_doing}
    others = sum(one.state == "open" and one.id not in shown for one in digest.patterns)
    if not shown:
        yield Line(sentences.NOTHING_TO_DO)
    if others:
        listing = invocation.command("patterns" if digest.since else "patterns --all")
        yield Line(
            f"{others} more {'is' if others == 1 else 'are'} open: ", "detail", command=listing
        )


def _changes(digest: Digest, look: Look) -> Iterator[Line]:
    if not look.time:
        return
    changes = [
        _about(pattern, "Back" if pattern.id in look.states else "New", "")
        for pattern in digest.patterns
        if pattern.state == "open" and look.states.get(pattern.id) != "open"
    ]
    stopped = sum(
        one.state == "over" != look.states.get(one.id, "over") and one.status != FIXED
        for one in digest.everything
    )
    learned = sum(one.status == ACTIVE and one.id not in look.lessons for one in digest.lessons)
    sessions = sum(session.ended > look.time for session in digest.sessions)
    counts = [plural(sessions, "session")] if sessions else []
    counts += [plural(learned, "new lesson")] if learned else []
    counts += [f"{plural(stopped, 'pattern')} stopped"] if stopped else []
    counts += [f"{len(changes)} new or back"] if len(changes) > _MOST_CHANGES else []
    if counts or not changes:
        yield Line(f"{', '.join(counts) or 'Nothing has changed'}.")
    yield from changes[:_MOST_CHANGES]


def _fixes(digest: Digest, look: Look) -> Iterator[Line]:
    """A verdict that is in is told once. What needs the person, or is watched, stays."""
    shown = {pattern.id for pattern in digest.worth_doing}
    judged = [one for one in digest.judged if one.verdict]
    is_news = {one.id: look.verdicts.get(one.id) != one.status for one in judged}
    waiting = [one for one in digest.attempts if one.awaits_review and one.pattern not in shown]
    failed = [one for one in judged if one.has_failed_fix and (is_news[one.id] or _is_yours(one))]
    fixed = [one for one in judged if one.status == FIXED and is_news[one.id]]
    watched = [one for one in judged if one.state == "watching"]
    entries = [
        *map(_review, waiting),
        *(line for pattern in failed for line in _failure(digest, pattern, pattern.id in shown)),
        *map(_verdict, fixed),
        *map(_verdict, sorted(watched, key=_is_yours, reverse=True)),
    ]
    yield from entries[:_MOST_FIXES]
    holding = sum(one.status == FIXED for one in judged) - len(fixed)
    yield from _the_rest(entries[_MOST_FIXES:], holding)


def _review(attempt: FixAttempt) -> Line:
    return Line("A fix awaits your review: ", command=invocation.command(f"show {attempt.pattern}"))


def _is_yours(pattern: Pattern) -> bool:
    return pattern.verdict is not None and pattern.verdict.by != "lesson"


def _failure(digest: Digest, pattern: Pattern, has_step_above: bool) -> Iterator[Line]:
    yield _verdict(pattern)
    if not has_step_above:
        yield Line(mark="   ", command=digest.next_step(pattern).command)


def _verdict(pattern: Pattern) -> Line:
    verdict = pattern.verdict
    is_watched = pattern.state == "watching" or pattern.status == TOO_EARLY
    label = "Watching" if is_watched else pattern.status.replace("_", " ").capitalize()
    counts = f"{verdict.before} before, {verdict.after} since" if verdict else ""
    return _about(pattern, label, f" ({counts})")


def _about(pattern: Pattern, label: str, ending: str) -> Line:
    return Line(pattern.title, mark=f"{label}: ", ending=ending or f" ({pattern.id})")


def _the_rest(left_out: Sequence[Line], holding: int) -> Iterator[Line]:
    more = sum(bool(line.text) for line in left_out)
    parts = [f"{more} more in the saved digest"] if more else []
    if holding:
        parts.append(f"{plural(holding, 'earlier fix', 'earlier fixes')} still holding")
    if parts:
        yield Line(f"{'; '.join(parts)}.", "detail")
