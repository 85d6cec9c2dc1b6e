"""What every hook that delivers lessons shares. Standard library only."""

from __future__ import annotations

import json
import os
from functools import lru_cache

from claude_signals.base import files, paths
from claude_signals.base.exchange import snapshot
from claude_signals.base.text import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from claude_signals.base.exchange.call import HookCall

    class Entry(TypedDict, total=False):
        """A lesson as `lessons.publish` writes it into the snapshot."""

        id: str
        pattern: str | None
        text: str  # Empty in a hint for an error of which nothing is to be said.
        is_vetted: bool  # Missing from what release 0.1.0 published.
        rests_on: dict[str, bool]  # Whether each of these paths existed when it was published.
        # In the briefing; `files` also for a lesson that is told when one is touched.
        weight: float
        is_personal: bool
        tags: list[str]
        files: list[str]
        phase: str
        # In hints and guards, with the fields of `OnError` or `BeforeCommand`.
        reminder: str
        is_own: bool
        commands: list[str]
        words: list[str]
        unless: list[str]
        unless_checked: str
        expression: str
        matches: str


LISTS = ("briefing", "files", "guards", "commits")  # The snapshot's parts that list lessons.
_INHERITED = "inherited"
_INHERITED_BYTES = 4 * 1024 * 1024


def published(call: HookCall, part: str) -> list[Entry]:
    """Return the project's lessons, then the global ones."""
    return [
        entry
        for project in (call.project, "")
        for entry in snapshot.read(part, project).get("lessons", [])
        if has_passed_the_gate(entry, project)
    ]


def publish_flags() -> None:
    """Raise what lets a shim see, without Python, that no project has work for it."""
    settings = [files.read_json(path).get("values", {}) for path in snapshot.everywhere("settings")]
    is_off = bool(settings) and not any(one.get("memory.enabled", True) for one in settings)
    snapshot.set_flag("memory-off", is_off)
    for part in LISTS:
        snapshot.set_flag(part, not is_off and bool(snapshot.everywhere(part)))


def has_passed_the_gate(entry: Entry, project: str) -> bool:
    """Return whether it may be told. Release 0.1.0 published lessons without the gate."""
    if entry.get("is_vetted") or entry.get("is_personal") or not project:
        return True
    from claude_signals.lessons.delivery import regating

    return regating.may_be_told(entry["id"], entry["text"], project)


def is_on(call: HookCall, hook: str) -> bool:
    return call.settings["memory.enabled"] and not call.opted_out(hook)


def _context(call: HookCall) -> str:
    return paths.session_dir(call.session_id, "said-" + paths.safe_name(call.agent or "main"))


def first_time(call: HookCall, text: str) -> bool:
    """Return True once for each text in a context, even when hooks for parallel calls race."""
    return files.claim(f"{_context(call)}/{short_hash(text)}") and not _was_inherited(call, text)


def inherit_context(call: HookCall) -> None:
    """Note that only the transcript knows what was said: after a fork, or a late resume."""
    if not os.path.isdir(_context(call)):
        files.claim(f"{_context(call)}/{_INHERITED}")


def _was_inherited(call: HookCall, text: str) -> bool:
    if not os.path.exists(f"{_context(call)}/{_INHERITED}"):
        return False
    as_written = json.dumps(text, ensure_ascii=False)[1:-1].encode("utf-8", "replace")
    return as_written in _since_compaction(call.transcript)


@lru_cache(maxsize=1)
def _since_compaction(transcript: str) -> bytes:
    return end_of(transcript, _INHERITED_BYTES).rpartition(b'"subtype":"compact_boundary"')[2]


def end_of(path: str, size: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            return file.read()
    except (OSError, ValueError):
        return b""


def start_new_context(call: HookCall) -> None:
    """Forget what was said, since compaction has removed it."""
    for name in files.names_in(_context(call)):
        files.remove(f"{_context(call)}/{name}")


def record(call: HookCall, entry: Entry, channel: str) -> None:
    call.record("delivery", entry["id"], pattern=entry["pattern"], channel=channel)


def fresh_words(call: HookCall, entry: Entry) -> str:
    """Return the lesson, or where this context already holds it, its remedy in other words."""
    return entry["text"] if first_time(call, entry["text"]) else entry["reminder"]


def names_path(named: str, relative_path: str) -> bool:
    """Return whether the file, folder or glob that a lesson names covers the path."""
    named = named.removeprefix("./")
    if "*" in named:
        from fnmatch import fnmatch

        return fnmatch(relative_path, named)
    return relative_path == named or relative_path.startswith(named.rstrip("/") + "/")
