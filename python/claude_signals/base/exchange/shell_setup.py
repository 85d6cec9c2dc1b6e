"""The cures that set up Claude's shell. SessionStart writes them into CLAUDE_ENV_FILE."""

from __future__ import annotations

import os

from claude_signals.base import files, projects
from claude_signals.base.exchange import snapshot

# The changes: the option, or a folder of the checkout to put on PATH.
GLOB_OPTION = "glob option"
# A virtual environment must come first, or `pip` and `python3` would still be the machine's.
BEFORE_OTHERS = (".venv/bin", "venv/bin", "env/bin", ".env/bin")
PROGRAM_FOLDERS = (*BEFORE_OTHERS, "node_modules/.bin", "vendor/bin")

_PART = "shell"
_MARK = " # signals"


def publish(changes: dict[str, list[str]]) -> None:
    """Tell the hook each project's changes. No other project has any."""
    for path in set(snapshot.everywhere(_PART)) - {snapshot.path_of(_PART, one) for one in changes}:
        files.remove(path)
    for project, own in changes.items():
        snapshot.publish(_PART, project, {"values": own})  # That key is never masked.


def line_for(change: str, checkout: str) -> str:
    if change == GLOB_OPTION:
        return 'if [ -n "${ZSH_VERSION:-}" ]; then setopt NO_NOMATCH NO_EQUALS; fi'
    folder = "'" + os.path.join(checkout, change).replace("'", "'\\''") + "'"
    if change in BEFORE_OTHERS:
        return f'export PATH={folder}:"$PATH"'
    return f'export PATH="$PATH":{folder}'


def write(path: str, project: str, folder: str) -> None:
    """Bring our lines in the file up to date, for a session that starts in `folder`."""
    changes = snapshot.read(_PART, project).get("values", [])
    checkout = projects.checkout_of(folder) or folder
    wanted = [
        os.fsencode(line_for(one, checkout) + _MARK) for one in changes if _fits(one, checkout)
    ]
    try:
        with open(path, "rb") as file:
            lines = file.read().split(b"\n")
    except FileNotFoundError:
        lines = [b""]
    # A resumed session keeps its file, and a cure may have been undone since.
    kept = [line for line in lines if line in wanted or not line.endswith(_MARK.encode())]
    if kept != lines:
        files.write_atomic(path, b"\n".join(kept))
    if missing := [line for line in wanted if line not in kept]:
        with open(files.open_private(path, os.O_WRONLY | os.O_APPEND), "ab") as file:
            file.write((b"\n" if kept and kept[-1] else b"") + b"\n".join(missing) + b"\n")


def _fits(change: str, checkout: str) -> bool:
    can_be_on_path = os.pathsep not in checkout and "\n" not in checkout
    return change == GLOB_OPTION or (can_be_on_path and os.path.isdir(f"{checkout}/{change}"))
