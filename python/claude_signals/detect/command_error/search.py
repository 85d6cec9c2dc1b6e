"""Go through the calls after an error, nearest in wording first."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from claude_signals.base.text import code_span
from claude_signals.detect.command_error import changes, vetting
from claude_signals.detect.command_error.tries import CommandTry, without_pager
from claude_signals.detect.findings import Remedy
from claude_signals.detect.similarity import similarity
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell import messages, safety, syntax
from claude_signals.shell.command_errors import CommandError
from claude_signals.shell.messages import AUTO_MODE_IS_DOWN
from claude_signals.transcripts import events

LOOK_AHEAD = 25  # Calls of any tool.
_MOST_COMMANDS = 5
_MOST_STEPS = 12
_LONGEST_WAIT = 900
# Listing a folder that was taken for a file is another question, and no way to ask the first.
_WITHOUT_REMEDY = (messages.NO_SHELL, messages.NOT_A_FILE)
_SAME_IN_ANY_SESSION = (
    r"\$\{?(?:HOME|PWD|TMPDIR|\w*PATH)\b|\$\((?:go env GOPATH|pwd|/usr/libexec/java_home)\b"
)
_DOES_NOTHING = frozenset(("--help", "-h", "help", "--version", "--dry-run"))


class _Attempt(NamedTuple):
    """A step that ran after the error. Few of them are worth looking at in full."""

    call: Call
    step: syntax.Step
    meanwhile: list[str]
    follows_a_change: bool  # In its own command line.
    was_edited: bool

    def in_full(self) -> CommandTry:
        steps, event = self.call.steps, self.call.event
        command = event.target.strip()
        first = [_before(self.step, steps, command)] if self.follows_a_change else []
        done = [*self.meanwhile, *first]
        return CommandTry(steps, self.step, event.cwd, command, done, self.was_edited)


def remedy_for(
    error: CommandError, failed: Call, timeline: Timeline, later: Sequence[Call]
) -> Remedy | None:
    if error.kind in _WITHOUT_REMEDY or error.fingerprint == AUTO_MODE_IS_DOWN:
        return None
    following = [
        call
        for call in later
        if call.event.started - failed.event.time < _LONGEST_WAIT
        and call.event.message_id != failed.event.message_id  # Sent before the error was seen.
    ]
    if error.kind == messages.MISSING_TOOL:
        return _stand_in(failed, error, following)
    if error.step is None:
        return None
    if error.is_suspected:  # After an edit, nothing shows that the code was not at fault.
        following = list(takewhile(lambda one: one.event.tool not in events.EDIT_TOOLS, following))
    old = CommandTry(failed.steps, error.step, failed.event.cwd, failed.event.target)
    tries = list(_attempts_after(old, following))
    if error.is_suspected:
        tries = [one for one in tries if not one.call.failed]
    tries.sort(key=lambda found: similarity(found.step.text, old.step.text), reverse=True)
    seen_to_work = (one for one in tries if _is_seen_to_work(one.step, one.call))
    for attempt in islice(seen_to_work, _MOST_COMMANDS):
        new = attempt.in_full()
        if remedy := changes.between(error, old, new):
            vetted = vetting.vetted(remedy, error, old, new, failed.event.text, timeline.roots)
            if error.is_suspected and not _clears_the_code(vetted, new):
                continue
            is_unwanted = vetting.was_objected_to(vetted, timeline, failed, attempt.call)
            return replace(vetted, was_objected_to=is_unwanted)
    return None


def passes_later(error: CommandError, later: Sequence[Call]) -> bool:
    """Whether the program that failed then ran well."""
    program = error.step.program if error.step else ""
    went_well = (call for call in later if call.got_through and not call.failed)
    return any(step.program == program for call in went_well for step in call.steps)


def _clears_the_code(remedy: Remedy, new: CommandTry) -> bool:
    """Whether it was the remedy that got past a suspected error.

    An unknown step may have edited the code, and an unknown argument may skip the red test.
    """
    if remedy.kind in ("first", "arguments"):
        return not remedy.held_because
    return not new.meanwhile


def _attempts_after(old: CommandTry, calls: Sequence[Call]) -> Iterator[_Attempt]:
    """Each step that ran, with what was done since the error. Looking around uses up no turn."""
    meanwhile: list[str] = []
    was_edited = False
    turns = 0
    for call in calls:
        was_edited = was_edited or call.event.tool in events.EDIT_TOOLS
        turns += any(map(old.is_akin_to_work, call.steps))
        if turns > _MOST_COMMANDS:
            return
        if not call.got_through and call.event.status != events.BACKGROUND:
            continue
        has_changed_things = False
        for step in call.steps[:_MOST_STEPS]:
            does_the_work = _DOES_NOTHING.intersection(step.words) <= set(old.words)
            if does_the_work and call.got_through:
                yield _Attempt(call, step, meanwhile, has_changed_things, was_edited)
                is_the_same = step.written == old.step.written and old.words[0] != "cd"
                if is_the_same and _is_seen_to_work(step, call):
                    return  # Whatever changes later was not needed.
            if not has_changed_things and step.text not in old.texts:
                has_changed_things = changes.changes_things(step)
        if has_changed_things:
            meanwhile = [*meanwhile, without_pager(call.event.target.strip())]


def _is_seen_to_work(step: syntax.Step, call: Call) -> bool:
    """Whether the step surely ran, and would have shown a failure."""
    steps, command = call.steps, call.event.target.strip()
    position = steps.index(step)
    if "$" in re.sub(_SAME_IN_ANY_SESSION, "", step.words[0]):
        return False  # A variable means nothing in another session.
    if position and steps[position - 1].then == "||":
        return False
    start = max(command.find(step.text), 0)
    before, after = command[:start], command[start:]
    is_conditional = len(re.findall(r"\b(?:if|case) ", before)) > len(re.findall(r"\bfi\b", before))
    is_silenced = bool(re.match(r"[^;|&\n]*(?:2> ?/dev/null|&> ?/dev/null|/dev/null 2>&1)", after))
    decides_the_exit_code = all(one.then in ("&&", "") for one in steps[position:])
    return not is_conditional and (decides_the_exit_code or not is_silenced) and step.then != "||"


def _before(step: syntax.Step, steps: tuple[syntax.Step, ...], command: str) -> str:
    """The part of the command line that ran before the step. Elided if it cannot stand alone."""
    earlier = steps[: steps.index(step)]
    start = command.rpartition(step.text)[0].rstrip()
    is_whole = [one.text for one in syntax.parse(start)] == [one.text for one in earlier]
    stands_alone = start.endswith(("&&", ";")) and start.count("(") == start.count(")")
    is_in_a_block = re.search(r"(?:^|[;&] *)(?:for|while|if|until|\{) ", start)
    if is_whole and stands_alone and not is_in_a_block:
        return start.removesuffix("&&").removesuffix(";").rstrip()
    return " && ".join([*(one.text for one in earlier), "…"])


def _stand_in(failed: Call, error: CommandError, following: Sequence[Call]) -> Remedy | None:
    """For a skill, agent or tool that does not exist: a call that carries the same name."""
    name = error.subject.rpartition(":")[2].lower()
    for call in (call for call in following if call.got_through):
        event = call.event
        if event.tool == failed.event.tool and name in event.target.lower():
            candidates = [f"{event.tool} {event.target}"]
        else:
            heads = [step.words[:3] for step in call.steps if not syntax.only_shows(step)]
            named = (head[: head.index(name) + 1] for head in heads if name in head)
            candidates = [" ".join(head[-2:]) for head in named]
        if candidates:
            missing = f"{failed.event.tool} {failed.event.target}".strip()
            change = f"use {code_span(candidates[0], 60)} instead"
            worked = candidates[0]
            held = safety.why_stand_in_is_held(worked)
            return Remedy(missing, worked, change, "program", f"use {worked}", held_because=held)
    return None
