"""Which files a tool call changed."""

from __future__ import annotations

import os
import re

from claude_signals.base import paths
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from claude_signals.transcripts.events import Event

# Claude Code's own plans and memories are not the person's work.
_OWN_NOTES = ("/.claude/plans/", "/.claude/projects/")
_MAY_WRITE = ("sed -", "perl -", "tee ", "mv ", "rm ", "cp ", "touch ", "cat ", "echo ", "printf ")
_REDIRECTION = r"""(?<![\d&=<>-])>>?[ ]?(?:"([^"\n]{1,400})"|'([^'\n]{1,400})'|([^\s;|&()<>'"]+))"""
_NOT_LITERAL = frozenset("$*?`{~\0\n")


def files_changed(event: Event) -> list[str]:
    """Their absolute paths. Of a shell command, those under its folder that it plainly names."""
    if event.status != events.OK:
        return []
    if event.tool in events.EDIT_TOOLS:
        path = os.path.normpath(os.path.join(event.cwd, event.target))
        return [path] if event.target and not any(part in path for part in _OWN_NOTES) else []
    if not event.is_shell or not any(word in event.target for word in _MAY_WRITE):
        return []
    named = _written_by(event.target, event.cwd)
    return [path for path in named if paths.is_within(path, event.cwd) and path != event.cwd]


def _written_by(command: str, folder: str) -> Iterator[str]:
    from claude_signals.shell import syntax

    prints = False
    for step in syntax.parse(command):
        words = step.unwrapped
        if words[:1] == ["cd"] and len(words) == 2:
            folder = os.path.join(folder, os.path.expanduser(words[1]))
        prints = prints or words[:1] in (["cat"], ["echo"], ["printf"])
        yield from _resolved(_operands_written(words), folder)
    if prints and ">" in command:
        yield from _resolved(_redirected_to(syntax.without_heredocs(command)[:20_000]), folder)


def _redirected_to(command: str) -> list[str]:
    """The files after `>`. Quoted text is matched only to pass over a `>` inside it."""
    found = re.findall(rf"""{_REDIRECTION}|"[^"]*"|'[^']*'""", command)
    return ["".join(groups) for groups in found]


def _operands_written(words: list[str]) -> list[str]:
    program, *rest = (words[1:] if words[:2] in (["git", "mv"], ["git", "rm"]) else words) or [""]
    operands = [word for word in rest if word and not word.startswith("-")]
    if program in ("sed", "perl"):
        in_place = any(word.startswith(("-i", "-pi", "-Ei", "--in-place")) for word in rest)
        return operands[1:] if in_place else []
    if program == "cp":
        return operands[-1:]
    return operands if program in ("tee", "mv", "rm", "touch") else []


def _resolved(names: list[str], folder: str) -> Iterator[str]:
    for name in names:
        if name and _NOT_LITERAL.isdisjoint(name) and not name.endswith(".log"):
            yield os.path.normpath(os.path.join(folder, name))
