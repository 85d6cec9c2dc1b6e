"""Name the smallest change between a step that failed and one that worked, if they are related.

Each rule answers None unless the change could explain why that kind of error went away.
"""

from __future__ import annotations

import os

from claude_signals.detect import error_shapes as shapes
from claude_signals.detect import shell
from claude_signals.detect.faults import Fault, names
from claude_signals.detect.findings import Remedy
from claude_signals.detect.shell import Step
from claude_signals.detect.similarity import similarity
from claude_signals.text import code_span
from claude_signals.transcripts.events import Event

_ALIKE = 0.6
_LONGEST_HEAD = 4
_RUNS_THE_REST = ("run", "exec", "x", "-m", "--")
_HANDLES_FILES = frozenset(("rm", "cp", "mv", "chmod", "touch", "mkdir", "open", "git"))
_ABOUT_PATHS = (shapes.WRONG_DIRECTORY, shapes.MISSING_PATH, shapes.MISSING_SCRIPT)
_NAME_A_DIRECTORY = ("-C", "--prefix", "--cwd", "--dir", "--directory", "--project")
_THE_SAME_ANYWHERE = (shapes.GLOB, shapes.SYNTAX, shapes.BAD_ARGUMENTS, shapes.NETWORK)


class Attempt:
    """A step, with the directory and the settings that the steps before it gave it."""

    def __init__(self, event: Event, step: Step) -> None:
        self.steps = shell.parse(event.target)
        self.step = step
        self.directory = event.cwd
        self.moves: list[str] = []
        self.preparations: list[str] = []
        for earlier in self.steps[: self.steps.index(step) if step in self.steps else 0]:
            if earlier.words[0] in ("cd", "pushd") and len(earlier.words) > 1:
                self.directory = os.path.normpath(os.path.join(self.directory, earlier.words[1]))
                self.moves = [shell.brief(earlier.written)]
            elif earlier.words[0] in shell.PREPARATIONS:
                self.preparations.append(shell.brief(earlier.written))
        start = 0
        while start < len(step.words) - 1 and shell.is_assignment(step.words[start]):
            start += 1
        self.variables = step.written[:start]
        self.words = step.words[start:]
        self.written = step.written[start:]
        self.program = step.program
        self.flags = [word for word in self.words[1:] if word.startswith("-")]
        self.operands = [word for word in self.words[1:] if not word.startswith("-")]
        self.text = shell.brief(step.written)


