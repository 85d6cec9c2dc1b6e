"""PreToolUse: refuse a known-bad command, once a session. It never approves or rewrites."""

from __future__ import annotations

from claude_signals.base import files, paths
from claude_signals.base.exchange.call import HookCall
from claude_signals.lessons.delivery import context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PASS_THROUGH = ("time", "timeout", "gtimeout", "env", "nice", "nohup")


def handle(call: HookCall) -> dict[str, Any]:
    command = str((call.payload.get("tool_input") or {}).get("command") or "")
    matching = [guard for guard in context.published(call, "guards") if _matches(guard, command)]
    if not matching or not context.is_on(call, "guard"):
        return {}
    # All at once, so that the second try passes however many guards the command meets.
    unused = [guard for guard in matching if files.claim(_sentinel(call, guard))]
    for guard in unused:
        context.record(call, guard, "guard")
    return _refusal(" ".join(_words(call, guard) for guard in unused)) if unused else {}


def _sentinel(call: HookCall, guard: dict[str, Any]) -> str:
    return paths.session_dir(call.session_id, "guard-" + paths.safe_name(guard["id"]))


def _words(call: HookCall, guard: dict[str, Any]) -> str:
    words = context.fresh_words(call, guard)
    return words if words.endswith((".", "!", "?")) else f"{words}."


def _matches(guard: dict[str, Any], command: str) -> bool:
    if not all(word in command for word in guard["words"]):
        return False
    from claude_signals.shell import syntax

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


def _refusal(lesson: str) -> dict[str, Any]:
    from claude_signals.shell.command_errors import GUARD_MARK

    reason = f"{GUARD_MARK}: {lesson} If you are sure, run it again: this is refused only once."
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
