"""`lessons` with its subcommands, `learn` and `backtest`."""

from __future__ import annotations

import difflib
import os
import sys
from operator import itemgetter
from typing import Any

import click
import msgspec

from claude_signals.base import instructions, paths, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.projects import project_at
from claude_signals.base.text import code_span, one_line
from claude_signals.cli.imports import import_group
from claude_signals.cli.output import (
    json_option,
    print_json,
    print_table,
    project_option,
    say,
    warn,
)
from claude_signals.cli.reports import Window, changing, scanned, up_to_date, window_options
from claude_signals.lessons import backtest as backtesting
from claude_signals.lessons import codify as codifying
from claude_signals.lessons import failed_checks, library, manage
from claude_signals.lessons.lesson import (
    ACTIVE,
    CANDIDATE,
    GLOBAL,
    PHASES,
    RETIRED,
    STATUSES,
    TYPES,
)
from claude_signals.store.store import open_store

_MOST_CHECKS_SHOWN = 30


@click.group(invoke_without_command=True)
@click.option(
    "--type",
    "kind",
    type=click.Choice(TYPES),
    help="Only lessons of this type. ci_failure also lists failed checks.",
)
@click.option("--status", type=click.Choice(STATUSES), help="Only lessons with this status.")
@window_options
@json_option
def lessons(window: Window, kind: str | None, status: str | None, as_json: bool) -> None:
    """List lessons, or activate, edit, forget, guard, codify or import them."""
    if click.get_current_context().invoked_subcommand:
        return
    signals = up_to_date()
    found = [one for one in signals.lessons(window.project) if kind in (None, one.type)]
    entries = msgspec.to_builtins(found)
    with open_store() as store:
        files, config = library.read(store), signals.config
        if kind == "ci_failure":
            since = window.since_if_given(config)
            checks = failed_checks.listed(store, config, window.project, since)
            entries += checks if as_json else checks[-_MOST_CHECKS_SHOWN:]
    for problem in files.problems:
        warn(f"{problem} That lesson is skipped.")
    for remark in files.remarks:
        warn(remark)
    entries = [entry for entry in entries if status in (None, entry["status"])]
    if as_json:
        print_json(entries)
    elif entries:
        print_table(("Id", "Status", "Type", "Project", "Lesson"), map(_row, entries))
        if any(entry["status"] == CANDIDATE for entry in entries):
            say(f"\nTo accept a candidate: {invocation.command('lessons activate ID')}")
    elif kind or status:
        say("No lessons match.")
    else:
        say(f"No lessons yet. To record one: {invocation.command('learn TEXT')}")


def _row(entry: dict[str, Any]) -> tuple[str, ...]:
    status = entry["status"] + (", guard" if entry["guard"] else "")
    if entry.get("flaky"):
        status = "flaky"
    elif "closed" in entry:
        status = "closed" if entry["closed"] else "open"
    place = GLOBAL if entry["scope"] == GLOBAL else projects.name_of(entry["project"])
    text = entry["learning"] or f"{entry['source']}: {entry['summary']}"
    reason = ""
    if entry["status"] == CANDIDATE and entry["held_because"]:
        reason = f" (Waits for you: {entry['held_because']}.)"
    elif entry["status"] == RETIRED and entry["retired_because"]:
        reason = f" (Retired: {entry['retired_because']}.)"
    return entry["id"], status, entry["type"], place, one_line(text, 400) + reason


lessons.add_command(import_group)


@lessons.command()
@click.argument("lesson_id", metavar="ID")
def activate(lesson_id: str) -> None:
    """Accept a candidate, so that Claude is told it."""
    with changing() as (store, _):
        lesson = manage.activate(store, lesson_id)
    say(f"{lesson.id} is active: {one_line(lesson.learning, 400)}")
    say(f"To undo: {invocation.command(f'lessons forget {lesson.id}')}")


@lessons.command()
@click.argument("lesson_id", metavar="ID")
def edit(lesson_id: str) -> None:
    """Open a lesson's file in $VISUAL or $EDITOR."""
    with changing() as (store, _):
        path = library.path_of(library.read(store), lesson_id)
        click.edit(filename=path)
        problem = library.read(store).broken.get(path)
    if problem:
        raise SignalsError(f"{problem} The lesson is skipped until that is mended.")
    say(f"Saved {paths.abbreviate(path)}.")


@lessons.command()
@click.argument("lesson_id", metavar="ID")
@click.option("--undo", is_flag=True, help="Bring a forgotten lesson back.")
def forget(lesson_id: str, undo: bool) -> None:
    """Forget a lesson for good: no scan brings it back."""
    with changing() as (store, _):
        if undo:
            say(f"{manage.remember(store, lesson_id)} is back.")
        else:
            lesson = manage.forget(store, lesson_id)
            say(f"Forgot {lesson.id}: {one_line(lesson.learning or lesson.summary)}")
            say(f"To undo: {invocation.command(f'lessons forget --undo {lesson.id}')}")


