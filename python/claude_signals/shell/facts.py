"""Make an event fit to keep: bounded, redacted, and with only the output that tells something."""

from __future__ import annotations

from claude_signals.base.redaction import MASK, masking_also, redact, redact_identifier, secrets_in
from claude_signals.base.text import clip, printable
from claude_signals.shell import checks, command_errors, syntax
from claude_signals.transcripts import events

_LONGEST_PROMPT = 1000
_LONGEST_COMMAND = 1500
_LONGEST_ERROR = 400  # Of a tool other than the shell, which may echo its whole input.
_EDGE = 700  # A command's own errors are among its first and last lines.
# Redaction sees this much more than is kept, so that no cut hides the shape of a secret.
_MARGIN = 300


def distill(event: events.Event) -> events.Event:
    """Changes the event in place. Live hooks and scans both see output through this."""
    event.input = None
    _redact_identifiers(event)
    if event.kind == events.TOOL:
        if event.tool in events.SHELL_TOOLS:
            _distill_shell_call(event)
        else:
            event.target = _safe(event.target, _LONGEST_ERROR)
            event.text = "" if event.status == events.OK else _safe(event.text, _LONGEST_ERROR)
    elif event.kind in (events.REPLY, events.PLAN):
        event.text = ""
    elif event.text or event.target:
        event.text = _safe(event.text, _LONGEST_PROMPT)
        event.target = _safe(event.target, 100)
    return event


def redact_again(event: events.Event) -> events.Event:
    """For stored facts, after the rules or the person's own patterns have changed."""
    event.text, event.target = redact(event.text), redact(event.target)
    _redact_identifiers(event)
    return event


def _redact_identifiers(event: events.Event) -> None:
    """Ids in Claude Code's own shapes are passed over, since no two are alike."""
    if not _is_uuid(event.uuid):
        event.uuid = redact_identifier(event.uuid)
    if event.agent:
        event.agent = redact_identifier(event.agent)
    if event.status or event.target:  # Otherwise the rest is not stored.
        event.tool, event.cwd = redact_identifier(event.tool), redact(event.cwd)
        if not _is_uuid(event.call_uuid):
            event.call_uuid = redact_identifier(event.call_uuid)
        if not event.message_id.removeprefix("msg_0").isalnum() or event.message_id[:1] != "m":
            event.message_id = redact_identifier(event.message_id)


def _is_uuid(text: str) -> bool:
    return len(text) == 36 and text[8:24:5] == "----"


def _distill_shell_call(event: events.Event) -> None:
    command = syntax.without_heredocs(event.target)
    event.target = _safe(command, _LONGEST_COMMAND)
    output = event.text
    if not output:
        return
    # An error may repeat the command's secret, without what gave it away there.
    has_secret = MASK in event.target
    mask = masking_also(secrets_in(command[: _LONGEST_COMMAND + _MARGIN])) if has_secret else redact
    if checks.looks_like_check(event.target):
        excerpt, check = checks.condense(event)
        excerpt = _with_stopping_error(excerpt, output)
        event.text = mask(printable(excerpt))
        if event.text == excerpt:  # Otherwise the check may quote what was just masked.
            event.check = check
        return
    event.text = _edges(output)
    if "\x1b" in event.text or "\r" in event.text:
        event.text = printable(event.text)
    if event.status == events.OK and not command_errors.error_of(event):
        event.text = ""
    else:
        event.text = mask(printable(event.text))


def _with_stopping_error(excerpt: str, output: str) -> str:
    """A runner's summary does not say that an import failed, or that the shell gave up."""
    for marker in command_errors.STOPS_A_RUNNER:
        if marker not in excerpt and (found := output.find(marker)) >= 0:
            start = output.rfind("\n", 0, found) + 1
            excerpt += "\n" + output[start : start + _LONGEST_ERROR].partition("\n")[0]
    return excerpt


def _edges(output: str) -> str:
    """The first and last lines. A line is cut only between words."""
    if len(output) <= 2 * _EDGE:
        return output
    head, tail = output[:_EDGE], output[-_EDGE:]
    head = head.rpartition("\n")[0] or head.rpartition(" ")[0]
    tail = tail.partition("\n")[2]
    if "PRIVATE KEY-----" in tail:
        tail = tail.rpartition("PRIVATE KEY-----")[2]
    return f"{head}\n{command_errors.GAP}\n{tail}"


def _safe(text: str, limit: int) -> str:
    return clip(redact(printable(text[: limit + _MARGIN])), limit) if text else ""
