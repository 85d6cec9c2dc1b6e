"""SessionStart: set up the shell, keep the scan current, brief Claude and pass on news."""

from __future__ import annotations

import os

from claude_signals.base.exchange import announcements, shell_setup, wakeup
from claude_signals.lessons.delivery import briefing, context
from claude_signals.turns import handoff

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall, Reply


def handle(call: HookCall) -> Reply:
    source = call.payload.get("source")
    if call.opted_out("session-start"):
        return {}
    _set_up_shell(call)
    # A worktree may be gone by the time its transcript is read.
    call.record("session", call.session_id)
    if call.snapshot_is_stale():
        call.wait_for_snapshot()
    elif source != "compact":
        wakeup.request_scan(project=call.project)
    if source in ("compact", "clear"):
        context.start_new_context(call)
    elif source in ("resume", "fork"):
        context.inherit_context(call)
    note = handoff.briefing(call)
    lessons = ""
    # A fork holds its parent's briefing, and has no transcript yet that could show what it said.
    was_briefed = source == "fork" and not os.path.exists(call.transcript)
    if call.settings["memory.enabled"] and not was_briefed:
        lessons = briefing.briefing(call, "briefing", room=briefing.HOST_LIMIT - len(note))
    news = [] if call.headless else announcements.take(call.project)
    return call.reply("\n\n".join(filter(None, (lessons, note))), "\n".join(news))


def _set_up_shell(call: HookCall) -> None:
    """Apply the cures of the shell. Every source needs them: `/clear` starts a new file."""
    if not (path := os.environ.get("CLAUDE_ENV_FILE")):
        return
    try:
        shell_setup.write(path, call.project, os.environ.get("CLAUDE_PROJECT_DIR") or call.cwd)
    except OSError as error:  # The briefing is still worth giving.
        from claude_signals.base.errors import log_error

        log_error("hook session_start", error)
