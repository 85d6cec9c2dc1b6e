"""What Claude is told of a check that failed or never started. Standard library only."""

from __future__ import annotations

import json
import os

from claude_signals.base import files, projects
from claude_signals.base.text import code_span, plural
from claude_signals.lessons.delivery import context
from claude_signals.shell import checks, syntax
from claude_signals.shell.names import is_plain_name, without_wordy
from claude_signals.shell.outcome import judge
from claude_signals.transcripts import events, tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.shell.checks import Check

_MOST_NAMES = 3
_MOST_FOLDERS_READ = 300
_DEEPEST = 3
_NO_PROJECTS = ("node_modules", "vendor", "target", "build", "dist", "testdata", "third_party")
_RECENT_BYTES = 256 * 1024


def about(call: HookCall, event: events.Event, has_remedy: bool) -> str:
    """Return the notice for a distilled call, if any. It follows the remedy, where there is one."""
    outcome = judge(event)
    check = outcome.check or (checks.check_of(event) if outcome.error else None)
    if not check or check.passed is not False or not call.settings["memory.self_heal"]:
        return ""
    is_hidden = event.status == events.OK
    if not check.has_started:
        # Otherwise the message and the exit code have said it all.
        is_news = check.lacks or (is_hidden and (has_remedy or not outcome.error))
        return _never_started(call, check) if is_news else ""
    return "" if has_remedy or not outcome.check else _failed(call, check, is_hidden)


def _command(check: Check) -> str:
    return code_span(without_wordy(syntax.brief(check.key.split(), 80)))


def _never_started(call: HookCall, check: Check) -> str:
    notice = f"Signals: {_command(check)} never started, so nothing was checked."
    if check.lacks:
        top = projects.checkout_of(call.cwd) or call.project
        notice += f" {_where_to_run(_folders_with(check.lacks, top))}"
    return notice if context.first_time(call, notice) else ""


def _where_to_run(folders: list[str]) -> str:
    if folders == ["."]:
        return "Run it from the project's root."
    if not 0 < len(folders) <= _MOST_NAMES or not all(map(is_plain_name, folders)):
        return "Run it from the directory that has its project file."
    return f"Run it from {' or '.join(map(code_span, folders))}, under the project's root."


def _folders_with(globs: list[str], top: str) -> list[str]:
    """Return the folders nearest to `top` that hold such a file, relative to it."""
    from fnmatch import filter as matching

    level = ["."]
    for _ in range(_DEEPEST + 1):
        names = {one: files.names_in(os.path.join(top, one)) for one in level[:_MOST_FOLDERS_READ]}
        for glob in globs:
            if found := [folder for folder in names if matching(names[folder], glob)]:
                return sorted(found)
        level = [
            os.path.normpath(os.path.join(folder, name))
            for folder in names
            for name in names[folder]
            if name[0] != "." and name not in _NO_PROJECTS
            if os.path.isdir(os.path.join(top, folder, name))
        ]
    return []


def _latest_prompt(transcript: str) -> str:
    """Return the person's latest words, if they are near the transcript's end."""
    for line in reversed(context.end_of(transcript, _RECENT_BYTES).splitlines()):
        if b'"user"' not in line or b'"tool_result"' in line:
            continue
        try:
            record = json.loads(line)
            if record["type"] == "user" and not record.get("isMeta"):
                return tools.text_of(record["message"]["content"])
        except (KeyError, TypeError, ValueError):
            continue
    return ""


def _failed(call: HookCall, check: Check, is_hidden: bool) -> str:
    """The same tests failing under another command line are the same failure."""
    failure = [check.runner, *sorted(check.failures)] if check.failures else [check.key]
    if not context.first_time(call, " ".join((*failure, *sorted(check.files)))):
        return ""
    if prompt := _latest_prompt(call.transcript):
        from claude_signals.detect.check_words import wants_failure

        if wants_failure(prompt):
            return ""
    failed = f"Signals: {_command(check)} failed{_names(check)}"
    hidden = ", although the command exited with 0" if is_hidden else ""
    number = 1
    while not context.first_time(call, f"{failed} {number}"):
        number += 1
    if number > 1:
        return f"{failed} in a new way ({number} so far){hidden}. Fix this one too before going on."
    return f"{failed}{hidden}. Fix it before going on, unless you expected it to fail."


def _names(check: Check) -> str:
    """A name is tool output, so one that could be a sentence gives way to its file."""
    for names in (check.failures, check.files):
        if plain := [code_span(name) for name in names if is_plain_name(name)][:_MOST_NAMES]:
            return f" ({', '.join(plain)}{', …' if len(names) > len(plain) else ''})"
    return f" ({plural(len(check.failures), 'failure')})" if check.failures else ""
