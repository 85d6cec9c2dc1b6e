"""Desktop notifications, through notify-send or osascript."""

from __future__ import annotations

import html
import os

from claude_signals.base.errors import SignalsError
from claude_signals.base.text import one_line
from claude_signals.services import programs

_TIMEOUT = 5
# The texts arrive as arguments, so they are never part of the script.
_APPLESCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)


def send(title: str, body: str, urgent: bool = False) -> None:
    command = _command(one_line(title, 100), one_line(body, 400), urgent)
    in_utf8 = [os.fsdecode(word.encode()) for word in command]  # Whatever the locale is.
    done = programs.attempt(in_utf8, "/", {}, timeout=_TIMEOUT)
    if done.returncode:
        raise programs.failure(done)


def _command(title: str, body: str, urgent: bool) -> list[str]:
    if programs.find("notify-send"):
        # notify-send expands backslash escapes in the body, and the desktop reads it as markup.
        body = html.escape(body, quote=False).replace("\\", "\\\\")
        urgency = "critical" if urgent else "normal"
        return ["notify-send", "--app-name=Signals", f"--urgency={urgency}", "--", title, body]
    if programs.find("osascript"):
        script = [word for line in _APPLESCRIPT for word in ("-e", line)]
        return ["osascript", *script, "--", title, body]
    raise SignalsError("neither notify-send nor osascript is installed.")
