"""Read the JSON that another program printed into typed records."""

from __future__ import annotations

import json
from typing import TypeVar

import msgspec

from claude_signals.base.errors import SignalsError
from claude_signals.services import programs

Shape = TypeVar("Shape")


def parsed(done: programs.Done, text: str) -> object:
    """Return the value in `text`, which is all or part of what the program printed."""
    try:
        return json.loads(text)  # msgspec would refuse half an emoji in somebody's comment.
    except ValueError:
        raise SignalsError(f"{programs.name_of(done.args)} did not answer in JSON.") from None


def checked(program: str, value: object, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise SignalsError(
            f"`{program}` answered in a form that Signals does not know: {error}."
        ) from None
