"""Find the lines of a project's instructions and scripts that lie behind a pattern."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterator

from msgspec import Struct

from claude_signals.base import files, paths
from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line

BLOCK_START = "<!-- signals:lessons:start -->"
BLOCK_END = "<!-- signals:lessons:end -->"

# What Claude reads unasked comes first.
_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md")
_FOR_CLAUDE = ("rules/*.md", "rules/*/*.md", "commands/*.md", "commands/*/*.md", "agents/*.md",
               "skills/*/SKILL.md")  # fmt: skip
_OTHERS = (
    "*/CLAUDE.md", "*/AGENTS.md", "package.json", "Makefile", "justfile", "Justfile", "mise.toml",
    "Taskfile.yml", "*.sh", "scripts/*.sh", "bin/*.sh", ".claude/hooks/*.sh", ".husky/*",
    "CONTRIBUTING.md", "README.md",
)  # fmt: skip
_MOST_FILES = 200
_MOST_CAUSES = 5
_LARGEST_FILE = 512 * 1024
_LONGEST_LINE = 1000


class Cause(Struct, frozen=True):
    path: str  # Relative to the project when it is inside it.
    line: int
    text: str  # From the person's file, so it is quoted as data.

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Sources:
    """The files of a project, and of the person, that tell Claude what to do."""

    def __init__(self, project: str) -> None:
        self._texts = {}  # By the path that each is cited with.
        for path in files_to_search(project):
            cited_as = os.path.relpath(path, project) if paths.is_within(path, project) else path
            try:
                if os.path.getsize(path) <= _LARGEST_FILE:
                    self._texts[cited_as] = files.read_text(path)
            except OSError:
                continue

    def cite(self, literal: str, fits: Callable[[str], bool] = bool) -> list[Cause]:
        """The first few lines that hold `literal`, and that `fits` accepts."""
        causes = [
            Cause(path, number, one_line(redact(line[:_LONGEST_LINE]), 160))
            for path, text in self._texts.items()
            if literal in text
            for number, line in _own_lines(text)
            if literal in line and fits(line[:_LONGEST_LINE])
        ]
        return causes[:_MOST_CAUSES]


def files_to_search(project: str) -> list[str]:
    if not os.path.isdir(project):
        return []
    shapes_of_names = [
        *(os.path.join(glob.escape(project), name) for name in _INSTRUCTIONS),
        *(os.path.join(glob.escape(project), ".claude", name) for name in _FOR_CLAUDE),
        *(os.path.join(glob.escape(paths.claude_dir()), name) for name in ("*.md", *_FOR_CLAUDE)),
        *(os.path.join(glob.escape(project), name) for name in _OTHERS),
    ]
    found = (path for name in shapes_of_names for path in sorted(glob.glob(name)))
    unique = {os.path.realpath(path): path for path in reversed(list(found))}
    in_order = [path for path in reversed(unique.values()) if "/node_modules/" not in path]
    return list(filter(os.path.isfile, in_order))[:_MOST_FILES]


def _own_lines(text: str) -> Iterator[tuple[int, str]]:
    """Without the lessons that `codify` wrote: they name the command in order to warn of it."""
    in_block = False
    for number, line in enumerate(text.split("\n"), 1):
        in_block = BLOCK_START in line or (in_block and BLOCK_END not in line)
        if not in_block:
            yield number, line
