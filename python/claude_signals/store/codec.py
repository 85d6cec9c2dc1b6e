"""JSON for the database. orjson is fast but strict, so json takes over where it refuses."""

from __future__ import annotations

import json
from typing import Any

import orjson

loads = orjson.loads


def dumps(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:  # A lone surrogate, or an integer beyond 64 bits.
        return json.dumps(value, default=vars, ensure_ascii=False).encode("utf-8", "replace")
