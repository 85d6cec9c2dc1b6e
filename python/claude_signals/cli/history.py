"""`scan`, `sessions`, `exclude`, and the hidden `worker`."""

from __future__ import annotations

import os
import shlex
from collections import Counter

import click

from claude_signals.actions.cures import plan
from claude_signals.api import SessionRecord
from claude_signals.base import clock, paths, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.projects import project_at
from claude_signals.base.text import plural
from claude_signals.cli.output import can_ask, json_option, print_json, print_table, say, warn
from claude_signals.cli.reports import (
    Window,
    changing,
    scan_now,
    up_to_date,
    window_options,
)
from claude_signals.cli.settings import load_config
from claude_signals.jobs import pipeline
from claude_signals.store.store import Store


@click.command()
@click.argument("places", nargs=-1, metavar="[PATH]...")
@click.option(
    "--repair", is_flag=True, help="First check the whole database, and restore it if need be."
)
@json_option
def scan(places: tuple[str, ...], repair: bool, as_json: bool) -> None:
    """Read new history, or the given transcripts and folders."""
    if repair and (message := pipeline.repair_database()):
        warn(message)
    done = scan_now(load_config(), places)
    if as_json:
        print_json(done)
        return
    skipped = f" Skipped {plural(done.bad_lines, 'damaged line')}." if done.bad_lines else ""
    say(
        f"Read {done.files_read:,} of {plural(done.files, 'file')}.{skipped} Signals knows"
        f" {plural(done.sessions, 'session')} and {plural(done.patterns, 'pattern')}."
    )


@click.command()
@window_options
@json_option
def sessions(window: Window, as_json: bool) -> None:
    """List sessions with their signals."""
    signals = up_to_date()
    found = signals.sessions(window.project, window.last_days(signals.config))
    if as_json:
        print_json(found)
    elif found:
        columns = ("Ended", "Session", "Project", "Calls", "Outcome", "Signals")
        print_table(columns, map(_row, found))
    else:
        say(window.nothing_found("sessions"))


def _row(session: SessionRecord) -> tuple[object, ...]:
    counts = Counter(signal.type for signal in session.signals)
    signals = ", ".join(
        kind if count == 1 else f"{kind} ×{count}" for kind, count in counts.items()
    )
    place = projects.name_of(session.project)
    calls, outcome = session.facets.tool_calls, session.facets.outcome
    return (
        clock.minute(clock.parse(session.timestamp)),
        session.session_id[:8],
        place,
        calls,
        outcome,
        signals,
    )


@click.command()
@click.argument("path", required=False)
@click.option("--undo", is_flag=True, help="Read the project's transcripts again.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even on a terminal.")
@click.option("--dry-run", is_flag=True, help="Only say what would be erased.")
@json_option
def exclude(path: str | None, undo: bool, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Stop reading the projects under PATH, and erase their data.

    With no PATH, list what is excluded.
    """
    from claude_signals.jobs import exclusion

    with changing() as (store, config):
        excluded = sorted(store.switched_on("exclude"))
        folder = _folder_at(path) if path else ""
        if not folder:
            message = "\n".join(excluded) or "Nothing is excluded."
        elif undo:
            folder = folder if folder in excluded else project_at(folder)
            if not dry_run:
                exclusion.include(store, folder)
            message = f"{paths.abbreviate(folder)} {'would be' if dry_run else 'is'} read again."
        else:
            _say_what_goes(store, folder, ask=not (yes or dry_run or as_json))
            message = "Nothing was changed."
            if not dry_run:
                for left in plan.undo_under(folder):
                    warn(left)
                digests = paths.digest_dir(config["actions.digest.output_dir"])
                erased = plural(exclusion.exclude(store, folder, digests), "session")
                again = invocation.command("exclude --undo " + shlex.quote(folder))
                message = f"Excluded, and erased {erased}. To read it again: {again}"
        excluded = sorted(store.switched_on("exclude"))
    if as_json:
        print_json(excluded)
    else:
        say(message)


def _folder_at(path: str) -> str:
    """The folder itself, and never the repository around it."""
    if path[1:3] in (":\\", ":/"):  # From a Windows transcript.
        return path.replace("\\", "/").rstrip("/")
    return os.path.realpath(os.path.expanduser(path))


def _say_what_goes(store: Store, folder: str, ask: bool) -> None:
    """Only a person at a terminal is asked: a script goes on."""
    from claude_signals.jobs import erasure

    shown = paths.abbreviate(folder)
    if inside := erasure.projects_under(store, folder):
        warn(f"This erases what is held about {', '.join(map(paths.abbreviate, inside))}.")
        warn(f"It cannot be undone for {'; '.join(erasure.lost_for_good(store, inside))}.")
        for cure in plan.applied_under(folder):
            warn(f"It undoes {cure}.")
        if ask and can_ask() and not click.confirm("Erase it?"):
            raise SignalsError("Nothing was erased. Answer yes, or add --yes.")
        return
    nothing = f"No project that Signals knows is under {shown}"
    nothing += "" if os.path.exists(folder) else " (no such folder)"
    around = projects.project_of(folder)
    if around != folder and folder not in store.switched_on("exclude"):
        whole = invocation.command("exclude " + shlex.quote(around))
        raise SignalsError(
            f"{nothing}, so nothing was excluded. To exclude the project around it: {whole}"
        )
    warn(f"{nothing}, so there is nothing to erase.")


@click.command(hidden=True)
def worker() -> None:
    """Do the scans that hooks asked for."""
    from claude_signals.jobs.worker import drain_queue

    drain_queue()
