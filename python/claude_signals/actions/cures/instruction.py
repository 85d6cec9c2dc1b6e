"""Add a line to the instructions file that is in force."""

from __future__ import annotations

import os
import re

from claude_signals.actions.cures.draft import Draft, Unavailable
from claude_signals.base import instructions
from claude_signals.base.redaction import masked_line
from claude_signals.base.text import CODE_SPAN, without_local_paths

_LONGEST = 500
_MARK = "<!-- signals -->"  # So the line is never cited as a cause.
# `@` imports a file, `<` may hide text, and the others would undo an escape.
_CODE_OR_MARKUP = CODE_SPAN + r"|[\\`<]|(?<![A-Za-z0-9])@"


def make(draft: Draft, values: dict[str, str]) -> list[str]:
    look = draft.files.look
    name = look(instructions.file_in_force, draft.project)
    path = os.path.join(draft.project, name)
    target = os.path.relpath(look(os.path.realpath, path), draft.project)
    if target.startswith(("../", ".git/")) and not target.endswith(".md"):
        raise Unavailable(f"{name} is a link to a file that may be run, and not only read")
    words = without_local_paths(masked_line(values["line"], _LONGEST), draft.project)
    words = re.sub(_CODE_OR_MARKUP, _escaped, words.removeprefix("- "))
    if words in (draft.files.read(path) or ""):
        raise Unavailable(f"{name} already says so")
    would_hide_agents = name == instructions.CLAUDE and look(
        instructions.needs_import, draft.project
    )
    opening = f"{instructions.IMPORT}\n\n" if would_hide_agents else ""
    draft.add_line(path, f"- {words} {_MARK}", opening)
    return [f"{name} is read in every session. Commit the line if it holds for others too."]


def _escaped(found: re.Match[str]) -> str:
    # In a list, Claude Code imports from code spans too. A shell takes `\@` for `@`.
    return found[0].replace(" @", " \\@") if found[1] else "\\" + found[0]
