"""What a kind of transcript must provide. Each is one module, listed in `sources.FORMATS`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from claude_signals.base.text import printable
from claude_signals.transcripts.events import Event, Header, Thread

# The names of the parts of a session.
MAIN = "main"
SUBAGENT_PREFIX = "agent:"
LOG_PREFIX = "log:"  # It stands in for a transcript that is missing.

# Bounds and masks an event in place. Called on each as it ends, so that no whole output is held.
Keep = Callable[[Event], Event]


class Source(NamedTuple):
    path: str
    stamp: str  # It changes with the file, and with its format's version.
    size: int

    @property
    def key(self) -> str:
        """The path as text that the database accepts, whatever bytes its name has."""
        return self.path if self.path.isascii() else printable(self.path)


class Owner(NamedTuple):
    session_id: str
    part: str


class Reading(NamedTuple):
    threads: dict[Owner, Thread]
    damage: Header  # Its counts of skipped lines are the file's.


class Format(NamedTuple):
    version: int  # Raise it when more is read or kept: files still on disk are then read again.
    places: Callable[[], list[str]]  # The folders in which its files lie.
    claims: Callable[[str], bool]  # Whether the file at this path is one of them.
    owner_of: Callable[[Source], Owner | None]  # None for a file that holds many sessions.
    read: Callable[[Source, Keep], Reading]
