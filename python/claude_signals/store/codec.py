"""JSON for the database, through msgspec, which also builds dataclasses straight from it."""

from __future__ import annotations

import json
from functools import cache
from typing import Any, TypeVar

import msgspec

Shape = TypeVar("Shape")

Unreadable = msgspec.DecodeError
loads = msgspec.json.decode


def load_as(shape: type[Shape], content: bytes) -> Shape:
    loaded: Shape = _decoder(shape).decode(content)  # type: ignore[arg-type]
    return loaded


@cache
def _decoder(shape: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)


def dumps(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # A lone surrogate.
        text = json.dumps(value, default=vars, ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-8", "replace")
