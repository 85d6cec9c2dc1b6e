"""Stop: silently keep a note on unfinished work. It asks Claude only with `handoff.ask`."""

from __future__ import annotations

import time

from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line
from claude_signals.detect.replies import HANDOFF_MARK, LESSON_MARK, after_mark
from claude_signals.turns import handoff
from claude_signals.turns.progress import Progress
from claude_signals.turns.turn import StopHook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.transcripts.events import Event
    from claude_signals.turns.turn import Words

_LONGEST_WORDS = 800
_FINDING = "this session has unfinished work, and a handoff note is kept for the next one."
_REQUEST = (
    f'Reply with "{HANDOFF_MARK} " and a few sentences on what is done, what is pending and '
    "what comes next; write no file and commit nothing."
)


class Hook(StopHook):
    @staticmethod
    def is_wanted(call: HookCall) -> bool:
        return bool(call.settings["handoff.enabled"])

    def __init__(self, call: HookCall, hook: str) -> None:
        super().__init__(call, hook)
        self._progress = Progress(self.state.setdefault("progress", {}))

    def take(self, event: Event) -> None:
        self._progress.take(event)

    def finish(self) -> Words | None:
        if self.state.pop("asked", False):
            self.state["words"] = self._own_words()
            self.state["words_at"] = self._progress.summary()["worked"]
        # A slow git must leave time for the other hooks. It is asked again when the note is read.
        halfway = (time.monotonic() + self.deadline) / 2
        note = handoff.keep(handoff.blank_note(self.call), self._progress, self.state, halfway)
        wanted = self.call.settings["handoff.ask"] and handoff.is_unfinished(note)
        if not (wanted and self.may_ask() and self.claim(["session"])):
            return None
        self.state["asked"] = True
        return self._request(_FINDING, _REQUEST)

    def _own_words(self) -> str:
        lines = after_mark(self.last_message, HANDOFF_MARK)
        if not lines and self.call.payload.get("stop_hook_active"):
            lines = self.last_message.splitlines()
        text = "\n".join(line for line in lines if LESSON_MARK not in line)
        return one_line(redact(text[:20_000]), _LONGEST_WORDS)
