"""One file's share of a session, as it is stored."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from claude_signals.base.redaction import redact_identifier
from claude_signals.store import codec
from claude_signals.transcripts.events import Event, Header
from claude_signals.transcripts.sources import MAIN, SUBAGENT_PREFIX

LOG_PREFIX = "log:"

Thread = tuple[Header, list[Event]]


class Part(NamedTuple):
    name: str
    path: str
    size: int
    content: bytes


def pack(header: Header, events: list[Event]) -> bytes:
    fields = {**vars(header), "cwd": redact_identifier(header.cwd)}
    return codec.dumps([fields, [event.to_row() for event in events]])


def unpack(content: bytes) -> Thread:
    fields, rows = codec.loads(content)
    header = Header()
    vars(header).update(fields)
    return header, [Event(*row) for row in rows]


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
    header = _summed([header for header, _ in own], (header for header, _ in subagents))
    return header, [event for _, events in (*own, *subagents) for event in events]


def _summed(own: list[Header], subagents: Iterable[Header]) -> Header:
    total = Header()
    vars(total).update(vars(own[0]))
    for header in own[1:]:
        total.ended = max(total.ended, header.ended)
        total.tool_calls += header.tool_calls
        total.tool_errors += header.tool_errors
    for header in subagents:
        total.bad_lines += header.bad_lines
        total.oversized_lines += header.oversized_lines
    return total
