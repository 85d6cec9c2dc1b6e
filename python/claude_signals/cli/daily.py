"""`daily` and `schedule`."""

from __future__ import annotations

from dataclasses import asdict

import click

from claude_signals.actions import schedule
from claude_signals.base import clock, locks, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import installation, invocation
from claude_signals.base.settings import config as configuration
from claude_signals.base.settings.config import Config
from claude_signals.cli.output import json_option, print_json, say
from claude_signals.cli.settings import load_config


@click.command()
@click.option("--dry-run", is_flag=True, help="List what would be filed and spent.")
@click.option("--scheduled", is_flag=True, hidden=True)
@json_option
def daily(dry_run: bool, scheduled: bool, as_json: bool) -> None:
    """Scan, analyse, file tickets, fix, clean up, save a digest and archive."""
    if scheduled and not installation.is_active():
        return
    from claude_signals.jobs.daily import run

    steps, is_busy = [], False
    try:
        for step in run(_settings_of_a_run(dry_run), dry_run, scheduled):
            steps.append(step)
            if not as_json:
                _say_step(step.name, step.lines if step.ok else [f"FAILED: {step.lines[0]}"])
    except locks.Busy:
        is_busy = True
    if as_json:
        print_json({"dry_run": dry_run, "busy": is_busy, "steps": steps})
    elif is_busy:
        say("Another daily run is under way, so this one did nothing.")
    if failed := [step.name for step in steps if not step.ok]:
        raise SignalsError(f"{', '.join(failed)} failed. Put that right and run this again.")


def _settings_of_a_run(dry_run: bool) -> Config:
    try:
        return load_config()
    except SignalsError:
        if not dry_run:
            schedule.note_run(failed=["settings"])  # At midnight nobody sees the message.
        raise


def _say_step(name: str, lines: list[str]) -> None:
    for number, line in enumerate(lines or ["Nothing to do."]):
        say(f"{'' if number else name + ':':<9} {line}")


@click.group("schedule", invoke_without_command=True)
@click.pass_context
def schedule_group(context: click.Context) -> None:
    """Have the daily run start at midnight."""
    if not context.invoked_subcommand:
        context.invoke(status)


@schedule_group.command()
@click.option(
    "--scheduler",
    type=click.Choice(sorted(schedule.SCHEDULERS)),
    help="Use this scheduler instead of the first that works here.",
)
def install(scheduler: str | None) -> None:
    """Install the timer, or bring it up to date with this shell's PATH."""
    config = load_config()
    schedule.install(scheduler)
    _say_status(schedule.status(), config)
    say(f"To undo: {invocation.command('schedule remove')}")


@schedule_group.command()
def remove() -> None:
    """Remove the timer, with its script and log."""
    removed = [f"Removed {paths.abbreviate(entry)}" for entry in schedule.remove()]
    say("\n".join(removed) or "No timer is installed.")


@schedule_group.command()
@json_option
def status(as_json: bool) -> None:
    """Show the timer, what it may spend, and how the last run went."""
    found, config = schedule.status(), configuration.load()  # Bad settings may be what went wrong.
    if not as_json:
        _say_status(found, config)
        return
    last = found.last_run and {
        "time": clock.iso(found.last_run.time),
        "failed": found.last_run.failed,
    }
    extras = {"last_run": last, "spending": schedule.spending(config)}
    print_json({"installed": found.installed, **asdict(found), **extras})


def _say_status(found: schedule.TimerStatus, config: Config) -> None:
    again = invocation.command("schedule install")
    if not found.installed:
        say(f"No timer is installed. To start the daily run at midnight: {again}")
    else:
        if found.problem:
            say(f"The {found.scheduler} timer will not fire: {found.problem}. {found.remedy}")
        opening = "Once that is mended, the" if found.problem else "The"
        say(f"{opening} daily run starts at midnight, by {found.scheduler}.")
        say(schedule.SCHEDULERS[found.scheduler].missed_runs)
        say(schedule.spending(config))
        say(f"Timer: {', '.join(map(paths.abbreviate, found.entries))}")
        say(f"Log: {paths.abbreviate(found.log)}")
    if last := found.last_run:
        outcome = f"{', '.join(last.failed)} failed" if last.failed else "every step worked"
        say(f"Last run: {clock.minute(last.time)}; {outcome}.")
