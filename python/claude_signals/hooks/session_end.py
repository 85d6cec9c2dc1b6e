"""SessionEnd: hand the transcript to the worker. All such hooks share a second and a half."""

from __future__ import annotations

from claude_signals import wakeup
from claude_signals.hooks.call import HookCall


def handle(call: HookCall) -> None:
    wakeup.request_scan(call.transcript, call.project)
