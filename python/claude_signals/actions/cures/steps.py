"""The smallest changes, each with what it takes to find it again and to undo it.

Steps are stored, and the person's files may hold secrets. So a step keeps no copy of a file, and
knows a text by its hash. `undo` is called only while `is_in`: what was changed since stays.
"""

# msgspec evaluates the annotations, and Python 3.9 cannot evaluate `X | None`.
# ruff: noqa: UP045

from __future__ import annotations

import json
import os
import re
from typing import Optional, Union

from msgspec import Struct

from claude_signals.actions.cures import jsontext
from claude_signals.actions.cures.files import Files
from claude_signals.base.text import short_hash


def hash_of(text: str) -> str:
    """Return a hash that an editor's changes to white space do not alter."""
    return short_hash(*text.removeprefix(jsontext.BOM).split())


class Place(Struct, frozen=True, omit_defaults=True):
    """An object in a settings file."""

    path: str
    keys: tuple[str, ...] = ()
    # If the keys lead to an event: the hash of a hook's command, and which of those that have it.
    hook: str = ""
    nth: int = 0

    def start_in(self, text: str) -> int | None:
        start = text.index("{")
        for key in self.keys:
            if text[start] != "{" or not (found := jsontext.member(text, start, key)):
                return None
            start = found.value_start
        if self.hook:
            alike = [at for at, command in _hooks(text, start) if hash_of(command) == self.hook]
            return alike[self.nth] if self.nth < len(alike) else None
        return start if text[start] == "{" else None


def _hooks(text: str, event: int) -> list[tuple[int, str]]:
    """Return where each of an event's hooks starts, with its command."""
    groups = jsontext.items(text, event) if text[event] == "[" else []
    objects = (one.value_start for one in groups if isinstance(one.value, dict))
    lists = (jsontext.member(text, start, "hooks") for start in objects)
    return [
        (hook.value_start, str(hook.value.get("command")))
        for one in lists
        if one and isinstance(one.value, list)
        for hook in jsontext.items(text, one.value_start)
        if isinstance(hook.value, dict)
    ]


class Setting(Struct, frozen=True, tag=True):
    """A member of an object was given a value."""

    place: Place
    key: str
    literal: str
    was: Optional[str]

    @property
    def path(self) -> str:
        return self.place.path

    def is_in(self, files: Files) -> bool:
        text = files.read_json(self.path)
        start = self.place.start_in(text)
        found = None if start is None else jsontext.member(text, start, self.key)
        return found is not None and found.value == json.loads(self.literal)

    def undo(self, files: Files) -> None:
        text = files.read_json(self.path)
        start = self.place.start_in(text) or 0
        if found := jsontext.member(text, start, self.key):
            if self.was is None:
                files.write(self.path, jsontext.removed(text, start, found))
            else:
                files.write(self.path, jsontext.replaced(text, found, self.was))


class Padding(Struct, frozen=True, tag=True):
    """An empty object lost its white space when it got a member."""

    place: Place
    was: str

    @property
    def path(self) -> str:
        return self.place.path

    def is_in(self, files: Files) -> bool:
        text = files.read(self.path) and files.read_json(self.path)
        start = self.place.start_in(text) if text else None
        return start is not None and jsontext.padding(text or "", start) == ""

    def undo(self, files: Files) -> None:
        text = files.read_json(self.path)
        files.write(self.path, jsontext.padded(text, self.place.start_in(text) or 0, self.was))


class Line(Struct, frozen=True, tag=True):
    """A line was added to a file."""

    path: str
    hash: str
    serves: str = ""  # It stays for as long as this other file does.

    def is_in(self, files: Files) -> bool:
        is_needed = bool(self.serves) and files.read(self.serves) is not None
        return not is_needed and self.hash in map(hash_of, self._lines(files))

    def undo(self, files: Files) -> None:
        lines = self._lines(files)
        at = max(at for at, line in enumerate(lines) if hash_of(line) == self.hash)
        before, after = "".join(lines[:at]), "".join(lines[at + 1 :])
        if not lines[at].endswith("\n"):  # The line ending that was added stands before it.
            before = re.sub(r"\r?\n\Z", "", before)
        bom = jsontext.BOM if lines[at].startswith(jsontext.BOM) else ""
        files.write(self.path, bom + before + after)

    def _lines(self, files: Files) -> list[str]:
        return re.findall(r"[^\n]*\n|[^\n]+", files.read(self.path) or "")


class NewFile(Struct, frozen=True, tag=True):
    """A file was created, or a blank one was given its first text."""

    path: str
    hash: str
    was: Optional[str]

    def is_in(self, files: Files) -> bool:
        text = files.read(self.path)
        return text is not None and hash_of(text) == self.hash

    def undo(self, files: Files) -> None:
        files.write(self.path, self.was)


class NewFolder(Struct, frozen=True, tag=True):
    path: str

    def is_in(self, files: Files) -> bool:
        return os.path.isdir(self.path) and not files.holds_anything(self.path)

    def undo(self, files: Files) -> None:
        files.folders_to_remove.append(self.path)


class InShell(Struct, frozen=True, tag=True):
    """SessionStart sets up Claude's shell in a project. No file of the person's holds this."""

    path: str  # The project.
    change: str  # One of those in `exchange.shell_setup`.

    def is_in(self, files: Files) -> bool:
        return True

    def undo(self, files: Files) -> None:
        pass


Step = Union[Setting, Padding, Line, NewFile, NewFolder, InShell]
