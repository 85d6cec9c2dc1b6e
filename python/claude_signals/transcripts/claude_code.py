"""Claude Code's transcripts as a format: where they lie, whose they are, and a fast decoder."""

from __future__ import annotations

import os
from datetime import datetime
from itertools import islice
from typing import Any, Optional, TypedDict, Union

import msgspec

from claude_signals.base import paths
from claude_signals.transcripts import lines, records, tools
from claude_signals.transcripts.events import Header
from claude_signals.transcripts.format import (
    MAIN,
    SUBAGENT_PREFIX,
    Format,
    Keep,
    Owner,
    Reading,
    Source,
)
from claude_signals.transcripts.reader import Reader


def _struct(shape: type[records.Fields], **typed: Any) -> Any:
    """A class with the same fields, into which msgspec decodes."""
    fields = [(name, Optional[typed.get(name, Any)], None) for name in shape.__annotations__]
    return msgspec.defstruct(shape.__name__, fields, gc=False)


def _dict_of(*keys: str) -> Any:
    return TypedDict("Keys", dict.fromkeys(keys, Any), total=False)  # type: ignore[operator]


_BLOCK = _struct(records.Block, input=_dict_of(*tools.INPUT_KEYS))
_CACHE_WRITES = _dict_of("ephemeral_1h_input_tokens")
_PASS = _struct(records.Usage, cache_creation=_CACHE_WRITES)
_MESSAGE = _struct(
    records.Message,
    content=Union[str, list[_BLOCK]],  # type: ignore[valid-type]
    usage=_struct(records.Usage, cache_creation=_CACHE_WRITES, iterations=list[_PASS]),  # type: ignore[valid-type]
)
_RECORD = _struct(
    records.Record,
    timestamp=datetime,
    message=_MESSAGE,
    attachment=_struct(records.Attachment),
    toolUseResult=Union[_dict_of("backgroundTaskId", "returnCodeInterpretation"), str, list[Any]],
)

# A record of another shape is refused, and `lines.records` then decodes all of it.
decode = msgspec.json.Decoder(_RECORD).decode


def _owner_of(source: Source) -> Owner:
    stem = os.path.basename(source.key).removesuffix(".jsonl")
    above, nested, _ = source.key.rpartition("/subagents/")
    if not stem.startswith("agent-"):
        return Owner(stem, MAIN)
    parent = os.path.basename(above) if nested else _named_parent(source.path)
    return Owner(parent or stem, SUBAGENT_PREFIX + stem.removeprefix("agent-"))


def _named_parent(path: str) -> str:
    """Some versions put a subagent's file beside its parent's."""
    try:
        with lines.open_lines(path) as file:
            first = islice(lines.records(file, Header()), 20)
            return str(next(filter(None, (record.get("sessionId") for record in first)), ""))
    except OSError:
        return ""


def _read(source: Source, keep: Keep) -> Reading:
    reader = Reader()
    header = reader.header
    with lines.open_as_saved(source.path) as file:
        kept = list(map(keep, reader.read_to_end(lines.records(file, header, decode))))
    owner = _owner_of(source)
    if owner.part != MAIN:
        agent = owner.part.removeprefix(SUBAGENT_PREFIX)
        for event in kept:
            event.agent = agent
        for request in header.requests:
            request.agent = agent
    return Reading({owner: (header, kept)}, header)


FORMAT = Format(
    version=3,
    places=lambda: [paths.claude_dir("projects")],
    claims=lambda path: True,
    owner_of=_owner_of,
    read=_read,
)
