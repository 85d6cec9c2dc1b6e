"""`lessons import ci`, `reviews` and `errors`."""

from __future__ import annotations

import functools
from collections.abc import Callable

import click

from claude_signals.base.install import invocation
from claude_signals.base.projects import project_at
from claude_signals.base.text import plural
from claude_signals.cli.output import json_option, print_json, say, warn
from claude_signals.cli.reports import changing
from claude_signals.lessons.imports.target import ImportReport, Target

_Command = Callable[..., None]


@click.group("import")
def import_group() -> None:
    """Learn from failed CI runs, review comments or production errors."""


def _importing(read: Callable[..., ImportReport]) -> _Command:
    """Add --project and --json, pass the project on as a Target, and print the report."""

    @click.option(
        "--project",
        type=click.Path(exists=True, file_okay=False),
        default=".",
        metavar="PATH",
        help="The project to import into (default: this one).",
    )
    @json_option
    @functools.wraps(read)
    def command(project: str, as_json: bool, **rest: object) -> None:
        with changing() as (store, config):
            report = read(Target(store, config, project_at(project)), **rest)
        for problem in report.problems:
            warn(problem)
        if as_json:
            print_json(report)
        else:
            say(_in_words(report))

    return command


def _in_words(report: ImportReport) -> str:
    counts = {"known already": report.known, "skipped": report.skipped, "closed": report.closed}
    others = "".join(f", {count:,} {state}" for state, count in counts.items() if count)
    active = f" ({report.active:,} active)" if report.active else ""
    listing = invocation.command(f"lessons --type {report.type}")
    found = f"Found {plural(report.found, report.noun)}: {report.added:,} new{active}{others}."
    return f"{found} To see them: {listing}" if report.added else found


def _limit_option(default: int, meaning: str) -> Callable[[_Command], _Command]:
    kind = click.IntRange(min=1)
    return click.option("--limit", type=kind, default=default, show_default=True, help=meaning)


@import_group.command()
@_limit_option(20, "How many of the latest failed runs to read.")
@_importing
def ci(target: Target, limit: int) -> ImportReport:
    """Read failed GitHub Actions runs through `gh`."""
    from claude_signals.lessons.imports.ci_runs import import_runs

    return import_runs(target, limit)


@import_group.command()
@click.option("--days", type=click.IntRange(min=1), help="Read only the last N days.")
@_importing
def reviews(target: Target, days: int | None) -> ImportReport:
    """Read the inline comments on pull requests through `gh`."""
    from claude_signals.lessons.imports.reviews import import_reviews

    return import_reviews(target, days)


@import_group.command()
@click.argument("file")
@_limit_option(100, "How many of the most frequent errors to keep.")
@_importing
def errors(target: Target, file: str, limit: int) -> ImportReport:
    """Read a log with tracebacks, or JSON or JSON Lines events. With - as FILE, read stdin."""
    from claude_signals.lessons.imports.error_logs import import_errors

    return import_errors(target, file, limit)
