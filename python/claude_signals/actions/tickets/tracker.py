"""What filing needs from an issue tracker."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import ClassVar, NamedTuple

from claude_signals.base.settings.config import Config

LABEL = "signals"
MARK = "signals:"  # With a pattern's id after it, this says whose ticket an issue is.


class Issue(NamedTuple):
    id: str
    title: str
    body: str
    is_closed: bool
    marks: list[str]


class Draft(NamedTuple):
    title: str
    body: str
    severity: str
    mark: str


class Tracker(ABC):
    """One project's issues. A failure raises SignalsError."""

    name: ClassVar[str]
    section: ClassVar[str]  # Of the settings.
    program: ClassVar[str]

    def __init__(self, project: str, config: Config) -> None:
        self.project = project
        self.config = config

    @abstractmethod
    def is_set_up(self) -> bool:
        """The digest asks this too, so it runs no program."""

    def accepts_tickets(self) -> bool:
        """The rest of `is_set_up`, where that takes a program."""
        return True

    @abstractmethod
    def issues(self, remembered: Collection[str]) -> list[Issue]:
        """All that may be ours, closed ones too, and those with these ids that still exist."""

    @abstractmethod
    def create(self, draft: Draft) -> str:
        """Returns the id."""

    @abstractmethod
    def comment(self, issue_id: str, text: str) -> None: ...

    @abstractmethod
    def reopen(self, issue_id: str) -> None: ...
