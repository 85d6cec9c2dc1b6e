"""The slash commands. Only the model reads their output, and a failure would abort them."""

from __future__ import annotations

import os
import re
import sys

import click

from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import wakeup
from claude_signals.base.install import invocation
from claude_signals.base.projects import project_at
from claude_signals.base.text import one_line, plural
from claude_signals.cli.main import describe
from claude_signals.cli.output import say
from claude_signals.cli.reports import Window, changing, restoring, scanned
from claude_signals.jobs import ingest
from claude_signals.lessons.lesson import Lesson
from claude_signals.store.store import open_store

_MOST_BYTES = 7500
_TOO_MUCH_TO_WAIT_FOR = 2 * 1024**3


@click.command(hidden=True)
@click.argument("name")
@click.option("--until", default="", help="The line that shows that all of stdin has arrived.")
def slash(name: str, until: str) -> None:
    """Run /signals:NAME. What the person typed after it comes on stdin."""
    try:
        answer = _answer(name, _typed(until))
    except Exception as error:
        answer = f"signals: {describe(error)}"
    if len(answer.encode()) > _MOST_BYTES:
        kept = answer.encode()[:_MOST_BYTES].decode(errors="ignore").rpartition("\n")[0]
        whole = invocation.command("lessons" if name in ("learn", "forget") else name)
        answer = f"{kept}\n\n(Cut short. `{whole}` prints it all.)"
    say(answer)


@restoring
def _answer(name: str, typed: str) -> str:
    return _still_reading() or _COMMANDS[name](typed)


def _typed(last_line: str) -> str:
    """Claude Code ends the command at a code fence, and puts a backslash before a `!`."""
    typed = sys.stdin.read().strip()
    if not typed.endswith(last_line):
        raise SignalsError("Three backticks cut the text short. Type it again without them.")
    return re.sub(r"(?<!\S)\\!", "!", typed.removesuffix(last_line)).strip()


def _still_reading() -> str:
    with open_store() as store:
        unread = ingest.unread_bytes(store)
    if unread < _TOO_MUCH_TO_WAIT_FOR:
        return ""
    wakeup.request_scan()
    return f"Signals is reading {unread / 1e9:.1f} GB in the background. Try again in a minute."


def _window(typed: str) -> Window:
    """`30` or `--days 30`, `all` for all history, `everywhere` for every project."""
    words = [word.lstrip("-") for word in typed.lower().replace("=", " ").split()]
    numbers = [int(word.rstrip("d")) for word in words if re.fullmatch(r"[1-9][0-9]{0,4}d?", word)]
    is_everywhere = not {"everywhere", "projects", "all-projects", "global"}.isdisjoint(words)
    place = re.search(r"--project[ =](.+?)(?: --|$)", typed)
    project = project_at(place[1].strip("'\"") if place else ".")
    return Window(
        numbers[0] if numbers else None, "all" in words, None if is_everywhere else project
    )


def _id_in(typed: str) -> str:
    return typed.split()[0].strip("`'\"(),.")


def _digest(typed: str) -> str:
    from claude_signals.cli.digest import for_a_person
    from claude_signals.patterns import catalog
    from claude_signals.reports import digest

    window = _window(typed)
    with scanned() as (store, config):
        made = for_a_person(store, config, window)
        others = [one for one in catalog.load(store) if window.project not in (None, one.project)]
    if made.latest_activity:
        digest.save(made, config)
    elsewhere = f"Other projects have {plural(len(others), 'pattern')}: /signals:digest everywhere"
    return (f"{elsewhere}\n\n" if others else "") + digest.render(made, in_full=3)


def _status(typed: str) -> str:
    from claude_signals.reports import status

    session_id = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    with scanned() as (store, config):
        return status.in_words(status.gather(store, config, project_at(), session_id))


def _learn(typed: str) -> str:
    from claude_signals.lessons import manage

    with changing() as (store, config):
        lesson = manage.learn(store, config, project_at(), typed)
    return f"Learned {lesson.id}: {lesson.learning}\nTo undo: /signals:forget {lesson.id}"


def _forget(typed: str) -> str:
    from claude_signals.lessons import library, manage

    with changing() as (store, _):
        if typed:
            lesson = manage.forget(store, _id_in(typed))
            undo = invocation.command(f"lessons forget --undo {lesson.id}")
            return f"Forgot {lesson.id}: {_gist(lesson)}\nTo undo: {undo}"
        lessons = library.visible(store, library.read(store), project_at())
    lines = [f"{lesson.id} [{lesson.status}] {_gist(lesson)}" for lesson in lessons]
    return "\n".join(["Name one: /signals:forget ID", *lines] if lines else ["No lessons here."])


def _gist(lesson: Lesson) -> str:
    """Never the summary, which may quote tool output, nor a remedy that waits for the person."""
    if lesson.held_because and lesson.status != "active":
        return f"(held, because {lesson.held_because})"
    return one_line(lesson.learning) or f"({lesson.type}, with no learning yet)"


def _fix(typed: str) -> str:
    from claude_signals.actions.fixes import offers

    with scanned() as (store, config):
        if typed:
            return offers.start_in_background(store, config, _id_in(typed))
        return offers.listing(store, project_at())


def _retro(typed: str) -> str:
    from claude_signals.lessons.runs import retros

    with scanned() as (store, config):
        return retros.latest(store, config, project_at(), typed)


_COMMANDS = {
    "digest": _digest,
    "status": _status,
    "learn": _learn,
    "forget": _forget,
    "fix": _fix,
    "retro": _retro,
}
