"""Decode only those fields of a transcript record that the reader uses.

Most of a transcript's bytes are in other fields: a second copy of each result, the files that
were written, thinking and its signatures. Skipping them builds no objects.
"""

from typing import Any, TypedDict, Union

import msgspec

from claude_signals.transcripts.tools import TARGET_KEYS


def _object(*plain: str, **typed: object) -> Any:
    fields = {**dict.fromkeys(plain, Any), **typed}
    return TypedDict("Fields", fields, total=False)  # type: ignore[operator]


_BLOCK = _object(
    "type", "text", "id", "name", "tool_use_id", "is_error", "content", input=_object(*TARGET_KEYS)
)
_MESSAGE = _object(
    "id",
    "model",
    content=Union[str, list[_BLOCK]],  # type: ignore[valid-type]
    usage=_object("input_tokens", "cache_creation_input_tokens", "output_tokens"),
)
_RECORD = _object(
    "type", "subtype", "uuid", "timestamp", "cwd", "version", "entrypoint", "agentId",
    "isSidechain", "isMeta", "isCompactSummary", "promptSource", "compactMetadata",
    "isApiErrorMessage", "apiError", "error", "operation", "content", "reason",
    "toolCallEnded", "toolDenialByPerson", "toolDenialKind",
    message=_MESSAGE,
    attachment=_object("type", "prompt"),
    toolUseResult=Union[_object("backgroundTaskId"), str, list[Any], None],
)  # fmt: skip

# A record of another shape is refused, and `lines.records` then decodes all of it.
decode = msgspec.json.Decoder(_RECORD).decode
