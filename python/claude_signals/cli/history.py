"""`scan`, `sessions`, `exclude`, and the hidden `worker`."""

from __future__ import annotations

import os
import shlex
from collections import Counter

import click

from claude_signals import clock, invocation, paths, pipeline, projects
from claude_signals.cli.output import json_option, print_json, print_table, say, warn
from claude_signals.cli.reports import (
    Window,
    changing,
    load_config,
    project_at,
    scan_now,
    scanned,
    window_options,
)
from claude_signals.detect.findings import Session
from claude_signals.errors import SignalsError
from claude_signals.store import exports
from claude_signals.store.store import open_store
from claude_signals.text import plural


@click.command()
@click.argument("places", nargs=-1, metavar="[PATH]...")
@click.option(
    "--repair", is_flag=True, help="First check the whole database, and restore it if need be."
)
@json_option
def scan(places: tuple[str, ...], repair: bool, as_json: bool) -> None:
    """Read new history, or the given transcripts and folders."""
    for place in places:
        if not os.path.exists(place):
            raise SignalsError(f"{place}: no such file or folder. Name a transcript or its folder.")
    if repair and (message := pipeline.repair_database()):
        warn(message)
    intake = scan_now(load_config(), places or None)
    with open_store() as store:
        totals = {"sessions": sum(store.projects().values()), "patterns": len(store.pattern_ids())}
    counts = {"files": intake.files, "files_read": intake.files_read, "bad_lines": intake.bad_lines}
    if as_json:
        print_json({**counts, **totals, "problems": intake.problems})
        return
    skipped = f" Skipped {plural(intake.bad_lines, 'damaged line')}." if intake.bad_lines else ""
    say(
        f"Read {intake.files_read:,} of {plural(intake.files, 'file')}.{skipped}"
        f" Signals knows {plural(totals['sessions'], 'session')}"
        f" and {plural(totals['patterns'], 'pattern')}."
    )


@click.command()
@window_options
@json_option
def sessions(window: Window, as_json: bool) -> None:
    """List sessions with their signals."""
    with scanned() as (store, config):
        found = store.sessions(window.project, window.since(config))
        if as_json:
            print_json(exports.records_of(found, config))
        elif found:
            columns = ("Ended", "Session", "Project", "Calls", "Outcome", "Signals")
            print_table(columns, map(_row, found))
        else:
            say(window.nothing_found(store, "sessions"))


def _row(session: Session) -> tuple[object, ...]:
    counts = Counter(episode.type for episode in session.friction())
    signals = ", ".join(
        kind if count == 1 else f"{kind} ×{count}" for kind, count in counts.items()
    )
    place = projects.name_of(session.project)
    calls, outcome = session.facets["tool_calls"], session.facets["outcome"]
    return clock.minute(session.ended), session.id[:8], place, calls, outcome, signals


@click.command()
@click.argument("path", required=False)
@click.option("--undo", is_flag=True, help="Read the project's transcripts again.")
@json_option
def exclude(path: str | None, undo: bool, as_json: bool) -> None:
    """Stop reading a project and erase what is held about it. With no PATH, list them."""
    from claude_signals.actions import exclusion

    with changing() as (store, config):
        if path and undo:
            exclusion.include(store, project_at(path))
            message = f"{paths.abbreviate(project_at(path))} is read again."
        elif path:
            digests = paths.digest_dir(config["actions.digest.output_dir"])
            erased = plural(exclusion.exclude(store, project_at(path), digests), "session")
            again = invocation.command("exclude --undo " + shlex.quote(project_at(path)))
            message = f"Excluded, and erased {erased}. To undo: {again}"
        else:
            message = "\n".join(sorted(store.switched_on("exclude"))) or "Nothing is excluded."
        excluded = sorted(store.switched_on("exclude"))
    if as_json:
        print_json(excluded)
    else:
        say(message)


@click.command(hidden=True)
def worker() -> None:
    """Do the scans that hooks asked for."""
    from claude_signals.worker import drain_queue

    drain_queue()
