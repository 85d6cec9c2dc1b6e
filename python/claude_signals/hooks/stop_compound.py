"""Stop: ask Claude for the lesson after work that taught one, and keep the answer."""

from __future__ import annotations

from claude_signals.detect import replies, work
from claude_signals.turns.turn import StopHook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.transcripts.events import Event
    from claude_signals.turns.turn import Words

_REQUEST = (
    "If it taught something non-obvious that a later session here should know, reply with one "
    f'line, "{replies.LESSON_MARK} " and the lesson in a sentence; if not, just say "No lesson."'
)
_LONGEST_LESSON = 500
_DECLINES = ("none", "no", "nothing", "n/a", "no lesson", "skip")
_DECLINE_STARTS = ("none ", "no lesson", "nothing non-obvious", "nothing worth", "nothing to ", "<")


class Hook(StopHook):
    @staticmethod
    def is_wanted(call: HookCall) -> bool:
        return bool(call.settings["compound.enabled"] and call.settings["memory.enabled"])

    def __init__(self, call: HookCall, hook: str) -> None:
        super().__init__(call, hook)
        self._done = work.Work(self.state.setdefault("work", {}))

    def take(self, event: Event) -> None:
        self._done.take(event)

    def finish(self) -> Words | None:
        if self.state.pop("asked", False):
            kept = _keep_lesson(self.call, self.last_message)
            if kept or self.call.payload.get("stop_hook_active"):
                self._done.clear()  # The answer goes over the same work again.
                return kept
        evidence = work.worth_recording(self._done.fresh(self.memory.clock))
        if not self._claim_work(self._done, evidence):
            return None
        return self._request(f"this work shows {work.describe(evidence)}.", _REQUEST)


def _keep_lesson(call: HookCall, answer: str) -> Words | None:
    marked = next(filter(str.strip, replies.after_mark(answer, replies.LESSON_MARK)[:2]), "")
    plain = marked.lower().strip(" .!*_()")
    if not plain or plain in _DECLINES or plain.startswith(_DECLINE_STARTS):
        return None
    from claude_signals.base.exchange import wakeup
    from claude_signals.base.redaction import masked_line
    from claude_signals.lessons import ids

    text = masked_line(marked, _LONGEST_LESSON)
    lesson_id = ids.for_text(call.project, text)
    call.record("lesson", lesson_id, text=text, source="compound")
    wakeup.request_scan(project=call.project)
    return {"to_person": f"Signals kept lesson {lesson_id}. Undo: /signals:forget {lesson_id}"}
