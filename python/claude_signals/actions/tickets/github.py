"""Tickets as GitHub issues. They share one label, and the mark is a comment in the body."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from claude_signals.actions.tickets.tracker import LABEL, MARK, Draft, Issue, Tracker
from claude_signals.base import paths
from claude_signals.services import github

_KEYS = ("number", "title", "state")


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
        """A clone of somebody else's repository gets none."""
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


def _issue(fields: dict[str, Any]) -> Issue:
    body = fields.get("body") or ""
    marks = re.findall(rf"(?m)^<!-- ({MARK}\S+) -->", body)
    return Issue(f"#{fields['number']}", fields["title"], body, fields["state"] == "closed", marks)
