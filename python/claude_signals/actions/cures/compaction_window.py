"""Have Claude Code compact the conversation sooner."""

from __future__ import annotations

from claude_signals.actions.cures.draft import Draft, Unavailable

_KEY = "autoCompactWindow"
_SMALLEST = 100_000  # Claude Code ignores less.
_MARGIN = 33_000  # It compacts this far below the window.


def make(draft: Draft, values: dict[str, str]) -> list[str]:
    tokens = max(int(values["tokens"]), _SMALLEST)
    present = draft.setting(_KEY)
    if isinstance(present, int) and _SMALLEST <= present <= tokens:
        raise Unavailable(f"{_KEY} is already {present:,}")
    draft.set_locally((_KEY,), tokens)
    return [
        f"A conversation is summarised at about {tokens - _MARGIN:,} tokens. Each summary takes"
        " time and loses detail."
    ]
