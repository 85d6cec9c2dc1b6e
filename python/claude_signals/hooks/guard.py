"""PreToolUse: refuse a known-bad command, once a session. It never approves or rewrites."""

from __future__ import annotations

from claude_signals import files, paths
from claude_signals.hooks.call import HookCall
from claude_signals.lessons import delivery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def handle(call: HookCall) -> dict[str, Any]:
    command = str((call.payload.get("tool_input") or {}).get("command") or "")
    for guard in delivery.published(call, "guards"):
        if not (all(word in command for word in guard["words"]) and _matches(guard, command)):
            continue
        sentinel = paths.session_dir(call.session_id, "guard-" + paths.safe_name(guard["id"]))
        if delivery.is_on(call, "guard") and files.claim(sentinel):
            delivery.record(call, guard, "guard")
            return _refusal(guard["text"])
    return {}


def _matches(guard: dict[str, Any], command: str) -> bool:
    from claude_signals.detect import shell

    steps = shell.parse(command)
    program, *others = guard["words"]
    for position, step in enumerate(steps):
        words = [word for word in step.written if not shell.is_assignment(word)]
        if words[:1] == [program] and set(others) <= set(words):
            so_far = {word for one in steps[: position + 1] for word in one.written}
            if not so_far.intersection(guard["unless"]):
                return True
    return False


def _refusal(lesson: str) -> dict[str, Any]:
    from claude_signals.detect.faults import GUARD_MARK

    reason = f"{GUARD_MARK}: {lesson} If you are sure, run it again: this is refused only once."
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
