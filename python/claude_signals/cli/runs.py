"""`retro`, `velocity` and `handoff`."""

from __future__ import annotations

import os

import click

from claude_signals.base import paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.projects import project_at
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, plural
from claude_signals.cli.output import json_option, print_json, print_table, say
from claude_signals.cli.reports import Window, scanned, window_options
from claude_signals.cli.settings import load_config
from claude_signals.lessons.runs import retros, velocity
from claude_signals.reports.retro import render
from claude_signals.store.store import Store
from claude_signals.turns import handoff


@click.command()
@click.argument("run_id", metavar="[ID]", default="")
@window_options
@json_option
def retro(run_id: str, window: Window, as_json: bool) -> None:
    """Show the latest run's retrospective, or that of a run or session ID."""
    with scanned() as (store, config):
        since = 0.0 if run_id else window.since(config)
        found = retros.find(store, config, window.project, since, run_id)
        is_off = _switched_off(config.for_project(window.project or project_at()))
        if run_id and not found:
            remedy = is_off or f"`{invocation.command('retro --all')}` lists the latest."
            raise SignalsError(f"No run has the id {one_line(run_id, 40)!r}. {remedy}")
        if as_json:
            print_json(found)
        elif found:
            say(render(found))
        else:
            say(is_off or window.nothing_found("substantial runs"))


def _switched_off(config: Config) -> str:
    """Return the setting that may be why no retrospective was found."""
    if not config["visibility.auto_retro"]:
        return "Retrospectives are off: `visibility.auto_retro` is false."
    off = [name for name, own in config["protocols"].items() if own.get("auto_retro") is False]
    names = one_line(", ".join(off))
    return names and f"No retrospective was found. `protocols` switches them off for {names}."


@click.command("velocity")
@window_options
@json_option
def velocity_command(window: Window, as_json: bool) -> None:
    """Show what runs cost in this project, and their token budgets."""
    with scanned() as (store, config):
        project = window.project or _this_or_latest_project(store)
        figures = velocity.of_project(store, config, project, window.since(config))
    if as_json:
        print_json(figures)
    else:
        _print_velocity(figures)


def _this_or_latest_project(store: Store) -> str:
    known = store.projects()
    here = project_at()
    return here if here in known else max(known, key=store.latest_activity, default=here)


def _print_velocity(figures: velocity.Velocity) -> None:
    where = paths.abbreviate(figures.project)
    say(f"Velocity of {where}" if figures.runs else f"No runs were counted in {where}.")
    rows = [
        (name, figures.runs[name], f"{average:,}", velocity.budget_in_words(figures, name))
        for name, average in figures.rolling_averages.items()
    ]
    if rows:
        print_table(("Protocol", "Runs", "Average tokens", "Budget"), rows)
        say(f"Averages and budgets are of each protocol's last {velocity.WINDOW} runs.")
    say(figures.token_definition)
    if figures.runs_left_out:
        say(f"Left out: {plural(figures.runs_left_out, 'run')}.")


@click.command("handoff")
@click.option("--project", metavar="PATH", default=".", help="The checkout (default: this one).")
@json_option
def handoff_command(project: str, as_json: bool) -> None:
    """Print the notes on unfinished work in this checkout."""
    load_config()  # For the person's own redaction patterns.
    found = handoff.current_notes(os.path.expanduser(project))
    if as_json:
        print_json([handoff.public(note) for note in found])
    else:
        say("\n\n".join(map(handoff.render, found)) or "No session left unfinished work here.")
