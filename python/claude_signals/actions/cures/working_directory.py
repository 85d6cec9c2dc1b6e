"""Have Claude's shell return to the project's directory after each command."""

from __future__ import annotations

from claude_signals.actions.cures.draft import Draft, Unavailable

_KEYS = ("env", "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR")


def make(draft: Draft, values: dict[str, str]) -> list[str]:
    if str(draft.setting(*_KEYS)).lower() in ("1", "true", "yes", "on"):
        raise Unavailable(f"{_KEYS[-1]} is already set")
    draft.set_locally(_KEYS, "1")
    return ["A `cd` lasts for one command only, so Claude repeats it to work in another folder."]
