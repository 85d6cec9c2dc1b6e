"""Run one hook. Whatever goes wrong, the session goes on and `signals doctor` shows it."""

from __future__ import annotations

import json
import os
import sys

from claude_signals import paths
from claude_signals.hooks.call import HookCall


def main() -> None:
    name = sys.argv[1]
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8", "replace"))
        call = HookCall(payload)
        module = __import__(f"claude_signals.hooks.{name}", fromlist=["handle"])
        if not _is_excluded(call) and (reply := module.handle(call)):
            sys.stdout.write(json.dumps(reply))
            sys.stdout.flush()
            call.note_what_was_told(reply)
    except Exception as error:
        from claude_signals.errors import log_error

        log_error(f"hook {name}", error)
    os._exit(0)  # Tearing the interpreter down would add a tenth to the hook's time.


def _is_excluded(call: HookCall) -> bool:
    # Few people exclude anything, and the rest should not pay for importing `snapshot`.
    if not os.path.exists(paths.data_dir("snapshots", "global", "excluded.json")):
        return False
    from claude_signals import snapshot

    folders = snapshot.read("excluded").get("folders", [])
    places = (call.project, os.path.realpath(call.cwd))
    return any(paths.is_within(place, folder) for place in places for folder in folders)
