"""Fit the digest's lines to a terminal, or to the answer of a slash command."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from claude_signals.base.redaction import redact
from claude_signals.base.text import CODE_SPAN, printable
from claude_signals.reports.digest.screen import Line

_WIDEST = 100
_NARROWEST = 20
_IN_CLAUDE_CODE = 76  # It indents the answer, and its window may have 80 columns.
_STYLES = {"plain": "", "heading": "bold magenta", "title": "bold", "detail": "dim"}


def show_screen(lines: Iterable[Line]) -> None:
    is_terminal = sys.stdout.isatty()
    console = Console(force_terminal=is_terminal, soft_wrap=True)
    width = min(console.width, _WIDEST) if is_terminal else _IN_CLAUDE_CODE
    for line in lines:
        for row in _rows(console, line, width, is_styled=is_terminal):
            console.print(row)


def _rows(console: Console, line: Line, width: int, is_styled: bool) -> Iterable[Text]:
    text = _with_code(redact(printable(line.text)), _STYLES[line.style], is_styled)
    room = max(width - cell_len(line.mark + line.ending), _NARROWEST)
    rows = _wrapped(console, text, room, line.rows)
    for number, row in enumerate(rows):
        mark = " " * cell_len(line.mark) if number else line.mark
        yield Text.assemble(mark, row, line.ending, (line.command, "cyan"))


def _wrapped(console: Console, text: Text, room: int, most: int) -> list[Text]:
    """The text in at most so many rows, cut after a whole word."""
    if text.cell_len <= room:
        return [text]
    rows = list(text.wrap(console, room - 1))
    for row in rows:
        row.rstrip()
    if len(rows) > most:
        rows[most - 1].append("…")
    return rows[:most]


def _with_code(text: str, style: str, is_styled: bool) -> Text:
    """On a terminal a code span is coloured. Elsewhere it keeps its backticks."""
    styled = Text(style=style)
    position = 0
    for span in re.finditer(CODE_SPAN, text):
        styled.append(text[position : span.start()])
        styled.append(span[2].strip() if is_styled else span[0], "cyan")
        position = span.end()
    return styled.append(text[position:])
