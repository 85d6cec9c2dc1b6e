"""The lesson files. A file owns its lesson's text and status: a person's edit always stands."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Optional

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from claude_signals.base import block_yaml, files, paths, yamlfiles
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import snapshot
from claude_signals.base.install import invocation
from claude_signals.base.redaction import redact, redact_all
from claude_signals.base.text import one_line, printable
from claude_signals.lessons import ids
from claude_signals.lessons.lesson import ACTIVE, GLOBAL, RECORDED, Lesson, field_of, from_yaml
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
_READER = 2  # Raise it when a file comes to be read otherwise, so that all are parsed again.
_HEADING = "# Edit freely. Claude is told `learning` while `status` is active.\n"


@dataclass
class LessonFiles:
    """The lessons in one folder or in all, and the files there that cannot be read."""

    lessons: dict[str, Lesson] = field(default_factory=dict)
    paths: dict[str, str] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)  # By path, what is wrong.
    remarks: list[str] = field(default_factory=list)  # On files that are read all the same.

    @property
    def problems(self) -> list[str]:
        return list(self.broken.values())


class _Parsed(Struct):
    stamp: str = ""
    lesson: Optional[Lesson] = None  # noqa: UP045 (msgspec evaluates it on Python 3.9)
    problem: str = ""
    remarks: list[str] = []
    reader: int = 0


def folder_of(project: str) -> str:
    return snapshot.lessons_folder(project)


def files_in(folder: str) -> list[str]:
    names = (name for name in files.names_in(folder) if not name.startswith("."))
    return [os.path.join(folder, name) for name in names if name.endswith((".yaml", ".yml"))]


def read(store: Store, project: str | None = None) -> LessonFiles:
    """Return one project's lessons, or with None all of them."""
    if project is None:
        checkouts = (*store.checkouts, *store.cached_keys("project"))
        known = {folder_of(path): store.project(path).folder for path in checkouts}
        names = files.names_in(paths.data_dir("lessons"))
        owners = {one: known.get(one, "") for one in (paths.data_dir("lessons", n) for n in names)}
    else:
        owners = {folder_of(path): project for path in store.project(project).checkouts}
    found = LessonFiles()
    for path in files_in(paths.data_dir("lessons")) if project is None else ():
        found.broken[path] = f"{path}: a lesson belongs in a project's folder, or in global/."
    for folder, owner in owners.items():
        for path in _misnamed_in(folder):
            found.broken[path] = f"{path}: the name of a lesson's file must end in .yaml."
        for path in files_in(folder):
            parsed = _parsed(store, path, owner)
            found.remarks += parsed.remarks
            if parsed.lesson is None:
                found.broken[path] = parsed.problem
            elif taken_by := found.paths.get(parsed.lesson.id):
                found.broken[path] = f"{path}: {taken_by} has the same id. Give one another."
            else:
                lesson = _placed(parsed.lesson, owner)
                found.lessons[lesson.id], found.paths[lesson.id] = lesson, path
    return found


def _misnamed_in(folder: str) -> list[str]:
    """Return the files that Windows saves as `a.yaml.txt` or `A.YAML`."""
    endings = (".yaml.txt", ".yml.txt", ".YAML", ".YML")
    return [os.path.join(folder, name) for name in files.names_in(folder) if name.endswith(endings)]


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
    lessons = (_parsed(store, path, "").lesson for path in sorted(known) if os.path.exists(path))
    return [lesson for lesson in lessons if lesson and lesson.scope == GLOBAL]


def visible(store: Store, found: LessonFiles, project: str | None) -> list[Lesson]:
    """Return the lessons, active ones first, and none of a muted pattern."""
    muted = store.switched_on("mute")
    checkouts = () if project is None else store.project(project).checkouts
    lessons = [
        lesson
        for lesson in found.lessons.values()
        if (project is None or lesson.project in checkouts or lesson.scope == GLOBAL)
        and lesson.pattern not in muted
    ]
    return sorted(lessons, key=lambda one: (one.status != ACTIVE, one.project, one.timestamp))


