"""Put the folder that holds the project's own programs on the PATH of Claude's shell."""

from __future__ import annotations

import os

from claude_signals.actions.cures.draft import Draft, Unavailable
from claude_signals.base.exchange.shell_setup import BEFORE_OTHERS, PROGRAM_FOLDERS
from claude_signals.base.text import code_span


def make(draft: Draft, values: dict[str, str]) -> list[str]:
    program = values["program"]
    folder = next((one for one in PROGRAM_FOLDERS if _has(draft.project, one, program)), None)
    if folder is None:
        raise Unavailable(f"no environment in the project has {code_span(program)}")
    if os.pathsep in draft.project:
        raise Unavailable(f"a folder with {os.pathsep!r} in its path cannot be on PATH")
    draft.add_to_shell(folder)
    if folder in BEFORE_OTHERS:
        effect = f"Every program in {folder}, such as python and pip, takes the place of any other"
        effect += " of its name, also in commands that you have allowed."
    else:
        effect = f"Every program in {folder} can be run by its name, unless another has that name."
    return [effect, f"A worktree uses its own {folder}, and is left as it is if it has none."]


def _has(project: str, folder: str, program: str) -> bool:
    path = os.path.join(project, folder, program)
    return "/" not in program and os.path.isfile(path) and os.access(path, os.X_OK)
