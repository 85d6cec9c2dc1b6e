"""What Claude is told together with a failed call's result. Standard library only."""

from __future__ import annotations

from claude_signals.base.exchange import snapshot
from claude_signals.base.text import code_span, plural
from claude_signals.lessons.delivery import context
from claude_signals.shell import checks, command_errors, facts, syntax
from claude_signals.shell.names import is_plain_name, without_wordy
from claude_signals.shell.outcome import judge
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall

_MOST_NAMES = 3


def after_result(call: HookCall, event: events.Event) -> str:
    if not context.is_on(call, "hint"):
        return ""
    facts.distill(event)
    outcome = judge(event)
    check, error = outcome.check, outcome.error
    if error and not error.is_probe and (remedy := _remedy(call, error)):
        return remedy
    if check and check.passed is False and call.settings["memory.self_heal"]:
        return _failed_check(call, check, is_hidden=event.status == events.OK)
    return ""


def _remedy(call: HookCall, error: command_errors.CommandError) -> str:
    for project in (call.project, ""):
        entry = snapshot.read("hints", project).get(error.fingerprint)
        if entry and not context.has_passed_the_gate(entry, project):
            continue
        if entry and context.first_time(call, f"hint {entry['id']}"):
            text = f"Signals knows this error. {context.fresh_words(call, entry)}"
            if context.first_time(call, text):
                context.record(call, entry, "hint")
                return text
    return ""


def _failed_check(call: HookCall, check: checks.Check, is_hidden: bool) -> str:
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


def _names(check: checks.Check) -> str:
    """A name is tool output, so one that could be a sentence gives way to its file."""
    for names in (check.failures, check.files):
        if plain := [code_span(name) for name in names if is_plain_name(name)][:_MOST_NAMES]:
            return f" ({', '.join(plain)}{', …' if len(names) > len(plain) else ''})"
    return f" ({plural(len(check.failures), 'failure')})" if check.failures else ""
