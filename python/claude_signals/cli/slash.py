"""The slash commands. Each runs the shell's command of that name, for this project.

A hook shows the answer to the person, with no model call. Where that hook does not run, the
command's file pipes the typed text in, and Claude relays the answer.
"""

from __future__ import annotations

import io
import json
import os
import re
import shlex
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import NamedTuple

import click

from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import wakeup
from claude_signals.base.exchange.call import HookCall, read_payload
from claude_signals.base.install import invocation
from claude_signals.base.projects import name_of, project_at, project_of
from claude_signals.base.text import one_line, plural
from claude_signals.cli import main
from claude_signals.cli.output import say, warn
from claude_signals.cli.reports import changing, restoring, scanned
from claude_signals.jobs import ingest
from claude_signals.lessons.lesson import ACTIVE, Lesson
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import PREFIX, Pattern
from claude_signals.store.store import open_store

_MOST_BYTES_SHOWN = 45_000  # Claude Code cuts a hook's text at 50,000 characters.
_MOST_BYTES_RELAYED = 7500
_TOO_MUCH_TO_WAIT_FOR = 2 * 1024**3
_PRINTS_HEADLESS_FROM = "2.1.178"  # Before, `claude -p` prints nothing of a hook's answer.
_MARKS_HOOK_TEXT_FROM = "2.1.210"  # Some before it give Claude a hook's words as the person's.
_EVENT = "UserPromptExpansion"
# In a command's file, these would end the element that quotes the answer, or attach a file.
_ACTED_ON = r"(?i)(?<=<)(?=/signals-output)|(?<![\w@+-])(?=@(?!@?(?:\s|$)))"
_EVERYWHERE = {"everywhere", "projects", "all-projects", "global"}


class _Answer(NamedTuple):
    name: str
    typed: str
    text: str
    warnings: str
    is_for_claude: bool  # It changes what Claude should do now, and quotes no past session.


@click.command(hidden=True)
@click.argument("name", type=click.Choice(list(invocation.SLASH_COMMANDS)), required=False)
@click.option("--until", default="", help="The line that shows that all of stdin has arrived.")
@click.option("--hook", is_flag=True, help="Take a hook's payload on stdin, and print its reply.")
def slash(name: str | None, until: str, hook: bool) -> None:
    """Run /signals:NAME. What the person typed after it comes on stdin."""
    if hook:
        _answer_hook()
    elif name:
        _answer_command_file(name, until)


def _answer_hook() -> None:
    """Print the reply. Without one, Claude Code goes on to the command's file."""
    try:
        payload = read_payload()
    except ValueError:
        return
    call = HookCall(payload if isinstance(payload, dict) else {})
    plugin, _, name = str(call.payload.get("command_name")).partition(":")
    is_ours = plugin == "signals" and name in invocation.SLASH_COMMANDS
    if not is_ours or call.payload.get("command_source", "plugin") != "plugin":
        return
    if call.opted_out("slash") or (call.headless and call.host_is_older(_PRINTS_HEADLESS_FROM)):
        return
    _enter_session(call)
    answer = _answer(name, str(call.payload.get("command_args") or "").strip())
    click.echo(json.dumps(_reply(call, answer)))


def _enter_session(call: HookCall) -> None:
    """Work in the session's folder, unless Claude has wandered out of the project."""
    start = os.environ.get("CLAUDE_PROJECT_DIR") or call.cwd
    is_in_project = project_of(call.cwd) == call.project
    with suppress(OSError):
        os.chdir(call.cwd if is_in_project else start)
    os.environ["CLAUDE_CODE_SESSION_ID"] = call.session_id


def _reply(call: HookCall, answer: _Answer) -> dict[str, object]:
    """Return a stop, whose reason Claude reads later, or a block, of which it sees nothing."""
    if answer.is_for_claude and not call.host_is_older(_MARKS_HOOK_TEXT_FROM):
        to_person = call.reply(to_person=answer.warnings)
        return {"continue": False, "stopReason": answer.text, **to_person}
    return {
        "decision": "block",
        "reason": _within(_MOST_BYTES_SHOWN, answer),
        "hookSpecificOutput": {"hookEventName": _EVENT, "suppressOriginalPrompt": True},
    }


