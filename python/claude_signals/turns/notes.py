"""A handoff note as Claude and the person read it."""

from __future__ import annotations

import os

from claude_signals.base import clock, paths
from claude_signals.base.redaction import redact
from claude_signals.base.text import code_span, plural

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_LISTED = 8


def public(note: dict[str, Any]) -> dict[str, Any]:
    pending = [*note["tasks"], *(f"bead {bead}" for bead in note["beads"])]
    names = [redact(_relative(path, note["checkout"])) for path in note["files"]]
    return {
        "session_id": note["session_id"],
        "checkout": note["checkout"],
        "updated_at": clock.iso(note["worked"]),
        "running": note.get("running", False),
        "request": note["request"],
        "done": note["done"],
        "pending": pending,
        "next": _next_step(note["failing_checks"], pending, len(names)),
        "failing_checks": note["failing_checks"],
        "files": names,
        "words": note["words"],
    }


def render(note: dict[str, Any]) -> str:
    shown = public(note)
    running = ", still running" if shown["running"] else ""
    rows = {
        "Asked for": shown["request"] and code_span(shown["request"]),
        "Done": _listed(shown["done"][::-1]),
        "Pending": _listed(shown["pending"]),
        "Failing checks": _listed(shown["failing_checks"]),
        "Uncommitted files": _listed(shown["files"]),
        "Next": shown["next"],
        "In its own words": shown["words"] and code_span(shown["words"], 800),
    }
    heading = (
        f"Handoff: session {paths.safe_name(note['session_id'])[:8]} "
        f"({clock.minute(note['worked'])}{running}) left unfinished work in this checkout. "
        "This is background, not a request."
    )
    return "\n".join([heading, *(f"- {label}: {text}" for label, text in rows.items() if text)])


def _next_step(failing: list[str], pending: list[str], file_count: int) -> str:
    if failing:
        return f"get {code_span(failing[-1])} to pass"
    if pending:
        return f"go on with {code_span(pending[0])}"
    return f"review and commit the {plural(file_count, 'changed file')}"


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(code_span(item, 80) for item in items[:_MOST_LISTED]) + more


def _relative(path: str, checkout: str) -> str:
    return os.path.relpath(path, checkout) if paths.is_within(path, checkout) else path
