"""YAML that people edit: comments survive, and errors name the file and line."""

from __future__ import annotations

import io
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from claude_signals.base import files
from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import masked_line

if TYPE_CHECKING:
    from ruamel.yaml import YAML

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 40


@dataclass
class _Extent:
    """Of one value in a document, with all that it holds."""

    anchor: str | None = None
    size: int = 1
    height: int = 0

    def add(self, child: _Extent) -> None:
        self.size += child.size
        self.height = max(self.height, child.height + 1)


def _codec() -> YAML:
    from ruamel.yaml import YAML  # Most runs read no YAML, and this import takes 30 ms.

    codec = YAML(pure=True)
    codec.preserve_quotes = True
    codec.width = MAX_BYTES  # Folding would rewrap lines that nobody changed.
    codec.indent(mapping=2, sequence=4, offset=2)
    return codec


def load(path: str) -> dict[str, Any]:
    """Return the file's mapping. Changing it and passing it to `save` keeps the comments."""
    from ruamel.yaml.error import YAMLError

    text = ""
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise SignalsError(f"{path}: larger than the limit of 1 MiB for a YAML file.")
        text = files.read_text(path, errors="strict")
        _refuse_excess(path, text)
        content = _codec().load(text)
    except OSError as error:
        raise SignalsError(f"{path}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SignalsError(f"{path}:{line}: not UTF-8. Save the file as UTF-8.") from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        where = f"{path}:{mark.line + 1}" if mark else path
        problem = masked_line(problem)
        if ":\xa0" in text or "\n\xa0" in text:
            problem += ". It has a no-break space where YAML needs a plain one"
        raise SignalsError(f"{where}: not valid YAML: {problem}.") from None
    if content is None:
        return {}
    if not isinstance(content, dict):
        raise SignalsError(f"{path}: expected `key: value` lines at the top level.")
    return content


def _refuse_excess(path: str, text: str) -> None:
    """Measure the document with its aliases expanded, without building it."""
    from ruamel.yaml import events

    opened = [_Extent()]
    anchors: dict[str | None, _Extent] = {}
    for event in _codec().parse(text):
        if isinstance(event, events.CollectionStartEvent):
            anchors[event.anchor] = _Extent(size=MAX_BYTES)  # Inside itself it would never end.
            opened.append(_Extent(anchor=event.anchor))
        elif isinstance(event, events.CollectionEndEvent):
            closed = opened.pop()
            anchors[closed.anchor] = closed
            opened[-1].add(closed)
        elif isinstance(event, events.ScalarEvent):
            anchors[event.anchor] = _Extent(size=len(event.value) + 1)
            opened[-1].add(anchors[event.anchor])
        elif isinstance(event, events.AliasEvent):
            opened[-1].add(anchors.get(event.anchor, _Extent()))
        if len(opened) + opened[-1].height > MAX_DEPTH:
            raise SignalsError(f"{path}: nesting is deeper than the limit of {MAX_DEPTH} levels.")
        if opened[-1].size > MAX_BYTES:
            raise SignalsError(f"{path}: its aliases expand it beyond the limit of 1 MiB.")


def comment_after(loaded: dict[str, Any], key: str) -> str:
    """Return the comment on the same line as an unquoted value of what `load` gave."""
    if type(loaded[key]).__name__.endswith("ScalarString"):
        return ""
    comment = getattr(loaded, "ca").items.get(key, [None] * 3)[2]  # noqa: B009
    return str(comment.value).partition("\n")[0] if comment else ""


def dumps(content: object) -> str:
    buffer = io.StringIO()
    _codec().dump(content, buffer)
    return buffer.getvalue()


def save(path: str, content: object) -> None:
    files.write_atomic(path, dumps(content))


def save_changes(path: str, loaded: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Save what `load` gave with the wanted values. Those that are equal keep their spelling."""
    loaded.update({key: value for key, value in wanted.items() if loaded.get(key) != value})
    save(path, loaded)
