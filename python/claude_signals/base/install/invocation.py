"""How to spell a Signals command so that it works where the person will type it."""

from __future__ import annotations

import os
import sys

from claude_signals.base import paths

# What each slash command is called in a shell. It takes the same arguments.
SLASH_COMMANDS = {
    "apply": "apply",
    "digest": "digest",
    "fix": "fix",
    "forget": "lessons forget",
    "handoff": "handoff",
    "learn": "learn",
    "mute": "mute",
    "retro": "retro",
    "show": "show",
    "status": "status",
}

_is_answering_slash = False


class answering_slash:
    """A block in which `command` spells for Claude Code's prompt; with False, for a shell."""

    def __init__(self, is_so: bool = True) -> None:
        self._inside = is_so
        self._outside = _is_answering_slash

    def __enter__(self) -> None:
        global _is_answering_slash
        _is_answering_slash = self._inside

    def __exit__(self, *_: object) -> None:
        global _is_answering_slash
        _is_answering_slash = self._outside


def is_answering_slash() -> bool:
    """Return whether what is printed now is the answer to a slash command."""
    return _is_answering_slash


def command(arguments: str = "") -> str:
    """Return a next step for the output of the command that is running."""
    return in_claude_code(arguments) if _is_answering_slash else in_shell(arguments)


def in_claude_code(arguments: str) -> str:
    """Return the slash command, or the shell's where there is none. News is spelled so."""
    if arguments in ("patterns", "patterns --all"):
        return "/signals:show"
    for name, words in SLASH_COMMANDS.items():
        if f"{arguments} ".startswith(f"{words} "):
            return f"/signals:{name}{arguments.removeprefix(words)}"
    return in_shell(arguments)


def in_shell(arguments: str = "") -> str:
    """Return the shell command. Whatever is saved or filed is spelled so."""
    return f"{_program()} {arguments}".rstrip()


def executable() -> str:
    """Return the path of the launcher, or for a wheel of its console script."""
    if os.path.exists(paths.launcher()):
        return paths.launcher()
    if os.path.basename(sys.argv[0]) == "signals":
        return os.path.abspath(sys.argv[0])
    import sysconfig  # Another program is using the Python interface.

    return os.path.join(sysconfig.get_path("scripts"), "signals")


def argv() -> list[str]:
    """Return the words that start Signals, even if an install dropped its execute bit."""
    own = executable()
    return ["/bin/sh", own] if own == paths.launcher() else [own]


def _program() -> str:
    own = executable()
    for folder in os.environ.get("PATH", "").split(os.pathsep):
        candidate = os.path.join(folder, "signals")
        is_program = os.path.isfile(candidate) and os.access(candidate, os.X_OK)
        # Claude Code puts the plugin's bin/ on its own PATH, but not on the person's.
        lent = "CLAUDECODE" in os.environ and os.path.realpath(candidate) == os.path.realpath(own)
        if os.path.isabs(folder) and is_program and not lent:
            return "signals"
    shell = "sh " if own == paths.launcher() and not os.access(own, os.X_OK) else ""
    if all(character.isalnum() or character in "/._-+@" for character in own):
        return shell + paths.abbreviate(own)
    return shell + "'" + own.replace("'", "'\\''") + "'"
