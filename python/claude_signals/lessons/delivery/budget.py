"""How much Claude may be told at once. Standard library only."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.lessons.delivery.context import Entry

_BYTES_IN_A_TOKEN = 3.5


def in_bytes(call: HookCall) -> float:
    return float(call.settings["memory.token_budget"] * _BYTES_IN_A_TOKEN)


def fitting(call: HookCall, entries: list[Entry]) -> list[Entry]:
    """Return the entries that fit the budget together. What a person wrote is always told.

    Those that were told already count too, so that the next call brings no second helping.
    """
    room = in_bytes(call)
    kept = []
    for entry in entries:
        size = len(entry["text"].encode()) if entry["pattern"] else 0
        if size <= room:
            kept.append(entry)
            room -= size
    return kept
