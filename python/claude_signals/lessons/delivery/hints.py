"""What Claude is told together with a failed call's result. Standard library only."""

from __future__ import annotations

from claude_signals.base.exchange import snapshot
from claude_signals.lessons.delivery import check_notice, context
from claude_signals.shell import command_errors, facts
from claude_signals.shell.outcome import judge
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall


def after_result(call: HookCall, event: events.Event) -> str:
    if not context.is_on(call, "hint"):
        return ""
    facts.distill(event)
    error = judge(event).error
    remedy = _remedy(call, error) if error and not error.is_probe else ""
    notice = check_notice.about(call, event, has_remedy=bool(remedy))
    return " ".join(filter(None, (remedy, notice)))


def _remedy(call: HookCall, error: command_errors.CommandError) -> str:
    for project in (call.project, ""):
        entry = snapshot.read("hints", project).get(error.fingerprint)
        if entry and not entry["text"]:  # The person does not want to hear of this error.
            return ""
        if entry and not context.has_passed_the_gate(entry, project):
            continue
        if entry and context.first_time(call, f"hint {entry['id']}"):
            text = f"Signals knows this error. {context.fresh_words(call, entry)}"
            if context.first_time(call, text):
                context.record(call, entry, "hint")
                return text
    return ""
