"""Read and check the known errors that a person wrote, so that hooks can trust their fields."""

from __future__ import annotations

import json
import re

from claude_signals.base import files
from claude_signals.shell import messages
from claude_signals.shell.known.table import MACHINE, MOMENT, PROJECT, Row, compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from claude_signals.shell.known.table import Fields


def read(paths: list[str], ours: Mapping[str, Fields]) -> tuple[dict[str, Fields], list[str]]:
    """Return the sound rows by id, and what is wrong with the others.

    A row with the id of one of `ours` needs only the fields that it changes.
    """
    sound: dict[str, Fields] = {}
    problems = []
    for path in paths:
        try:
            entries = _entries(path)
        except (OSError, ValueError) as error:
            problems.append(f"{path}: {getattr(error, 'strerror', error)}. It is left out.")
            continue
        for number, entry in enumerate(entries, 1):
            fields: Any = {**ours.get(str(entry.get("id")), {}), **entry}
            try:
                check(fields)
                sound[fields["id"]] = fields
            except ValueError as error:
                problems.append(f"{path}: row {number}: {error}. It is left out.")
    return sound, problems


def _entries(path: str) -> list[dict[str, object]]:
    if not path.endswith(".json"):
        raise ValueError("known errors are read from files whose name ends in .json")
    content = json.loads(files.read_text(path))
    entries = content if isinstance(content, list) else [content]
    if not all(isinstance(entry, dict) for entry in entries):
        raise ValueError("expected a list of rows, each in braces")
    return entries


def check(fields: Fields) -> None:
    """Raise a ValueError that names what is wrong with a row, if anything is."""
    for name in ("id", "cues", "message", "title", "cause", "advice"):
        if not fields.get(name):
            raise ValueError(f"`{name}` is missing")
    for name, value in fields.items():
        if name not in _FIELDS:
            raise ValueError(f"`{name}` is not a field of a known error")
        is_valid, wanted = _FIELDS[name]
        if not is_valid(value):
            raise ValueError(f"`{name}` must be {wanted}")
    row = Row(fields)
    expressions = [part for message in row.messages for part in message]
    expressions += [row.command, row.unless_command, row.line, row.unless_line, row.output]
    expressions += [row.unless_output, row.chance, *(guard["word"] for guard in row.guards)]
    for expression in expressions:
        try:
            compiled(expression)
        except re.error as error:
            raise ValueError(f"`{expression}` is not a regular expression: {error.msg}") from None
    texts = [row.title, row.cause, row.advice, *(one["advice"] for one in row.variants)]
    needs_word = row.word_is or row.words or row.each_word or "{word}" in "".join(texts)
    has_word = all("word" in compiled(text).groupindex for text, _ in row.messages)
    if needs_word and not has_word and row.word_is != "step":
        raise ValueError("the row uses a word, so each `message` needs a group `(?P<word>...)`")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _are_conditions(value: object) -> bool:
    lists = ("files", "no_files", "programs", "platform", "shell", "words")
    return isinstance(value, dict) and all(
        wanted is True if name == "moved" else name in lists and _are_texts(wanted)
        for name, wanted in value.items()
    )


def _are_variants(value: object) -> bool:
    return isinstance(value, list) and all(
        isinstance(one, dict) and _are_conditions(one.get("when")) and _is_text(one.get("advice"))
        for one in value
    )


def _has_texts(value: object, *names: str) -> bool:
    has_names = isinstance(value, dict) and set(value) == set(names)
    return has_names and isinstance(value, dict) and all(map(_is_text, value.values()))


def _are_wordings(value: object) -> bool:
    wordings = value if isinstance(value, list) else [value]
    return not isinstance(value, dict) and all(
        _is_text(one) or _has_texts(one, "text", "command") for one in wordings
    )


def _are_guards(value: object) -> bool:
    return isinstance(value, list) and all(_has_texts(one, "word", "matches") for one in value)


def _one_of(*choices: str) -> tuple[Callable[[object], bool], str]:
    return choices.__contains__, "one of " + ", ".join(choices)


_TEXTS = (
    "id", "title", "cause", "advice", "family", "chance", "command", "unless_command", "line",
    "unless_line", "output", "unless_output",
)  # fmt: skip
_FIELDS: dict[str, tuple[Callable[[object], bool], str]] = {
    **dict.fromkeys(_TEXTS, (_is_text, "text")),
    **dict.fromkeys(
        ("each_word", "only_failed", "in_scripts", "fallback", "obvious", "off"),
        (lambda value: isinstance(value, bool), "true or false"),
    ),
    **dict.fromkeys(("cues", "words"), (_are_texts, "a list of texts")),
    "message": (_are_wordings, "text or a list of texts"),
    "kind": _one_of(*messages.MEANINGS),
    "word_is": _one_of("program", "argument", "repeated_path", "step"),
    "reach": _one_of(MACHINE, PROJECT, MOMENT),
    "cure": _one_of("environment", "glob_option", "working_directory"),
    "when": (_are_conditions, "a mapping of files, no_files, programs, platform, shell or words"),
    "variants": (_are_variants, "a list of mappings with `when` and `advice`"),
    "guards": (_are_guards, "a list of mappings with `word` and `matches`"),
}
