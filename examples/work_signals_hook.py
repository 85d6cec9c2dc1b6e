#!/usr/bin/env python3
"""EXAMPLE ONLY: a Stop hook for another plugin, built on Signals' evidence of work.

Signals does not register it. Copy it into your plugin, and add it to that plugin's hooks.json:

    {"hooks": {"Stop": [{"hooks": [{"type": "command", "timeout": 5,
        "command": "\\"${CLAUDE_PLUGIN_ROOT}/hooks/work_signals_hook.py\\""}]}]}}

It asks for a changelog entry once a turn has finished enough work. Without Signals it does nothing.
"""

import glob
import json
import os
import sys

NAME = "changelog"  # Names its cursor, its sentinels and the file .claude/signals.no-changelog.
THRESHOLD = 3
THROTTLE_SECONDS = 600


def find_signals():
    """$SIGNALS_ROOT, or the installed plugin, or the checkout that holds this example."""
    claude = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    installed = glob.glob(os.path.join(glob.escape(claude), "plugins/cache/*/signals/*"))
    roots = [
        os.environ.get("SIGNALS_ROOT", ""),
        *sorted(installed, key=os.path.getmtime, reverse=True),
        os.path.dirname(os.path.dirname(os.path.abspath(__file__))),
    ]
    return next((root for root in roots if os.path.isdir(f"{root}/python/claude_signals")), None)


def handle(payload):
    from claude_signals.detect import work
    from claude_signals.hooks.call import HookCall
    from claude_signals.turns.turn import Turn, is_on

    call = HookCall(payload)
    if call.is_excluded() or not is_on(call, NAME):
        return None
    with Turn(call, NAME) as turn:
        done = work.Work(turn.state.setdefault("work", {}))
        for event in turn.new_events():
            done.take(event)
        evidence = done.fresh(turn.memory.clock)
        if work.weight_of(evidence, call.settings) < THRESHOLD:
            return None
        if not turn.may_ask(THROTTLE_SECONDS) or not turn.claim(it["id"] for it in evidence):
            return None
        done.clear()
        return call.reply(f"Work done: {work.describe(evidence)}.\nAdd it to the changelog.")


if __name__ == "__main__":
    if root := find_signals():
        sys.path.insert(0, f"{root}/python")
        if reply := handle(json.load(sys.stdin)):
            print(json.dumps(reply))
