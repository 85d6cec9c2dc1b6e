"""The record of the cures that are applied.

It is a file beside the database, so that no loss of that leaves a change that cannot be undone.
It is written before the person's files are changed, and cleared only after they are restored.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

import msgspec
from msgspec import Struct

from claude_signals.actions.cures.files import Files
from claude_signals.actions.cures.steps import InShell, NewFile, Step
from claude_signals.base import files, locks, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import shell_setup


class Claim(Struct):
    """A pattern that a change is the cure of. One change may cure several."""

    project: str
    summary: str
    # The person named it; it is cured along with one that they named; or they have undone it
    # while another that they named still needs the change.
    standing: Literal["named", "along", "withdrawn"]


class Applied(Struct):
    kind: str
    project: str
    steps: list[Step]
    claims: dict[str, Claim]  # By the pattern's id.

    @property
    def summary(self) -> str:
        return next(iter(self.claims.values())).summary

    @property
    def paths(self) -> list[str]:
        """The person's files that it changed."""
        return list(dict.fromkeys(one.path for one in self.steps if not isinstance(one, InShell)))

    def is_in_force(self, seen: Files) -> bool:
        """Whether the change is still there. A drafted file counts however it was edited."""
        with suppress(SignalsError, OSError):
            return any(
                seen.read(one.path) is not None if isinstance(one, NewFile) else one.is_in(seen)
                for one in self.steps
            )
        return True  # A file that cannot be read just now says nothing.


class Ledger(Struct):
    cures: list[Applied] = []
    supports: dict[str, list[Step]] = {}  # By project: see `Draft.supports`.

    def in_shell(self) -> dict[str, list[str]]:
        """Return each project's changes to Claude's shell."""
        changes: dict[str, list[str]] = {}
        for step in (one for cure in self.cures for one in cure.steps):
            if isinstance(step, InShell):
                changes.setdefault(step.path, []).append(step.change)
        return changes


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
    # Never masked: a path or a key that looks like a secret must still be found again.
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
