"""`signals watch` and `signals run`."""

from __future__ import annotations

import sys
from collections.abc import Callable

import click

from claude_signals.base import clock, paths, projects
from claude_signals.base.install import invocation
from claude_signals.base.settings import config
from claude_signals.cli import output
from claude_signals.recovery import daemon, monitor
from claude_signals.recovery.status import SessionStatus


def _monitor_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--dry-run", is_flag=True, help="Report what would be done; type nothing."),
        click.option(
            "--spec",
            default="",
            metavar="NAME",
            help="Count only the tasks of this spec-workflow spec.",
        ),
        click.option(
            "--session", default="", metavar="ID", help="Follow only this session or process id."
        ),
    ):
        command = option(command)
    return command


@click.group(invoke_without_command=True)
@_monitor_options
@click.pass_context
def watch(context: click.Context, session: str, spec: str, dry_run: bool) -> None:
    """Keep running sessions moving. Without a command, watch in the foreground."""
    context.obj = monitor.Options(session, spec, dry_run)
    if not context.invoked_subcommand:
        daemon.check_can_start()
        monitor.run(context.obj)


@watch.command()
@_monitor_options
@click.pass_obj
def start(before: monitor.Options, session: str, spec: str, dry_run: bool) -> None:
    """Start the monitor in the background."""
    options = monitor.Options(
        session or before.session, spec or before.spec, dry_run or before.dry_run
    )
    monitor.chosen_pid(options.session)  # So that a wrong id is reported here.
    _warn_of_bad_settings()
    pid = daemon.start(*options.as_arguments())
    output.say(f"The monitor has started (process {pid}).")
    output.say(f"See what it follows with `{invocation.command('watch status')}`.")


@watch.command()
def stop() -> None:
    """Stop the monitor."""
    output.say("The monitor has stopped." if daemon.stop() else "The monitor is not running.")


@watch.command()
def reload() -> None:
    """Make the monitor read its settings again."""
    daemon.reload()
    _warn_of_bad_settings()
    output.say("The monitor has reloaded its settings.")


@watch.command()
@output.json_option
def status(as_json: bool) -> None:
    """Show whether the monitor runs, and the state of each session."""
    current = daemon.status()
    if as_json:
        output.print_json(current)
    elif not current["running"]:
        output.say(f"The monitor is not running. `{invocation.command('watch start')}` starts it.")
    else:
        manner = ", as a dry run" if current.get("dry_run") else ""
        output.say(f"The monitor is running (process {current['pid']}{manner}).")
        if current.get("log"):
            output.say(f"Its log is {paths.abbreviate(current['log'])}.")
        _print_sessions(current["sessions"])


def _print_sessions(followed: list[SessionStatus]) -> None:
    if not followed:
        output.say("No interactive session is running.")
        return
    columns = ("Session", "State", "Confidence", "Transport", "Tasks done", "Next", "Project")
    output.print_table(columns, map(_row, followed))
    # A monitor that was started before an update may publish none.
    problems = (line for one in followed for line in one["task_status"].get("problems", []))
    for problem in dict.fromkeys(problems):
        output.say(problem)


def _row(session: SessionStatus) -> tuple[str, ...]:
    tasks, plan = session["task_status"], session["next_action"]
    return (
        session["session_id"][:8],
        session["current_state"] + (f" ({session['cause']})" if session["cause"] else ""),
        f"{session['confidence']:.1f}",
        session["transport"] or "none (read-only)",
        f"{tasks['completed_tasks']} of {tasks['total_tasks']}" if tasks["total_tasks"] else "-",
        f"{plan['action_type']} {clock.minute(clock.parse(plan['due']))}" if plan else "-",
        projects.name_of(session["project"]),
    )


def _warn_of_bad_settings() -> None:
    for problem in config.load().problems:
        output.warn(f"{problem} Defaults are used instead.")


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
def run(command: tuple[str, ...]) -> None:
    """Run Claude Code where the monitor can reach it, without tmux: signals run -- claude"""
    from claude_signals.recovery import bridge  # Loads pyte.

    sys.exit(bridge.run(command))
