"""One setting: its default, and what a valid value looks like."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


UP, DOWN = 1, -1


class ValueType:
    def __init__(self, expected: str, accepts: Callable[[Any], bool]) -> None:
        self.expected = expected
        self.accepts = accepts


class Setting:
    def __init__(
        self,
        key: str,
        default: object,
        type: ValueType,
        meaning: str,
        per_project: bool = False,
        louder: int = 0,
    ) -> None:
        """`per_project` is for thresholds and switches: never a URL, program, path or spending.

        `louder` is the direction, UP or DOWN, in which hooks say more to Claude. On is up.
        """
        self.key = key
        self.default = default
        self.type = type
        self.meaning = meaning
        self.per_project = per_project
        self.louder = louder

    def is_louder(self, value: Any, than: Any) -> bool:
        return bool(self.louder and (value - than) * self.louder > 0)


def _is_number(value: object) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and 0 <= value < 1e12


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_expressions(value: Any) -> bool:
    try:
        return _is_texts(value) and all(re.compile(item) for item in value)
    except (re.error, OverflowError):
        return False


def whole(least: int) -> ValueType:
    return ValueType(
        f"a whole number, {least} or more",
        lambda value: _is_number(value) and isinstance(value, int) and value >= least,
    )


def one_of(*choices: str) -> ValueType:
    return ValueType("one of " + ", ".join(choices), lambda value: value in choices)


SWITCH = ValueType("true or false", lambda value: isinstance(value, bool))
NUMBER = ValueType("a number, 0 or more", _is_number)
POSITIVE = ValueType("a number above 0", lambda value: NUMBER.accepts(value) and value > 0)
RATIO = ValueType("a number from 0 to 1", lambda value: _is_number(value) and value <= 1)
TEXT = ValueType("text", lambda value: isinstance(value, str))
TEXTS = ValueType("a list of texts", _is_texts)
EXPRESSIONS = ValueType("a list of regular expressions", _is_expressions)
SEVERITY = one_of("low", "medium", "high")
NUMBERS_BY_NAME = ValueType(
    "names with a number each",
    lambda value: isinstance(value, dict) and all(map(_is_number, value.values())),
)
