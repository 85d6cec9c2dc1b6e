"""Run one hook. Whatever goes wrong, the session goes on and `signals doctor` shows it."""

from __future__ import annotations

import json
import os
import sys

from claude_signals.base.exchange.call import HookCall, read_payload


def main() -> None:
    name, *arguments = sys.argv[1:]
    try:
        call = HookCall(read_payload())
        module = __import__(f"claude_signals.hooks.{name}", fromlist=["handle"])
        if not call.is_excluded() and (reply := module.handle(call, *arguments)):
            reply = call.masked(reply)
            sys.stdout.write(json.dumps(reply))
            sys.stdout.flush()
            call.note_what_was_told(reply)
    except Exception as error:
        from claude_signals.base.errors import log_error

        log_error(f"hook {name}", error)
    os._exit(0)  # Tearing the interpreter down would add a tenth to the hook's time.
