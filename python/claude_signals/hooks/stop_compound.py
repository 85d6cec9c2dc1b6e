"""Stop: ask Claude for the lesson after work that taught one, and keep the answer."""

from __future__ import annotations

from claude_signals.base.exchange.call import HookCall
from claude_signals.detect import replies, work
from claude_signals.turns import work_request
from claude_signals.turns.turn import Turn, is_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_REQUEST = (
    "If it taught something non-obvious that a later session here should know, reply with one "
    f'line, "{replies.LESSON_MARK} " and the lesson in a sentence; if not, just say "No lesson."'
)
_LONGEST_LESSON = 500
_DECLINES = ("none", "no", "nothing", "n/a", "no lesson", "skip")
_DECLINE_STARTS = ("none ", "no lesson", "nothing non-obvious", "nothing worth", "nothing to ", "<")


def handle(call: HookCall) -> dict[str, Any] | None:
    if not is_on(call, "compound", "compound.enabled", "memory.enabled"):
        return None
    with Turn(call, "compound") as turn:
        done = work.Work(turn.state.setdefault("work", {}))
        for event in turn.new_events():
            done.take(event)
        if turn.state.pop("asked", False):
            kept = _keep_lesson(call, turn.last_message)
            if kept or call.payload.get("stop_hook_active"):
                done.clear()  # The answer goes over the same work again.
                return kept
        return _ask(turn, done)


def _ask(turn: Turn, done: work.Work) -> dict[str, Any] | None:
    evidence = work.worth_recording(done.fresh(turn.memory.clock))
    if not work_request.claim(turn, done, evidence):
        return None
    return turn.ask(f"this work shows {work.describe(evidence)}.", _REQUEST)


def _keep_lesson(call: HookCall, answer: str) -> dict[str, Any] | None:
    marked = next(filter(str.strip, replies.after_mark(answer, replies.LESSON_MARK)[:2]), "")
    plain = marked.lower().strip(" .!*_()")
    if not plain or plain in _DECLINES or plain.startswith(_DECLINE_STARTS):
        return None
    from claude_signals.base.exchange import wakeup
    from claude_signals.base.redaction import redact
    from claude_signals.base.text import one_line
    from claude_signals.lessons import ids

    text = one_line(redact(marked), _LONGEST_LESSON)
    lesson_id = ids.for_text(call.project, text)
    call.record("lesson", lesson_id, text=text, source="compound")
    wakeup.request_scan(project=call.project)
    return call.reply(
        to_person=f"Signals kept lesson {lesson_id}. Undo: /signals:forget {lesson_id}"
    )
