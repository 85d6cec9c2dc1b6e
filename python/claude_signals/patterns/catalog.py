"""Compute a project's patterns, and look stored ones up."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from msgspec import Raw, Struct, ValidationError, field, json
from msgspec.structs import replace

from claude_signals.base import clock
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, short_hash
from claude_signals.detect.command_error.remedies import acceptance_of
from claude_signals.detect.findings import Session
from claude_signals.detect.kind import History
from claude_signals.patterns import grouping, verdicts
from claude_signals.patterns.pattern import PREFIX, Pattern
from claude_signals.store import codec
from claude_signals.store.store import Store

ACCEPT = "accept"  # A kind of decision: the person activated a remedy that was held.
_DATED = "dated_id"  # Another: a pattern was given its second id.
# A trend is taken at a project's latest session, which may itself be long past.
_NEW_FOR_SECONDS = 30 * clock.DAY


class Computed(NamedTuple):
    sessions: list[Session]  # Without what forks copied.
    copied: dict[str, list[str]]
    patterns: list[Pattern]
    aliases: dict[str, str]  # Ids that have just given way to another's.


class _Evidence(Struct, gc=False):
    uuids: list[str]
    time: float


class _Advice(Struct, frozen=True):
    once_there: list[str] = []


class _Known(Struct):
    """What every release has stored of a pattern."""

    id: str
    signal: str
    subject: str
    episodes: Raw  # Most of its size, and seldom needed.
    advice: _Advice = field(default_factory=_Advice)

    @property
    def occurrences(self) -> list[_Evidence]:
        return json.decode(self.episodes, type=list[_Evidence])


def compute(store: Store, config: Config, project: str) -> Computed:
    """The project's patterns with their verdicts, from all of its history."""
    whole = store.sessions_with_copies(project)
    copied = grouping.copied_evidence(whole)
    sessions = [
        one.without_copies(set(copied[one.id])) if one.id in copied else one for one in whole
    ]
    accepted = frozenset(one.subject for one in store.decisions(ACCEPT, project=project))
    known = [codec.load_as(_Known, content) for content in store.patterns(project)]
    once_there = frozenset(path for one in known for path in one.advice.once_there)
    history = History(project, sessions, config.values, accepted, once_there)
    found = list(grouping.patterns_in(store.project(project), history))
    taken = {one.id for one in found if store.has_pattern(one.id)} - {one.id for one in known}
    patterns, aliases = _with_old_ids([_unlike(taken, one) for one in found], known)
    patterns = grouping.with_distinct_titles(patterns)
    patterns = verdicts.judged(store, project, sessions, patterns, aliases)
    return Computed(grouping.with_what_recurs(sessions, patterns), copied, patterns, aliases)


def _unlike(taken: set[str], pattern: Pattern) -> Pattern:
    """The pattern with an id of its own: another repository may once have had the same path."""
    is_taken = pattern.id in taken
    return replace(pattern, id=PREFIX + short_hash(pattern.id)) if is_taken else pattern


def _with_old_ids(
    patterns: list[Pattern], known: Sequence[_Known]
) -> tuple[list[Pattern], dict[str, str]]:
    """The patterns under the ids that they had, and the old ids that now stand for another.

    When a new detector words a subject differently, the evidence shows which pattern is which.
    """
    by_subject = {(one.signal, one.subject): one.id for one in patterns}
    reworded = {one.signal for one in known if (one.signal, one.subject) not in by_subject}
    by_evidence = {
        (one.signal, it.uuids[0]): one.id
        for one in patterns
        if one.signal in reworded
        for it in one.occurrences
    }
    kept: dict[str, str] = {}
    aliases: dict[str, str] = {}
    subjects = {(one.signal, one.subject) for one in known}
    may_merge = bool(reworded) or len(subjects) < len(known)
    for old in sorted(known, key=lambda one: one.occurrences[0].time) if may_merge else known:
        heir = by_subject.get((old.signal, old.subject))
        if not heir:
            heirs = (by_evidence.get((old.signal, one.uuids[0])) for one in old.occurrences)
            heir = next(filter(None, heirs), None)
        if heir in kept:
            aliases[old.id] = kept[heir]
        elif heir:
            kept[heir] = old.id
    return [replace(one, id=kept.get(one.id, one.id)) for one in patterns], aliases


