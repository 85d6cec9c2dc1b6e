"""Stop: tell the person, once, that a run has passed its token budget. Claude is not told."""

from __future__ import annotations

from claude_signals.base.exchange import snapshot
from claude_signals.base.exchange.call import HookCall
from claude_signals.detect import protocols
from claude_signals.turns.turn import Turn, is_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def handle(call: HookCall) -> dict[str, Any] | None:
    if call.headless or not is_on(call, "budget", "velocity.notice"):
        return None
    calibrated = snapshot.read("budgets", call.project)
    configured, default = (
        call.settings[f"velocity.{key}"] for key in ("budgets", "default_budget")
    )
    if not (calibrated or configured or default):
        return None
    with Turn(call, "budget") as turn:
        began, protocol, tokens = _current_run(turn)
        budget = calibrated.get(protocol) or configured.get(protocol, default)
        if not budget or tokens <= budget or not turn.state["reliable"] or not turn.claim([began]):
            return None
        basis = "three quarters of its recent runs took no more" if protocol in calibrated else ""
        return call.reply(to_person=_notice(protocol, tokens, budget, basis or "as configured"))


def _current_run(turn: Turn) -> tuple[str, str, int]:
    state = turn.state
    splitter = protocols.Splitter(state.setdefault("runs", {}))
    tokens = state.setdefault("tokens", {})
    began, protocol = "", protocols.SESSION
    for event in turn.new_events():
        began, protocol = splitter.run_of(event)
        tokens[began] = tokens.get(began, 0) + event.tokens
    version = turn.memory.cursor.version
    state["reliable"] = protocols.counts_are_reliable(version) and state.get("reliable", True)
    return began, protocol, tokens.get(began, 0)


def _notice(protocol: str, tokens: int, budget: float, basis: str) -> str:
    from claude_signals.base.text import one_line

    run = "this session" if protocol == protocols.SESSION else f"this /{one_line(protocol)} run"
    return f"Signals: {run} has used {tokens:,} tokens, past its budget of {budget:,.0f} ({basis})."
