"""SubagentStart: a subagent sees nothing that its parent was told, so brief it too."""

from __future__ import annotations

from claude_signals.lessons.delivery import briefing, context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall, Reply


def handle(call: HookCall) -> Reply:
    if not context.is_on(call, "subagent-start"):
        return {}
    return call.reply(briefing.briefing(call, "subagent"))
