"""A lesson, and how it reads from and writes to YAML."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Optional

import msgspec

from claude_signals.base.errors import SignalsError
from claude_signals.base.text import one_line
from claude_signals.detect.kinds import KINDS
from claude_signals.patterns.pattern import RemedyRecord

# A pattern's lesson has the name of its kind as its type.
TYPES = (*KINDS, "ci_failure", "pr_review_comment", "production_error", "manual")
CANDIDATE, ACTIVE, RETIRED = STATUSES = ("candidate", "active", "retired")
PHASES = ("plan", "implement", "review")
GLOBAL = "global"
LONGEST_LESSON = 2000


@dataclass
class Lesson:
    """Only `learning` is ever said to Claude. `summary` and `details` may quote tool output."""

    id: str
    type: str
    summary: str
    learning: str
    status: str = CANDIDATE
    scope: str = ""  # `project:<path>`, `pai` or `global`.
    project: str = ""
    source: str = ""
    timestamp: str = ""
    details: str = ""
    relevance_tags: list[str] = field(default_factory=list)
    affected_files: list[str] = field(default_factory=list)
    phase: str = ""  # Empty for every phase.
    pattern: str | None = None
    remedy: dict[str, str] | None = None
    guard: bool = False
    retired_because: str = ""
    held_because: str = ""  # Why a candidate's remedy is not taught unasked.

    @classmethod
    def from_yaml(cls, content: dict[str, Any], path: str, default_id: str) -> Lesson:
        """A person may have left out anything but the text."""
        lesson = cls(default_id, "manual", "", "", ACTIVE)
        for name, default in vars(lesson).items():
            if content.get(name) is not None:
                setattr(lesson, name, _checked(name, content[name], default, path))
        if not lesson.learning.strip() and not lesson.summary.strip():
            raise SignalsError(f"{path}: learning: expected the lesson's text, found none.")
        lesson.summary = lesson.summary or one_line(lesson.learning, 100)
        return lesson

    def public(self, path: str) -> LessonRecord:
        return msgspec.convert({**vars(self), "path": path}, LessonRecord)

    def to_yaml(self) -> dict[str, Any]:
        optional = ("phase", "pattern", "remedy", "guard", "retired_because", "held_because")
        return {name: value for name, value in vars(self).items() if value or name not in optional}


class LessonRecord(msgspec.Struct, frozen=True, kw_only=True):
    """What programs are given, as JSON or through the Python interface."""

    id: str
    type: str
    summary: str
    learning: str
    status: str
    scope: str
    project: str
    source: str
    timestamp: str
    details: str
    relevance_tags: list[str]
    affected_files: list[str]
    phase: str
    pattern: Optional[str]
    remedy: Optional[RemedyRecord]
    guard: bool
    retired_because: str
    held_because: str
    path: str


def _checked(name: str, value: object, default: object, path: str) -> object:
    choices = {"type": TYPES, "status": STATUSES, "phase": ("", *PHASES)}.get(name)
    if choices:
        if value in choices:
            return str(value)
        expected = "one of " + ", ".join(filter(None, choices))
    elif isinstance(default, list):
        if isinstance(value, (list, str)):
            return [str(item) for item in value] if isinstance(value, list) else [str(value)]
        expected = "a list"
    elif name == "remedy":
        if isinstance(value, dict):
            return {part: str(value.get(part, "")) for part in ("failed", "worked", "change")}
        expected = "failed, worked and change"
    elif name == "guard":
        if isinstance(value, bool):
            return value
        expected = "true or false"
    elif isinstance(value, (list, dict)):
        expected = "text"
    else:
        return str(value)
    raise SignalsError(f"{path}: {name}: expected {expected}, found {one_line(repr(value), 60)}.")
