"""Change one member of a JSON text, and leave every other character as it is.

An object is given by where it starts. Removing a member is the exact inverse of adding it.
"""

from __future__ import annotations

import json
import re
from typing import NamedTuple

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
BOM = "\ufeff"


class Item(NamedTuple):
    """A member of an object, or with no key an element of an array."""

    key: str
    value: object
    start: int
    key_end: int
    value_start: int
    end: int


def root_of(text: str) -> int:
    """Return where the outer object starts. Raises ValueError if the text is not one."""
    if not isinstance(json.loads(text.removeprefix(BOM)), dict):
        raise ValueError("it is not an object")
    return text.index("{")


def items(text: str, container: int) -> list[Item]:
    found = []
    start = _after_space(text, container + 1)
    while text[start] not in "]}":
        key, key_end, value_start = "", start, start
        if text[container] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            value_start = _after_space(text, _after_space(text, key_end) + 1)
        value, end = _DECODER.raw_decode(text, value_start)
        found.append(Item(key, value, start, key_end, value_start, end))
        start = _after_space(text, end)
        start = _after_space(text, start + 1) if text[start] == "," else start
    return found


def member(text: str, container: int, key: str) -> Item | None:
    """Return the member that counts: of two with one key, the last."""
    return next((one for one in reversed(items(text, container)) if one.key == key), None)


def padding(text: str, container: int) -> str | None:
    """Return the white space in an empty object, and None for any other."""
    end = _after_space(text, container + 1)
    return text[container + 1 : end] if text[end] == "}" else None


def padded(text: str, container: int, space: str) -> str:
    """Return the text with this white space in an empty object."""
    return text[: container + 1] + space + text[_after_space(text, container + 1) :]


def replaced(text: str, item: Item, literal: str) -> str:
    return text[: item.value_start] + literal + text[item.end :]


def added(text: str, container: int, key: str, literal: str) -> str:
    """Return the text with a last member, laid out like the one before it."""
    name = json.dumps(key)
    if not (members := items(text, container)):
        return padded(text, container, _only_member(text, container, f"{name}: {literal}"))
    last = members[-1]
    colon = text[last.key_end : last.value_start]
    space = text[len(text[: last.start].rstrip()) : last.start]
    space = space or (" " if colon.endswith(" ") else "")
    return f"{text[: last.end]},{space}{name}{colon}{literal}{text[last.end :]}"


def removed(text: str, container: int, item: Item) -> str:
    members = items(text, container)
    position = members.index(item)
    if position:
        return text[: members[position - 1].end] + text[item.end :]
    if len(members) > 1:
        return text[: item.start] + text[members[1].start :]
    return text[: container + 1] + text[_after_space(text, item.end) :]


def _only_member(text: str, container: int, entry: str) -> str:
    is_root = container == text.index("{")
    if not is_root and "\n" not in text.strip():
        return entry
    newline = "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r'\n([ \t]+)"', text)
    line = text[text.rfind("\n", 0, container) + 1 : container]
    margin = newline + line[: len(line) - len(line.lstrip(" \t"))]
    return f"{margin}{indented[1] if indented else '  '}{entry}{margin}"


def _after_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start
