"""One file's share of a session, as it is stored.

Facts outlive their transcripts, so a released form is never changed: a new one gets a decoder
of its own, and a migration that makes older releases refuse the database.
"""

from __future__ import annotations

from operator import attrgetter
from typing import Any, NamedTuple

from claude_signals.base.redaction import redact, redact_identifier
from claude_signals.store import codec
from claude_signals.transcripts import events, tools
from claude_signals.transcripts.events import Event, Header, HookRun, Request, Thread, TimedTurn
from claude_signals.transcripts.format import LOG_PREFIX, MAIN, SUBAGENT_PREFIX

# The columns of an event's row. Today's form (`Event.to_row`) begins with them too.
_FIRST_FORM = (
    "kind", "uuid", "time", "text", "tokens", "agent", "status", "target", "tool", "call_uuid",
    "started", "message_id", "cwd",
)  # fmt: skip
_TABLES: dict[str, tuple[type, tuple[str, ...]]] = {
    "requests": (Request, (
        "message_id", "time", "agent", "input", "cache_write_5m", "cache_write_1h", "cache_read",
        "output",
    )),
    "hook_runs": (HookRun, (
        "uuid", "time", "event", "command", "batch", "seconds", "timed_out", "is_async", "blocked",
        "printed",
    )),
    "turns": (TimedTurn, ("uuid", "time", "seconds", "waited")),
}  # fmt: skip


class Part(NamedTuple):
    name: str
    path: str
    size: int
    content: bytes


def pack(header: Header, kept: list[Event]) -> bytes:
    fields = {**vars(header), "cwd": redact_identifier(header.cwd)}
    fields["pull_requests"] = list(map(redact, header.pull_requests))
    for name, (_, columns) in _TABLES.items():
        fields[name] = list(map(attrgetter(*columns), fields[name]))
    return codec.dumps({"form": 2, "header": fields, "events": list(map(Event.to_row, kept))})


def unpack(content: bytes) -> Thread:
    stored = codec.loads(content)
    if isinstance(stored, list):
        return _first_form(*stored)
    header = Header()
    vars(header).update(stored["header"])
    for name, (shape, columns) in _TABLES.items():
        setattr(header, name, [shape(**dict(zip(columns, row))) for row in getattr(header, name)])
    return header, list(map(_event, stored["events"]))


def _event(row: list[Any]) -> Event:
    """The first form's columns are the constructor's order, which is much the faster way in."""
    event = Event(*row[: len(_FIRST_FORM)])
    if added := row[len(_FIRST_FORM) :]:
        event.action, paths, event.exit_code, event.output_size, *rest = added
        event.excerpt, event.mode, event.waited, event.refused_by = rest
        event.paths = tuple(paths)
    return event


def _first_form(fields: dict[str, Any], rows: list[list[Any]]) -> Thread:
    """Facts of release 0.1.0, with such of the later fields as follow from them."""
    header = Header()
    vars(header).update(fields)
    kept = [Event(**dict(zip(_FIRST_FORM, row))) for row in rows]
    for event in kept:
        if event.action in (events.READ, events.EDIT) and event.target:
            event.paths = (event.target,)
        if event.status == events.ERROR:
            event.exit_code = tools.exit_code_in(event.text)
        elif event.status == events.REJECTED:
            event.refused_by = events.BY_PERSON
    return header, kept


def assemble(threads: dict[str, Thread]) -> Thread | None:
    """A whole session from its parts. A transcript tells more than a hook log, and replaces it."""
    logs = [threads[name] for name in sorted(threads) if name.startswith(LOG_PREFIX)]
    subagents = [threads[name] for name in sorted(threads) if name.startswith(SUBAGENT_PREFIX)]
    if MAIN in threads:
        own = [threads[MAIN]]
    elif logs:
        own, subagents = sorted(logs, key=lambda thread: thread[0].started), []
    else:
        return None
    header = _summed([header for header, _ in own], [header for header, _ in subagents])
    return header, [event for _, kept in (*own, *subagents) for event in kept]


def _summed(own: list[Header], subagents: list[Header]) -> Header:
    total = Header()
    vars(total).update(vars(own[0]))
    total.requests = [request for header in (*own, *subagents) for request in header.requests]
    for header in own[1:]:
        total.ended = max(total.ended, header.ended)
        total.tool_calls += header.tool_calls
        total.tool_errors += header.tool_errors
    for header in subagents:
        total.bad_lines += header.bad_lines
        total.oversized_lines += header.oversized_lines
    return total
