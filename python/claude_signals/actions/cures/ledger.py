"""The record of the cures that are applied.

It is a file beside the database, so that no loss of that leaves a change that cannot be undone.
It is written before the person's files are changed, and cleared only after they are restored.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from claude_signals.actions.cures.files import Files
from claude_signals.actions.cures.steps import InShell, NewFile, Step
from claude_signals.base import files, locks, paths, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import shell_setup, snapshot
from claude_signals.base.redaction import redact

_Record = TypeVar("_Record", bound=Struct)


class Claim(Struct):
    """A pattern that a change is the cure of. One change may cure several."""

    project: str
    summary: str
    # The person named it; it is cured along with one that they named; or they have undone it
    # while another that they named still needs the change.
    standing: Literal["named", "along", "withdrawn"]


class Applied(Struct):
    kind: str
    project: str  # The checkout that it was applied in.
    birthmark: str
    steps: list[Step]
    claims: dict[str, Claim]  # By the pattern's id.

    @property
    def summary(self) -> str:
        return next(iter(self.claims.values())).summary

    @property
    def paths(self) -> list[str]:
        """The person's files that it changed."""
        return list(dict.fromkeys(one.path for one in self.steps if not isinstance(one, InShell)))

    @property
    def is_in_checkout(self) -> bool:
        """Whether it changed a file that moves with the checkout, or goes with it."""
        return any(paths.is_within(one, self.project) for one in self.paths)

    def is_in_force(self, seen: Files) -> bool:
        """Return whether all of the change is there. A drafted file counts however edited."""
        if self.is_in_checkout and not os.path.isdir(self.project):
            return True  # It may have moved to where no session has been yet.
        with suppress(SignalsError, OSError):
            return all(
                seen.read(one.path) is not None if isinstance(one, NewFile) else one.is_in(seen)
                for one in self.steps
            )
        return True  # A file that cannot be read just now says nothing.


class Ledger(Struct):
    cures: list[Applied] = []
    supports: dict[str, list[Step]] = {}  # By project: see `Draft.supports`.

    def in_shell(self) -> dict[str, list[str]]:
        """Return each project's changes to Claude's shell, by `snapshot.home_of`."""
        changes: dict[str, list[str]] = {}
        for step in (one for cure in self.cures for one in cure.steps):
            if isinstance(step, InShell):
                changes.setdefault(snapshot.home_of(step.path), []).append(step.change)
        return changes

    def follow_moves(self, place_of: Callable[[str], str]) -> None:
        """Point the cures of a checkout that is gone to the one that is now in use."""
        for cure in list(self.cures):
            old, new = cure.project, place_of(cure.project)
            if old == new or not os.path.isdir(new):
                continue
            self.cures.remove(cure)
            supports = self.supports.pop(old, [])
            has_moved = cure.birthmark == projects.birthmark_of(new)
            if has_moved:
                self.supports.setdefault(new, []).extend(_moved(one, old, new) for one in supports)
            if has_moved or not cure.is_in_checkout:  # Another clone has none of its files.
                self.cures.append(_moved(cure, old, new))


def _moved(record: _Record, old: str, new: str) -> _Record:
    """Return the record with each path in the old folder led to the new one."""

    def moved(value: object) -> object:
        if isinstance(value, dict):
            return {key: moved(one) for key, one in value.items()}
        if isinstance(value, (list, tuple)):
            return list(map(moved, value))
        is_inside = isinstance(value, str) and paths.is_within(value, old)
        return new + str(value)[len(old) :] if is_inside else value

    return msgspec.convert(moved(msgspec.to_builtins(record)), type(record))


def path() -> str:
    return paths.data_dir("cures.json")


def read() -> Ledger:
    try:
        with open(path(), "rb") as file:
            return msgspec.json.decode(file.read(), type=Ledger)
    except FileNotFoundError:
        return Ledger()
    except msgspec.DecodeError:
        raise SignalsError(
            f"{path()} is damaged, so no cure can be undone. Delete it, and remove them by hand."
        ) from None


def write(ledger: Ledger) -> None:
    # Only words are masked: a path or a key that looks like a secret must be found again.
    for claim in (one for cure in ledger.cures for one in cure.claims.values()):
        claim.summary = redact(claim.summary)
    in_use = {cure.project for cure in ledger.cures}
    ledger.supports = {one: steps for one, steps in ledger.supports.items() if one in in_use}
    if ledger.cures:
        files.write_atomic(path(), msgspec.json.format(msgspec.json.encode(ledger)))
    else:
        files.remove(path())
    shell_setup.publish(ledger.in_shell())


@contextmanager
def locked() -> Iterator[Ledger]:
    """Hold the right to change the ledger and the files that it is about."""
    with locks.locked(paths.data_dir("locks", "cures")):
        yield read()
