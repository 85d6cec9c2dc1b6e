"""What Claude is told of a check that failed or never started. Standard library only."""

from __future__ import annotations

from claude_signals.base.text import code_span, plural
from claude_signals.lessons.delivery import context
from claude_signals.shell import syntax
from claude_signals.shell.names import is_plain_name, without_wordy
from claude_signals.shell.outcome import judge
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.shell.checks import Check

_MOST_NAMES = 3


def about(call: HookCall, event: events.Event, has_remedy: bool) -> str:
    """Return the notice for a distilled call, if any. It follows the remedy, where there is one."""
    check = judge(event).check
    if has_remedy or not check or check.passed is not False:
        return ""
    if not call.settings["memory.self_heal"]:
        return ""
    return _failed(call, check, is_hidden=event.status == events.OK)


def _failed(call: HookCall, check: Check, is_hidden: bool) -> str:
    """The same tests failing under another command line are the same failure."""
    failure = [check.runner, *sorted(check.failures)] if check.failures else [check.key]
    if not context.first_time(call, " ".join((*failure, *sorted(check.files)))):
        return ""
    command = without_wordy(syntax.brief(check.key.split(), 80))
    failed = f"Signals: {code_span(command)} failed{_names(check)}"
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
