"""How to spell a Signals command so that it works when the person pastes it."""

from __future__ import annotations

import os
import sys

from claude_signals.base import paths


def command(arguments: str = "") -> str:
    return f"{_program()} {arguments}".rstrip()


def executable() -> str:
    """The launcher, or for a wheel its console script."""
    if os.path.exists(paths.launcher()):
        return paths.launcher()
    return os.path.abspath(sys.argv[0])


def _program() -> str:
    own = executable()
    for folder in os.environ.get("PATH", "").split(os.pathsep):
        candidate = os.path.join(folder, "signals")
        # Claude Code puts the plugin's bin/ on its own PATH, but not on the person's.
        lent = "CLAUDECODE" in os.environ and os.path.realpath(candidate) == os.path.realpath(own)
        if os.path.isabs(folder) and os.path.isfile(candidate) and not lent:
            return "signals"
    if all(character.isalnum() or character in "/._-+@" for character in own):
        return paths.abbreviate(own)
    return "'" + own.replace("'", "'\\''") + "'"
