"""Desktop notifications, through notify-send or osascript."""

from __future__ import annotations

import html
import shutil
import subprocess

from claude_signals.base.errors import SignalsError
from claude_signals.base.text import one_line

_TIMEOUT = 5
# The texts arrive as arguments, so they are never part of the script.
_APPLESCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)


def send(title: str, body: str, urgent: bool = False) -> None:
    command = _command(one_line(title, 100), one_line(body, 400), urgent)
    try:
        done = subprocess.run(
            [word.encode("utf-8", "replace") for word in command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SignalsError(f"{command[0]} did not finish: {type(error).__name__}.") from None
    if done.returncode:
        said = one_line(done.stderr.decode("utf-8", "replace"))
        raise SignalsError(f"{command[0]} failed: {said or f'exit code {done.returncode}'}")


def _command(title: str, body: str, urgent: bool) -> list[str]:
    if shutil.which("notify-send"):
        # notify-send expands backslash escapes in the body, and the desktop reads it as markup.
        body = html.escape(body, quote=False).replace("\\", "\\\\")
        urgency = "critical" if urgent else "normal"
        return ["notify-send", "--app-name=Signals", f"--urgency={urgency}", "--", title, body]
    if shutil.which("osascript"):
        script = [word for line in _APPLESCRIPT for word in ("-e", line)]
        return ["osascript", *script, "--", title, body]
    raise SignalsError("neither notify-send nor osascript is installed.")
