"""What a cure's module works with: it reads the person's set-up here, and drafts its changes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress

from claude_signals.actions.cures import jsontext
from claude_signals.actions.cures.files import Files, is_blank
from claude_signals.actions.cures.steps import (
    InShell,
    Line,
    NewFile,
    NewFolder,
    Padding,
    Place,
    Setting,
    Step,
    hash_of,
)
from claude_signals.base import paths, projects
from claude_signals.base.errors import SignalsError


class Unavailable(Exception):
    """The cure cannot be made here, or would change nothing. The message completes "because"."""


class Draft:
    """One cure's changes to one project's set-up. Each method notes the step that undoes it."""

    def __init__(self, kind: str, project: str, files: Files, in_shell: Sequence[str]) -> None:
        self.kind = kind
        self.project = project
        self.files = files
        self.steps: list[Step] = []
        # What had to be made on the way, and other cures may come to share: a folder, an object.
        self.supports: list[Step] = []
        self._in_shell = in_shell
        self._personal: list[str] = []

    @property
    def settings_files(self) -> tuple[str, str, str]:
        """The files that Claude Code's settings come from. An earlier one wins."""
        return paths.claude_settings(self.project)

    def setting(self, *keys: str) -> object:
        """Return the value in force. Claude Code, too, skips a file that it cannot read."""
        for path in self.settings_files:
            with suppress(SignalsError, OSError):
                if (value := self.setting_in(path, *keys)) is not None:
                    return value
        return None

    def setting_in(self, path: str, *keys: str) -> object:
        value = json.loads(self.files.read_json(path).removeprefix(jsontext.BOM))
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def set_locally(self, keys: tuple[str, ...], value: object) -> None:
        """Give a value in the person's own settings for this project."""
        path = self.settings_files[0]
        text = self.files.read(path)
        if text is None:
            self._personal.append(path)
        if is_blank(text or ""):
            self.supports.append(self._new_file(path, "{}\n"))
        for depth, key in enumerate(keys[:-1]):
            place = Place(path, keys[:depth])
            if self.setting_in(path, *keys[: depth + 1]) is None:
                self.supports.append(self._set(place, key, {}))
        self.set(Place(path, keys[:-1]), keys[-1], value)

    def set(self, place: Place, key: str, value: object) -> None:
        self.steps.append(self._set(place, key, value))

    def _set(self, place: Place, key: str, value: object) -> Setting:
        text, literal = self.files.read_json(place.path), json.dumps(value)
        if (start := place.start_in(text)) is None:
            raise SignalsError(
                f'"{".".join(place.keys)}" in {paths.abbreviate(place.path)} is not an object, so'
                " it was not changed. Mend it and run this again."
            )
        if old := jsontext.member(text, start, key):
            self.files.write(place.path, jsontext.replaced(text, old, literal))
            return Setting(place, key, literal, was=text[old.value_start : old.end])
        if padding := jsontext.padding(text, start):
            self.supports.append(Padding(place, padding))
        self.files.write(place.path, jsontext.added(text, start, key, literal))
        return Setting(place, key, literal, was=None)

    def add_line(self, path: str, line: str, opening: str = "") -> None:
        """Add a last line. A file with no text gets `opening` first."""
        self.steps.append(self._add_line(path, line, opening))

    def _add_line(self, path: str, line: str, opening: str = "", serves: str = "") -> Line:
        if is_blank(self.files.read(path) or ""):
            self.supports.append(self._new_file(path, opening))
        text = self.files.read(path) or ""
        newline = "\r\n" if "\r\n" in text else "\n"
        is_ended = text.endswith("\n") or not text
        self.files.write(path, text + (line + newline if is_ended else newline + line))
        return Line(path, hash_of(line), serves)

    def add_personal_file(self, path: str, text: str) -> None:
        self._personal.append(path)
        self.steps.append(self._new_file(path, text))

    def _new_file(self, path: str, text: str) -> NewFile:
        was = self.files.read(path)
        self.supports += map(NewFolder, self.files.missing_folders(path))
        self.files.write(path, text)
        return NewFile(path, hash_of(text), was)

    def add_to_shell(self, change: str) -> None:
        if change in self._in_shell:
            raise Unavailable("that change is already made")
        if os.path.exists(os.path.join(self.project, ".claude", "signals.no-session-start")):
            raise Unavailable("the project has turned off the session-start hook")
        self.steps.append(InShell(self.project, change))

    def keep_out_of_commits(self) -> None:
        """Have git ignore the new personal files, by a list that is itself never committed."""
        from claude_signals.services import git

        if not self._personal or projects.checkout_of(self.project) != self.project:
            return
        if not (relative := git.answer(self.project, "rev-parse", "--git-path", "info/exclude")):
            return
        listing = os.path.join(self.project, relative)
        for path in self._personal:
            name = os.path.relpath(path, self.project)
            line = "/" + re.sub(r"[*?\[\\]", r"\\\g<0>", name)
            if line in (self.files.read(listing) or "").splitlines():
                continue
            # Git sees the list as it is saved, and this plan may have taken the line out.
            was_listed = line in (Files().read(listing) or "").splitlines()
            if was_listed or git.attempt(self.project, "check-ignore", "-q", name).returncode == 1:
                self.supports.append(self._add_line(listing, line, serves=path))