@lessons.command()
@click.argument("lesson_id", metavar="ID")
@click.option("--command", default="", help="The command to refuse, if the lesson names none.")
@click.option("--off", "--undo", is_flag=True, help="Take the guard away.")
def guard(lesson_id: str, command: str, off: bool) -> None:
    """Refuse a lesson's known-bad command, once a session, and give the remedy."""
    with changing() as (store, _):
        lesson, refused = manage.guard(store, lesson_id, not off, command)
    if refused:
        what = refused.matches or code_span(" ".join(refused.words))
        say(f"{lesson.id} now refuses {what}, once a session: {one_line(lesson.learning)}")
    else:
        say(f"{lesson.id} is no longer a guard.")


@lessons.command()
@click.option("--write", is_flag=True, help="Apply the change, instead of only showing it.")
@project_option
def codify(write: bool, place: str) -> None:
    """Put the project's active lessons into a marked block of CLAUDE.md or AGENTS.md."""
    project = project_at(place)
    if not os.path.isdir(project):
        raise SignalsError(f"{project}: no such folder, so there is no CLAUDE.md to write.")
    checkout = projects.checkout_of(os.path.abspath(place)) or project
    name = instructions.file_in_force(checkout)
    path = os.path.join(checkout, name)
    with scanned() as (store, _):
        files = library.read(store, project)
        own = [one for one in library.visible(store, files, project) if one.learning]
        active = [one for one in own if one.status == ACTIVE and one.scope != GLOBAL]
        known = {*files.lessons, *(one.subject for one in store.decisions("lesson_written"))}
    before = codifying.read(path)
    after = codifying.with_lessons(path, before, active, known)
    if after == before:
        say(f"{name} is up to date." if active else "This project has no active lessons.")
        return
    old, new = (content.decode("utf-8", "replace").splitlines() for content in (before, after))
    say("\n".join(difflib.unified_diff(old, new, name, name, lineterm="")))
    if write:
        codifying.write(path, after)
    say(f"\nWrote {paths.abbreviate(path)}." if write else "\nNothing was written. Add --write.")


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("--for", "pattern", metavar="ID", help="Make it the remedy of this pattern.")
@click.option("--tag", "tags", multiple=True, help="A topic that moves it up in the briefing.")
@click.option("--file", "files", multiple=True, help="Tell it when this file is first touched.")
@click.option(
    "--phase", type=click.Choice(PHASES), help="Among subagents, tell only those in this phase."
)
@click.option("--global", "everywhere", is_flag=True, help="Tell it in every project.")
@project_option
@json_option
def learn(
    words: tuple[str, ...],
    pattern: str | None,
    tags: tuple[str, ...],
    files: tuple[str, ...],
    phase: str | None,
    everywhere: bool,
    place: str,
    as_json: bool,
) -> None:
    """Record a lesson for this project. With - as TEXT, read it from stdin."""
    text = sys.stdin.read() if words == ("-",) else " ".join(words)
    if pattern == "":
        raise SignalsError(f"--for needs an id. `{invocation.command('patterns')}` lists them.")
    lesson = up_to_date().learn(
        text,
        place,
        everywhere=everywhere,
        tags=tags,
        files=files,
        phase=phase or "",
        pattern=pattern or "",
    )
    if as_json:
        print_json(lesson)
        return
    where = "every project" if everywhere else projects.name_of(lesson.project)
    forget = invocation.command(f"lessons forget {lesson.id}")
    if pattern:
        say(f"Learned {lesson.id} for {where}, as the remedy of {lesson.pattern}.")
        say(f"To leave the pattern with no remedy: {forget}")
    else:
        say(f"Learned {lesson.id} for {where}.\nTo undo: {forget}")
    with open_store() as store:
        opposed = manage.reversed_by(store, lesson.learning, lesson.project)
    for earlier in opposed:
        say(f"Claude is still told the opposite: {one_line(earlier.learning)}")
        say(f"To drop that: {invocation.command(f'lessons forget {earlier.id}')}")


@click.command()
@window_options
@json_option
def backtest(window: Window, as_json: bool) -> None:
    """Replay history, and count the repeated errors that a lesson would have covered."""
    with scanned() as (store, config):
        since = window.since_if_given(config)
        result = backtesting.report(store, window.project, since)
    if as_json:
        print_json(result)
        return
    say(backtesting.in_words(result))
    if result["detail"]:
        say()
        columns = ("pattern", "repeats", "covered", "description")
        print_table(list(map(str.title, columns)), map(itemgetter(*columns), result["detail"]))
