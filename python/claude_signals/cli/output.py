"""How commands print. Whatever text passes through here loses its escape sequences."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence

import click

from claude_signals.text import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")


def say(text: str = "") -> None:
    click.echo(printable(text))


def warn(text: str) -> None:
    click.echo(printable(f"signals: {text}"), err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Only the last column wraps, so that ids stay whole and can be copied."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        table.add_column(column, no_wrap=column != columns[-1], overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)


def print_markdown(text: str) -> None:
    """Styled for a terminal, and as it is for a pipe."""
    if not sys.stdout.isatty():
        say(text)
        return
    from claude_signals.cli.terminal import show_markdown

    show_markdown(printable(text))
