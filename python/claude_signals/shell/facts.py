"""Make an event fit to keep: bounded, redacted, and with only the output that tells something."""

from __future__ import annotations

import re
from functools import lru_cache

from claude_signals.base.redaction import MASK, masking_also, redact, redact_identifier, secrets_in
from claude_signals.base.text import clip, printable
from claude_signals.shell import checks, command_errors, excerpts, suspects, syntax
from claude_signals.shell.outcome import judge_with
from claude_signals.transcripts import events

_LONGEST_PROMPT = 1000
_LONGEST_COMMAND = 1500
_LONGEST_ERROR = 400  # Of a tool other than the shell, which may echo its whole input.
_MOST_PATHS = 20
_EDGE = 700  # A command's own errors are among its first and last lines.
# Redaction sees this much more than is kept, so that no cut hides the shape of a secret.
_MARGIN = 300


def distill(event: events.Event) -> events.Event:
    """Bound and mask the event in place. Live hooks and scans both see output through this."""
    event.input = event.outcome = None
    _redact_identifiers(event)
    if event.kind == events.TOOL:
        if event.is_shell:
            _distill_shell_call(event)
        else:
            _distill_other_call(event)
    elif event.kind == events.REPLY:
        # All that is kept is whether Claude asked something, which makes a "no" an answer.
        ending = event.text[-300:].replace("？", "?")
        event.text = "?" if re.search(r"\?[*_)]*(?:\s|$)", ending) else ""
    elif event.kind == events.PLAN:
        event.text = ""
    elif event.text or event.target:
        event.text = _safe(event.text, _LONGEST_PROMPT)
        event.target = _safe(event.target, 100)
    return event


def distill_header(header: events.Header) -> None:
    """Bound and mask, in place, what a file says beside its events."""
    header.version = redact_identifier(header.version)
    commands = {run.command for run in header.hook_runs}
    safe = {command: _safe(command, _LONGEST_ERROR) for command in commands}
    for run in header.hook_runs:
        run.command, run.event = safe[run.command], _safe_name(run.event)
        run.uuid = _safe_id(run.uuid)
    for turn in header.turns:
        turn.uuid = _safe_id(turn.uuid)
    for request in header.requests:
        request.message_id = _safe_message_id(request.message_id)
        request.agent = request.agent and redact_identifier(request.agent)


def redact_again(event: events.Event) -> events.Event:
    """For stored facts, after the rules or the person's own patterns have changed."""
    event.mask(redact)
    _redact_identifiers(event)
    return event


def _redact_identifiers(event: events.Event) -> None:
    event.uuid = _safe_id(event.uuid)
    if event.agent:
        event.agent = redact_identifier(event.agent)
    if event.status or event.target:  # Otherwise the rest is not stored.
        event.tool, event.cwd = redact_identifier(event.tool), redact(event.cwd)
        event.call_uuid = _safe_id(event.call_uuid)
        event.message_id = _safe_message_id(event.message_id)
        event.mode = _safe_name(event.mode)


def _safe_id(text: str) -> str:
    """Ids in Claude Code's own shapes are passed over, since no two are alike."""
    return text if len(text) == 36 and text[8:24:5] == "----" else redact_identifier(text)


def _safe_message_id(text: str) -> str:
    is_usual = text[:1] == "m" and text.removeprefix("msg_0").isalnum()
    return text if is_usual else redact_identifier(text)


@lru_cache(maxsize=64)
def _safe_name(text: str) -> str:
    return clip(redact_identifier(printable(text[:_MARGIN])), 40)


def _distill_other_call(event: events.Event) -> None:
    written = event.target
    event.target = _safe(written, _LONGEST_ERROR)
    if event.paths == (written,):
        event.paths = (event.target,)
    elif event.paths:
        event.paths = tuple(_safe(path, _LONGEST_ERROR) for path in event.paths[:_MOST_PATHS])
    if event.status != events.OK:
        event.text = _safe(event.text, _LONGEST_ERROR)
        event.excerpt = clip(excerpts.opening(event.text, 0), excerpts.OPENING)
        return
    if event.action not in (events.READ, events.EDIT):  # Their output is the person's file.
        event.excerpt = _safe(excerpts.opening(event.text, _MARGIN), excerpts.OPENING)
    event.text = ""


def _distill_shell_call(event: events.Event) -> None:
    command = syntax.with_short_texts(syntax.without_heredocs(event.target), _LONGEST_COMMAND)
    event.target = _safe(command, _LONGEST_COMMAND)
    output = event.text
    if not output:
        return
    # An error may repeat the command's secret, without what gave it away there.
    has_secret = MASK in event.target
    mask = masking_also(secrets_in(command[: _LONGEST_COMMAND + _MARGIN])) if has_secret else redact
    if checks.looks_like_check(event.target):
        excerpt, check = checks.condense(event)
        excerpt = _with_known_error(_with_stopping_error(excerpt, output), event)
        excerpt = _with_suspect(excerpt, event, check)
        event.text = mask(printable(excerpt))
        if event.text == excerpt:  # Otherwise the check may quote what was just masked.
            judge_with(event, check)
        if check and not check.passed:
            event.excerpt = mask(printable(excerpts.diagnostics(output)))
    else:
        event.text = _with_suspect(_with_known_error(_edges(output), event), event, None)
        if "\x1b" in event.text or "\r" in event.text:
            event.text = printable(event.text)
        if event.status == events.OK and not command_errors.error_of(event):
            event.text = ""
        else:
            event.text = mask(printable(event.text))
        if fetched := excerpts.fetched_diagnostics(event.target, output):
            event.excerpt = mask(printable(fetched))
        judge_with(event, None)
    if not event.excerpt:  # `text` is masked already.
        opening = excerpts.opening(event.text or output, _MARGIN)
        event.excerpt = clip(opening if event.text else mask(printable(opening)), excerpts.OPENING)


def _with_stopping_error(excerpt: str, output: str) -> str:
    """A runner's summary does not say that an import failed, or that the shell gave up."""
    for marker in command_errors.STOPS_A_RUNNER:
        if marker not in excerpt and (found := output.find(marker)) >= 0:
            start = output.rfind("\n", 0, found) + 1
            excerpt += "\n" + output[start : start + _LONGEST_ERROR].partition("\n")[0]
    return excerpt


def _with_known_error(excerpt: str, event: events.Event) -> str:
    """A known error may stand anywhere in the output, and its lines are all that is kept of it."""
    known = command_errors.known_error_in(event) if excerpt != event.text else None
    lost = [line for line in known.evidence if line not in excerpt] if known else []
    whole_words = (line if len(line) < _LONGEST_ERROR else line.rpartition(" ")[0] for line in lost)
    return "\n".join([excerpt, *dict.fromkeys(whole_words)])


def _with_suspect(excerpt: str, event: events.Event, check: checks.Check | None) -> str:
    """The line goes where others were left out: the last lines have a meaning of their own."""
    may_be_lost = excerpt != event.text and command_errors.has_failed(event, check)
    suspect = suspects.suspect_in(printable(event.text)) if may_be_lost else None
    if not suspect or suspect.line.strip() in excerpt:
        return excerpt
    head, gap, tail = excerpt.partition(f"\n{command_errors.GAP}\n")
    return f"{head}\n{suspect.line}{gap}{tail}"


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
