"""The lesson files. A file owns its lesson's text and status: a person's edit always stands."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from claude_signals.base import block_yaml, files, paths, yamlfiles
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import snapshot
from claude_signals.base.install import invocation
from claude_signals.base.redaction import redact, redact_all
from claude_signals.base.text import one_line, printable
from claude_signals.lessons import ids
from claude_signals.lessons.lesson import ACTIVE, GLOBAL, Lesson
from claude_signals.patterns import pattern
from claude_signals.store.store import Store

Fields = dict[str, Any]  # Some of a lesson's, by name.

# The fields that a scan keeps current until a person edits them, and those that go with each.
# A field is left alone when it was edited itself, or when the one that it goes with was.
KEPT_CURRENT = {
    "status": ("retired_because", "held_because"),
    "learning": ("summary", "remedy", "details", "source"),
    "affected_files": (),
}
_MASKED = "lesson_masked"
_HEADING = "# Edit freely. Claude is told `learning` while `status` is active.\n"


@dataclass
class LessonFiles:
    """The lessons in one folder or in all, and the files there that cannot be read."""

    lessons: dict[str, Lesson] = field(default_factory=dict)
    paths: dict[str, str] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)  # By path, what is wrong.

    @property
    def problems(self) -> list[str]:
        return list(self.broken.values())


def folder_of(project: str) -> str:
    return snapshot.lessons_folder(project)


def files_in(folder: str) -> list[str]:
    names = (name for name in files.names_in(folder) if not name.startswith("."))
    return [os.path.join(folder, name) for name in names if name.endswith((".yaml", ".yml"))]


def read(store: Store, project: str | None = None) -> LessonFiles:
    """One project's lessons, or with None all of them."""
    if project is None:
        checkouts = (*store.checkouts, *store.cached_keys("project"))
        known = {folder_of(path): store.project(path).folder for path in checkouts}
        names = files.names_in(paths.data_dir("lessons"))
        owners = {one: known.get(one, "") for one in (paths.data_dir("lessons", n) for n in names)}
    else:
        owners = {folder_of(path): project for path in store.project(project).checkouts}
    shelf = LessonFiles()
    for path in files_in(paths.data_dir("lessons")) if project is None else ():
        shelf.broken[path] = f"{path}: a lesson belongs in a project's folder, or in global/."
    for folder, owner in owners.items():
        for path in files_in(folder):
            parsed = _parsed(store, path, owner)
            if "problem" in parsed:
                shelf.broken[path] = parsed["problem"]
                continue
            lesson = _placed(Lesson(**parsed["lesson"]), owner)
            if taken_by := shelf.paths.get(lesson.id):
                shelf.broken[path] = f"{path}: {taken_by} has the same id. Give one another."
            else:
                shelf.lessons[lesson.id], shelf.paths[lesson.id] = lesson, path
    return shelf


def _placed(lesson: Lesson, project: str) -> Lesson:
    """The folder decides: a file may name no project, or have been moved from another's."""
    if project:
        lesson.project = project
        if lesson.scope not in (GLOBAL, "pai"):
            lesson.scope = f"project:{project}"
    return lesson


def read_global(store: Store) -> list[Lesson]:
    """As of the last `read` of each folder, so that no other project's files are looked at."""
    known = {*store.cached_keys("lesson", GLOBAL), *files_in(folder_of(""))}
    parsed = [_parsed(store, path, "") for path in sorted(known) if os.path.exists(path)]
    lessons = [Lesson(**one["lesson"]) for one in parsed if "lesson" in one]
    return [lesson for lesson in lessons if lesson.scope == GLOBAL]


def visible(store: Store, shelf: LessonFiles, project: str | None) -> list[Lesson]:
    """Active ones first, and none of a muted pattern."""
    muted = store.switched_on("mute")
    checkouts = () if project is None else store.project(project).checkouts
    lessons = [
        lesson
        for lesson in shelf.lessons.values()
        if (project is None or lesson.project in checkouts or lesson.scope == GLOBAL)
        and lesson.pattern not in muted
    ]
    return sorted(lessons, key=lambda one: (one.status != ACTIVE, one.project, one.timestamp))


def _parsed(store: Store, path: str, project: str) -> dict[str, Any]:
    """Parsing YAML takes milliseconds a file, so the result is kept until the file changes."""
    stamp = files.stamp(path)
    parsed: dict[str, Any] = store.cached("lesson", path) or {}
    if parsed.get("stamp") == stamp:
        return parsed
    try:
        lesson = Lesson.from_yaml(yamlfiles.load(path), path, _name_of(path))
        if lesson.id.startswith(ids.PREFIX) and lesson.id != _name_of(path):
            twin = os.path.join(os.path.dirname(path), f"{lesson.id}.yaml")
            lesson.id = _name_of(path) if os.path.exists(twin) else lesson.id  # A copied file.
        if os.path.dirname(path) == folder_of(""):
            lesson.scope = GLOBAL
        parsed = {"stamp": stamp, "lesson": vars(redacted(lesson))}
    except SignalsError as error:
        parsed = {"stamp": stamp, "problem": redact(str(error))}
    _remember(store, path, project, parsed)
    return parsed


