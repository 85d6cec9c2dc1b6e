"""A session's append-only journal: how hooks tell the next scan what they did."""

from __future__ import annotations

import time

from claude_signals.base import files, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    class Entry(TypedDict):
        kind: str
        subject: str
        project: str
        time: float
        data: dict[str, Any]  # Its keys depend on the kind.

    class Told(TypedDict):
        time: float
        event: str
        agent: str
        text: str


def path_of(session_id: str) -> str:
    return paths.session_dir(session_id, "journal.jsonl")


def append(session_id: str, kind: str, subject: str, project: str, **data: object) -> None:
    """Add an entry. The next scan stores it, once, as a decision of this kind and subject."""
    entry = {"kind": kind, "subject": subject, "project": project, "time": time.time()}
    files.append_json(path_of(session_id), {**entry, "data": {"session_id": session_id, **data}})


def read(session_id: str) -> list[Entry]:
    entries: list[Any] = files.read_json_lines(path_of(session_id))
    return entries


def append_told(session_id: str, event: str, agent: str, text: str) -> None:
    """Keep what a hook said to Claude. It stays beside the journal, and is never stored."""
    entry: Told = {"time": time.time(), "event": event, "agent": agent, "text": text}
    files.append_json(paths.session_dir(session_id, "told.jsonl"), entry)


def told(session_id: str) -> list[Told]:
    entries: list[Any] = files.read_json_lines(paths.session_dir(session_id, "told.jsonl"))
    return entries