def with_dated_ids(store: Store, project: str, patterns: Sequence[Pattern]) -> list[Pattern]:
    """The patterns with their second ids. One that is new is given its id here, for good."""
    given = {one.data["pattern"]: one.subject for one in store.decisions(_DATED, project=project)}
    for pattern in (one for one in patterns if one.id not in given):
        prefix = f"{PREFIX}{clock.day(time.time()).replace('-', '')}-"
        taken = store.subjects(_DATED, prefix)
        # The number follows from the id, so that it does not depend on the order of the scans.
        numbers = count(int(short_hash(pattern.id), 16) % 900 + 1)
        given[pattern.id] = next(one for n in numbers if (one := f"{prefix}{n:03}") not in taken)
        store.decide(_DATED, given[pattern.id], project, pattern=pattern.id)
    return [replace(one, dated_id=given[one.id]) for one in patterns]


def save(store: Store, project: str, patterns: Sequence[Pattern]) -> None:
    store.save_patterns(project, ((pattern.id, codec.dumps(pattern)) for pattern in patterns))


def accept_remedy(store: Store, pattern: Pattern) -> None:
    if pattern.remedy and pattern.remedy.held_because:
        store.decide(ACCEPT, acceptance_of(pattern.subject, pattern.remedy), pattern.project)


def stored(store: Store) -> list[Pattern]:
    """Every pattern, but for another release's in a project that a scan had to put off."""
    patterns = []
    for content in store.patterns():
        with suppress(ValidationError):
            patterns.append(codec.load_as(Pattern, content))
    return patterns


def load(
    store: Store, project: str | None = None, since: float = 0.0, with_muted: bool = False
) -> list[Pattern]:
    """The patterns that occurred since then, most worth doing first."""
    everything = stored(store)
    places: dict[str, set[str]] = {}
    for pattern in everything:
        if pattern.is_error:
            places.setdefault(pattern.subject, set()).add(pattern.project)
    muted = store.switched_on("mute")
    folder = None if project is None else store.project(project).folder
    long_ago = time.time() - _NEW_FOR_SECONDS
    patterns = []
    for one in everything:
        is_wanted = folder in (None, one.project) and one.last_seen >= since
        if is_wanted and (with_muted or one.id not in muted):
            others = places[one.subject] - {one.project} if one.is_error else set()
            trend = "stable" if one.trend == "new" and one.last_seen < long_ago else one.trend
            patterns.append(
                replace(one, muted=one.id in muted, also_in=sorted(others), trend=trend)
            )
    if project and project != folder and os.path.isdir(project):
        patterns = [_in_checkout(one, project) for one in patterns]
    return sorted(patterns, key=lambda pattern: pattern.worth, reverse=True)


def _in_checkout(pattern: Pattern, checkout: str) -> Pattern:
    scope = pattern.scope.replace(pattern.project, checkout)
    return replace(pattern, project=checkout, scope=scope)


def find(store: Store, given: str) -> Pattern:
    """The pattern with this id of either form, now or earlier, or with an id that begins so."""
    wanted = given if given.startswith(PREFIX) else PREFIX + given
    for dated in store.decisions(_DATED, wanted):
        wanted = dated.data["pattern"]
    wanted = verdicts.current_ids(store).get(wanted, wanted)
    matches = [one for one in load(store, with_muted=True) if one.id.startswith(wanted)]
    if len(matches) != 1 or wanted == PREFIX:
        problem = "Several patterns match" if matches else "No pattern has the id"
        listing = invocation.command("patterns --all")
        raise SignalsError(f"{problem} {one_line(given, 40)!r}. `{listing}` lists them.")
    return matches[0]
