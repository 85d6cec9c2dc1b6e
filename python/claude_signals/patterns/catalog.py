"""Compute a project's patterns, and look them up."""

from __future__ import annotations

import os

from claude_signals.base import projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.instructions import file_in_force
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line
from claude_signals.detect.findings import Session
from claude_signals.patterns import causes, grouping, phrasing, verdicts
from claude_signals.patterns.pattern import PREFIX, Pattern
from claude_signals.store.store import Store

ACCEPT = "accept"  # A kind of decision: the person activated a remedy that was held.


def compute(store: Store, config: Config, project: str) -> tuple[list[Session], list[Pattern]]:
    """From all of the project's history. `save` stores the patterns."""
    sessions = store.sessions_with_copies(project)
    copied = grouping.drop_copied_evidence(sessions)
    accepted = {one.subject for one in store.decisions(ACCEPT, project=project)}
    grouping.apply_the_persons_word(sessions, accepted)
    scope = projects.scope_of(project, config["scope_rules.pai_paths"])
    patterns = grouping.group(project, scope, sessions, config["analyzer.min_session_signals"])
    _keep_old_ids(store, project, patterns)
    _note_recurrences(store, project, sessions, patterns, copied)
    sources = causes.read_sources(project) if any(one.is_error for one in patterns) else {}
    is_fixable_place = os.path.exists(os.path.join(project, ".git")) or (
        scope == "pai" and os.path.isdir(project)
    )
    instructions = file_in_force(project)
    for pattern in patterns:
        pattern.causes = causes.causes_of(pattern, sources)
        is_understood = pattern.has_confirmed_remedy or bool(pattern.causes)
        pattern.auto_fixable = is_understood and is_fixable_place
        phrasing.put_into_words(pattern, instructions)
    return sessions, patterns


def accept_remedy(store: Store, pattern: Pattern) -> None:
    if pattern.remedy and pattern.remedy.held_because:
        store.decide(ACCEPT, f"{pattern.subject}: {pattern.remedy.change}", pattern.project)


def save(store: Store, project: str, patterns: list[Pattern]) -> None:
    store.save_patterns(project, {pattern.id: pattern for pattern in patterns})


def _note_recurrences(
    store: Store,
    project: str,
    sessions: list[Session],
    patterns: list[Pattern],
    copied: dict[str, list[str]],
) -> None:
    recurring = {pattern.subject for pattern in patterns if pattern.is_error}
    standings = {session_id: {"copied": uuids} for session_id, uuids in copied.items()}
    for session in sessions:
        session.recurring = sorted(recurring.intersection(one.subject for one in session.errors))
        if session.recurring:
            standings.setdefault(session.id, {})["recurring"] = session.recurring
    store.save_standing(project, standings)


def _keep_old_ids(store: Store, project: str, patterns: list[Pattern]) -> None:
    """When a new detector words a fingerprint differently, the evidence shows which is which."""
    by_subject = {(pattern.signal, pattern.subject): pattern for pattern in patterns}
    old_ones = store.patterns(dict, project)
    settled = set()
    for old in old_ones:
        if same := by_subject.get((old["signal"], old["subject"])):
            same.id = old["id"]
            settled.add(same.id)
    for old in old_ones:
        if old["id"] in settled:
            continue
        evidence = {(old["signal"], occurrence["uuids"][0]) for occurrence in old["occurrences"]}
        heir = next((one for one in patterns if evidence & _evidence(one)), None)
        if heir is None:
            continue
        if heir.id in settled:
            store.decide("alias", old["id"], project, now=heir.id)
        else:
            heir.id = old["id"]
            settled.add(heir.id)


def _evidence(pattern: Pattern) -> set[tuple[str, str]]:
    return {(pattern.signal, occurrence.uuids[0]) for occurrence in pattern.occurrences}


def load(
    store: Store, project: str | None = None, since: float = 0.0, with_muted: bool = False
) -> list[Pattern]:
    """The patterns that occurred since then, most worth fixing first."""
    stored = store.patterns(Pattern)
    places: dict[str, list[str]] = {}
    for pattern in stored:
        if pattern.is_error:
            places.setdefault(pattern.subject, []).append(pattern.project)
    muted = store.switched_on("mute")
    patterns = [pattern for pattern in stored if project in (None, pattern.project)]
    for pattern in patterns:
        pattern.muted = pattern.id in muted
        others = places.get(pattern.subject, []) if pattern.is_error else []
        pattern.also_in = sorted(set(others) - {pattern.project})
    shown = (one for one in patterns if one.last_seen >= since and (with_muted or not one.muted))
    return sorted(shown, key=lambda pattern: pattern.worth, reverse=True)


def find(store: Store, given: str) -> Pattern:
    """By its id, an id that it once had, or a beginning that only it has."""
    wanted = given if given.startswith(PREFIX) else PREFIX + given
    wanted = verdicts.current_ids(store).get(wanted, wanted)
    matches = [one for one in load(store, with_muted=True) if one.id.startswith(wanted)]
    if len(matches) != 1 or wanted == PREFIX:
        problem = "Several patterns match" if matches else "No pattern has the id"
        listing = invocation.command("patterns --all")
        raise SignalsError(f"{problem} {one_line(given, 40)!r}. `{listing}` lists them.")
    return matches[0]
