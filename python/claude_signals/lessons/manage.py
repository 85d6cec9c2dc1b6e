"""What a person does to lessons: learn, forget, guard."""

from __future__ import annotations

import os
from collections.abc import Sequence

from msgspec.structs import replace

from claude_signals.base import files, paths, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import announcements
from claude_signals.base.install import invocation
from claude_signals.base.redaction import redact
from claude_signals.base.settings.config import Config
from claude_signals.base.text import printable
from claude_signals.detect.kind import Advice, BeforeCommand
from claude_signals.lessons import ids, library, own_remedies, proposals, publish, rules
from claude_signals.lessons.lesson import ACTIVE, GLOBAL, LONGEST_LESSON, PHASES, RECORDED, Lesson
from claude_signals.lessons.library import Fields
from claude_signals.patterns import catalog
from claude_signals.store.store import Store


def learn(
    store: Store,
    config: Config,
    project: str,
    text: str,
    tags: Sequence[str] = (),
    affected_files: Sequence[str] = (),
    phase: str = "",
) -> Lesson:
    """Record a lesson and return it. With an empty `project` it is global."""
    text = _checked(text)
    lesson = proposals.manual(project, text, RECORDED)
    lesson.id = library.first_id(store, lesson)
    lesson.scope = (
        projects.scope_of(project, config["scope_rules.pai_paths"]) if project else GLOBAL
    )
    lesson.affected_files = proposals.files_named_in(text, project)
    return _record(store, lesson, _options(project, tags, affected_files, phase))


def learn_remedy(
    store: Store,
    given: str,
    text: str,
    tags: Sequence[str] = (),
    affected_files: Sequence[str] = (),
    phase: str = "",
) -> Lesson:
    """Make the person's words the remedy of a pattern, and return its lesson."""
    if given.startswith(ids.PREFIX):
        given = library.find(library.read(store), given).pattern or given
    pattern = catalog.find(store, given)
    text = _checked(text)
    learning = _checked(own_remedies.as_lesson(pattern, text))
    found = library.read(store, pattern.project)
    lesson_id = own_remedies.stances(store, found, [pattern])[pattern.id].lesson_id
    lesson = proposals.from_pattern(lesson_id, pattern, Advice(text=learning))
    lesson.project, lesson.scope, lesson.source = pattern.project, pattern.scope, RECORDED
    failed = pattern.remedy.failed if pattern.remedy else pattern.command
    words: Fields = {
        "learning": learning,
        "source": RECORDED,
        "remedy": {"failed": failed, "worked": "", "change": text},
    }
    return _record(store, lesson, words | _options(pattern.project, tags, affected_files, phase))


def reversed_by(store: Store, text: str, project: str) -> list[Lesson]:
    """Return the person's own lessons of which the text says the opposite. They stay active."""
    recorded = proposals.recorded_rules(library.read(store, project).lessons.values())
    opposed = rules.Index(recorded).reversed_by(rules.meaning_of(text))
    return [recorded[rule] for rule in opposed if rule.text != text]


def _checked(text: str) -> str:
    text = redact(printable(text)).strip()
    if not text:
        raise SignalsError("There is no text to learn. Say what Claude should know next time.")
    if len(text) > LONGEST_LESSON:
        raise SignalsError(f"A lesson has at most {LONGEST_LESSON:,} characters. Shorten it.")
    return text


def _options(project: str, tags: Sequence[str], named: Sequence[str], phase: str) -> Fields:
    """Return the fields that the person has given."""
    if phase not in ("", *PHASES):
        raise SignalsError(f"{phase!r} is no phase. Give one of {', '.join(PHASES)}.")
    affected = [_within(project, path) for path in named]
    given = {"relevance_tags": list(tags), "affected_files": affected, "phase": phase}
    return {name: value for name, value in given.items() if value}


