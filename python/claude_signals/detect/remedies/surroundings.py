"""Remedies that leave the command as it was, and change where, with what or after what it runs."""

from __future__ import annotations

import os
import re

from claude_signals.base.text import code_span
from claude_signals.detect.findings import DIRECTORY, DONE_FIRST, Remedy
from claude_signals.detect.remedies.attempt import Attempt, can_be_quoted, likeness, span
from claude_signals.shell import error_shapes as shapes
from claude_signals.shell import syntax
from claude_signals.shell.check_commands import runs_of
from claude_signals.shell.faults import Fault
from claude_signals.shell.syntax import Step

# Activating a virtual environment, extending PATH and giving the full path are one remedy.
FOUND_BY_ITS_FOLDER = "found by its folder"
_THE_SAME_ANYWHERE = (shapes.GLOB, shapes.SYNTAX, shapes.BAD_ARGUMENTS, shapes.NETWORK)
_MOST_STEPS_FIRST = 2
_PASSING = (
    r"(?i)\b(?:50[0234]|429|eof|eagain|ebusy|enotfound|eai_again)\b|temporar|try again|rate.?limit"
    r"|time[d ]*out|unavailable|bad gateway|internal server|broken pipe|socket hang|no such host"
    r"|connection|network|too many requests|overloaded"
)


def changed_cd(old: Attempt, new: Attempt) -> Remedy | None:
    wanted = syntax.main_step(old.steps)
    if wanted is None or wanted is old.step or new.moves == [old.text]:
        return None
    if wanted.program != new.program or likeness(wanted.words, new.words) < 0.5:
        return None
    is_plain = all(step.words[0] == "cd" for step in new.steps if "cd" in step.words[:2])
    if not is_plain:
        return None
    failed = f"{old.text} && {syntax.brief(wanted.written)}"
    change = f"use {code_span(new.moves[0])}" if new.moves else "drop the `cd`"
    return Remedy(failed, " && ".join([*new.moves, new.text]), change, DIRECTORY)


def changed_setting(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    return prepared(old, new) or _with_variable(old, new) or _moved(fault, old, new)


def prepared(old: Attempt, new: Attempt) -> Remedy | None:
    added = [step for step in new.preparations if step not in old.preparations]
    if not added:
        return None
    subject = added[0].partition(" ")[2].partition("=")[0]
    finds_it = subject == "PATH" or subject.endswith("/activate")
    key = FOUND_BY_ITS_FOLDER if finds_it else f"set {subject}"
    if not all(can_be_quoted(step) and step in new.command for step in added):
        return None
    change = f"run {code_span(' && '.join(added))} first"
    return Remedy(old.text, " && ".join([*added, new.text]), change, key)


def _with_variable(old: Attempt, new: Attempt) -> Remedy | None:
    added = [word for word in new.variables if word not in old.variables]
    if not added:
        return None
    name = added[0].partition("=")[0]
    key = FOUND_BY_ITS_FOLDER if name == "PATH" else f"set {name}"
    return old.mended_by(new, f"set {span(*added)}", key)


def _moved(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    # A transcript's working directory can lag behind the shell's, so a new `cd` counts as such.
    has_moved = old.directory != new.directory or (new.moves and new.moves != old.moves)
    if not has_moved or fault.kind in _THE_SAME_ANYWHERE:
        return None
    place = code_span(os.path.basename(new.directory) or "/", 60)
    moves = new.moves or [f"cd {os.path.relpath(new.directory or '.', old.directory or '.')}"]
    failed, worked = " && ".join([*old.moves, old.text]), " && ".join([*moves, new.text])
    return Remedy(failed, worked, f"run it from the {place} directory", DIRECTORY)


def done_first(fault: Fault, old: Attempt, new: Attempt) -> Remedy | None:
    """The same step worked, and only a command or two lay between. A plain retry is no remedy."""
    steps = [step for line in new.meanwhile for step in syntax.parse(line) if changes_things(step)]
    if new.was_edited or not 0 < len(steps) <= _MOST_STEPS_FIRST:
        return None
    if fault.kind in (shapes.BAD_ARGUMENTS, shapes.TIMEOUT, shapes.NEEDS_TERMINAL):
        return None
    if may_pass_by_itself(fault) and not _starts_what_was_refused(fault, steps[-1]):
        return None
    if not all(map(can_be_quoted, new.meanwhile)):
        return None
    change = f"run {' and then '.join(map(code_span, new.meanwhile))} first"
    worked = " && ".join([*new.meanwhile, new.text])
    return Remedy(old.text, worked, change, f"{DONE_FIRST}{steps[-1].program}")


def may_pass_by_itself(fault: Fault) -> bool:
    return fault.kind == shapes.NETWORK or bool(re.search(_PASSING, fault.message))


def _starts_what_was_refused(fault: Fault, step: Step) -> bool:
    is_refused = re.search(r"(?i)refused|(?:cannot|can't|could not) connect", fault.message)
    is_local = re.search(r"localhost|127\.0\.0\.1|::1|\.sock|socket", fault.message)
    return bool(is_refused and is_local) and not {"up", "start"}.isdisjoint(step.words[1:4])


def changes_things(step: Step) -> bool:
    """Neither looking around nor running a check can mend anything."""
    is_listing = step.program in ("git branch", "git remote") and len(step.words) < 4
    if syntax.only_shows(step) or is_listing or step.words[0] in syntax.PREPARATIONS:
        return False
    return not any(run and run.kind in ("test", "lint") for _, run in runs_of(step.text))
