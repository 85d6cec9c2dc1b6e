"""What a guard on an error's lesson refuses."""

from __future__ import annotations

import re
from collections.abc import Sequence

from claude_signals.detect.findings import Occurrence, Remedy
from claude_signals.detect.kind import BeforeCommand, most_common
from claude_signals.shell import messages, syntax
from claude_signals.shell.known.table import Row


def guard_of(
    errors: Sequence[Occurrence], row: Row | None, remedy: Remedy | None, command: str
) -> BeforeCommand | None:
    """Return the guard for a pattern, given its usual command."""
    failures = [one.failure for one in errors if one.failure]
    if failures[0].kind == messages.MISSING_TOOL:
        return None
    commands = {failure.command for failure in failures}
    steps = (step for one in commands for step in syntax.parse(one))
    words = {*(one.word for one in failures), *(word for step in steps for word in step.written)}
    guards = row.guards if row else []
    if met := [one for one in guards if any(re.search(one["word"], word) for word in words)]:
        expression = "|".join(guard["word"] for guard in met)
        matches = ", and ".join(guard["matches"] for guard in met)
        return BeforeCommand([], expression=expression, matches=matches)
    failed = remedy.failed if remedy else command
    # The remedy for a `cd` that fails also names the command that was to follow it.
    if most_common(one.program for one in errors) == "cd":
        failed = failed.partition(" && ")[0]
    return guard_for(failed, remedy.worked if remedy else "", [one.word for one in failures])


def guard_for(failed: str, worked: str, blamed_words: Sequence[str] = ()) -> BeforeCommand | None:
    """What refuses the last step of `failed`, but lets `worked` through."""
    steps = syntax.parse(failed)
    words = steps[-1].written if steps else []
    words = [word for word in words if "…" not in word and not syntax.is_assignment(word)]
    if not words:
        return None
    if blamed := most_common(word for word in blamed_words if word in words):
        words = list(dict.fromkeys((words[0], blamed)))
    before = {word for step in steps for word in step.written}
    added = [word for step in syntax.parse(worked) for word in step.written if word not in before]
    return BeforeCommand(words, unless=added[:1])
