"""Mend the times of a thread that was written while the clock was ahead."""

from __future__ import annotations

import time
from collections.abc import Callable

from claude_signals.transcripts.events import Thread

_TOLERANCE = 86_400.0  # Clocks differ, and so do time zones that were set wrongly.


def bring_back(thread: Thread, written_at: Callable[[], float] = time.time) -> None:
    """Move times that lie in the future, where the session would for ever be the latest.

    They become the thread's last credible time. With none, it ends when its file was written.
    """
    header, events = thread
    now = time.time()
    limit = now + _TOLERANCE
    if header.ended <= limit:
        return
    timed = (*events, *header.requests, *header.hook_runs, *header.turns)
    last_credible = max((one.time for one in events if one.time <= limit), default=0.0)
    ahead = header.ended - min(written_at(), now)

    def mended(moment: float) -> float:
        if moment <= limit:
            return moment
        return last_credible or max(moment - ahead, 1.0)

    for one in timed:
        one.time = mended(one.time)  # type: ignore[attr-defined]
    for event in events:
        event.started = mended(event.started)
    header.started = min([mended(header.started), *(one.time for one in events if one.time)])
    header.ended = mended(header.ended)