def between(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    if old.words[0] == "cd":
        return _changed_cd(old, new)
    if fault.kind in (shapes.GLOB, shapes.SYNTAX) and fault.subject:
        return _protected_word(fault, old, new)
    if old.words[0] != new.words[0]:
        return _changed_head(fault, old, new)
    if old.words == new.words:
        return _changed_setting(fault, old, new)
    is_same_work = old.program == new.program and _likeness(old.words, new.words) >= _ALIKE
    return (
        (_changed_setting(fault, old, new) if is_same_work else None)
        or _replaced_word(fault, old, new)
        or (_changed_arguments(fault, old, new) if old.program == new.program else None)
    )


def _change(key: str, words: str, old: Attempt, new: Attempt) -> Remedy:
    return Remedy(old.text, new.text, words, key)


def _likeness(old: list[str], new: list[str]) -> float:
    return similarity(" ".join(old), " ".join(new))


def _span(words: list[str]) -> str:
    return code_span(shell.brief(words, 60))


def _changed_cd(old: Attempt, new: Attempt) -> Remedy | None:
    wanted = shell.main_step(old.steps)
    if wanted is None or wanted is old.step:
        return None
    if wanted.program != new.program or _likeness(wanted.words, new.words) < 0.5:
        return None
    words = f"use {code_span(new.moves[0])}" if new.moves else "drop the `cd`"
    failed = f"{old.text} && {shell.brief(wanted.written)}"
    worked = " && ".join([*new.moves, new.text])
    return Remedy(failed, worked, f"{words}: the shell stays where it was left", "directory")


def _protected_word(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """The shell tripped over a bare word. Quoting it and leaving it out are the same lesson."""
    bare = [word for word in old.written if names(word, fault.subject) or fault.subject in word]
    if not bare or any(bare[0] in step.written for step in new.steps):
        return None
    if bare[0] in new.words:
        return _change("quoting", f"quote {_span(bare[:1])}", old, new)
    if old.words[0] != new.words[0]:
        return None
    others = {step.text for step in shell.pipeline_heads(old.steps) if len(step.words) > 2}
    shared = set(old.operands) & set(new.operands) or others & {step.text for step in new.steps}
    if shared or _likeness(old.words, new.words) >= 0.75:
        return _change("quoting", f"leave out the unquoted {_span(bare[:1])}", old, new)
    return None


def _changed_head(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """A wrapper dropped or added, or a program swapped."""
    if shell.only_shows(new.step) and not shell.only_shows(old.step):
        return _without_wrapper(old, new)
    return _without_wrapper(old, new) or _with_wrapper(fault, old, new) or _swap(fault, old, new)


def _without_wrapper(old: Attempt, new: Attempt) -> Remedy | None:
    for start, word in enumerate(old.words[1 : _LONGEST_HEAD + 1], 1):
        rest = old.words[start:]
        is_same = word == new.words[0] and shell.program_key(rest) == new.program
        if is_same and _likeness(rest, new.words) >= 0.5:
            wrapper = [word for word in old.words[:start] if word[:1] not in "-0123456789"]
            return _change(f"drop {old.words[0]}", f"drop {_span(wrapper)}", old, new)
    return None


def _with_wrapper(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    if old.words[0] not in new.words[1 : _LONGEST_HEAD + 3]:
        return None
    start = new.words.index(old.words[0], 1)
    wrapper, rest = new.words[:start], new.words[start:]
    runs_it = wrapper[-1] in _RUNS_THE_REST or shell.unwrap(new.words) == shell.unwrap(rest)
    if not (runs_it or (rest == old.words and len(rest) > 1)) or wrapper[0] in _HANDLES_FILES:
        return None
    if fault.kind != shapes.MISSING_PROGRAM and _likeness(old.words, rest) < _ALIKE:
        return None
    return _change(f"through {wrapper[0]}", f"run it through {_span(wrapper)}", old, new)


def _swap(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    before, after = shell.program_name(old.words[0]), shell.program_name(new.words[0])
    if after in _HANDLES_FILES or old.words[0] in new.words:
        return None
    head = new.words[:2] if before == "-".join(new.words[:2]) else new.words[:1]
    old_rest, new_rest = old.words[1:], new.words[len(head) :]
    is_namesake = len(head) == 2 or _are_namesakes(before, after)
    if is_namesake:
        related = fault.kind == shapes.MISSING_PROGRAM or _likeness(old_rest, new_rest) >= _ALIKE
    else:
        same_operands = old.operands == new.operands or _likeness(old_rest, new_rest) >= 0.85
        related = bool(old.operands) and same_operands
    if not related:
        return None
    words = f"use {_span(head)} instead of {_span(old.words[:1])}"
    return _change(f"use {after} for {before}", words, old, new)


def _are_namesakes(one: str, other: str) -> bool:
    """As python and python3, or timeout and gtimeout."""
    shorter, longer = sorted((one, other), key=len)
    extra = longer.replace(shorter, "", 1).strip("0123456789.")
    return len(shorter) > 1 and shorter in longer and len(extra) <= 1


def _changed_setting(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """The same work, in another directory or environment, or quoted differently."""
    if prepared := [step for step in new.preparations if step not in old.preparations]:
        worked = " && ".join([*prepared, new.text])
        words = f"run {code_span(prepared[0], 80)} first"
        return Remedy(old.text, worked, words, f"after {prepared[0].partition('=')[0]}")
    if variables := [word for word in new.variables if word not in old.variables]:
        key = f"set {variables[0].partition('=')[0]}"
        return _change(key, f"set {_span(variables)}", old, new)
    if old.directory != new.directory and fault.kind not in _THE_SAME_ANYWHERE:
        place = code_span(os.path.basename(new.directory) or "/", 60)
        moves = new.moves or [f"cd {os.path.relpath(new.directory or '.', old.directory or '.')}"]
        failed, worked = " && ".join([*old.moves, old.text]), " && ".join([*moves, new.text])
        return Remedy(failed, worked, f"run it from the {place} directory", "directory")
    if old.words == new.words and old.written != new.written:
        pairs = zip(old.written, new.written)
        quoted = [after for before, after in pairs if before != after]
        return _change("quoting", f"quote it as {_span(quoted[:1])}", old, new)
    return None


def _replaced_word(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """The error named a flag, subcommand or script, and the new command does without it."""
    if fault.kind not in (shapes.BAD_ARGUMENTS, shapes.MISSING_SCRIPT):
        return None
    blamed = [word for word in old.words[1:] if names(word, fault.subject)]
    if not blamed or any(names(word, fault.subject) for word in new.words[1:]):
        return None
    word = fault.subject if "," in blamed[0] else blamed[0].partition("=")[0]
    is_flag = word.startswith("-")
    added = [one for one in (new.flags if is_flag else new.operands) if one not in old.words]
    if is_flag or "," in blamed[0]:
        related = old.program == new.program
    else:
        kept = set(old.words[1:]) & set(new.words[1:]) - {"run"}
        related = bool(kept) or any(similarity(word, one) >= _ALIKE for one in added[:1])
    if not related:
        return None
    if added and "," not in blamed[0]:
        words = f"use {_span(added[:1])} instead of {_span([word])}"
    else:
        words = f"drop {_span([word])}"
    return _change(f"without {word}", words, old, new)


def _changed_arguments(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    if fault.kind in _ABOUT_PATHS:
        return _changed_path(old, new)
    if fault.kind == shapes.BAD_ARGUMENTS and fault.subject in old.words + new.words:
        return None
    added = [flag for flag in new.flags if flag not in old.flags]
    dropped = [flag for flag in old.flags if flag not in new.flags]
    lost = [word for word in old.operands if word not in new.operands]
    if len(lost) > len(dropped) or len(added) > 2 or len(dropped) > 2:
        return None
    if added and dropped:
        words = f"use {_span(added)} instead of {_span(dropped)}"
    elif added or dropped:
        words = f"add {_span(added)}" if added else f"drop {_span(dropped)}"
    else:
        return None
    return _change("flags " + (added or dropped)[0].partition("=")[0], words, old, new)


def _changed_path(old: Attempt, new: Attempt) -> Remedy | None:
    if options := [
        flag for flag in new.flags if flag in _NAME_A_DIRECTORY and flag not in old.flags
    ]:
        return _change("directory", f"name the directory with {_span(options)}", old, new)
    for before in set(old.operands) - set(new.operands):
        for after in set(new.operands) - set(old.operands):
            shorter, longer = sorted((before.lstrip("./"), after.lstrip("./")), key=len)
            if shorter and longer.endswith("/" + shorter):
                words = "give the path in full, or from where the last command left the shell"
                return _change("directory", words, old, new)
    return None
