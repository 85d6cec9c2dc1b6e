"""Find the instruction or script that tells Claude to run a command that fails."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator

from claude_signals.base import files, paths
from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line
from claude_signals.patterns.grouping import most_common
from claude_signals.patterns.pattern import Cause, Pattern
from claude_signals.shell import messages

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
_STARTS_A_COMMAND = r"""(?:^[\s$>@*-]*|[`"'(]|&& |\|\| |[;|:] |\b(?:[Rr]un|[Uu]se|with|via) )"""
_WARNS_OFF = r"(?i)\b(?:never|not|don't|avoid|instead of|rather than|no longer)\b[^.,;]{0,30}$"
_OF_ITS_OWN_ACCORD = (messages.NETWORK, messages.TIMEOUT, messages.NO_SHELL)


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


def read_sources(project: str) -> dict[str, str]:
    """Each file's text, by the path that it is cited with."""
    texts = {}
    for path in files_to_search(project):
        try:
            if os.path.getsize(path) <= _LARGEST_FILE:
                inside = paths.is_within(path, project)
                texts[os.path.relpath(path, project) if inside else path] = files.read_text(path)
        except OSError:
            continue
    return texts


def causes_of(pattern: Pattern, sources: dict[str, str]) -> list[Cause]:
    if not pattern.is_error or pattern.kind in _OF_ITS_OWN_ACCORD:
        return []
    literal, expression = _needle(pattern)
    causes = []
    for path, text in sources.items():
        if literal in text:
            for number, line in _own_lines(text):
                if literal in line and _tells_to_run(line[:1000], expression, pattern):
                    causes.append(Cause(path, number, one_line(redact(line[:1000]), 160)))
    return causes[:_MOST_CAUSES]


def _needle(pattern: Pattern) -> tuple[str, str]:
    """A word that the line must hold, and the expression for the command as it fails."""
    words = [word for word in pattern.command.split() if "…" not in word] or [pattern.command]
    blamed = most_common(occurrence.word for occurrence in pattern.occurrences)
    if pattern.kind == messages.MISSING_TOOL:
        name = re.escape(words[-1])
        return words[-1], rf"(?<![\w/.])/{name}(?![\w/:-])|\b{name}`? (?:skill|agent|tool)\b"
    if blamed == words[0]:
        expression = re.escape(blamed)
    elif blamed and blamed not in words[:3]:
        expression = rf"{re.escape(words[0])} (?:[^`|;&]{{0,100}} )?{re.escape(blamed)}"
    else:
        length = words.index(blamed) + 1 if blamed else 4
        expression = r"\s+".join(map(re.escape, words[:length]))
    return words[0], rf"{_STARTS_A_COMMAND}(?:{expression})(?![\w:/-]|\.\w)"


def _own_lines(text: str) -> Iterator[tuple[int, str]]:
    """Without the lessons that `codify` wrote: they name the command in order to warn of it."""
    in_block = False
    for number, line in enumerate(text.split("\n"), 1):
        in_block = BLOCK_START in line or (in_block and BLOCK_END not in line)
        if not in_block:
            yield number, line


def _tells_to_run(line: str, expression: str, pattern: Pattern) -> bool:
    match = re.search(expression, line)
    if not match or re.search(_WARNS_OFF, line[: match.start()]):
        return False
    remedy = pattern.remedy
    return not (remedy and remedy.worked not in remedy.failed and remedy.worked in line)
