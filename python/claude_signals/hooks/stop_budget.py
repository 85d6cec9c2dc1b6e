"""Stop: tell the person, once, that a run has passed its token budget. Claude is not told."""

from __future__ import annotations

from claude_signals.base.exchange import snapshot
from claude_signals.base.text import one_line
from claude_signals.detect import protocols
from claude_signals.turns.turn import StopHook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.transcripts.events import Event
    from claude_signals.turns.turn import Words


class Hook(StopHook):
    @staticmethod
    def is_wanted(call: HookCall) -> bool:
        settings = call.settings
        if call.headless or not settings["velocity.notice"]:
            return False
        configured = settings["velocity.budgets"] or settings["velocity.default_budget"]
        return bool(configured or snapshot.read("budgets", call.project))

    def __init__(self, call: HookCall, hook: str) -> None:
        super().__init__(call, hook)
        self._splitter = protocols.Splitter(self.state.setdefault("runs", {}))
        self._tokens = self.state.setdefault("tokens", {})
        self._began, self._protocol = "", protocols.SESSION

    def take(self, event: Event) -> None:
        self._began, self._protocol = self._splitter.run_of(event)
        self._tokens[self._began] = self._tokens.get(self._began, 0) + event.tokens

    def finish(self) -> Words | None:
        is_reliable = protocols.counts_are_reliable(self.memory.cursor.version)
        self.state["reliable"] = is_reliable and self.state.get("reliable", True)
        protocol, settings = self._protocol, self.call.settings
        published = snapshot.read("budgets", self.call.project)
        calibrated = protocols.by_protocol(published).get(protocol)
        chosen = protocols.by_protocol(settings["velocity.budgets"])
        configured = chosen.get(protocol, settings["velocity.default_budget"])
        budget, tokens = calibrated or configured, self._tokens.get(self._began, 0)
        is_over = budget and tokens > budget and self.state["reliable"]
        if not is_over or not self.claim([self._began]):
            return None
        run = "session" if protocol == protocols.SESSION else f"/{one_line(protocol)} run"
        basis = "three quarters of its recent runs took no more" if calibrated else "as configured"
        used = f"this {run} has used {tokens:,} tokens"
        return {"to_person": f"Signals: {used}, past its budget of {budget:,.0f} ({basis})."}