def _parsed(store: Store, path: str, project: str) -> _Parsed:
    """Parsing YAML takes milliseconds a file, so the result is kept until the file changes."""
    stamp = files.stamp(path)
    kept = store.cached("lesson", path) or {}
    if (kept.get("stamp"), kept.get("reader")) == (stamp, _READER):
        return msgspec.convert(kept, _Parsed)
    try:
        content = yamlfiles.load(path)
        lesson = from_yaml(content, path, name_of(path))
        if lesson.id.startswith(ids.PREFIX) and lesson.id != name_of(path):
            twin = os.path.join(os.path.dirname(path), f"{lesson.id}.yaml")
            lesson.id = name_of(path) if os.path.exists(twin) else lesson.id  # A copied file.
        if os.path.dirname(path) == folder_of(""):
            lesson.scope = GLOBAL
        parsed = _Parsed(stamp, redacted(lesson), remarks=_remarks(path, content, lesson))
    except SignalsError as error:
        parsed = _Parsed(stamp, problem=redact(str(error)))
    _remember(store, path, project, parsed)
    return parsed


def _remarks(path: str, content: Fields, lesson: Lesson) -> list[str]:
    unknown = [str(key) for key in content if field_of(key) not in Lesson.__struct_fields__]
    remarks = [f"{one_line(key, 40)}: no such key, so it has no effect." for key in unknown]
    if lesson.status == ACTIVE and not lesson.learning.strip():
        remarks.append("learning: there is none, so Claude is told nothing.")
    return [redact(f"{path}: {remark}") for remark in remarks]


def name_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _remember(store: Store, path: str, project: str, parsed: _Parsed) -> None:
    parsed.reader = _READER
    is_global = parsed.lesson and parsed.lesson.scope == GLOBAL
    store.cache("lesson", path, GLOBAL if is_global else project, parsed)


def redacted(lesson: Lesson) -> Lesson:
    """Mask the lesson in place, and return it."""
    _set(lesson, _masked(asdict(lesson)))
    return lesson


def _set(lesson: Lesson, fields: Fields) -> None:
    for name, value in fields.items():
        setattr(lesson, name, value)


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
    written = redact_all(as_last_written(store, name_of(path)), mask)
    words = (name for name in written if name not in ("status", *KEPT_CURRENT["status"]))
    if not written or any((masked.get(name) or "") != (written[name] or "") for name in words):
        return False
    if masked["learning"] != content["learning"] and not content.get("pattern"):
        project = str(content.get("project") or "")
        store.decide(_MASKED, ids.for_text(project, masked["learning"]), project, id=name_of(path))
    yamlfiles.save_changes(path, content, masked)
    return True


def first_id(store: Store, lesson: Lesson) -> str:
    """Return the id that the lesson already has, if it is known under another.

    An id follows from the words and the checkout. The words may have been masked since, and the
    checkout may have moved.
    """
    checkouts = store.project(lesson.project).checkouts
    for text_id in (ids.for_text(path, redact(lesson.learning)) for path in checkouts):
        if earlier := store.decisions(_MASKED, text_id):
            return str(earlier[0].data["id"])
    if lesson.pattern or len(checkouts) == 1 or as_last_written(store, lesson.id):
        return lesson.id
    return _ids_by_words(store, lesson.project).get(ids.for_text("", lesson.learning), lesson.id)


@lru_cache(maxsize=1)  # What is written later in the same run has today's id.
def _ids_by_words(store: Store, project: str) -> dict[str, str]:
    written = reversed(store.decisions("lesson_written", project=project))
    return {ids.for_text("", one.data.get("learning", "")): one.subject for one in written}


