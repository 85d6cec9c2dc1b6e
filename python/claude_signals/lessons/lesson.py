"""A lesson, and how it reads from and writes to YAML."""

from __future__ import annotations

import difflib
import re
from typing import Any, Literal, Optional, TypedDict, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from claude_signals.base import yamlfiles
from claude_signals.base.errors import SignalsError
from claude_signals.base.text import one_line
from claude_signals.detect.kind import Status
from claude_signals.detect.kinds import KINDS
from claude_signals.patterns.pattern import RemedyRecord

Phase = Literal["", "plan", "implement", "review"]  # Empty for every phase.

# A pattern's lesson has the name of its kind as its type.
TYPES = (*KINDS, "ci_failure", "pr_review_comment", "production_error", "claude", "manual")
STATUSES: tuple[Status, ...] = get_args(Status)
CANDIDATE, ACTIVE, RETIRED = STATUSES
PHASES: tuple[Phase, ...] = get_args(Phase)[1:]
GLOBAL = "global"
RECORDED = "manual"  # The source of a lesson that the person recorded.
LONGEST_LESSON = 2000

_CHOICES = {"type": TYPES, "status": STATUSES, "phase": PHASES, "scope": (GLOBAL, "pai", "project")}
_LISTS = ("relevance_tags", "affected_files")
_OTHER_NAMES = {"tags": "relevance_tags", "files": "affected_files"}
_OPTIONAL = ("phase", "pattern", "remedy", "guard", "retired_because", "held_because", "session_id")
# Were one of these misspelt and passed over, Claude would be told what the person did not mean.
_DECISIVE = ("learning", "status", "scope", "phase", "guard", *_LISTS)


class RemedyFields(TypedDict, total=False):
    failed: str
    worked: str
    change: str


class Lesson(Struct):
    """Only `learning` is ever said to Claude. `summary` and `details` may quote tool output."""

    id: str
    type: str
    summary: str
    learning: str
    status: Status = CANDIDATE
    scope: str = ""  # `project:<path>`, `pai` or `global`.
    project: str = ""
    source: str = ""
    timestamp: str = ""
    details: str = ""
    relevance_tags: list[str] = []
    affected_files: list[str] = []
    phase: Phase = ""
    pattern: Optional[str] = None
    remedy: Optional[RemedyFields] = None
    guard: bool = False
    retired_because: str = ""
    held_because: str = ""  # Why a candidate is not taught unasked.
    session_id: str = ""  # In which Claude wrote it.

    @property
    def is_personal(self) -> bool:
        """Whether it began as the person's own words."""
        is_asked_for = self.source in ("retro", "compound")
        return self.source == RECORDED or (self.type == "manual" and not is_asked_for)

    def public(self, path: str) -> LessonRecord:
        return msgspec.convert({**asdict(self), "path": path}, LessonRecord)

    def to_yaml(self) -> dict[str, Any]:
        return {name: one for name, one in asdict(self).items() if one or name not in _OPTIONAL}


class LessonRecord(Struct, frozen=True, kw_only=True):
    """What programs are given, as JSON or through the Python interface."""

    id: str
    type: str
    summary: str
    learning: str
    status: Status
    scope: str
    project: str
    source: str
    timestamp: str
    details: str
    relevance_tags: list[str]
    affected_files: list[str]
    phase: Phase
    pattern: Optional[str]
    remedy: Optional[RemedyRecord]
    guard: bool
    retired_because: str
    held_because: str
    session_id: str
    path: str


def from_yaml(content: dict[str, Any], path: str, default_id: str) -> Lesson:
    """Return the lesson as its writer meant it. They may have left out anything but the text."""
    given: dict[str, object] = {}
    for key, value in content.items():
        name = field_of(key)
        if problem := _problem_with(content, key, given):
            raise SignalsError(f"{path}: {one_line(str(key), 40)}: {problem}")
        if name in Lesson.__struct_fields__ and value is not None:
            given[name] = _as_meant(name, value)
    defaults = {"id": default_id, "type": "manual", "summary": "", "learning": "", "status": ACTIVE}
    try:
        lesson = msgspec.convert({**defaults, **given}, Lesson)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        raise SignalsError(f"{path}: {place.rstrip('`')}: {_in_plain_words(problem)}.") from None
    if lesson.type == "manual" and "learning" not in given:  # Other summaries quote tool output.
        lesson.learning = lesson.summary
    if not lesson.learning.strip() and not lesson.summary.strip():
        raise SignalsError(f"{path}: learning: expected the lesson's text, found none.")
    if (length := len(" ".join(lesson.learning.split()))) > LONGEST_LESSON:
        limit = f"a lesson has at most {LONGEST_LESSON:,}"
        raise SignalsError(f"{path}: learning: {length:,} characters, and {limit}. Shorten it.")
    lesson.summary = lesson.summary or one_line(lesson.learning, 100)
    return lesson


def field_of(key: object) -> str:
    """Return the field that a key in a file stands for, however it is spelled."""
    name = re.sub(r"[\s-]+", "_", str(key).strip().lower())
    return _OTHER_NAMES.get(name, name)


def _problem_with(content: dict[str, Any], key: str, given: dict[str, object]) -> str:
    name, value = field_of(key), content[key]
    if name in given and name not in _LISTS:
        return f"`{name}` is given twice. Keep one."
    if name not in Lesson.__struct_fields__:
        missing = set(_DECISIVE) - set(map(field_of, content))
        meant = difflib.get_close_matches(name, missing, n=1, cutoff=0.72)
        return f"no such key. Did you mean `{meant[0]}`?" if meant else ""
    if name in ("learning", "summary") and (lost := _cut_off(content, key)):
        return f"YAML takes {one_line(lost, 40)!r} for a comment. Put the whole text in quotes."
    word = str(value).partition(":")[0].strip().lower()
    if name in _CHOICES and value not in (None, "") and word not in _CHOICES[name]:
        return f"expected one of {', '.join(_CHOICES[name])}, found {one_line(str(value), 60)!r}."
    return ""


def _cut_off(content: dict[str, Any], key: str) -> str:
    """Return the end of an unquoted text such as `See issue #42`, which YAML has dropped."""
    comment = yamlfiles.comment_after(content, key)
    ends_a_sentence = str(content[key]).endswith((".", "!", "?"))
    goes_on = re.match(r"#\d" if ends_a_sentence else r"#[^\s#]", comment)
    return comment if goes_on else ""


def _as_meant(name: str, value: object) -> object:
    if name in _LISTS and not isinstance(value, dict):
        items = value if isinstance(value, list) else str(value).split(",")
        texts = [_as_text(item) for item in items if item is not None and str(item).strip()]
        return [one.strip().replace("\\", "/") if isinstance(one, str) else one for one in texts]
    if name == "remedy" and isinstance(value, dict):
        return {part: _as_text(value.get(part) or "") for part in RemedyFields.__annotations__}
    if name in _CHOICES and not str(value).startswith("project:"):
        return str(value).strip().lower()
    return value if name == "guard" else _as_text(value)


def _as_text(value: object) -> object:
    """YAML takes `2024` for a number and `2024-05-01` for a date."""
    return value if isinstance(value, (list, dict)) else str(value)


def _in_plain_words(problem: str) -> str:
    names = {"str": "text", "bool": "true or false", "array": "a list", "object": "`key: value`"}
    problem = problem.replace(" | null", "").replace("Expected", "expected").replace("got", "found")
    return re.sub(r"`(\w+)`", lambda match: names.get(match[1], "`key: value`"), problem)
