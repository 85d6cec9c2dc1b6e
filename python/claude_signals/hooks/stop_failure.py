"""StopFailure: wait out a passing API error, then wake the session.

It runs in the background. Exit code 2 makes Claude Code start a turn with what is on stderr.
"""

from __future__ import annotations

import os
import time

from claude_signals.base import paths
from claude_signals.base.exchange.call import HookCall

_WAKE = 2
_PATIENCE_FOR_SETTINGS = 15


def handle(call: HookCall) -> None:
    # A wake cannot rescue a headless run, and a subagent's failure is its parent's to handle.
    if call.headless or call.payload.get("agent_id") or not call.session_id:
        return
    if not _is_wanted(call):
        return

    from claude_signals.base.install import installation
    from claude_signals.recovery import responses
    from claude_signals.recovery.rewake import Stall
    from claude_signals.recovery.settings import Settings

    def still_wanted() -> bool:
        uninstalled = was_active and not installation.is_active()
        return not uninstalled and _is_wanted(HookCall(call.payload))

    was_active = installation.is_active()
    if Stall(call).wait_out(Settings.of(call.settings), still_wanted):
        os.write(2, responses.TEXTS[responses.RESUME].encode())
        os._exit(_WAKE)


def _is_wanted(call: HookCall) -> bool:
    if not any(map(os.path.exists, paths.config_files())) or call.opted_out("recovery"):
        return False
    if call.settings_are_stale():
        # Nothing waits on this hook, and the switch may have been flipped a moment ago.
        call.wait_for_snapshot()
        deadline = time.monotonic() + _PATIENCE_FOR_SETTINGS
        while call.settings_are_stale() and time.monotonic() < deadline:
            time.sleep(0.1)
    return bool(call.settings["recovery.auto_resume"])
