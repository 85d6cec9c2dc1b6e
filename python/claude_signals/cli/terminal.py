"""Markdown and tables in a terminal, in colours that suit any background."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import Console, ConsoleOptions
from rich.markdown import Heading, Markdown
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

_WIDEST = 110
_THEME = {
    "markdown.code": "cyan",
    "markdown.h1": "bold underline",
    "markdown.h2": "bold magenta",
    "markdown.h3": "bold",
    "markdown.hr": "dim",
    "markdown.item.bullet": "dim",
}


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        self.text.justify = "left"
        self.text.highlight_regex(r"^\[HIGH\]", "red")
        self.text.highlight_regex(r"^\[MEDIUM\]", "yellow")
        yield self.text


def show_markdown(text: str) -> None:
    Markdown.elements["heading_open"] = _Heading
    console = Console(theme=Theme(_THEME))
    console.print(Markdown(text, hyperlinks=False), width=min(console.width, _WIDEST))
    console.print()


def show_table(columns: list[str], rows: list[list[str]]) -> None:
    """Only the last column wraps, so that ids stay whole and can be copied."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        table.add_column(column, no_wrap=column != columns[-1], overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(table)