def _record(store: Store, lesson: Lesson, given: Fields) -> Lesson:
    """Write the lesson with the given fields. If it exists, give it those and make it active."""
    found = library.read(store, lesson.project)
    if known := found.lessons.get(lesson.id):
        own = {"source": RECORDED, **_without_reasons(known), **given}
        library.amend(store, found.paths[known.id], known, status=ACTIVE, **own)
        return known
    for path, problem in found.broken.items():
        if library.name_of(path) == lesson.id:
            raise SignalsError(f"{problem} That file holds this lesson: mend or delete it.")
    if lesson.id in store.switched_on("forget", lesson.project):
        store.decide("forget", lesson.id, lesson.project, undone=True)
    lesson = replace(lesson, **given)
    library.add(store, lesson, even_if_forgotten=True)
    return lesson


def _without_reasons(lesson: Lesson) -> Fields:
    return {name: "" for name in ("held_because", "retired_because") if getattr(lesson, name)}


def _within(project: str, path: str) -> str:
    """From the top of the project, however it was typed, so that it holds in any worktree."""
    if not project or not os.path.exists(path):
        return path
    absolute = os.path.realpath(path)
    checkout = projects.checkout_of(absolute) or project
    is_inside = paths.is_within(absolute, checkout) and projects.project_of(checkout) == project
    return os.path.relpath(absolute, checkout) if is_inside else absolute


def activate(store: Store, given: str) -> Lesson:
    """Accept a candidate as it reads now. Its remedy may then be suggested everywhere."""
    found = library.read(store)
    lesson = library.find(found, given)
    if not lesson.learning.strip():
        edit = invocation.command(f"lessons edit {lesson.id}")
        raise SignalsError(f"{lesson.id} has no `learning` to tell Claude. Write one: {edit}")
    for pattern in catalog.load(store, lesson.project, with_muted=True):
        if pattern.id == lesson.pattern:
            catalog.accept_remedy(store, pattern)
    library.amend(store, found.paths[lesson.id], lesson, status=ACTIVE, **_without_reasons(lesson))
    return lesson


def forget(store: Store, given: str) -> Lesson:
    """Move the lesson's file aside, so that `remember` can bring it back with its edits."""
    found = library.read(store)
    lesson = library.find(found, given)
    path = found.paths[lesson.id]
    store.decide("forget", lesson.id, lesson.project, path=path)
    files.make_dir(os.path.dirname(library.aside(path)))
    os.replace(path, library.aside(path))
    announcements.withdraw(lesson.id)
    return lesson


def remember(store: Store, given: str) -> str:
    """Returns the whole id."""
    matches = [one for one in store.switched_on("forget") if library.begins(given, one)]
    lesson_id = matches[0] if len(matches) == 1 else given
    forgotten = store.decisions("forget", lesson_id)[-1:]
    path = forgotten[0].data.get("path", "") if forgotten else ""
    if not path or not os.path.exists(library.aside(path)):
        raise SignalsError(f"{lesson_id} is not among the forgotten lessons. Give its whole id.")
    os.replace(library.aside(path), path)
    store.decide("forget", lesson_id, forgotten[0].project, undone=True)
    return lesson_id


def guard(
    store: Store, given: str, on: bool, command: str = ""
) -> tuple[Lesson, BeforeCommand | None]:
    """Return the lesson, which a guard also makes active, and what its guard refuses."""
    found = library.read(store)
    lesson = library.find(found, given)
    changes: dict[str, object] = {"guard": True, "status": ACTIVE} if on else {"guard": False}
    if command:
        lesson.remedy = lesson.remedy or {"failed": "", "worked": "", "change": ""}
        lesson.remedy["failed"] = redact(command)
        changes["remedy"] = lesson.remedy
    patterns = {one.id: one for one in catalog.load(store, lesson.project, with_muted=True)}
    refused = publish.guard_of(lesson, patterns.get(lesson.pattern or "")) if on else None
    if on and not refused:
        example = invocation.command(f"lessons guard {lesson.id} --command 'npm install'")
        raise SignalsError(f"{lesson.id} names no shell command to refuse. Name one: {example}")
    library.amend(store, found.paths[lesson.id], lesson, **changes)
    return lesson, refused
