"""Run one hook. Whatever goes wrong, the session goes on and `signals doctor` shows it."""

from __future__ import annotations

import json
import os
import sys

from claude_signals.hooks.call import HookCall


def main() -> None:
    name = sys.argv[1]
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8", "replace"))
        module = __import__(f"claude_signals.hooks.{name}", fromlist=["handle"])
        call = HookCall(payload)
        if reply := module.handle(call):
            sys.stdout.write(json.dumps(reply))
            sys.stdout.flush()
            call.note_what_was_told(reply)
    except Exception as error:
        from claude_signals.errors import log_error

        log_error(f"hook {name}", error)
    os._exit(0)  # Tearing the interpreter down would add a tenth to the hook's time.
