"""One setting: its default, and what a valid value looks like."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


UP, DOWN = 1, -1
LARGEST = 10**12


class ValueType:
    """A type and its limits, as msgspec names them. Hooks cannot import msgspec itself.

    For a list or a map, `item` is the type of its values. `name` is that of a map's keys.
    """

    def __init__(
        self,
        expected: str,
        base: type,
        item: ValueType | None = None,
        name: ValueType | None = None,
        **limits: float | str,
    ) -> None:
        self.expected = expected
        self.base = base
        self.item = item
        self.name = name
        self.limits = limits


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


def whole(least: int) -> ValueType:
    return ValueType(f"a whole number, {least} or more", int, ge=least, lt=LARGEST)


def one_of(*choices: str) -> ValueType:
    return ValueType("one of " + ", ".join(choices), str, pattern=rf"\A({'|'.join(choices)})\Z")


SWITCH = ValueType("true or false", bool)
NUMBER = ValueType("a number, 0 or more", float, ge=0, lt=LARGEST)
POSITIVE = ValueType("a number above 0", float, gt=0, lt=LARGEST)
RATIO = ValueType("a number from 0 to 1", float, ge=0, le=1)
TEXT = ValueType("text", str)
TEXTS = ValueType("a list of texts", list, TEXT)
EXPRESSIONS = ValueType("a list of regular expressions", list, TEXT)
SEVERITY = one_of("low", "medium", "high")
NUMBERS_BY_NAME = ValueType("names with a number each", dict, NUMBER)
