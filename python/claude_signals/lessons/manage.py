"""What a person does to lessons: learn, forget, guard."""

from __future__ import annotations

import os
from collections.abc import Sequence

from claude_signals.base import files, paths, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import announcements
from claude_signals.base.install import invocation
from claude_signals.base.redaction import redact
from claude_signals.base.settings.config import Config
from claude_signals.base.text import printable
from claude_signals.lessons import capture, library, proposals, publish
from claude_signals.lessons.lesson import ACTIVE, GLOBAL, LONGEST_LESSON, PHASES, Lesson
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
    """With an empty `project` the lesson is global."""
    text = redact(printable(text)).strip()
    if not text:
        raise SignalsError("There is no text to learn. Say what Claude should know next time.")
    if len(text) > LONGEST_LESSON:
        raise SignalsError(f"A lesson has at most {LONGEST_LESSON:,} characters. Shorten it.")
    if phase not in ("", *PHASES):
        raise SignalsError(f"{phase!r} is no phase. Give one of {', '.join(PHASES)}.")
    lesson = proposals.manual(project, text, capture.RECORDED)
    lesson.scope = (
        projects.scope_of(project, config["scope_rules.pai_paths"]) if project else GLOBAL
    )
    lesson.relevance_tags, lesson.phase = list(tags), phase
    named = [_within(project, path) for path in affected_files]
    lesson.affected_files = named or _files_named_in(text, project)
    shelf = library.read(store, project)
    if known := shelf.lessons.get(lesson.id):
        given = {"relevance_tags": list(tags), "affected_files": named, "phase": phase}
        changes = {name: value for name, value in given.items() if value}
        library.amend(store, shelf.paths[known.id], known, status=ACTIVE, **changes)
        return known
    if problem := shelf.broken.get(os.path.join(library.folder_of(project), f"{lesson.id}.yaml")):
        raise SignalsError(f"{problem} That file holds this lesson: mend or delete it.")
    library.add(store, lesson, even_if_forgotten=True)
    return lesson


def _within(project: str, path: str) -> str:
    """From the top of the project, however it was typed, so that it holds in any worktree."""
    if not project or not os.path.exists(path):
        return path
    absolute = os.path.realpath(path)
    checkout = projects.checkout_of(absolute) or project
    is_inside = paths.is_within(absolute, checkout) and projects.project_of(checkout) == project
    return os.path.relpath(absolute, checkout) if is_inside else absolute


def _files_named_in(text: str, project: str) -> list[str]:
    words = (word.strip("`'\"(),;:@").rstrip(".") for word in text.split())
    names = (word for word in words if ("." in word or "/" in word) and word[0] not in "/~")
    return [path for path in dict.fromkeys(names) if os.path.isfile(os.path.join(project, path))]


def activate(store: Store, given: str) -> Lesson:
    """Accept a candidate as it reads now. Its remedy may then be suggested everywhere."""
    shelf = library.read(store)
    lesson = library.find(shelf, given)
    if not lesson.learning.strip():
        edit = invocation.command(f"lessons edit {lesson.id}")
        raise SignalsError(f"{lesson.id} has no `learning` to tell Claude. Write one: {edit}")
    for pattern in catalog.load(store, lesson.project, with_muted=True):
        if pattern.id == lesson.pattern:
            catalog.accept_remedy(store, pattern)
    reasons = {name: "" for name in ("held_because", "retired_because") if getattr(lesson, name)}
    library.amend(store, shelf.paths[lesson.id], lesson, status=ACTIVE, **reasons)
    return lesson


def forget(store: Store, given: str) -> Lesson:
    """The file is moved aside, so that `remember` can bring it back with its edits."""
    shelf = library.read(store)
    lesson = library.find(shelf, given)
    path = shelf.paths[lesson.id]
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


def guard(store: Store, given: str, on: bool, command: str = "") -> Lesson:
    """Guarding a lesson also makes it active."""
    shelf = library.read(store)
    lesson = library.find(shelf, given)
    changes: dict[str, object] = {"guard": True, "status": ACTIVE} if on else {"guard": False}
    if command:
        lesson.remedy = {"worked": "", "change": "", **(lesson.remedy or {})}
        lesson.remedy["failed"] = redact(command)
        changes["remedy"] = lesson.remedy
    patterns = {one.id: one for one in catalog.load(store, lesson.project, with_muted=True)}
    if on and not publish.guard_of(lesson, patterns.get(lesson.pattern or "")):
        example = invocation.command(f"lessons guard {lesson.id} --command 'npm install'")
        raise SignalsError(f"{lesson.id} names no shell command to refuse. Name one: {example}")
    library.amend(store, shelf.paths[lesson.id], lesson, **changes)
    return lesson