def add(store: Store, lesson: Lesson, even_if_forgotten: bool = False) -> bool:
    """Write a new lesson. False if it was written before: a deleted file stays deleted."""
    path = os.path.join(folder_of(lesson.project), f"{lesson.id}.yaml")
    was_written = as_last_written(store, first_id(store, lesson)) or os.path.exists(aside(path))
    if was_written and not even_if_forgotten:
        return False
    if not os.path.exists(path):
        _write(store, path, lesson)
    note_written(store, lesson, asdict(lesson))
    return True


def aside(path: str) -> str:
    """Return where the file lies once it is forgotten."""
    return os.path.join(os.path.dirname(path), "forgotten", os.path.basename(path))


def note_written(store: Store, lesson: Lesson, fields: dict[str, Any]) -> None:
    kept = (name for owner, others in KEPT_CURRENT.items() for name in (owner, *others))
    written = {name: fields[name] for name in kept if name in fields}
    store.decide("lesson_written", lesson.id, lesson.project, **_masked(written))


def as_last_written(store: Store, lesson_id: str) -> dict[str, Any]:
    """Return the fields as Signals last wrote them. One that differs was edited by a person."""
    written = store.decisions("lesson_written", lesson_id)
    return {name: value for decision in written for name, value in decision.data.items()}


def edited_remedy(lesson: Lesson, written: Fields) -> dict[str, str]:
    """Return what the person has put under `remedy`, as `change` or as `worked`."""
    ours = written.get("remedy") or {}
    theirs = {part: str(text) for part, text in (lesson.remedy or {}).items() if written and text}
    theirs.pop("failed", "")  # That only names the command, for a guard.
    return {part: text for part, text in theirs.items() if text != ours.get(part)}


def has_own_words(lesson: Lesson, written: Fields) -> bool:
    """Return whether the person recorded the lesson, or has edited its text or its remedy."""
    is_edited = lesson.learning != written.get("learning", lesson.learning)
    return lesson.source == RECORDED or is_edited or bool(edited_remedy(lesson, written))


def is_the_persons(lesson: Lesson, written: Fields) -> bool:
    """Return whether they wrote it, set its status, guarded it or made it global."""
    is_backed = lesson.status != written.get("status") or lesson.guard or lesson.scope == GLOBAL
    return is_backed or has_own_words(lesson, written)


def _write(store: Store, path: str, lesson: Lesson) -> None:
    files.write_atomic(path, _HEADING + block_yaml.dumps(redacted(lesson).to_yaml()))
    _remember(store, path, lesson.project, _Parsed(files.stamp(path), lesson))


def amend(store: Store, path: str, lesson: Lesson, **changes: object) -> None:
    """Change some fields, and leave the rest of the file and its comments as they are."""
    changes = _masked(changes)
    content = yamlfiles.load(path)
    spelled = {field_of(key): key for key in content}
    content.update({spelled.get(name, name): value for name, value in changes.items()})
    yamlfiles.save(path, content)
    _set(lesson, changes)


def path_of(found: LessonFiles, given: str) -> str:
    """Also of a file that cannot be read, so that it can be mended."""
    named = (path for path in found.broken if name_of(path) == given)
    return next(named, "") or found.paths[find(found, given).id]


def find(found: LessonFiles, given: str) -> Lesson:
    """By its id or its pattern's, or a beginning of either that only it has."""
    if given in found.lessons:
        return found.lessons[given]
    matches = [
        lesson
        for lesson in found.lessons.values()
        if begins(given, lesson.id) or begins(given, lesson.pattern or "")
    ]
    if len(matches) != 1:
        problem = "Several lessons match" if matches else "No lesson has the id"
        listing = invocation.command("lessons")
        raise SignalsError(f"{problem} {one_line(given, 40)!r}. `{listing}` lists them.")
    return matches[0]


def begins(given: str, whole_id: str) -> bool:
    """Return whether the id starts so, with or without its prefix, which alone says nothing."""
    prefix = next(filter(whole_id.startswith, (ids.PREFIX, pattern.PREFIX)), "")
    start = given.removeprefix(prefix)
    return bool(start) and whole_id.startswith(prefix + start)
