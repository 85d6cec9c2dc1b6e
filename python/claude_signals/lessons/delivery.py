"""What every hook that delivers lessons shares. Standard library only."""

from __future__ import annotations

from claude_signals import files, paths, snapshot
from claude_signals.text import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from claude_signals.hooks.call import HookCall

    Entry = dict[str, Any]


def published(call: HookCall, part: str) -> list[Entry]:
    """The project's lessons, then the global ones."""
    found = [snapshot.read(part, project).get("lessons", []) for project in (call.project, "")]
    return [*found[0], *found[1]]


def is_on(call: HookCall, hook: str) -> bool:
    return call.settings["memory.enabled"] and not call.opted_out(hook)


def _context(call: HookCall) -> str:
    return paths.session_dir(call.session_id, "said-" + paths.safe_name(call.agent or "main"))


def first_time(call: HookCall, text: str) -> bool:
    """True once for each text in a context, even when hooks for parallel calls race."""
    return files.claim(f"{_context(call)}/{short_hash(text)}")


def start_new_context(call: HookCall) -> None:
    """After compaction, what was said before is gone."""
    for name in files.names_in(_context(call)):
        files.remove(f"{_context(call)}/{name}")


def record(call: HookCall, entry: Entry, channel: str) -> None:
    call.record("delivery", entry["id"], pattern=entry["pattern"], channel=channel)


def names_path(named: str, relative_path: str) -> bool:
    """A lesson may name a file, a folder or a glob."""
    if "*" in named:
        from fnmatch import fnmatch

        return fnmatch(relative_path, named)
    return relative_path == named or relative_path.startswith(named.rstrip("/") + "/")
