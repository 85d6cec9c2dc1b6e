"""The lesson files. A file owns its lesson's text and status: a person's edit always stands."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

from claude_signals import files, invocation, paths, projects, yamlfiles
from claude_signals.errors import SignalsError
from claude_signals.lessons.ids import PREFIX
from claude_signals.lessons.lesson import GLOBAL, Lesson
from claude_signals.redaction import redact
from claude_signals.store.store import PROJECT, Store
from claude_signals.text import one_line, printable

_HEADING = "# Edit freely. Claude is told `learning` while `status` is active.\n"


@dataclass
class Shelf:
    """The lessons in one folder or in all, and the files there that cannot be read."""

    lessons: dict[str, Lesson] = field(default_factory=dict)
    paths: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def folder_of(project: str) -> str:
    return paths.data_dir("lessons", projects.key_of(project) if project else GLOBAL)


def files_in(folder: str) -> list[str]:
    names = (name for name in files.names_in(folder) if not name.startswith("."))
    return [os.path.join(folder, name) for name in names if name.endswith((".yaml", ".yml"))]


def read(store: Store, project: str | None = None) -> Shelf:
    """One project's lessons, or with None all of them."""
    if project is None:
        known = {folder_of(one): one for one in store.projects()}
        names = files.names_in(paths.data_dir("lessons"))
        owners = {one: known.get(one, "") for one in (paths.data_dir("lessons", n) for n in names)}
    else:
        owners = {folder_of(project): project}
    shelf = Shelf()
    for folder, owner in owners.items():
        for path in files_in(folder):
            parsed = _parsed(store, path, owner)
            if "problem" in parsed:
                shelf.problems.append(parsed["problem"])
            else:
                lesson = Lesson(**parsed["lesson"])
                shelf.lessons[lesson.id], shelf.paths[lesson.id] = lesson, path
    return shelf


def _parsed(store: Store, path: str, project: str) -> dict[str, Any]:
    """Parsing YAML takes milliseconds a file, so the result is kept until the file changes."""
    stamp = files.stamp(path)
    parsed: dict[str, Any] = store.cached("lesson", path) or {}
    if parsed.get("stamp") == stamp:
        return parsed
    try:
        name = os.path.splitext(os.path.basename(path))[0]
        lesson = Lesson.from_yaml(yamlfiles.load(path), path, name)
        lesson.project = lesson.project or project
        lesson.scope = lesson.scope or (f"project:{project}" if project else GLOBAL)
        parsed = {"stamp": stamp, "lesson": vars(_redacted(lesson))}
    except SignalsError as error:
        parsed = {"stamp": stamp, "problem": redact(str(error))}
    store.cache("lesson", path, parsed.get("lesson", {}).get("project", project), parsed)
    return parsed


def _redacted(lesson: Lesson) -> Lesson:
    for name in ("summary", "learning", "details", "source"):
        setattr(lesson, name, redact(printable(getattr(lesson, name))))
    return lesson


def add(store: Store, lesson: Lesson) -> bool:
    """Write a new lesson. False if it was written before: a deleted file stays deleted."""
    path = os.path.join(folder_of(lesson.project), f"{lesson.id}.yaml")
    if store.decisions("lesson_written", lesson.id) or store.decisions("forget", lesson.id):
        return False
    if not os.path.exists(path):
        _write(store, path, lesson)
    store.decide("lesson_written", lesson.id, lesson.project, status=lesson.status)
    return True


def _write(store: Store, path: str, lesson: Lesson) -> None:
    files.write_atomic(path, _HEADING + yamlfiles.dumps(_redacted(lesson).to_yaml()))
    parsed = {"stamp": files.stamp(path), "lesson": vars(lesson)}
    store.cache("lesson", path, lesson.project, parsed)


def amend(store: Store, path: str, lesson: Lesson, **changes: object) -> None:
    """Change some fields, and leave the rest of the file and its comments as they are."""
    content = yamlfiles.load(path)
    content.update(changes)
    yamlfiles.save(path, content)
    vars(lesson).update(changes)
    store.mark(PROJECT, lesson.project)


def find(shelf: Shelf, given: str) -> Lesson:
    """By its id, a beginning that only it has, or the id of its pattern."""
    if given in shelf.lessons:
        return shelf.lessons[given]
    start = given if given.startswith(PREFIX) else PREFIX + given
    matches = [
        lesson
        for lesson in shelf.lessons.values()
        if lesson.pattern == given or (start != PREFIX and lesson.id.startswith(start))
    ]
    if len(matches) != 1:
        problem = "Several lessons match" if matches else "No lesson has the id"
        listing = invocation.command("lessons --all")
        raise SignalsError(f"{problem} {one_line(given, 40)!r}. `{listing}` lists them.")
    return matches[0]
