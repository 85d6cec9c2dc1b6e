"""After a file is read or changed for the first time: the lessons that name it."""

from __future__ import annotations

import os
from itertools import islice

from claude_signals.base import paths, projects
from claude_signals.base.text import code_span
from claude_signals.lessons.delivery import budget, context
from claude_signals.shell.names import is_plain_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall, Reply

_MOST_LESSONS = 5


def handle(call: HookCall) -> Reply:
    tool_input = call.payload.get("tool_input") or {}
    path = str(tool_input.get("file_path") or tool_input.get("notebook_path") or "")
    path = os.path.realpath(os.path.join(call.cwd, path.replace("\0", "")))
    relative = os.path.relpath(path, projects.checkout_of(os.path.dirname(path)) or call.project)
    entries = [
        entry
        for entry in context.published(call, "files")
        if any(named == path or context.names_path(named, relative) for named in entry["files"])
    ]
    if not entries or not context.is_on(call, "file-lessons"):
        return {}
    if not _is_in_project(call, path):  # A pattern holds only for its own project's files.
        entries = [entry for entry in entries if not entry["pattern"]]
    untold = (
        entry for entry in budget.fitting(call, entries) if context.first_time(call, entry["text"])
    )
    new = list(islice(untold, _MOST_LESSONS))
    for entry in new:
        context.record(call, entry, "file")
    name = code_span(relative) if is_plain_name(relative) else "this file"
    lines = [f"Signals, about {name}:", *(f"- {one['text']}" for one in new)]
    return call.reply("\n".join(lines) if new else "")


def _is_in_project(call: HookCall, path: str) -> bool:
    if paths.is_within(path, call.project):
        return True
    return projects.project_of(os.path.dirname(path)) == call.project
