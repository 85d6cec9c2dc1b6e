"""The person's files as they would be after some changes, and the writing of those changes."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from claude_signals.actions.cures import jsontext
from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.lessons import codify

Answer = TypeVar("Answer")

_LINES_OF_CONTEXT = 2


class Files:
    """Nothing is written before `save`. A link stands for the file that it leads to."""

    def __init__(self, beside: Files | None = None) -> None:
        """Other changes that are drafted `beside` these share what is seen of the disk."""
        self._seen: dict[object, Any] = beside._seen if beside else {}
        self._before: dict[str, str | None] = {}
        self._after: dict[str, str | None] = {}
        self.folders_to_remove: list[str] = []

    def look(self, question: Callable[[str], Answer], path: str) -> Answer:
        """Return what the function says of the path as it is saved. It is asked once."""
        if (question, path) not in self._seen:
            self._seen[question, path] = question(path)
        answer: Answer = self._seen[question, path]
        return answer

    def read(self, path: str) -> str | None:
        """Return the text with its byte-order mark and line endings, or None if there is none."""
        path = self.look(os.path.realpath, path)
        if path not in self._before:
            self._before[path] = self._after[path] = self.look(_text_of, path)
        return self._after[path]

    def read_json(self, path: str) -> str:
        """Return the text of a settings file, where a missing or blank one is an empty object."""
        text = self.read(path) or ""
        if is_blank(text):
            return "{}"
        try:
            jsontext.root_of(text)
        except (ValueError, RecursionError) as error:
            raise SignalsError(
                f"{paths.abbreviate(path)} cannot be read as JSON settings ({error}), so it was"
                " not changed. Mend it and run this again."
            ) from None
        return text

    def write(self, path: str, text: str | None) -> None:
        """Replace the text. None removes the file."""
        self.read(path)
        self._after[self.look(os.path.realpath, path)] = text

    def missing_folders(self, path: str) -> list[str]:
        """Return the folders that a new file needs, the innermost first."""
        folder = os.path.dirname(self.look(os.path.realpath, path))
        is_there = self.look(os.path.exists, folder) and folder not in self.folders_to_remove
        return [] if is_there else [folder, *self.missing_folders(folder)]

    def holds_anything(self, folder: str) -> bool:
        """Return whether something would be in the folder."""
        gone = {path for path, text in self._after.items() if text is None}
        gone.update(*map(_leftovers, gone), self.folders_to_remove)
        there = {os.path.join(folder, name) for name in files.names_in(folder)} - gone
        return bool(there) or any(paths.is_within(path, folder) for path in {*self._after} - gone)

    def changed(self) -> list[str]:
        return [path for path, text in self._after.items() if text != self._before[path]]

    def diff(self) -> str:
        return "\n".join(line for path in self.changed() for line in self._diff_of(path))

    def _diff_of(self, path: str) -> list[str]:
        before, after = self._before[path], self._after[path]
        old, new = (os.devnull if text is None else path for text in (before, after))
        names = paths.abbreviate(old), paths.abbreviate(new)
        old_lines, new_lines = ((text or "").splitlines() for text in (before, after))
        return list(
            difflib.unified_diff(old_lines, new_lines, *names, n=_LINES_OF_CONTEXT, lineterm="")
        )

    def check_writable(self) -> None:
        """Refuse a file that is read-only, which replacing it would get around."""
        for path in self.changed():
            needed = [path] if os.path.exists(path) else []
            needed.append(os.path.dirname([path, *self.missing_folders(path)][-1]))
            if locked := next((one for one in needed if not os.access(one, os.W_OK)), None):
                raise SignalsError(
                    f"{paths.abbreviate(locked)} is read-only, so nothing was changed."
                )

    def save(self) -> None:
        # New files come last, so that git's list of what to ignore has them first.
        for path in sorted(self._after, key=lambda one: self._before[one] is None):
            text = self._after[path]
            for leftover in _leftovers(path):
                files.remove(leftover)
            if text is None and self._before[path] is not None:
                files.remove(path)
            elif text is not None and text != self._before[path]:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                codify.write(path, text.encode("utf-8", "surrogateescape"))
        for folder in self.folders_to_remove:
            with suppress(OSError):  # Something has been put there since.
                os.rmdir(folder)


def _text_of(path: str) -> str | None:
    return codify.read(path).decode("utf-8", "surrogateescape") if os.path.exists(path) else None


def is_blank(text: str) -> bool:
    return not text.removeprefix(jsontext.BOM).strip()


def _leftovers(path: str) -> list[str]:
    """Return the copies that a killed `files.write_atomic` left beside the file."""
    folder, name = os.path.split(path)
    names = files.names_in(folder)
    return [
        f"{folder}/{one}" for one in names if re.fullmatch(rf"{re.escape(name)}\.\d+\.tmp", one)
    ]
