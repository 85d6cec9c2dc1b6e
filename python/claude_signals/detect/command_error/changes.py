"""Name the smallest change between a step that failed and one that worked, if they are related.

Each rule answers None unless the change could explain why that kind of error went away.
"""

from __future__ import annotations

import os
import re

from msgspec.structs import replace

from claude_signals.base.text import code_span
from claude_signals.detect.command_error.tries import (
    ALIKE,
    CommandTry,
    can_be_quoted,
    likeness,
    span,
)
from claude_signals.detect.findings import Remedy
from claude_signals.detect.similarity import similarity
from claude_signals.shell import messages, safety, syntax
from claude_signals.shell.blame import names, remote_culprit
from claude_signals.shell.checks.commands import CheckCommand, runs_of
from claude_signals.shell.command_errors import CommandError
from claude_signals.shell.syntax import Step

_NEVER_STARTED = (messages.MISSING_PROGRAM, messages.MISSING_MODULE)


def between(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    if old.words[0] == "cd":
        return changed_cd(old, new)
    if error.kind in (messages.GLOB, messages.SYNTAX) and error.subject:
        return protected_word(error, old, new)
    if old.words == new.words:
        return (
            changed_setting(error, old, new)
            or changed_quoting(old, new)
            or done_first(error, old, new)
        )
    if old.words[0] != new.words[0]:
        return changed_head(error, old, new)
    is_same_work = old.program == new.program and likeness(old.words, new.words) >= ALIKE
    return (
        (changed_setting(error, old, new) if is_same_work else None)
        or _with_launcher_options(old, new)
        or _changed_remotely(error, old, new)
        or _in_a_package(old, new)
        or changed_arguments(error, old, new)
        or (done_first(error, old, new) if _is_as_wide(error, old, new) else None)
        or other_subcommand(error, old, new)
        or other_check(error, old, new)
    )


def _is_as_wide(error: CommandError, old: CommandTry, new: CommandTry) -> bool:
    """Whether the new step would have met the error too, although its words differ."""
    is_same = error.kind in _NEVER_STARTED or old.operands == new.operands
    return old.program == new.program and is_same


def _with_launcher_options(old: CommandTry, new: CommandTry) -> Remedy | None:
    """As `uv run pytest` and `uv run --extra dev pytest`."""
    before, after = (one.words[: -len(one.step.unwrapped)] for one in (old, new))
    has_more = len(after) > len(before) > 0 and after[: len(before)] == before
    if not has_more or old.program != new.program or not after[len(before)].startswith("-"):
        return None
    return old.mended_by(new, f"run it through {span(*after)}", "program", "launcher's options")


def _in_a_package(old: CommandTry, new: CommandTry) -> Remedy | None:
    """The same work, in one package of a workspace."""
    option, rest = safety.without_package(new.words)
    if not option or safety.without_package(old.words)[0] or rest != old.words:
        return None
    change = f"name the package that it is for, as with {span(*option)}"
    return old.mended_by(new, change, "arguments", "package")


def _changed_remotely(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    """Inside the command line that ssh was given."""
    before, after = syntax.remote_steps(old.step), syntax.remote_steps(new.step)
    blamed = remote_culprit(error.kind, error.subject, old.step)
    if not blamed or not after:
        return None
    nearest = max(after, key=lambda step: similarity(step.text, blamed.text))
    remedy = between(error, CommandTry(before, blamed, ""), CommandTry(after, nearest, ""))
    if remedy is None:
        return None
    failed = syntax.remotely(old.written, remedy.failed)
    return replace(remedy, failed=failed, worked=syntax.remotely(new.written, remedy.worked))


# Remedies that change what is run: a wrapper dropped or added, or another program.


# A launcher, activating the environment and giving a path into it are one remedy.
ENVIRONMENT = "the project's environment"
# So are extending PATH and giving the full path of a program that is installed elsewhere.
FOUND_BY_ITS_FOLDER = "found by its folder"
STARTS_WITH_CD = (
    "start the command with a `cd` to the absolute path of the directory that it is for"
)
_RUN_IN_THE_ENVIRONMENT = (
    "uv run", "uv", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pixi run",
    "bundle exec", "npx", "bunx", "npm exec", "pnpm exec", "pnpm", "yarn", "yarn exec",
)  # fmt: skip
_LONGEST_HEAD = 4
_RUNS_THE_REST = ("run", "exec", "x", "-m", "--", "-c", "--command", "bash", "sh")
_HANDLES_FILES = frozenset(("rm", "cp", "mv", "chmod", "touch", "mkdir", "open", "git"))


def changed_head(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    remedy = _without_wrapper(old, new)
    if remedy or (syntax.only_shows(new.step) and not syntax.only_shows(old.step)):
        return remedy
    if error.is_suspected and old.operands[-1:] != new.operands[-1:]:
        return None  # Other tests may pass where these are red.
    remedy = _with_wrapper(error, old, new) or _swap(error, old, new)
    if remedy:  # After `source venv/bin/activate`, it is not the new name that did it.
        return prepared(old, new) or remedy
    return other_check(error, old, new)


def _without_wrapper(old: CommandTry, new: CommandTry) -> Remedy | None:
    for start, word in enumerate(old.words[1 : _LONGEST_HEAD + 1], 1):
        rest = old.words[start:]
        is_same = word == new.words[0] and syntax.program_key(rest) == new.program
        if is_same and likeness(rest, new.words) >= 0.5:
            wrapper = [word for word in old.words[:start] if word[:1] not in "-0123456789"]
            return old.mended_by(new, f"drop {span(*wrapper)}", "program", f"drop {old.words[0]}")
    return None


def _with_wrapper(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    name = syntax.program_name(old.words[0])
    head = enumerate(map(syntax.program_name, new.words[1 : _LONGEST_HEAD + 3]), 1)
    start = next((position for position, word in head if _are_namesakes(name, word)), 0)
    wrapper, rest = new.words[:start], new.words[start:]
    if not wrapper or wrapper[0] in _HANDLES_FILES:
        return None
    runs_it = wrapper[-1] in _RUNS_THE_REST or new.step.unwrapped == syntax.unwrap(rest)
    if not (runs_it or (rest == old.words and len(rest) > 1) or safety.in_compose(wrapper)):
        return None
    if error.kind != messages.MISSING_PROGRAM and likeness(old.words, rest) < ALIKE:
        return None
    if "/" in rest[0] and wrapper[-1] == "run":  # As `go run ./cmd/tool`.
        wrapper = [*wrapper, rest[0]]
        change = f"use {span(*wrapper)} instead of {span(old.words[0])}"
        return old.mended_by(new, change, "program", "from its source")
    is_the_projects = " ".join(wrapper[:2]) in _RUN_IN_THE_ENVIRONMENT
    key = ENVIRONMENT if is_the_projects else _key_of(wrapper[0], f"through {wrapper[0]}")
    return old.mended_by(new, f"run it through {span(*wrapper)}", "program", key)


def _swap(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    before, after = syntax.program_name(old.words[0]), syntax.program_name(new.words[0])
    if after in _HANDLES_FILES or old.words[0] in new.words:
        return None
    if new.step.unwrapped != new.words and old.step.unwrapped == old.words:
        return None  # `uv run ruff` does not put `uv` in another program's place.
    if _runs_own_script(old, new) and old.step.unwrapped != old.words:
        return None  # Nor does `npm test` put `npm` in the place of `npx`.
    head = new.words[:2] if before == "-".join(new.words[:2]) else new.words[:1]
    old_rest, new_rest = old.words[1:], new.words[len(head) :]
    is_namesake = len(head) == 2 or _are_namesakes(before, after)
    if is_namesake:
        related = error.kind == messages.MISSING_PROGRAM or likeness(old_rest, new_rest) >= ALIKE
    else:
        same_operands = old.operands == new.operands or likeness(old_rest, new_rest) >= 0.85
        related = bool(old.operands) and same_operands
    same_objects = old.operands[1:] == new.operands[1:] != []  # As `install x` and `add x`.
    if not (related or same_objects):
        return None
    key = f"use {after} for {before}"
    key = _key_of(head[0], key) if is_namesake else key
    return old.mended_by(new, f"use {span(*head)} instead of {span(old.words[0])}", "program", key)


def _key_of(word: str, otherwise: str) -> str:
    """The key of a remedy that finds a program through this path."""
    if safety.is_of_the_project(word):
        return ENVIRONMENT
    return FOUND_BY_ITS_FOLDER if "/bin/" in word or word.startswith("PATH=") else otherwise


def _are_namesakes(one: str, other: str) -> bool:
    """As python and python3, timeout and gtimeout, or npm and npm.cmd."""
    shorter, longer = sorted((one, other), key=len)
    extra = longer.replace(shorter, "", 1).strip("0123456789.")
    return len(shorter) > 1 and shorter in longer and (len(extra) <= 1 or extra in ("cmd", "exe"))


def other_subcommand(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    """A service refused one way in, and the same client took another to the same thing."""
    if error.kind != messages.SERVICE or old.program == new.program or syntax.only_shows(new.step):
        return None
    reached = {part for word in new.operands for part in word.split("/")}
    if reached.isdisjoint(old.operands[2:3]):
        return None
    return old.mended_by(new, f"use {span(new.program)} instead", "program", f"use {new.program}")


def other_check(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    """A script that does not exist, or a runner that works only through the project's own."""
    before, after = _check_of(old), _check_of(new)
    if not (before and after and before.kind == after.kind):
        return None
    is_explained = bool(error.known or error.is_suspected) and not new.was_edited
    could_not_run = error.kind == messages.MISSING_PROGRAM or is_explained
    if error.kind != messages.MISSING_SCRIPT and not (could_not_run and _runs_own_script(old, new)):
        return None
    files = [word for word in old.written if re.search(r"\w\.\w+$", word)]
    script = [word for word in new.written if word not in (*files, "--")]
    return old.mended_by(new, f"use {span(*script)} instead", "program", f"use {after.name}")


def _check_of(one: CommandTry) -> CheckCommand | None:
    return next((run for _, run in runs_of(one.step.text) if run and run.kind), None)


def _runs_own_script(old: CommandTry, new: CommandTry) -> bool:
    """Whether a script of the project took the place of a runner."""
    before, after = _check_of(old), _check_of(new)
    return bool(before and after and before.runner and not after.runner)


# Remedies that keep the program and change its arguments.


_ABOUT_PATHS = (messages.WRONG_DIRECTORY, messages.MISSING_PATH, messages.MISSING_SCRIPT)
# No argument mends these, so a success with other arguments was luck.
_BEYOND_ARGUMENTS = (messages.NETWORK, messages.MISSING_MODULE)
_NAME_A_DIRECTORY = ("-C", "--prefix", "--cwd", "--dir", "--directory", "--project")
_ONLY_ABOUT_OUTPUT = ("-v", "-vv", "-q", "-s", "--verbose", "--quiet", "--silent", "--debug")


def protected_word(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    """The shell tripped over a bare word. Quoting it and leaving it out are the same lesson."""
    bare = [word for word in old.written if names(word, error.subject) or error.subject in word]
    if not bare or any(bare[0] in step.written for step in new.steps):
        return None
    if bare[0] in new.words:
        what = (
            "arguments that hold `*`, `?` or `[`" if error.kind == messages.GLOB else span(bare[0])
        )
        return old.mended_by(new, f"quote {what}", "quoting")
    if old.words[0] != new.words[0]:
        return None
    others = {step.text for step in syntax.pipeline_heads(old.steps) if len(step.words) > 2}
    shared = set(old.operands) & set(new.operands) or others & new.texts
    if shared or likeness(old.words, new.words) >= 0.75:
        return old.mended_by(new, "quote that argument, or leave it out", "omission", "quoting")
    return None


def changed_quoting(old: CommandTry, new: CommandTry) -> Remedy | None:
    quoted = [after for before, after in zip(old.written, new.written) if before != after]
    if not quoted:
        return None
    marks = "single quotes" if quoted[0][0] == "'" else "quotes"
    return old.mended_by(new, f"put {marks} round the argument", "quoting")


def changed_arguments(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    if remedy := _replaced_word(error, old, new):
        return remedy
    if error.kind in _ABOUT_PATHS:
        return _changed_path(old, new) if old.program == new.program else None
    is_blamed_still = error.subject.startswith("-") and error.subject in new.words
    if error.kind in _BEYOND_ARGUMENTS or is_blamed_still or new.meanwhile or new.was_edited:
        return None
    if old.program == new.program and (remedy := _changed_flags(old, new)):
        return remedy
    return _one_word_changed(error, old, new)


def _replaced_word(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    """The error named a flag, subcommand or script, and the new command does without it."""
    if error.kind not in (messages.BAD_ARGUMENTS, messages.MISSING_SCRIPT):
        return None
    blamed = [word for word in old.words[1:] if names(word, error.subject)]
    if not blamed or any(names(word, error.subject) for word in new.words[1:]):
        return None
    is_in_a_list = "," in blamed[0]
    word = error.subject if is_in_a_list else blamed[0].partition("=")[0]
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
    instead = _with_values(added[:1], old, new) if is_flag else added[:1]
    change = f"use {span(*instead)} instead of {span(word)}" if is_swap else f"drop {span(word)}"
    return old.mended_by(new, change, "arguments", f"without {word}")


def _changed_flags(old: CommandTry, new: CommandTry) -> Remedy | None:
    added = [flag for flag in new.flags if flag not in (*old.flags, *_ONLY_ABOUT_OUTPUT)]
    dropped = [flag for flag in old.flags if flag not in (*new.flags, *_ONLY_ABOUT_OUTPUT)]
    lost = [word for word in old.operands if word not in new.operands]
    if not (added or dropped) or len(lost) > len(dropped) or max(len(added), len(dropped)) > 2:
        return None
    if all(flag[1:].isdigit() for flag in (*added, *dropped)):  # Only how much is shown.
        return None
    if len(new.words) == 1 and lost:  # Its script now comes from a heredoc.
        return None
    if added and dropped:
        change = f"use {span(*added)} instead of {span(*dropped)}"
    else:
        change = (
            f"add {span(*_with_values(added, old, new))}" if added else f"drop {span(*dropped)}"
        )
    return old.mended_by(
        new, change, "arguments", "flags " + (added or dropped)[0].partition("=")[0]
    )


def _with_values(flags: list[str], old: CommandTry, new: CommandTry) -> list[str]:
    """The flags, each with the plain name after it if that is new too: `-tags fts5`."""
    words = []
    for flag in flags:
        value = "".join(new.words[new.words.index(flag) + 1 :][:1])
        is_its_own = value not in old.words and re.fullmatch(r"[a-z][\w.,-]{0,30}", value)
        words += [flag, value] if is_its_own and "=" not in flag else [flag]
    return words


def _one_word_changed(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    """One word put in, or one that the error mentions replaced. All else is the same."""
    added = [word for word in new.written if word not in old.written]
    lost = [word for word in old.written if word not in new.written]
    if len(added) != 1 or len(lost) > 1 or added[0].startswith("-") or " " in added[0]:
        return None
    if not lost:
        is_inserted = new.written[-1] == old.written[-1]  # Not merely one more file.
        return (
            old.mended_by(new, f"add {span(*added)}", "arguments", f"add {added[0]}")
            if is_inserted
            else None
        )
    if lost[0].strip("'\"") not in error.message or error.kind == messages.NOT_A_FILE:
        return None
    new_parts = set(re.findall(r"\w+", added[0])) - set(re.findall(r"\w+", lost[0]))
    key = f"use {' '.join(sorted(new_parts))}"  # `main..HEAD` and `main` both become `master`.
    return old.mended_by(new, f"use {span(*added)} instead of {span(*lost)}", "arguments", key)


def _changed_path(old: CommandTry, new: CommandTry) -> Remedy | None:
    options = [flag for flag in new.flags if flag in _NAME_A_DIRECTORY and flag not in old.flags]
    if options:
        return old.mended_by(new, f"name the directory with {span(*options)}", "directory")
    for before in set(old.operands) - set(new.operands):
        for after in set(new.operands) - set(old.operands):
            shorter, longer = sorted((before.lstrip("./"), after.lstrip("./")), key=len)
            if shorter and longer.endswith("/" + shorter):
                change = "give the path in full, or from where the last command left the shell"
                return old.mended_by(new, change, "directory")
    return None


# Remedies that leave the command as it was, and change where, with what or after what it runs.


_THE_SAME_ANYWHERE = (messages.GLOB, messages.SYNTAX, messages.BAD_ARGUMENTS, messages.NETWORK)
_MOST_STEPS_FIRST = 2
_ONLY_ASKS = (
    r" (?:--help|--version)$|^\S+ -[hvV]$|^(?:env|printenv|pg_isready|whoami|uname|date)\b[^=]*$"
    r"|^(?:docker(?:[ -]compose)?|colima|uv pip|pip3?|p?npm|brew services) (?:ps|info|list|status)"
)
_PASSING = (
    r"(?i)\b(?:50[0234]|429|eof|eagain|ebusy|enotfound|eai_again)\b|temporar|try again|rate.?limit"
    r"|time[d ]*out|unavailable|bad gateway|internal server|broken pipe|socket hang|no such host"
    r"|connection|network|too many requests|overloaded|\blocked\b|\bbusy\b|in progress"
)


def changed_cd(old: CommandTry, new: CommandTry) -> Remedy | None:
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
    return Remedy(failed, " && ".join([*new.moves, new.text]), change, "directory", "directory")


def changed_setting(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    return prepared(old, new) or _with_variable(old, new) or _moved(error, old, new)


def prepared(old: CommandTry, new: CommandTry) -> Remedy | None:
    added = [step for step in new.preparations if step not in old.preparations]
    if not added:
        return None
    argument = added[0].partition(" ")[2]
    key = _key_of(argument, f"set {argument.partition('=')[0]}")
    if not all(can_be_quoted(step) and step in new.command for step in added):
        return None
    change = f"run {code_span(' && '.join(added))} first"
    return Remedy(old.text, " && ".join([*added, new.text]), change, "setting", key)


def _with_variable(old: CommandTry, new: CommandTry) -> Remedy | None:
    added = [word for word in new.variables if word not in old.variables]
    if not added:
        return None
    key = _key_of(added[0], f"set {added[0].partition('=')[0]}")
    return old.mended_by(new, f"set {span(*added)}", "setting", key)


def _moved(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    # A transcript's working directory can lag behind the shell's, so a new `cd` counts as such.
    has_moved = old.directory != new.directory or (new.moves and new.moves != old.moves)
    if not has_moved or error.kind in _THE_SAME_ANYWHERE:
        return None
    place = code_span(os.path.basename(new.directory) or "/", 60)
    moves = new.moves or [f"cd {os.path.relpath(new.directory or '.', old.directory or '.')}"]
    failed, worked = " && ".join([*old.moves, old.text]), " && ".join([*moves, new.text])
    change = f"run it from the {place} directory"
    if error.kind == messages.BLOCKED and new.moves:  # A hook sees only the command's own text.
        change = STARTS_WITH_CD
    return Remedy(failed, worked, change, "directory", "directory")


def done_first(error: CommandError, old: CommandTry, new: CommandTry) -> Remedy | None:
    """The same step worked, and only a command or two lay between. A plain retry is no remedy."""
    steps = [step for line in new.meanwhile for step in syntax.parse(line) if changes_things(step)]
    if new.was_edited or not 0 < len(steps) <= _MOST_STEPS_FIRST:
        return None
    if error.kind in (messages.BAD_ARGUMENTS, messages.TIMEOUT, messages.NEEDS_TERMINAL):
        return None
    if may_pass_by_itself(error) and not _starts_what_was_refused(error, steps):
        return None
    if not all(map(can_be_quoted, new.meanwhile)):
        return None
    change = f"run {' and then '.join(map(code_span, new.meanwhile))} first"
    worked = " && ".join([*new.meanwhile, new.text])
    return Remedy(old.text, worked, change, "first", f"first {steps[-1].program}")


def may_pass_by_itself(error: CommandError) -> bool:
    return error.kind == messages.NETWORK or bool(re.search(_PASSING, error.message))


def _starts_what_was_refused(error: CommandError, steps: list[Step]) -> bool:
    is_refused = re.search(r"(?i)refused|(?:cannot|can't|could not) connect", error.message)
    is_local = re.search(r"localhost|127\.0\.0\.1|::1|\.sock|socket|os error", error.message)
    starts = any(re.search(r"\b(?:up|start)\b", " ".join(step.words[1:4])) for step in steps)
    return bool(is_refused and is_local) and starts


def changes_things(step: Step) -> bool:
    """Neither looking around nor running a check can mend anything."""
    is_listing = step.program in ("git branch", "git remote") and len(step.words) < 4
    is_listing = is_listing or bool(re.search(_ONLY_ASKS, step.text))
    if syntax.only_shows(step) or is_listing or step.words[0] in syntax.PREPARATIONS:
        return False
    return not any(run and run.kind in ("test", "lint") for _, run in runs_of(step.text))
