"""JSON for the database. orjson is fast but strict, so json takes over where it refuses."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

try:
    import orjson
except ImportError:  # It is not installed on a Python for which it has no wheel.
    orjson = None  # type: ignore[assignment]

loads: Callable[[bytes | str], Any] = orjson.loads if orjson else json.loads


def dumps(value: Any) -> bytes:
    if orjson:
        try:
            return orjson.dumps(value)
        except TypeError:  # A lone surrogate, or an integer beyond 64 bits.
            pass
    text = json.dumps(value, default=vars, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "replace")
