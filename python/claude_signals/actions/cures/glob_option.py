"""Have zsh pass on a pattern that matches nothing, as bash does."""

from __future__ import annotations

from claude_signals.actions.cures.draft import Draft
from claude_signals.base.exchange.shell_setup import GLOB_OPTION


def make(draft: Draft, values: dict[str, str]) -> list[str]:
    draft.add_to_shell(GLOB_OPTION)
    return [
        "A command that zsh used to refuse now runs, as it would in bash. With no match,"
        " `rm -rf build/*.o keep.txt` removes keep.txt, `touch *.log` creates a file named *.log,"
        " and `for f in *.tmp` runs once.",
        "Your own shell is not changed.",
    ]
