"""How commands print. Whatever text passes through here loses its escapes and secrets."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence

import click
import msgspec

from claude_signals.base.install import invocation
from claude_signals.base.redaction import redact, redact_all
from claude_signals.base.text import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
project_option = click.option(
    "--project", "place", default=".", metavar="PATH", help="Default: this project."
)


def _fit(text: str) -> str:
    return redact(printable(text))


def is_read_by_a_person() -> bool:
    """Return whether the output goes to a terminal or answers a slash command, not to a pipe."""
    return invocation.is_answering_slash() or sys.stdout.isatty()


def can_ask() -> bool:
    """Return whether a person at a terminal would see a question, and could answer it."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def say(text: str = "") -> None:
    click.echo(_fit(text))


def warn(text: str) -> None:
    click.echo(_fit(f"signals: {text}"), err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(redact_all(msgspec.to_builtins(value)), indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table that fits the terminal, or for a pipe one line a row."""
    cells = [[_fit(str(cell)) for cell in row] for row in (columns, *rows)]
    if not sys.stdout.isatty():
        widths = [max(map(len, column)) for column in zip(*cells)]
        click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))
        return
    from claude_signals.cli.terminal import show_table

    show_table(cells[0], cells[1:])
