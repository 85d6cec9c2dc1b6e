"""Stop: one reminder when the turn would end on a check that this session broke."""

from __future__ import annotations

from claude_signals.base.text import code_span
from claude_signals.detect.breakage import Breakage
from claude_signals.shell.names import without_wordy
from claude_signals.transcripts import events
from claude_signals.turns.turn import StopHook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.transcripts.events import Event
    from claude_signals.turns.turn import Words

_REQUEST = "Fix it and run it again before you finish, or tell the person why it stays failing."


class Hook(StopHook):
    @staticmethod
    def is_wanted(call: HookCall) -> bool:
        return bool(call.settings["memory.enabled"] and call.settings["memory.self_heal"])

    def __init__(self, call: HookCall, hook: str) -> None:
        super().__init__(call, hook)
        self._breakage = Breakage(self.state.setdefault("checks", {}))

    def take(self, event: Event) -> None:
        self._breakage.take(event)
        if event.kind == events.PROMPT:
            self.state["began"] = event.time

    def finish(self) -> Words | None:
        began = self.state.get("began", 0)
        broken = [it for it in self._breakage.failing if it["broke"] and it["time"] >= began]
        if not broken or not self.may_ask():
            return None
        claimed = [failure["command"] for failure in broken if self.claim([failure["id"]])]
        if not claimed:
            return None
        failed = " and ".join(code_span(without_wordy(command)) for command in claimed[-2:])
        finding = f"{failed} failed after this session's edits and has not passed since."
        return self._request(finding, _REQUEST)