def _answer_command_file(name: str, last_line: str) -> None:
    """Print the answer for Claude. A failure would abort the command, so there is none."""
    # Claude Code ends the shell text at a code fence, and puts a backslash before a `!`.
    typed = sys.stdin.read().strip()
    if not typed.endswith(last_line):
        say("signals: Three backticks cut the text short. Type it again without them.")
        return
    typed = re.sub(r"(?<!\S)\\!", "!", typed.removesuffix(last_line)).strip()
    text = _within(_MOST_BYTES_RELAYED, _answer(name, typed))
    click.echo(re.sub(_ACTED_ON, r"\\", text))


def _within(most_bytes: int, answer: _Answer) -> str:
    """Return the answer, without its middle if it is too long. Next steps come last, and stay."""
    text = f"{answer.text}\n\n{answer.warnings}".strip("\n")
    data = text.encode()
    if len(data) <= most_bytes:
        return text
    head = data[: most_bytes * 3 // 4].decode(errors="ignore")
    tail = data[-most_bytes // 5 :].decode(errors="ignore")
    gap = f"(Cut short. `{_in_full(answer.name, answer.typed)}` prints it all.)"
    return "\n\n".join((head.rsplit("\n", 1)[0], gap, tail.split("\n", 1)[-1]))


def _in_full(name: str, typed: str) -> str:
    """Return the shell command that prints the same, and changes nothing."""
    if name in ("learn", "forget"):
        return invocation.in_shell("lessons")
    if name in ("show", "mute") and _asks_for_a_list(typed):
        return invocation.in_shell("patterns --all")
    words = ["--dry-run" if word in ("--yes", "-y") else word for word in _words(typed)]
    return invocation.in_shell(shlex.join([name, *words]))


def _answer(name: str, typed: str) -> _Answer:
    """Run the command, and return what it printed or why it failed."""
    out, err = io.StringIO(), io.StringIO()
    sys.stdin = io.StringIO()  # Nobody can answer a question.
    is_for_claude = False
    with invocation.answering_slash(), redirect_stdout(out), redirect_stderr(err):
        try:
            is_for_claude = bool(restoring(_run)(name, typed))
        except click.exceptions.Exit:
            pass  # It printed its help.
        except click.ClickException as error:
            warn(f"{error.format_message()} See /signals:{name} --help")
        except SystemExit as error:
            say(error.code if isinstance(error.code, str) else "")
        except Exception as error:
            warn(main.describe(error))
    text, warnings = out.getvalue().strip("\n"), err.getvalue().strip("\n")
    return _Answer(name, typed, text, warnings, is_for_claude)


def _run(name: str, typed: str) -> bool | None:
    """Print the answer. Return True if Claude should read it too."""
    with open_store() as store:
        unread = ingest.unread_bytes(store)
    if unread >= _TOO_MUCH_TO_WAIT_FOR:
        wakeup.request_scan()
        size = f"{unread / 1e9:.1f} GB"
        raise SignalsError(f"Signals is reading {size} in the background. Try again in a minute.")
    return _COMMANDS[name](typed)


def _words(typed: str) -> list[str]:
    """Return the arguments. An id may be pasted with the punctuation around it."""
    typed = re.sub(r"--project[ =]([^'\"]+?)(?= --|$)", r'--project "\1"', typed)
    try:
        words = shlex.split(typed)
    except ValueError:
        words = typed.split()
    return [re.sub(r"^[`'\"(]*([\w-]+)[`'\"),.]*$", r"\1", word) for word in words]


def _parse(name: str, words: list[str], **defaults: object) -> click.Context:
    """Return the call of the shell's command. Words that it has no use for are left in `args`."""
    command: click.Command | None = main.signals
    for word in invocation.SLASH_COMMANDS[name].split():
        assert isinstance(command, click.Group)
        command = command.get_command(click.Context(command), word)
    assert command
    return command.make_context(
        f"/signals:{name}",
        words,
        default_map={"project": ".", **defaults},
        allow_extra_args=True,
        ignore_unknown_options=name == "digest",
    )


def _invoke(call: click.Context) -> None:
    with call:
        call.command.invoke(call)
    _note_unused(call)


def _note_unused(call: click.Context) -> None:
    if call.args:
        warn(f"{call.info_name} had no use for: {one_line(' '.join(call.args), 80)}")


def _digest(typed: str) -> None:
    """`30` is for `--days 30`, `all` for all history, `everywhere` for every project."""
    call = _parse("digest", _words(typed))
    plain, call.args = [word.lstrip("-").lower() for word in call.args], []
    days = [int(word.rstrip("d")) for word in plain if re.fullmatch(r"[1-9][0-9]{0,4}d?", word)]
    call.params["days"] = call.params["days"] or next(iter(days), None)
    call.params["everything"] |= "all" in plain
    if _EVERYWHERE.intersection(plain):
        call.params["project"] = None
    _invoke(call)
    if call.params["project"] and not (call.params["as_json"] or call.params["demo"]):
        _point_elsewhere("digest", project_at(call.params["project"]))


def _point_elsewhere(name: str, project: str) -> None:
    with open_store() as store:
        others = len(catalog.load(store)) - len(catalog.load(store, project))
    if others:
        everywhere = invocation.command(f"{name} everywhere")
        say(f"Other projects have {plural(others, 'pattern')}: {everywhere}")


def _learn(typed: str) -> bool:
    """All is the lesson's text, as typed, but for a `--for ID` at either end."""
    option = rf"--for[ =]({PREFIX}[\w-]+)"
    found = re.match(rf"{option}(?:\s+|$)", typed) or re.search(rf"\s+{option}$", typed)
    text, options = typed, []
    if found:
        text, options = typed[: found.start()] + typed[found.end() :], ["--for", found[1]]
        text = re.sub(r'^"([^"]*)"$', r"\1", text)  # Reports suggest `"TEXT" --for ID`.
    _invoke(_parse("learn", [*options, "--", text]))
    say(f"The lesson: {text}")
    return True


def _forget(typed: str) -> bool:
    from claude_signals.lessons import library, manage

    if not typed:
        with scanned() as (store, _):
            lessons = library.visible(store, library.read(store), project_at())
        _offer(
            "lessons forget", "lessons", [f"{it.id} [{it.status}] {_gist(it)}" for it in lessons]
        )
        return False
    call = _parse("forget", _words(typed))
    if call.params["undo"]:
        _invoke(call)
        return False
    with changing() as (store, _):
        lesson = manage.forget(store, call.params["lesson_id"])
    say(f"Forgot {lesson.id}, which no longer holds: {_gist(lesson)}")
    say(f"To undo: {invocation.command(f'lessons forget --undo {lesson.id}')}")
    _note_unused(call)
    return lesson.status == ACTIVE  # Claude may have been told it, and would go on following it.


def _gist(lesson: Lesson) -> str:
    """Never the summary, which may quote tool output, nor a remedy that waits for the person."""
    if lesson.held_because and lesson.status != ACTIVE:
        return f"(held, because {lesson.held_because})"
    return one_line(lesson.learning) or f"({lesson.type}, with no learning yet)"


def _fix(typed: str) -> None:
    """A fix takes minutes, so it starts in the background."""
    from claude_signals.actions.fixes import offers

    call = _parse("fix", _words(typed))
    if call.params["given_ids"] and not call.params["dry_run"]:
        with scanned() as (store, config):
            say(offers.start_in_background(store, config, *call.params["given_ids"]))
    else:
        _invoke(call)


def _of_a_pattern(name: str) -> Callable[[str], None]:
    """Return the command, which lists the patterns if it is given none."""

    def run(typed: str) -> None:
        if not _asks_for_a_list(typed):
            _invoke(_parse(name, _words(typed)))
            return
        project = None if typed else project_at()
        with scanned() as (store, _):
            _offer(
                name, "patterns", [_row(one, not project) for one in catalog.load(store, project)]
            )
        if project:
            _point_elsewhere(name, project)

    return run


def _asks_for_a_list(typed: str) -> bool:
    return typed.lower() in ("", "everywhere")


def _row(pattern: Pattern, with_project: bool) -> str:
    where = f" in {name_of(pattern.project)}" if with_project else ""
    seen = f"{pattern.frequency} of {plural(pattern.total_sessions, 'session')}{where}"
    return f"{pattern.id}  {pattern.title} ({seen})"


def _offer(command: str, things: str, lines: list[str]) -> None:
    heading = f"Name one: {invocation.command(f'{command} ID')}"
    say("\n".join([heading, *lines]) if lines else f"No {things} here.")


def _as_in_a_shell(name: str, **defaults: object) -> Callable[[str], None]:
    return lambda typed: _invoke(_parse(name, _words(typed), **defaults))


_COMMANDS: dict[str, Callable[[str], bool | None]] = {
    "apply": _as_in_a_shell("apply"),
    "digest": _digest,
    "fix": _fix,
    "forget": _forget,
    "handoff": _as_in_a_shell("handoff"),
    "learn": _learn,
    "mute": _of_a_pattern("mute"),
    "retro": _as_in_a_shell("retro", everything=True),
    "show": _of_a_pattern("show"),
    "status": _as_in_a_shell("status"),
}
