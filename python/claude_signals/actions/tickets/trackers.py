"""What filing needs from an issue tracker, and the trackers that there are."""

# ruff: noqa: UP045  (msgspec evaluates the annotations, and Python 3.9 cannot evaluate `X | None`)
from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import ClassVar, NamedTuple, Optional

from msgspec import Struct

from claude_signals.base import paths
from claude_signals.base.settings.config import Config
from claude_signals.services import beads, github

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
    priority: int  # From 1, the most pressing, to 3.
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
        """Return whether the project uses it. The digest asks too, so this runs no program."""

    def accepts_tickets(self) -> bool:
        """Answer the rest of `is_set_up`, where that takes a program."""
        return True

    @abstractmethod
    def issues(self, remembered: Collection[str]) -> list[Issue]:
        """Return all that may be ours, closed ones too, and those with these ids that exist."""

    @abstractmethod
    def create(self, draft: Draft) -> str:
        """Create an issue, and return its id."""

    @abstractmethod
    def comment(self, issue_id: str, text: str) -> None: ...

    @abstractmethod
    def reopen(self, issue_id: str) -> None: ...


class Beads(Tracker):
    name = "Beads"
    section = "actions.beads"
    program = beads.PROGRAM

    def is_set_up(self) -> bool:
        return beads.is_set_up(self.project)

    def issues(self, remembered: Collection[str]) -> list[Issue]:
        return [
            Issue(
                id=one.id,
                title=one.title,
                body=one.description or "",
                is_closed=one.status == beads.CLOSED,
                marks=[label for label in one.labels or () if label.startswith(MARK)],
            )
            for one in beads.issues(self.project)
        ]

    def create(self, draft: Draft) -> str:
        labels = [LABEL, draft.mark]
        return beads.create_bug(self.project, draft.title, draft.body, draft.priority, labels)

    def comment(self, issue_id: str, text: str) -> None:
        beads.comment(self.project, issue_id, text)

    def reopen(self, issue_id: str) -> None:
        beads.reopen(self.project, issue_id)


class _Settings(Struct):
    """What GitHub says of a repository."""

    has_issues: bool = False
    archived: bool = False
    permissions: dict[str, bool] = {}


class _GitHubIssue(Struct):
    number: int
    title: str = ""
    state: str = "open"
    body: Optional[str] = None
    pull_request: object = None

    def as_issue(self) -> Issue:
        marks = re.findall(rf"(?m)^<!-- ({MARK}\S+) -->", self.body or "")
        return Issue(f"#{self.number}", self.title, self.body or "", self.state == "closed", marks)


class GitHub(Tracker):
    name = "GitHub"
    section = "actions.github"
    program = github.PROGRAM

    @cached_property
    def _repository(self) -> github.Repository:
        return github.Repository(self.project)

    def is_set_up(self) -> bool:
        chosen = self.config["actions.github.projects"] or ["/"]
        folders = (os.path.realpath(os.path.expanduser(folder)) for folder in chosen)
        is_chosen = any(paths.is_within(self.project, folder) for folder in folders)
        return is_chosen and os.path.exists(os.path.join(self.project, ".git"))

    def accepts_tickets(self) -> bool:
        """Return whether the person may push and file there, and so is no stranger to it."""
        try:
            settings = self._repository.get("", _Settings)
        except github.NoRepository:
            return False
        may_push = settings.permissions.get("push", False)
        return may_push and settings.has_issues and not settings.archived

    def issues(self, remembered: Collection[str]) -> list[Issue]:
        # Anyone can copy a title or a mark, but only the repository's own people can label.
        listed = self._repository.get_all("issues", _GitHubIssue, labels=LABEL, state="all")
        found = [one.as_issue() for one in listed if one.pull_request is None]
        for unlabelled in sorted(set(remembered) - {issue.id for issue in found}):
            with suppress(github.Gone):
                issue = self._repository.get(_path(unlabelled), _GitHubIssue).as_issue()
                # The number may be from another repository, if the remote has changed since.
                found += [issue] if issue.marks else []
        return found

    def create(self, draft: Draft) -> str:
        body = f"{draft.body}\n\n<!-- {draft.mark} -->"
        fields = {"title": draft.title, "body": body, "labels": [LABEL]}
        return self._repository.send("POST", "issues", _GitHubIssue, **fields).as_issue().id

    def comment(self, issue_id: str, text: str) -> None:
        self._repository.send("POST", f"{_path(issue_id)}/comments", object, body=text)

    def reopen(self, issue_id: str) -> None:
        self._repository.send("PATCH", _path(issue_id), object, state="open")


def _path(issue_id: str) -> str:
    return f"issues/{issue_id.removeprefix('#')}"
