"""Remedies that change what is run: a wrapper dropped or added, or another program."""

from __future__ import annotations

from claude_signals.detect.findings import Remedy
from claude_signals.detect.remedies import surroundings
from claude_signals.detect.remedies.attempt import ALIKE, Attempt, likeness, span
from claude_signals.shell import error_shapes as shapes
from claude_signals.shell import syntax
from claude_signals.shell.check_commands import runs_of
from claude_signals.shell.faults import Fault

_LONGEST_HEAD = 4
_RUNS_THE_REST = ("run", "exec", "x", "-m", "--", "-c", "--command", "bash", "sh")
_HANDLES_FILES = frozenset(("rm", "cp", "mv", "chmod", "touch", "mkdir", "open", "git"))


def changed_head(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    remedy = _without_wrapper(old, new)
    if remedy or (syntax.only_shows(new.step) and not syntax.only_shows(old.step)):
        return remedy
    remedy = _with_wrapper(fault, old, new) or _swap(fault, old, new)
    if remedy:  # After `source venv/bin/activate`, it is not the new name that did it.
        return surroundings.prepared(old, new) or remedy
    return other_check(fault, old, new)


def _without_wrapper(old: Attempt, new: Attempt) -> Remedy | None:
    for start, word in enumerate(old.words[1 : _LONGEST_HEAD + 1], 1):
        rest = old.words[start:]
        is_same = word == new.words[0] and syntax.program_key(rest) == new.program
        if is_same and likeness(rest, new.words) >= 0.5:
            wrapper = [word for word in old.words[:start] if word[:1] not in "-0123456789"]
            return old.mended_by(new, f"drop {span(*wrapper)}", f"drop {old.words[0]}")
    return None


def _with_wrapper(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    name = syntax.program_name(old.words[0])
    head = enumerate(map(syntax.program_name, new.words[1 : _LONGEST_HEAD + 3]), 1)
    start = next((position for position, word in head if _are_namesakes(name, word)), 0)
    wrapper, rest = new.words[:start], new.words[start:]
    if not wrapper or wrapper[0] in _HANDLES_FILES:
        return None
    runs_it = wrapper[-1] in _RUNS_THE_REST or new.step.unwrapped == syntax.unwrap(rest)
    if not (runs_it or (rest == old.words and len(rest) > 1)):
        return None
    if fault.kind != shapes.MISSING_PROGRAM and likeness(old.words, rest) < ALIKE:
        return None
    key = surroundings.FOUND_BY_ITS_FOLDER if "/bin/" in wrapper[0] else f"through {wrapper[0]}"
    return old.mended_by(new, f"run it through {span(*wrapper)}", key)


def _swap(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    before, after = syntax.program_name(old.words[0]), syntax.program_name(new.words[0])
    if after in _HANDLES_FILES or old.words[0] in new.words:
        return None
    head = new.words[:2] if before == "-".join(new.words[:2]) else new.words[:1]
    old_rest, new_rest = old.words[1:], new.words[len(head) :]
    is_namesake = len(head) == 2 or _are_namesakes(before, after)
    if is_namesake:
        related = fault.kind == shapes.MISSING_PROGRAM or likeness(old_rest, new_rest) >= ALIKE
    else:
        same_operands = old.operands == new.operands or likeness(old_rest, new_rest) >= 0.85
        related = bool(old.operands) and same_operands
    same_objects = old.operands[1:] == new.operands[1:] != []  # As `install x` and `add x`.
    if not (related or same_objects):
        return None
    is_by_folder = is_namesake and "/bin/" in head[0]
    key = surroundings.FOUND_BY_ITS_FOLDER if is_by_folder else f"use {after} for {before}"
    return old.mended_by(new, f"use {span(*head)} instead of {span(old.words[0])}", key)


def _are_namesakes(one: str, other: str) -> bool:
    """As python and python3, timeout and gtimeout, or npm and npm.cmd."""
    shorter, longer = sorted((one, other), key=len)
    extra = longer.replace(shorter, "", 1).strip("0123456789.")
    return len(shorter) > 1 and shorter in longer and (len(extra) <= 1 or extra in ("cmd", "exe"))


def other_subcommand(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """A service refused one way in, and the same client took another to the same thing."""
    if fault.kind != shapes.SERVICE or old.program == new.program or syntax.only_shows(new.step):
        return None
    reached = {part for word in new.operands for part in word.split("/")}
    if reached.isdisjoint(old.operands[2:3]):
        return None
    return old.mended_by(new, f"use {span(new.program)} instead", f"use {new.program}")


def other_check(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """A script that does not exist, or a runner that only the project's own script can find."""
    before, after = ([run for _, run in runs_of(one.step.text) if run] for one in (old, new))
    if not (before and after and before[0].kind and before[0].kind == after[0].kind):
        return None
    is_own_script = after[0].runner is None and before[0].runner is not None
    if fault.kind == shapes.MISSING_SCRIPT or (
        fault.kind == shapes.MISSING_PROGRAM and is_own_script
    ):
        return old.mended_by(new, f"use {span(*new.written)} instead", f"use {after[0].name}")
    return None