def _name_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _remember(store: Store, path: str, project: str, parsed: dict[str, Any]) -> None:
    is_global = parsed.get("lesson", {}).get("scope") == GLOBAL
    store.cache("lesson", path, GLOBAL if is_global else project, parsed)


def redacted(lesson: Lesson) -> Lesson:
    """Changes the lesson in place."""
    vars(lesson).update(_masked(vars(lesson)))
    return lesson


def _masked(fields: dict[str, Any]) -> dict[str, Any]:
    return dict(redact_all(fields, lambda text: redact(printable(text))))


def mask_again(store: Store, path: str, mask: Callable[[str], str]) -> bool:
    """Mask a file, unless its words are the person's. False if a secret is left in it."""
    try:
        content = yamlfiles.load(path)
    except SignalsError:
        return True  # `doctor` names it already.
    masked = redact_all(content, mask)
    if masked == content:
        return True
    written = redact_all(as_last_written(store, _name_of(path)), mask)
    words = (name for name in written if name not in ("status", *KEPT_CURRENT["status"]))
    if not written or any((masked.get(name) or "") != (written[name] or "") for name in words):
        return False
    if masked["learning"] != content["learning"] and not content.get("pattern"):
        project = str(content.get("project") or "")
        store.decide(_MASKED, ids.for_text(project, masked["learning"]), project, id=_name_of(path))
    yamlfiles.save_changes(path, content, masked)
    return True


def first_id(store: Store, lesson: Lesson) -> str:
    """The id that the lesson already has, if it is known under another.

    An id follows from the words and the checkout. The words may have been masked since, and the
    checkout may have moved.
    """
    checkouts = store.project(lesson.project).checkouts
    for text_id in (ids.for_text(path, redact(lesson.learning)) for path in checkouts):
        if earlier := store.decisions(_MASKED, text_id):
            return str(earlier[0].data["id"])
    if lesson.pattern or len(checkouts) == 1 or as_last_written(store, lesson.id):
        return lesson.id
    words = ids.for_text("", lesson.learning)
    for written in store.decisions("lesson_written", project=lesson.project):
        if ids.for_text("", written.data.get("learning", "")) == words:
            return written.subject
    return lesson.id


def add(store: Store, lesson: Lesson, even_if_forgotten: bool = False) -> bool:
    """Write a new lesson. False if it was written before: a deleted file stays deleted."""
    path = os.path.join(folder_of(lesson.project), f"{lesson.id}.yaml")
    was_written = as_last_written(store, first_id(store, lesson)) or os.path.exists(aside(path))
    if was_written and not even_if_forgotten:
        return False
    if not os.path.exists(path):
        _write(store, path, lesson)
    note_written(store, lesson, vars(lesson))
    return True


def aside(path: str) -> str:
    """Where the file lies once it is forgotten."""
    return os.path.join(os.path.dirname(path), "forgotten", os.path.basename(path))


def note_written(store: Store, lesson: Lesson, fields: dict[str, Any]) -> None:
    kept = (name for owner, others in KEPT_CURRENT.items() for name in (owner, *others))
    written = {name: fields[name] for name in kept if name in fields}
    store.decide("lesson_written", lesson.id, lesson.project, **_masked(written))


def as_last_written(store: Store, lesson_id: str) -> dict[str, Any]:
    """A field that differs from this was edited by a person."""
    written = store.decisions("lesson_written", lesson_id)
    return {name: value for decision in written for name, value in decision.data.items()}


def _write(store: Store, path: str, lesson: Lesson) -> None:
    files.write_atomic(path, _HEADING + block_yaml.dumps(redacted(lesson).to_yaml()))
    _remember(store, path, lesson.project, {"stamp": files.stamp(path), "lesson": vars(lesson)})


def amend(store: Store, path: str, lesson: Lesson, **changes: object) -> None:
    """Change some fields, and leave the rest of the file and its comments as they are."""
    changes = _masked(changes)
    content = yamlfiles.load(path)
    content.update(changes)
    yamlfiles.save(path, content)
    vars(lesson).update(changes)


def path_of(shelf: LessonFiles, given: str) -> str:
    """Also of a file that cannot be read, so that it can be mended."""
    named = (path for path in shelf.broken if _name_of(path) == given)
    return next(named, "") or shelf.paths[find(shelf, given).id]


def find(shelf: LessonFiles, given: str) -> Lesson:
    """By its id or its pattern's, or a beginning of either that only it has."""
    if given in shelf.lessons:
        return shelf.lessons[given]
    matches = [
        lesson
        for lesson in shelf.lessons.values()
        if begins(given, lesson.id) or begins(given, lesson.pattern or "")
    ]
    if len(matches) != 1:
        problem = "Several lessons match" if matches else "No lesson has the id"
        listing = invocation.command("lessons")
        raise SignalsError(f"{problem} {one_line(given, 40)!r}. `{listing}` lists them.")
    return matches[0]


def begins(given: str, whole_id: str) -> bool:
    """With or without the id's prefix, which alone says nothing."""
    prefix = next(filter(whole_id.startswith, (ids.PREFIX, pattern.PREFIX)), "")
    start = given.removeprefix(prefix)
    return bool(start) and whole_id.startswith(prefix + start)
