"""Share lessons through git: a marked block in the instructions file. All else in it stays."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable

from claude_signals.base import files, instructions
from claude_signals.base.errors import SignalsError
from claude_signals.base.text import one_line, without_local_paths
from claude_signals.detect.causes import BLOCK_END, BLOCK_START
from claude_signals.lessons.lesson import ACTIVE, LONGEST_LESSON, Lesson

_HEADING = "## Lessons"
_ID = r"<!-- (\S+) -->\s*$"


def read(path: str) -> bytes:
    if not os.path.exists(path):
        return b""
    with open(path, "rb") as file:
        content = file.read()
    if files.encoding_of(content) == "utf-16":
        raise SignalsError(f"{path} is UTF-16. Save it as UTF-8 and run this again.")
    return content


def with_lessons(path: str, content: bytes, lessons: Iterable[Lesson], known: set[str]) -> bytes:
    """Return the file's content with these lessons in its block.

    `known` are the ids that this machine has had. Any other line is a teammate's, and stays.
    """
    start, end = BLOCK_START.encode(), BLOCK_END.encode()
    before, opened, rest = content.partition(start)
    inside, closed, after = rest.partition(end)
    if bool(opened) != bool(closed) or end in before or start in rest:
        raise SignalsError(f"{path}: the Signals markers do not pair up. Mend or delete them.")
    newline = "\r\n" if b"\r\n" in content else "\n"
    lines = _theirs(inside.decode("utf-8", "surrogateescape"), known)
    said = {re.sub(_ID, "", line).strip() for line in lines}
    for lesson in lessons:
        if (line := f"- {_portable(lesson)}") not in said:
            said.add(line)
            lines.append(f"{line} <!-- {lesson.id} -->")
    if not opened and not lines:
        return content
    block = newline.join((BLOCK_START, *((_HEADING, "", *lines) if lines else ()), BLOCK_END))
    if not opened:
        gap = newline if content.endswith(b"\n") else 2 * newline
        block = f"{gap if content else ''}{block}{newline}"
    if _would_hide_agents_file(path, before + after):
        before += f"{instructions.IMPORT}{2 * newline}".encode()
    return before + block.encode("utf-8", "surrogateescape") + after


def _would_hide_agents_file(path: str, around_block: bytes) -> bool:
    """Return whether a `CLAUDE.md` with only the block would take the place of `AGENTS.md`."""
    folder, name = os.path.split(path)
    is_only_ours = (
        name == instructions.CLAUDE and not around_block.decode("utf-8-sig", "replace").strip()
    )
    return is_only_ours and instructions.needs_import(folder)


def outdated_in(project: str, known: Iterable[Lesson], forgotten: set[str]) -> list[str]:
    """Return the lines of the project's block that Claude would no longer be told in a briefing."""
    try:
        content = files.read_text(os.path.join(project, instructions.file_in_force(project)))
    except OSError:
        return []
    block = content.partition(BLOCK_START)[2].partition(BLOCK_END)[0]
    lessons = {lesson.id: lesson for lesson in known}
    marked = ((line, mark[1]) for line in block.splitlines() if (mark := re.search(_ID, line)))
    return [
        line
        for line, lesson_id in marked
        if lesson_id in forgotten or (lesson_id in lessons and not _says(line, lessons[lesson_id]))
    ]


def _says(line: str, lesson: Lesson) -> bool:
    """Return whether the line still gives the lesson's advice, in whichever words."""
    change = without_local_paths((lesson.remedy or {}).get("change", ""), lesson.project)
    has_the_remedy = bool(change) and change.lower() in line.lower()
    return lesson.status == ACTIVE and (has_the_remedy or _portable(lesson) in line)


def _theirs(block: str, known: set[str]) -> list[str]:
    lines = [line for line in block.splitlines() if line.strip() and line != _HEADING]
    return [line for line in lines if not ((mark := re.search(_ID, line)) and mark[1] in known)]


def _portable(lesson: Lesson) -> str:
    """Return its text without this machine's paths, and unable to end the block."""
    text = one_line(lesson.learning, LONGEST_LESSON).replace("<!--", "<! --")
    return without_local_paths(text, lesson.project)


def write(path: str, content: bytes) -> None:
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else 0o644
    files.write_atomic(path, content, mode)
    os.chmod(path, mode)  # The umask must not narrow a file that the team shares.
