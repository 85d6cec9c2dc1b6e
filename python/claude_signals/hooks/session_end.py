"""SessionEnd: hand the transcript to the worker. All such hooks share a second and a half."""

from __future__ import annotations

from claude_signals.base.exchange import wakeup
from claude_signals.base.exchange.call import HookCall


def handle(call: HookCall) -> None:
    if not call.opted_out("session-end"):
        wakeup.request_scan(call.transcript, call.project)
