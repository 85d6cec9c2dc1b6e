"""Remedies that keep the program and change its arguments."""

from __future__ import annotations

import re

from claude_signals.detect.findings import DIRECTORY, QUOTING, Remedy
from claude_signals.detect.remedies.attempt import ALIKE, Attempt, likeness, span
from claude_signals.detect.similarity import similarity
from claude_signals.shell import error_shapes as shapes
from claude_signals.shell import syntax
from claude_signals.shell.blame import names
from claude_signals.shell.faults import Fault

_ABOUT_PATHS = (shapes.WRONG_DIRECTORY, shapes.MISSING_PATH, shapes.MISSING_SCRIPT)
# No argument mends these, so a success with other arguments was luck.
_BEYOND_ARGUMENTS = (shapes.NETWORK, shapes.MISSING_MODULE)
_NAME_A_DIRECTORY = ("-C", "--prefix", "--cwd", "--dir", "--directory", "--project")
_ONLY_ABOUT_OUTPUT = ("-v", "-vv", "-q", "-s", "--verbose", "--quiet", "--silent", "--debug")


def protected_word(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """The shell tripped over a bare word. Quoting it and leaving it out are the same lesson."""
    bare = [word for word in old.written if names(word, fault.subject) or fault.subject in word]
    if not bare or any(bare[0] in step.written for step in new.steps):
        return None
    if bare[0] in new.words:
        what = "arguments that hold `*`, `?` or `[`" if fault.kind == shapes.GLOB else span(bare[0])
        return old.mended_by(new, f"quote {what}", QUOTING)
    if old.words[0] != new.words[0]:
        return None
    others = {step.text for step in syntax.pipeline_heads(old.steps) if len(step.words) > 2}
    shared = set(old.operands) & set(new.operands) or others & new.texts
    if shared or likeness(old.words, new.words) >= 0.75:
        return old.mended_by(new, f"leave out the unquoted {span(bare[0])}", QUOTING)
    return None


def changed_quoting(old: Attempt, new: Attempt) -> Remedy | None:
    quoted = [after for before, after in zip(old.written, new.written) if before != after]
    if not quoted:
        return None
    marks = "single quotes" if quoted[0][0] == "'" else "quotes"
    return old.mended_by(new, f"put {marks} round the argument", QUOTING)


def changed_arguments(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    if remedy := _replaced_word(fault, old, new):
        return remedy
    if fault.kind in _ABOUT_PATHS:
        return _changed_path(old, new) if old.program == new.program else None
    is_blamed_still = fault.subject.startswith("-") and fault.subject in new.words
    if fault.kind in _BEYOND_ARGUMENTS or is_blamed_still or new.meanwhile or new.was_edited:
        return None
    if old.program == new.program and (remedy := _changed_flags(old, new)):
        return remedy
    return _one_word_changed(fault, old, new)


def _replaced_word(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """The error named a flag, subcommand or script, and the new command does without it."""
    if fault.kind not in (shapes.BAD_ARGUMENTS, shapes.MISSING_SCRIPT):
        return None
    blamed = [word for word in old.words[1:] if names(word, fault.subject)]
    if not blamed or any(names(word, fault.subject) for word in new.words[1:]):
        return None
    is_in_a_list = "," in blamed[0]
    word = fault.subject if is_in_a_list else blamed[0].partition("=")[0]
    is_flag = word.startswith("-")
    added = [one for one in (new.flags if is_flag else new.operands) if one not in old.words]
    if is_flag or is_in_a_list:
        related = old.program == new.program
    else:
        kept = set(old.words[1:]) & set(new.words[1:]) - {"run"}
        related = bool(kept) or any(similarity(word, one) >= ALIKE for one in added[:1])
    if not related:
        return None
    is_swap = added and not is_in_a_list
    change = f"use {span(added[0])} instead of {span(word)}" if is_swap else f"drop {span(word)}"
    return old.mended_by(new, change, f"without {word}")


def _changed_flags(old: Attempt, new: Attempt) -> Remedy | None:
    added = [flag for flag in new.flags if flag not in (*old.flags, *_ONLY_ABOUT_OUTPUT)]
    dropped = [flag for flag in old.flags if flag not in (*new.flags, *_ONLY_ABOUT_OUTPUT)]
    lost = [word for word in old.operands if word not in new.operands]
    if not (added or dropped) or len(lost) > len(dropped) or max(len(added), len(dropped)) > 2:
        return None
    if len(new.words) == 1 and lost:  # Its script now comes from a heredoc.
        return None
    if added and dropped:
        change = f"use {span(*added)} instead of {span(*dropped)}"
    else:
        change = f"add {span(*added)}" if added else f"drop {span(*dropped)}"
    return old.mended_by(new, change, "flags " + (added or dropped)[0].partition("=")[0])


def _one_word_changed(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """One word put in, or one that the error mentions replaced. All else is the same."""
    added = [word for word in new.written if word not in old.written]
    lost = [word for word in old.written if word not in new.written]
    if len(added) != 1 or len(lost) > 1 or added[0].startswith("-") or " " in added[0]:
        return None
    if not lost:
        is_inserted = new.written[-1] == old.written[-1]  # Not merely one more file.
        return old.mended_by(new, f"add {span(*added)}", f"add {added[0]}") if is_inserted else None
    if lost[0].strip("'\"") not in fault.message or fault.kind == shapes.NOT_A_FILE:
        return None
    new_parts = set(re.findall(r"\w+", added[0])) - set(re.findall(r"\w+", lost[0]))
    key = f"use {' '.join(sorted(new_parts))}"  # `main..HEAD` and `main` both become `master`.
    return old.mended_by(new, f"use {span(*added)} instead of {span(*lost)}", key)


def _changed_path(old: Attempt, new: Attempt) -> Remedy | None:
    options = [flag for flag in new.flags if flag in _NAME_A_DIRECTORY and flag not in old.flags]
    if options:
        return old.mended_by(new, f"name the directory with {span(*options)}", DIRECTORY)
    for before in set(old.operands) - set(new.operands):
        for after in set(new.operands) - set(old.operands):
            shorter, longer = sorted((before.lstrip("./"), after.lstrip("./")), key=len)
            if shorter and longer.endswith("/" + shorter):
                change = "give the path in full, or from where the last command left the shell"
                return old.mended_by(new, change, DIRECTORY)
    return None
