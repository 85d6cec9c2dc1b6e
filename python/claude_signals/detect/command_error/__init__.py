"""A command cannot do its job, and the same error comes back in other sessions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from claude_signals.base.text import code_span, one_line
from claude_signals.detect.command_error.grouping import by_cause, chances_in
from claude_signals.detect.command_error.search import LOOK_AHEAD, passes_later, remedy_for
from claude_signals.detect.command_error.words import describe
from claude_signals.detect.findings import FailedCommand, Occurrence, Remedy
from claude_signals.detect.kind import Kind, Settings
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell import blame, messages, syntax
from claude_signals.shell.command_errors import CommandError, errors_beside, suspected_error
from claude_signals.transcripts.events import Event

NAME = "recurring_error"


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    for thread in timeline.threads.values():
        for position, call in enumerate(thread):
            if not call.error and not call.failed:
                continue
            later = thread[position + 1 : position + 1 + LOOK_AHEAD]
            for number, (error, remedy) in enumerate(_errors_of(call, timeline, later)):
                found = _occurrence(call, error, remedy, timeline)
                # The call is wasted once, however many errors it met.
                yield replace(found, calls=0, seconds=0.0, tokens=0) if number else found


def _errors_of(
    call: Call, timeline: Timeline, later: Sequence[Call]
) -> Iterator[tuple[CommandError, Remedy | None]]:
    """Yield each error of a call that went wrong, with its remedy."""
    if call.error:
        for error in (call.error, *errors_beside(call.error, call.steps)):
            if not error.is_probe and not _is_at_the_top(error, call, timeline):
                yield error, remedy_for(error, call, timeline, later)
    elif suspect := suspected_error(call.event, call.check):
        remedy = remedy_for(suspect, call, timeline, later)
        # What passes with no remedy to be seen was mended in the code, which is ordinary work.
        if remedy or (suspect.lack and not passes_later(suspect, later)):
            yield suspect, remedy


def _occurrence(
    call: Call, error: CommandError, remedy: Remedy | None, timeline: Timeline
) -> Occurrence:
    words, command = _failing_words(error, call.event)
    named = (word for word in words if error.subject and blame.names(word, error.subject))
    failure = FailedCommand(
        kind=error.kind,
        command=command,
        signature=error.step.signature if error.step else call.program,
        word=next(named, ""),
        remedy=remedy,
        row=error.known.row.id if error.known else "",
        named=error.known.word if error.known else "",
    )
    context = f"{code_span(command)} failed with an error that recurs in this project"
    found = timeline.wasted(NAME, "medium", [call], context, subject=error.fingerprint)
    program = (error.step and error.step.program) or found.program
    sample = one_line(error.message)
    return replace(found, program=program, sample=sample, is_signal=False, failure=failure)


def _is_at_the_top(error: CommandError, call: Call, timeline: Timeline) -> bool:
    """There, a path that starts with the folder's own name is a package of the same name."""
    known = error.known
    return bool(known and known.row.word_is == "repeated_path") and call.event.cwd in timeline.roots


def _failing_words(error: CommandError, event: Event) -> tuple[list[str], str]:
    """The words of the step to blame, and a short form of it. Behind ssh, of the remote step."""
    if error.step is None:
        return [event.tool, event.target], syntax.brief([event.tool, event.target]).strip()
    inner = blame.remote_culprit(error.kind, error.subject, error.step)
    if inner is None or error.kind == messages.NETWORK:
        return error.step.written, syntax.brief(error.step.written)
    return inner.written, syntax.remotely(error.step.written, syntax.brief(inner.written))


KIND = Kind(NAME, detect, describe, chances_in, by_cause)
