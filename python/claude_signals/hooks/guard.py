"""PreToolUse: refuse a known-bad command or an unchecked commit, once a session.

It never approves or rewrites a command.
"""

from __future__ import annotations

import os
import re
import time

from claude_signals.base import files, paths
from claude_signals.lessons.delivery import context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall, Reply
    from claude_signals.lessons.delivery.context import Entry

_PASS_THROUGH = ("time", "timeout", "gtimeout", "env", "nice", "nohup")
_READING_TIME = 2.0  # Seconds. hooks.json allows 5.


def handle(call: HookCall) -> Reply:
    command = str((call.payload.get("tool_input") or {}).get("command") or "")
    guards = [*context.published(call, "guards"), *context.published(call, "commits")]
    matching = [guard for guard in guards if _matches(guard, command)]
    if not matching or not context.is_on(call, "guard"):
        return {}
    matching = [guard for guard in matching if not os.path.exists(_sentinel(call, guard))]
    if any(guard.get("unless_checked") for guard in matching):
        matching = _without_needless(call, matching, command)
    # All at once, so that the second try passes however many guards the command meets.
    unused = [guard for guard in matching if files.claim(_sentinel(call, guard))]
    for guard in unused:
        context.record(call, guard, "guard")
    return _refusal(" ".join(_words(call, guard) for guard in unused)) if unused else {}


def _without_needless(call: HookCall, guards: list[Entry], command: str) -> list[Entry]:
    """Leave out each request for a check that has run since the last edit, or that has no room."""
    from claude_signals.lessons.delivery import budget
    from claude_signals.shell.checks import purposes
    from claude_signals.turns.cursor import Cursor

    cursor, checked = Cursor(call.transcript, {}), purposes.Checked()
    for event in cursor.new_events(time.monotonic() + _READING_TIME):
        checked.take(event)
    done = checked.purposes | purposes.served_by(command)
    done |= {"ci"} if done else set()  # Which check CI fails on is not known, so any will do.
    is_only_prose = checked.has_edited and not checked.has_edited_code
    asking = [
        one for one in guards if one.get("unless_checked") and one["unless_checked"] not in done
    ]
    wanted = [] if is_only_prose or not cursor.caught_up else budget.fitting(call, asking)
    return [guard for guard in guards if not guard.get("unless_checked") or guard in wanted]


def _sentinel(call: HookCall, guard: Entry) -> str:
    return paths.session_dir(call.session_id, "guard-" + paths.safe_name(guard["id"]))


def _words(call: HookCall, guard: Entry) -> str:
    words = context.fresh_words(call, guard)
    words = words if words.endswith((".", "!", "?")) else f"{words}."
    return f"{words} This guard refuses {guard['matches']}." if guard.get("matches") else words


def _matches(guard: Entry, command: str) -> bool:
    if not all(word in command for word in guard["words"]):
        return False
    from claude_signals.shell import syntax

    if expression := guard.get("expression"):
        written = (word for step in syntax.parse(command) for word in step.written)
        return any(re.search(expression, word) for word in written)
    if guard.get("unless_checked"):
        return any(step.program == " ".join(guard["words"]) for step in syntax.parse(command))
    program, *others = guard["words"]
    so_far: set[str] = set()
    for step in syntax.parse(command):
        if step.words[0] in syntax.PREPARATIONS and program != step.words[0]:
            return False  # What follows may well work.
        so_far.update(step.written)
        words = [word for word in step.written if not syntax.is_assignment(word)]
        is_wrapped = any(word in _PASS_THROUGH for word in words[:1])
        runs_it = program in words[: 3 if is_wrapped else 1] and set(others) <= set(words)
        if runs_it and so_far.isdisjoint(guard["unless"]):
            return True
    return False


def _refusal(lesson: str) -> Reply:
    from claude_signals.shell.command_errors import GUARD_MARK

    reason = f"{GUARD_MARK}: {lesson} If you are sure, run it again: this is refused only once."
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
