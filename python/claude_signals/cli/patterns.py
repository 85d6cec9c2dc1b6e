"""`patterns`, `show` and `mute`."""

from __future__ import annotations

import click

from claude_signals.base import projects
from claude_signals.base.install import invocation
from claude_signals.cli.output import json_option, print_json, print_table, say
from claude_signals.cli.reports import (
    Window,
    changing,
    restoring,
    scanned,
    up_to_date,
    window_options,
)
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import PatternRecord


@click.command()
@window_options
@click.option("--muted", is_flag=True, help="List the muted patterns instead.")
@json_option
def patterns(window: Window, muted: bool, as_json: bool) -> None:
    """List what recurs, most worth doing first."""
    signals = up_to_date()
    days = None if muted else window.last_days(signals.config)
    found = signals.patterns(window.project, days, muted)
    if as_json:
        print_json(found)
    elif found:
        print_table(("Id", "State", "Severity", "Sessions", "Project", "Pattern"), map(_row, found))
    else:
        say("Nothing is muted." if muted else window.nothing_found("patterns"))


def _row(pattern: PatternRecord) -> tuple[str, ...]:
    words = pattern.description
    if pattern.remedy and not pattern.remedy_held_because:
        words += f" → {pattern.remedy.change}"
    if pattern.verdict:
        words += f" [{pattern.verdict.status.replace('_', ' ')}]"
    share = f"{pattern.frequency} of {pattern.total_sessions}"
    place = projects.name_of(pattern.project)
    return pattern.id, pattern.state, pattern.severity, share, place, words


@click.command("show")
@click.argument("given", metavar="ID")
@json_option
@restoring
def show_command(given: str, as_json: bool) -> None:
    """Show a pattern's or a lesson's evidence, history and next steps."""
    from claude_signals.reports import show

    with scanned() as (store, config):
        found = show.of(store, config, given)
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
