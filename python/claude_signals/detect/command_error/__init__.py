"""A command cannot do its job, and the same error comes back in other sessions."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from claude_signals.base.text import code_span, one_line
from claude_signals.detect.command_error.grouping import by_cause, chances_in
from claude_signals.detect.command_error.search import LOOK_AHEAD, remedy_for
from claude_signals.detect.command_error.words import describe
from claude_signals.detect.findings import FailedCommand, Occurrence
from claude_signals.detect.kind import Kind, Settings
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell import blame, messages, syntax
from claude_signals.shell.command_errors import CommandError
from claude_signals.transcripts.events import Event

NAME = "recurring_error"


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    for thread in timeline.threads.values():
        for position, call in enumerate(thread):
            error = call.error
            if error is None or error.is_probe or _is_at_the_top(call, timeline):
                continue
            words, command = _failing_words(error, call.event)
            named = (word for word in words if error.subject and blame.names(word, error.subject))
            later = thread[position + 1 : position + 1 + LOOK_AHEAD]
            failure = FailedCommand(
                kind=error.kind,
                command=command,
                signature=error.step.signature if error.step else call.program,
                word=next(named, ""),
                remedy=remedy_for(call, timeline, later),
                row=error.known.row.id if error.known else "",
                named=error.known.word if error.known else "",
            )
            context = f"{code_span(command)} failed with an error that recurs in this project"
            found = timeline.wasted(NAME, "medium", [call], context, subject=error.fingerprint)
            yield replace(found, sample=one_line(error.message), is_signal=False, failure=failure)


def _is_at_the_top(call: Call, timeline: Timeline) -> bool:
    """There, a path that starts with the folder's own name is a package of the same name."""
    known = call.error and call.error.known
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
