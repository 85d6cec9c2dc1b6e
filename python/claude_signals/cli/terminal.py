"""Tables in a terminal, in colours that suit any background."""

from __future__ import annotations

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

_NARROWEST_TEXT = 40


def show_table(columns: list[str], rows: list[list[str]]) -> None:
    """Print a table. Only the last column wraps, so that ids stay whole and can be copied."""
    console = Console()
    *widths, last = (max(map(cell_len, column)) + 2 for column in zip(columns, *rows))
    if console.width - sum(widths) < min(last, _NARROWEST_TEXT):
        _show_stacked(console, columns, rows, widths)
        return
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        table.add_column(column, no_wrap=column != columns[-1], overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console.print(table)


def _show_stacked(
    console: Console, columns: list[str], rows: list[list[str]], widths: list[int]
) -> None:
    """Where the last column would be a sliver, it goes under the rest of its row."""
    console.print(Text("".join(map(set_cell_size, columns, widths)).rstrip(), "bold"))
    for row in rows:
        console.print(Text("".join(map(set_cell_size, row, widths)).rstrip(), "cyan"))
        console.print(Padding(Text(row[-1], overflow="fold"), (0, 0, 0, 2), expand=False))
