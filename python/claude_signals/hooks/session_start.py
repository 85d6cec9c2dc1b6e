"""SessionStart: note the repository, keep the scan current, and pass on what is new."""

from __future__ import annotations

from claude_signals import announcements, wakeup
from claude_signals.hooks.call import HookCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def handle(call: HookCall) -> dict[str, Any]:
    # A worktree may be gone by the time its transcript is read.
    call.record("session", call.session_id)
    if call.settings_are_stale():
        call.refresh_settings()
    elif call.payload.get("source") != "compact":
        wakeup.request_scan(project=call.project)
    news = [] if call.headless else announcements.take(call.project)
    return call.reply(to_person="\n".join(news))
