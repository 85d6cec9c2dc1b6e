"""Write plain data as block YAML.

A first scan writes hundreds of lessons and retros, and ruamel.yaml takes a hundred times as long
for each. A new file has no comments to preserve, and JSON's scalars are YAML's.
"""

from __future__ import annotations

import json
from collections.abc import Iterator

_KEYWORDS = frozenset(("true", "false", "null", "yes", "no", "on", "off", "y", "n"))


def dumps(content: dict[str, object]) -> str:
    return "".join(f"{line}\n" for line in _lines(content))


def _lines(value: object) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            if isinstance(item, (dict, list)) and item:
                yield f"{_scalar(key)}:"
                yield from (f"  {line}" for line in _lines(item))
            else:
                yield f"{_scalar(key)}: {_scalar(item)}"
    elif isinstance(value, list) and value:
        for item in value:
            first, *rest = _lines(item)
            yield f"- {first}"
            yield from (f"  {line}" for line in rest)
    else:
        yield _scalar(value)


def _scalar(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    is_word = value.isascii() and value[:1].isalpha() and value.replace("-", "_").isidentifier()
    if is_word and value.lower() not in _KEYWORDS:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)
