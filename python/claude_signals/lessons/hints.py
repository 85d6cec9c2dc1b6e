"""What Claude is told together with a failed call's result. Standard library only."""

from __future__ import annotations

from claude_signals import snapshot
from claude_signals.detect import checks, facts, faults, shell
from claude_signals.lessons import delivery
from claude_signals.text import code_span, is_plain_name, plural
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.hooks.call import HookCall

_MOST_NAMES = 3


def after_result(call: HookCall, event: events.Event) -> str:
    if not delivery.is_on(call, "hint"):
        return ""
    facts.distill(event)
    check = checks.check_of(event)
    fault = faults.fault_of(event, check)
    if fault and not fault.is_probe and (remedy := _remedy(call, fault)):
        return remedy
    could_run = check and (check.summary or not fault)
    if check and could_run and check.passed is False and call.settings["memory.self_heal"]:
        return _failed_check(call, check, is_hidden=event.status == events.OK)
    return ""


def _remedy(call: HookCall, fault: faults.Fault) -> str:
    for project in (call.project, ""):
        if entry := snapshot.read("hints", project).get(fault.fingerprint):
            text = f"Signals knows this error. {entry['text']}"
            if delivery.first_time(call, text):
                delivery.record(call, entry, "hint")
                delivery.first_time(call, entry["text"])
                return text
    return ""


def _failed_check(call: HookCall, check: checks.Check, is_hidden: bool) -> str:
    text = f"Signals: {code_span(shell.brief(check.key.split(), 80))} failed"
    names = [code_span(name) for name in check.failures if is_plain_name(name)][:_MOST_NAMES]
    if names:
        text += f" ({', '.join(names)}{', …' if len(check.failures) > len(names) else ''})"
    elif check.failures:
        text += f" ({plural(len(check.failures), 'failure')})"
    if not delivery.first_time(call, " ".join((check.key, *sorted(check.failures)))):
        return ""
    hidden = ", although the command exited with 0" if is_hidden else ""
    return f"{text}{hidden}. Fix it before going on, unless you expected it to fail."
