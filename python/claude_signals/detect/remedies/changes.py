"""Name the smallest change between a step that failed and one that worked, if they are related.

Each rule answers None unless the change could explain why that kind of error went away.
"""

from __future__ import annotations

from claude_signals.detect.findings import Remedy
from claude_signals.detect.remedies import arguments, programs, surroundings
from claude_signals.detect.remedies.attempt import ALIKE, Attempt, likeness
from claude_signals.detect.similarity import similarity
from claude_signals.shell import error_shapes as shapes
from claude_signals.shell import syntax
from claude_signals.shell.blame import remote_culprit
from claude_signals.shell.faults import Fault


def between(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    if old.words[0] == "cd":
        return surroundings.changed_cd(old, new)
    if fault.kind in (shapes.GLOB, shapes.SYNTAX) and fault.subject:
        return arguments.protected_word(fault, old, new)
    if old.words == new.words:
        return (
            surroundings.changed_setting(fault, old, new)
            or arguments.changed_quoting(old, new)
            or surroundings.done_first(fault, old, new)
        )
    if old.words[0] != new.words[0]:
        return programs.changed_head(fault, old, new)
    is_same_work = old.program == new.program and likeness(old.words, new.words) >= ALIKE
    return (
        (surroundings.changed_setting(fault, old, new) if is_same_work else None)
        or _changed_remotely(fault, old, new)
        or arguments.changed_arguments(fault, old, new)
        or programs.other_subcommand(fault, old, new)
        or programs.other_check(fault, old, new)
    )


def _changed_remotely(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """Inside the command line that ssh was given."""
    before, after = syntax.remote_steps(old.step), syntax.remote_steps(new.step)
    blamed = remote_culprit(fault.kind, fault.subject, old.step)
    if not blamed or not after:
        return None
    nearest = max(after, key=lambda step: similarity(step.text, blamed.text))
    remedy = between(fault, Attempt(before, blamed, ""), Attempt(after, nearest, ""))
    if remedy:
        remedy.failed = syntax.remotely(old.written, remedy.failed)
        remedy.worked = syntax.remotely(new.written, remedy.worked)
    return remedy
