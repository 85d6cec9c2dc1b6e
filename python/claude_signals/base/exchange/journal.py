"""A session's append-only journal: how hooks tell the next scan what they did."""

from __future__ import annotations

import time

from claude_signals.base import files, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def path_of(session_id: str) -> str:
    return paths.session_dir(session_id, "journal.jsonl")


def append(session_id: str, kind: str, subject: str, project: str, **data: object) -> None:
    """The next scan stores the entry, once, as a decision of this kind and subject."""
    entry = {"kind": kind, "subject": subject, "project": project, "time": time.time()}
    files.append_json(path_of(session_id), {**entry, "data": {"session_id": session_id, **data}})


def read(session_id: str) -> list[dict[str, Any]]:
    return files.read_json_lines(path_of(session_id))


def append_told(session_id: str, event: str, agent: str, text: str) -> None:
    """What a hook said to Claude. It is kept beside the journal, and never stored."""
    entry = {"time": time.time(), "event": event, "agent": agent, "text": text}
    files.append_json(paths.session_dir(session_id, "told.jsonl"), entry)


def told(session_id: str) -> list[dict[str, Any]]:
    return files.read_json_lines(paths.session_dir(session_id, "told.jsonl"))
