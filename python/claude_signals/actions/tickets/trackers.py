"""What filing needs from an issue tracker, and the trackers that there are."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import suppress
from typing import ClassVar, NamedTuple

from claude_signals.base import paths
from claude_signals.base.settings.config import Config
from claude_signals.services import beads, github
from claude_signals.services.programs import Foreign

LABEL = "signals"
MARK = "signals:"  # With a pattern's id after it, this says whose ticket an issue is.

_PRIORITIES = {"high": 1, "medium": 2, "low": 3}

_KEYS = ("number", "title", "state")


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
        """Whether the project uses this tracker. The digest asks too, so it runs no program."""

    def accepts_tickets(self) -> bool:
        """The rest of `is_set_up`, where that takes a program."""
        return True

    @abstractmethod
    def issues(self, remembered: Collection[str]) -> list[Issue]:
        """All that may be ours, closed ones too, and those with these ids that still exist."""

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
                id=one["id"],
                title=one["title"],
                body=one.get("description") or "",
                is_closed=one.get("status") == "closed",
                marks=[label for label in one.get("labels") or [] if label.startswith(MARK)],
            )
            for one in beads.issues(self.project)
        ]

    def create(self, draft: Draft) -> str:
        priority, labels = _PRIORITIES[draft.severity], [LABEL, draft.mark]
        return beads.create_bug(self.project, draft.title, draft.body, priority, labels)

    def comment(self, issue_id: str, text: str) -> None:
        beads.comment(self.project, issue_id, text)

    def reopen(self, issue_id: str) -> None:
        beads.reopen(self.project, issue_id)


class GitHub(Tracker):
    name = "GitHub"
    section = "actions.github"
    program = github.PROGRAM

    def is_set_up(self) -> bool:
        chosen = self.config["actions.github.projects"] or ["/"]
        folders = (os.path.realpath(os.path.expanduser(folder)) for folder in chosen)
        is_chosen = any(paths.is_within(self.project, folder) for folder in folders)
        return is_chosen and os.path.exists(os.path.join(self.project, ".git"))

    def accepts_tickets(self) -> bool:
        """Whether the person may push and file there. Somebody else's repository gets none."""
        try:
            repository = github.get(self.project, "")
        except github.NoRepository:
            return False
        may_push = (repository.get("permissions") or {}).get("push")
        return bool(may_push and repository.get("has_issues") and not repository.get("archived"))

    def issues(self, remembered: Collection[str]) -> list[Issue]:
        # Anyone can copy a title or a mark, but only the repository's own people can label.
        listed = github.get_all(self.project, "issues", *_KEYS, labels=LABEL, state="all")
        found = [_issue(one) for one in listed if "pull_request" not in one]
        for unlabelled in sorted(set(remembered) - {issue.id for issue in found}):
            with suppress(github.Gone):
                issue = _issue(github.get(self.project, _path(unlabelled), *_KEYS))
                # The number may be from another repository, if the remote has changed since.
                found += [issue] if issue.marks else []
        return found

    def create(self, draft: Draft) -> str:
        body = f"{draft.body}\n\n<!-- {draft.mark} -->"
        fields = {"title": draft.title, "body": body, "labels": [LABEL]}
        return f"#{github.send(self.project, 'POST', 'issues', 'number', **fields)['number']}"

    def comment(self, issue_id: str, text: str) -> None:
        github.send(self.project, "POST", f"{_path(issue_id)}/comments", body=text)

    def reopen(self, issue_id: str) -> None:
        github.send(self.project, "PATCH", _path(issue_id), state="open")


def _path(issue_id: str) -> str:
    return f"issues/{issue_id.removeprefix('#')}"


def _issue(fields: Foreign) -> Issue:
    body = fields.get("body") or ""
    marks = re.findall(rf"(?m)^<!-- ({MARK}\S+) -->", body)
    is_closed = fields["state"] == "closed"
    return Issue(f"#{fields['number']}", fields["title"], body, is_closed, marks)
