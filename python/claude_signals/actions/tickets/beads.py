"""Tickets in Beads. The mark is a label."""

from __future__ import annotations

from collections.abc import Collection

from claude_signals.actions.tickets.tracker import LABEL, MARK, Draft, Issue, Tracker
from claude_signals.services import beads

_PRIORITIES = {"high": 1, "medium": 2, "low": 3}


class Beads(Tracker):
    name = "Beads"
    section = "actions.beads"
    program = beads.PROGRAM

    def is_set_up(self) -> bool:
        return beads.is_set_up(self.project)

    def issues(self, remembered: Collection[str]) -> list[Issue]:
        return [
            Issue(
                one["id"],
                one["title"],
                one.get("description") or "",
                one.get("status") == "closed",
                [label for label in one.get("labels") or [] if label.startswith(MARK)],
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
