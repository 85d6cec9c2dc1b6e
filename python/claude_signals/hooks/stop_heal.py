"""Stop: remind Claude of a check that this session broke, or hold the turn until it passes."""

from __future__ import annotations

from claude_signals.base.text import code_span, plural
from claude_signals.detect.breakage import Breakage
from claude_signals.shell.names import without_wordy
from claude_signals.transcripts import events
from claude_signals.turns.turn import StopHook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.detect.breakage import Failure
    from claude_signals.transcripts.events import Event
    from claude_signals.turns.turn import Words

_REMINDER = "Fix it and run it again before you finish, or tell the person why it stays failing."
_HOLD = "Fix its cause and run it again (try {} of {}). Do not skip or weaken the check."


class Hook(StopHook):
    @staticmethod
    def is_wanted(call: HookCall) -> bool:
        return bool(call.settings["memory.enabled"] and call.settings["memory.self_heal"])

    def __init__(self, call: HookCall, hook: str) -> None:
        super().__init__(call, hook)
        self._breakage = Breakage(self.state.setdefault("checks", {}))
        self._edits_before = self._breakage.edits
        self._asked_for = ""  # The person's words in this turn. They are never stored.

    def take(self, event: Event) -> None:
        self._breakage.take(event)
        if event.kind in events.OPENS_A_TURN:
            self.state["began"], self.state["holds"] = event.time, 0
            self._asked_for = event.text
        elif event.kind == events.QUEUED:
            self._asked_for += f"\n{event.text}"

    def finish(self) -> Words | None:
        began = self.state.get("began", 0)
        broken = [it for it in self._breakage.failing if it["broke"] and it["time"] >= began]
        if self._has_moved_on():
            self.state["wants_red"] = False
        if not broken:
            return None
        from claude_signals.detect import check_words

        if check_words.wants_failure(self._asked_for):
            self.state["wants_red"] = True
        # After a further edit, what Claude says of a failure is no longer known to be true.
        is_current = all(failure["edits"] == self._breakage.edits for failure in broken)
        reply = self.last_message if is_current else ""
        if self.state.get("wants_red") or check_words.expects_failure(reply):
            return None
        if tries := self.call.settings["memory.heal_tries"]:
            return self._hold(broken, tries)
        return None if check_words.explains_failure(reply) else self._remind(broken)

    def _has_moved_on(self) -> bool:
        """Whether the work has gone from writing a failing test to making it pass."""
        failing = self._breakage.failing
        only_tests = bool(failing) and all(it["only_tests_edited"] for it in failing)
        return self._breakage.edits > self._edits_before and not only_tests

    def _remind(self, broken: list[Failure]) -> Words | None:
        if not self.may_ask():
            return None
        claimed = [failure for failure in broken if self.claim([failure["id"]])]
        return self._request(_finding(claimed), _REMINDER) if claimed else None

    def _hold(self, broken: list[Failure], tries: int) -> Words | None:
        held = self.state.get("holds", 0)
        if held > tries or not self.may_ask(again=True):
            return None
        if not self.claim([f"hold {self.state.get('began')} {held}"]):
            return None
        self.state["holds"] = held + 1
        if held == tries:
            times = plural(held, "time")
            return {"to_person": f"Signals: {_finding(broken)} The turn was held {times}."}
        return self._request(_finding(broken), _HOLD.format(held + 1, tries))


def _finding(broken: list[Failure]) -> str:
    failed = " and ".join(code_span(without_wordy(it["command"])) for it in broken[-2:])
    return f"{failed} failed after this session's edits and has not passed since."
