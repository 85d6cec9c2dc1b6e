"""The only code that types into a session. Enter at a permission prompt would approve it."""

from __future__ import annotations

import time

from claude_signals.base.errors import SignalsError
from claude_signals.recovery import states
from claude_signals.recovery.observer import Observer
from claude_signals.recovery.states import Reading
from claude_signals.recovery.transports import Transport

_ECHO_SECONDS = 3
# Text and Enter in one burst are taken for a paste, and are not submitted.
_PAUSE_BEFORE_ENTER = 0.4


def obstacle(observer: Observer, planned: Reading, text: str) -> str:
    """Why `text` must not be typed now; empty if it may. It may be there from an earlier try."""
    reason = _unfit(observer, planned)
    if not reason and observer.screen.typed and not observer.screen.holds(text):
        return "there is text in its input line."
    return reason


def submit(observer: Observer, transport: Transport, text: str, as_paste: bool) -> None:
    """Type, check everything again, and press Enter. Call it right after `obstacle`."""
    planned = observer.reading
    if not observer.screen.holds(text):
        transport.type(text, as_paste)
        if not _appears(observer, planned, text) and transport.sends_enter:
            return
    reason = _unfit(observer, planned)
    if not reason and not observer.screen.holds(text):
        reason = "its input line does not hold exactly what was typed."
    if reason:
        raise SignalsError(f"Enter was not pressed, because {reason}")
    transport.enter()


def _appears(observer: Observer, planned: Reading, text: str) -> bool:
    deadline = time.monotonic() + _ECHO_SECONDS
    while time.monotonic() < deadline:
        time.sleep(_PAUSE_BEFORE_ENTER)
        if _unfit(observer, planned):
            return False
        if observer.screen.holds(text):
            return True
    return False


def _unfit(observer: Observer, planned: Reading) -> str:
    """Takes a new look at the files, the screen and the process."""
    now = observer.observe(closely=True)
    if now.state not in states.AT_REST or now.key != planned.key:
        return f"it has changed, and is now {now}."
    if not observer.has_the_keyboard():
        return "Claude Code no longer has the keyboard."
    if observer.screen.typed is None:
        return "its input line is not on the screen."
    return ""
