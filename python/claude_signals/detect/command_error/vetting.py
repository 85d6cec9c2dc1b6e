"""Decide whether a remedy may be taught, what of it may be quoted, and if the person minded."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec.structs import replace

from claude_signals.base.text import CODE_SPAN
from claude_signals.detect import prompts
from claude_signals.detect.command_error.changes import STARTS_WITH_CD
from claude_signals.detect.command_error.tries import CommandTry, can_be_quoted
from claude_signals.detect.findings import Remedy
from claude_signals.detect.similarity import similarity
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell import messages, names, programs, safety, syntax
from claude_signals.shell.blame import remote_culprit
from claude_signals.shell.command_errors import HOOK_REFUSES, CommandError
from claude_signals.shell.syntax import Step
from claude_signals.transcripts import events

_REPLIES_THAT_COUNT = 2
_RUN_ANYTHING = frozenset(
    ("sudo", "doas", "su", "command", "env", "eval", "xargs", *programs.SHELLS)
)


def vetted(
    remedy: Remedy,
    error: CommandError,
    old: CommandTry,
    new: CommandTry,
    output: str,
    roots: Sequence[str],
) -> Remedy:
    """The remedy with the gate's answer, and with its command line if that may be quoted."""
    held_because = _why_held(remedy, error, old, new, output, roots)
    is_quotable = can_be_quoted(new.command) and names.without_wordy(new.command) == new.command
    if remedy.kind == "first" or not is_quotable:
        return replace(remedy, held_because=held_because)
    is_fit = bool(held_because) or _is_safe_throughout(error, old, new, roots)
    return replace(remedy, held_because=held_because, example=new.command if is_fit else "")


def _why_held(
    remedy: Remedy,
    error: CommandError,
    old: CommandTry,
    new: CommandTry,
    output: str,
    roots: Sequence[str],
) -> str:
    failed, worked = _compared(error, old, new)
    beside = [step for step in new.earlier if step.text in new.preparations]
    beside = [step for step in beside if step.text not in old.preparations]
    is_a_swap = remedy.kind in ("program", "arguments") and not beside
    if is_a_swap and _is_asked_for(error, old, new, output):
        return ""
    if remedy.kind == "first":
        if any(map(syntax.has_redirection, new.meanwhile)):
            return safety.ANOTHER_STEP
        beside += [step for line in new.meanwhile for step in syntax.parse(line)]
        failed = worked  # Only what was done first is taught.
    elif remedy.change == STARTS_WITH_CD:  # It names no place, but may be a way round the hook.
        is_asked_for = not {"cd", "directory", "cwd", "absolute"}.isdisjoint(_words(output))
        if not (is_asked_for or safety.is_everyday(worked.unwrapped)):
            return safety.ANOTHER_PROGRAM
    elif remedy.kind == "directory":
        beside += [step for step in new.earlier if step.words[0] in ("cd", "pushd")]
        if old.words[0] == "cd" and not beside:
            return ""  # All that it teaches is to leave out a `cd` that fails.
        has_moved = not beside and old.directory != new.directory
        if has_moved and not safety.may_move(worked, error.kind, new.directory, roots):
            return safety.ANOTHER_PLACE
    quoted = " ".join(span[2] for span in re.finditer(CODE_SPAN, remedy.change))
    is_suggested = any(safety.is_suggested(step, failed, output) for step in (*beside, worked))
    reason = safety.why_held(failed, worked, error.kind, beside, new.started_in, roots)
    is_outputs = is_suggested or names.without_wordy(quoted) != quoted
    return reason or (safety.FROM_THE_OUTPUT if is_outputs else "")


def _is_safe_throughout(
    error: CommandError, old: CommandTry, new: CommandTry, roots: Sequence[str]
) -> bool:
    """Claude copies an example whole, so every step of it must pass."""
    failed, worked = _compared(error, old, new)
    others = [step for step in (*new.steps, *syntax.remote_steps(new.step)) if step is not new.step]
    beside = [step for step in others if step is not worked]
    reason = safety.why_held(failed, worked, error.kind, beside, new.started_in, roots, True)
    return not reason and not syntax.has_redirection(new.command)


def _is_asked_for(error: CommandError, old: CommandTry, new: CommandTry, output: str) -> bool:
    """Whether the person's own hook named the program or subcommand that was used instead."""
    added = [word for word in new.step.written if word not in old.step.written]
    are_names = all(re.fullmatch(r"[a-z][\w:-]*", word) for word in added)
    keeps_its_flags = set(old.flags) <= set(new.flags) or old.words[0] != new.words[0]
    is_named = bool(added) and set(added) <= set(re.findall(r"[\w:-]*\w", output))
    is_plain = are_names and keeps_its_flags and _RUN_ANYTHING.isdisjoint(added)
    return error.fingerprint.startswith(HOOK_REFUSES) and is_named and is_plain


def _compared(error: CommandError, old: CommandTry, new: CommandTry) -> tuple[Step, Step]:
    """The two steps that the remedy is about: behind a failed `cd` or inside ssh, if need be."""
    if old.words[0] == "cd":
        return syntax.main_step(old.steps) or old.step, new.step
    remote = syntax.remote_steps(new.step)
    blamed = remote_culprit(error.kind, error.subject, old.step)
    is_same_host = old.words[:-1] == new.words[:-1] and old.words != new.words
    if blamed and remote and is_same_host and error.kind != messages.NETWORK:
        return blamed, max(remote, key=lambda step: similarity(step.text, blamed.text))
    return old.step, new.step


def was_objected_to(remedy: Remedy, timeline: Timeline, failed: Call, worked: Call) -> bool:
    """Whether the person spoke against it. An objection to a safe one must name it."""
    new_words = set(_words(remedy.worked)) - set(_words(remedy.failed))
    said = [
        event
        for _, event in timeline.main
        if event.time > failed.event.time
        and (event.kind in events.TYPED or event.status == events.REJECTED)
    ]
    later = [event for event in said if event.time >= worked.event.time]
    for position, event in enumerate(later):
        is_named = not new_words.isdisjoint(_words(_first_clause(event.text)))
        is_prompt = remedy.held_because and position < _REPLIES_THAT_COUNT
        if (is_named or is_prompt) and prompts.is_objection(event.text):
            return True
    return False


def _first_clause(text: str) -> str:
    """In "never use pip, use uv" only what follows the negation is objected to."""
    negated = re.search(r"(?i)\b(?:never|don'?t|not|stop|why did you)\b[^.,;!?]*", text[:1000])
    return negated[0] if negated else ""


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[\w-]{2,}", text.lower()) if word not in ("run", "use")]
