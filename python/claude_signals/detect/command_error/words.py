"""Describe a recurring error, with commands and counts but nothing that a tool printed."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from claude_signals.base.text import code_span
from claude_signals.detect.causes import Cause
from claude_signals.detect.command_error.state import LessonState, leading_change, replay
from claude_signals.detect.findings import FailedCommand, Occurrence, Remedy
from claude_signals.detect.kind import (
    SESSIONS_TO_RECUR,
    Advice,
    AtStart,
    BeforeCommand,
    Description,
    History,
    OnError,
    Recurrence,
    most_common,
)
from claude_signals.shell import messages, syntax
from claude_signals.shell.names import without_wordy_code

_OF_ANY_COMMAND = {
    messages.GLOB: "An unquoted pattern that matches no file stops the shell",
    messages.NO_SHELL: "The shell fails to start, whatever the command",
}
_THINGS = {"Skill": "skill", "SlashCommand": "command", "Task": "agent", "Agent": "agent"}
_OF_ITS_OWN_ACCORD = (messages.NETWORK, messages.TIMEOUT, messages.NO_SHELL)
_STARTS_A_COMMAND = r"""(?:^[\s$>@*-]*|[`"'(]|&& |\|\| |[;|:] |\b(?:[Rr]un|[Uu]se|with|via) )"""
_WARNS_OFF = r"(?i)\b(?:never|not|don't|avoid|instead of|rather than|no longer)\b[^.,;]{0,30}$"


def describe(found: Recurrence) -> Description:
    occurrences = [_as_the_person_wants(one, found.history) for one in found.occurrences]
    failures = [one.failure for one in occurrences if one.failure]
    remedy, remedy_sessions = _best_remedy(occurrences)
    typical = [one for one in occurrences if one.remedy == remedy]
    command = most_common(one.failure.command for one in typical if one.failure)
    typical = [one for one in typical if one.failure and one.failure.command == command]
    causes = _causes(failures, command, remedy, found.history)
    had_remedy = any(one.remedy for one in found.occurrences)
    state, repeats = replay(found.subject, occurrences, found.history, had_remedy)
    title = _title(found.subject, failures[0], remedy.failed if remedy else command, remedy)
    is_confirmed = bool(remedy and not remedy.held_because) and remedy_sessions >= SESSIONS_TO_RECUR
    tags = [syntax.program_name(command.partition(" ")[0]), failures[0].kind]
    advice = _advice(found.subject, title, remedy, state, was_objected_to=had_remedy and not remedy)
    return Description(
        title=title,
        cause=_cause(causes, found.history),
        fix=_fix(causes, remedy, found.history),
        chances=_programs(found, remedy),
        example=most_common(one.sample for one in typical),
        command=command,
        causes=causes,
        remedy=remedy,
        remedy_sessions=remedy_sessions,
        is_understood=is_confirmed or bool(causes),
        advice=advice and replace(advice, tags=tags),
        triggers=[AtStart(), OnError(found.subject)],
        guard=_guard(occurrences, failures, remedy, command),
        repeats=repeats,
    )


def acceptance_of(subject: str, remedy: Remedy) -> str:
    """What is noted when the person accepts this remedy for this error."""
    return f"{subject}: {remedy.change}"


def _as_the_person_wants(error: Occurrence, history: History) -> Occurrence:
    """With its remedy freed if they accepted it, and without it if they ever objected to it."""
    remedy = error.remedy
    if not (remedy and error.failure):
        return error
    if acceptance_of(error.subject, remedy) in history.accepted:
        return replace(
            error, failure=replace(error.failure, remedy=replace(remedy, held_because=""))
        )
    if remedy.change in history.objected:
        return replace(error, failure=replace(error.failure, remedy=None))
    return error


def _best_remedy(occurrences: Sequence[Occurrence]) -> tuple[Remedy | None, int]:
    """The change that worked in the most sessions, in its usual form, and how many those were."""
    tried = [(one.session_id, one.remedy) for one in occurrences if one.remedy]
    tried = [(session, remedy) for session, remedy in tried if not remedy.held_because] or tried
    sessions: dict[str, set[str]] = {}
    for session_id, remedy in tried:
        sessions.setdefault(remedy.key, set()).add(session_id)
    if not sessions:
        return None, 0
    key = leading_change(sessions)
    remedies = [remedy for _, remedy in tried if remedy.key == key]
    # Quoting a word keeps what the command meant, which leaving it out does not.
    remedies = [remedy for remedy in remedies if remedy.kind != "omission"] or remedies
    change = most_common(remedy.change for remedy in remedies)
    remedies = [remedy for remedy in remedies if remedy.change == change]
    example = most_common(remedy.example for remedy in remedies if remedy.example)
    remedies = [remedy for remedy in remedies if remedy.example == example]
    worked = most_common(remedy.worked for remedy in remedies)
    return next(remedy for remedy in remedies if remedy.worked == worked), len(sessions[key])


def _programs(found: Recurrence, remedy: Remedy | None) -> list[str]:
    """The failing commands and their remedy, by program and subcommand."""
    step = syntax.main_step(syntax.parse(remedy.worked)) if remedy else None
    return [*found.programs, step.program] if step else found.programs


def _title(subject: str, first: FailedCommand, command: str, remedy: Remedy | None) -> str:
    """Some errors are about no command in particular, and one example would mislead."""
    if subject == messages.NO_SUCH_DIRECTORY:
        return "`cd` fails, because its path is wrong from where the last command left the shell"
    if subject.startswith("read-only variable") and "=" in first.word:
        name = code_span(first.word.partition("=")[0], 40)
        return f"{name} is a read-only variable in this shell"
    if first.kind in _OF_ANY_COMMAND:
        return _OF_ANY_COMMAND[first.kind]
    if first.kind == messages.MISSING_TOOL:
        tool, _, name = command.partition(" ")
        thing = _THINGS.get(tool)
        return f"There is no {thing or 'tool'} {code_span(name if thing else tool, 70)}"
    if first.kind == messages.OTHER:
        return f"{code_span(command, 90)} keeps failing with the same error"
    if remedy and remedy.kind == "directory":
        return f"{code_span(command, 90)} fails when the shell was left in another directory"
    reason = messages.MEANINGS[first.kind]
    if first.kind == messages.MISSING_PROGRAM and first.word:
        reason = f"{code_span(first.word, 40)} is not on PATH"
    elif first.kind == messages.BAD_ARGUMENTS and first.word.startswith("-"):
        command = f"{first.signature.partition(' -')[0]} {first.word}"  # The rest is incidental.
    return f"{code_span(command, 90)} fails: {reason}"


def _cause(causes: list[Cause], history: History) -> str:
    if causes:
        return f"{causes[0]} names the failing command."
    if not os.path.isdir(history.folder):
        return "Not known: the project's folder is not here, so its instructions were not searched."
    return "No instruction or script in the project names the command now."


def _fix(causes: list[Cause], remedy: Remedy | None, history: History) -> str:
    change = remedy.change if remedy and not remedy.held_because else ""
    if causes:
        return f"Edit {causes[0]}: {change or 'replace the command with one that works here'}."
    if change:
        return f"Say in {history.instructions} to {change}."
    if remedy:
        return "What got past it is not known to be safe. Mend the cause instead."
    file = history.instructions
    return f"No remedy is known. Mend the command, or say in {file} what to use instead."


def _advice(
    subject: str, title: str, remedy: Remedy | None, state: LessonState, was_objected_to: bool
) -> Advice | None:
    text = f"{without_wordy_code(title)}. {_what_to_do(subject, remedy)}"
    if was_objected_to:
        reason = "you objected to its remedy"
        return Advice(text=text, status="retired", retired_because=reason, only_updates=True)
    if state.status == "candidate" and not remedy:
        return None
    return Advice(
        text=text,
        status=state.status,
        retired_because=state.retired_because,
        held_because=remedy.held_because if remedy else "",
    )


def _what_to_do(subject: str, remedy: Remedy | None) -> str:
    if remedy is None:
        return "No remedy is known."
    if subject == messages.NO_SUCH_DIRECTORY:
        return "The directory lasts from call to call: use an absolute path with `cd`, or drop it."
    change = remedy.change[0].upper() + remedy.change[1:]
    return f"{change}: {code_span(remedy.example)} works." if remedy.example else f"{change}."


def _guard(
    occurrences: list[Occurrence],
    failures: list[FailedCommand],
    remedy: Remedy | None,
    command: str,
) -> BeforeCommand | None:
    if failures[0].kind == messages.MISSING_TOOL:
        return None
    failed = remedy.failed if remedy else command
    # The remedy for a `cd` that fails also names the command that was to follow it.
    if most_common(one.program for one in occurrences) == "cd":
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


def _causes(
    failures: list[FailedCommand], command: str, remedy: Remedy | None, history: History
) -> list[Cause]:
    if failures[0].kind in _OF_ITS_OWN_ACCORD:
        return []
    literal, expression = _needle(failures, command)

    def tells_to_run_it(line: str) -> bool:
        match = re.search(expression, line)
        if not match or re.search(_WARNS_OFF, line[: match.start()]):
            return False
        return not (remedy and remedy.worked not in remedy.failed and remedy.worked in line)

    return history.sources.cite(literal, tells_to_run_it)


def _needle(failures: list[FailedCommand], command: str) -> tuple[str, str]:
    """A word that the line must hold, and the expression for the command as it fails."""
    words = [word for word in command.split() if "…" not in word] or [command]
    blamed = most_common(one.word for one in failures)
    if failures[0].kind == messages.MISSING_TOOL:
        name = re.escape(words[-1])
        return words[-1], rf"(?<![\w/.])/{name}(?![\w/:-])|\b{name}`? (?:skill|agent|tool)\b"
    if blamed == words[0]:
        expression = re.escape(blamed)
    elif blamed and blamed not in words[:3]:
        expression = rf"{re.escape(words[0])} (?:[^`|;&]{{0,100}} )?{re.escape(blamed)}"
    else:
        length = words.index(blamed) + 1 if blamed else 4
        expression = r"\s+".join(map(re.escape, words[:length]))
    return words[0], rf"{_STARTS_A_COMMAND}(?:{expression})(?![\w:/-]|\.\w)"
