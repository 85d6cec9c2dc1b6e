"""Which cures can be made here, and which patterns share one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from claude_signals.actions.cures import (
    async_hook,
    compaction_window,
    environment,
    glob_option,
    instruction,
    ledger,
    slash_command,
    working_directory,
)
from claude_signals.actions.cures.draft import Draft, Unavailable
from claude_signals.actions.cures.files import Files
from claude_signals.actions.cures.ledger import Ledger
from claude_signals.base import paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import snapshot
from claude_signals.base.exchange.shell_setup import PROGRAM_FOLDERS
from claude_signals.patterns.pattern import Pattern

# By `Cure.kind`. Each drafts its changes from `Cure.values`, and returns its side effects.
_CURES: dict[str, Callable[[Draft, dict[str, str]], list[str]]] = {
    "environment": environment.make,
    "glob_option": glob_option.make,
    "working_directory": working_directory.make,
    "instruction": instruction.make,
    "slash_command": slash_command.make,
    "async_hook": async_hook.make,
    "compaction_window": compaction_window.make,
}


def drafted(pattern: Pattern, files: Files, applied: Ledger) -> tuple[Draft, list[str]]:
    """Draft the pattern's cure in `files`, and return it with its side effects."""
    if pattern.cure is None:
        raise Unavailable(pattern.no_cure_because or "no small change is known to remove its cause")
    if not (os.path.isabs(pattern.project) and os.path.isdir(pattern.project)):
        raise Unavailable("the project's folder is not on this machine")
    in_shell = applied.in_shell().get(snapshot.home_of(pattern.project), [])
    draft = Draft(pattern.cure.kind, pattern.project, files, in_shell)
    return draft, _CURES[draft.kind](draft, pattern.cure.values)


def where_possible(patterns: Sequence[Pattern]) -> list[Pattern]:
    """Return the patterns, without the cures that cannot be made here."""
    applied = Ledger()
    with suppress(SignalsError):  # `notice` has logged it.
        applied = ledger.read()
    saved = Files()
    claimed = {name for cure in applied.cures if cure.is_in_force(saved) for name in cure.claims}
    return [
        _where_possible(one, Files(saved), applied) if one.cure and one.id not in claimed else one
        for one in patterns
    ]


def _where_possible(pattern: Pattern, files: Files, applied: Ledger) -> Pattern:
    # A file that cannot be read is for the person to mend, and `apply` tells them so.
    with suppress(SignalsError, OSError):
        try:
            drafted(pattern, files, applied)
        except Unavailable as reason:
            return replace(pattern, cure=None, no_cure_because=str(reason))
    return pattern


def depends_on(project: str) -> list[str]:
    """Return the files and folders that decide which cures can be made in a project."""
    folders = (os.path.join(project, one) for one in PROGRAM_FOLDERS)
    return [*paths.claude_settings(project), *folders]


def sharing_a_change(patterns: Iterable[Pattern], applied: Ledger) -> list[list[Pattern]]:
    """Return the patterns in groups that one and the same change would cure."""
    groups: dict[str, list[Pattern]] = {}
    saved = Files()
    for pattern in patterns:
        change = pattern.id
        with suppress(Unavailable, SignalsError, OSError):
            change = repr(drafted(pattern, Files(saved), applied)[0].steps)
        groups.setdefault(change, []).append(pattern)
    return list(groups.values())
