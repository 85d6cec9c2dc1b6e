"""YAML that people edit: comments survive, and errors name the file and line."""

from __future__ import annotations

import io
import os
from typing import TYPE_CHECKING, Any

from claude_signals import files
from claude_signals.errors import SignalsError

if TYPE_CHECKING:
    from ruamel.yaml import YAML

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 40
MAX_VALUES = 100_000


def _codec() -> YAML:
    from ruamel.yaml import YAML  # Most runs read no YAML, and this import takes 30 ms.

    codec = YAML(pure=True)
    codec.preserve_quotes = True
    codec.width = 100
    codec.indent(mapping=2, sequence=4, offset=2)
    return codec


def load(path: str) -> dict[str, Any]:
    """The file's mapping. Changing it and passing it to `save` keeps the comments."""
    from ruamel.yaml.error import YAMLError

    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise SignalsError(f"{path}: larger than the limit of 1 MiB for a YAML file.")
        text = files.read_text(path)
        _refuse_excess(path, text)
        content = _codec().load(text)
    except OSError as error:
        raise SignalsError(f"{path}: cannot be read: {error.strerror}.") from None
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        where = f"{path}:{mark.line + 1}" if mark else path
        raise SignalsError(f"{where}: not valid YAML: {problem}.") from None
    if content is None:
        return {}
    if not isinstance(content, dict):
        raise SignalsError(f"{path}: expected `key: value` lines at the top level.")
    return content


def _refuse_excess(path: str, text: str) -> None:
    """Measure the document with its aliases expanded, without building it."""
    from ruamel.yaml import events

    total = 0
    opened: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in _codec().parse(text):
        if isinstance(event, events.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, events.CollectionEndEvent):
            anchor, total_before = opened.pop()
            anchor_sizes[anchor] = total - total_before
        total += anchor_sizes.get(event.anchor, 1) if isinstance(event, events.AliasEvent) else 1
        if len(opened) > MAX_DEPTH:
            raise SignalsError(f"{path}: nesting is deeper than the limit of {MAX_DEPTH} levels.")
        if total > MAX_VALUES:
            raise SignalsError(f"{path}: with its aliases it has over {MAX_VALUES:,} values.")


def dumps(content: object) -> str:
    buffer = io.StringIO()
    _codec().dump(content, buffer)
    return buffer.getvalue()


def save(path: str, content: object) -> None:
    files.write_atomic(path, dumps(content))
