"""`patterns`, `show` and `mute`."""

from __future__ import annotations

import click

from claude_signals.base import projects
from claude_signals.base.install import invocation
from claude_signals.cli.output import json_option, print_json, print_table, say
from claude_signals.cli.reports import Window, changing, restoring, scanned, window_options
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern


@click.command()
@window_options
@click.option("--muted", is_flag=True, help="List the muted patterns instead.")
@json_option
def patterns(window: Window, muted: bool, as_json: bool) -> None:
    """List what recurs, most worth fixing first."""
    with scanned() as (store, config):
        since = 0.0 if muted else window.since(config)
        found = catalog.load(store, window.project, since, with_muted=True)
        found = [pattern for pattern in found if pattern.muted == muted]
        if as_json:
            print_json([pattern.public() for pattern in found])
        elif found:
            print_table(("Id", "Severity", "Sessions", "Project", "Pattern"), map(_row, found))
        else:
            say("Nothing is muted." if muted else window.nothing_found(store, "patterns"))


def _row(pattern: Pattern) -> tuple[str, ...]:
    words = pattern.description
    words += f" → {pattern.safe_remedy.change}" if pattern.safe_remedy else ""
    words += f" [{pattern.status.replace('_', ' ')}]" if pattern.status else ""
    share = f"{pattern.frequency} of {pattern.total_sessions}"
    return pattern.id, pattern.severity, share, projects.name_of(pattern.project), words


@click.command()
@click.argument("given", metavar="ID")
@json_option
@restoring
def show(given: str, as_json: bool) -> None:
    """Show a pattern's or a lesson's evidence in context, and its history."""
    from claude_signals.reports import show as dossier

    with scanned() as (store, config):
        found = dossier.of(store, config, given)
    if as_json:
        print_json(found.public())
    else:
        say(found.in_words())


@click.command()
@click.argument("pattern_id", metavar="ID")
@click.option("--undo", is_flag=True, help="Show the pattern again.")
def mute(pattern_id: str, undo: bool) -> None:
    """Hide a pattern everywhere: no report, lesson, ticket or unattended fix."""
    with changing() as (store, _):
        pattern = catalog.find(store, pattern_id)
        store.decide("mute", pattern.id, pattern.project, undone=undo)
    if undo:
        say(f"{pattern.id} is shown again.")
    else:
        say(f"Muted {pattern.id}. To undo: {invocation.command(f'mute --undo {pattern.id}')}")
