"""Find the issue that each pattern already has."""

from __future__ import annotations

import re

from claude_signals.actions.tickets import wording
from claude_signals.actions.tickets.ticket import Ticket
from claude_signals.actions.tickets.tracker import MARK, Issue
from claude_signals.detect.similarity import similarity
from claude_signals.patterns.pattern import Pattern

_ALIKE = 0.8


def match(
    patterns: list[Pattern], issues: list[Issue], tickets: dict[str, Ticket], prefix: str
) -> dict[str, Issue]:
    """By pattern id: the remembered issue, else the one with its mark, else one with its title."""
    issues = sorted(issues, key=lambda issue: issue.is_closed)
    by_id = {issue.id: issue for issue in issues}
    by_mark = {mark: issue for issue in reversed(issues) for mark in issue.marks}
    found = {}
    for pattern in patterns:
        remembered = by_id.get(tickets[pattern.id].id) if pattern.id in tickets else None
        if issue := remembered or by_mark.get(MARK + pattern.id):
            found[pattern.id] = issue
    taken = {ticket.id for ticket in tickets.values()} | {issue.id for issue in found.values()}
    free = [one for one in issues if one.id not in taken and one.title.startswith(prefix)]
    return {**found, **_by_title([one for one in patterns if one.id not in found], free, prefix)}


def _by_title(patterns: list[Pattern], issues: list[Issue], prefix: str) -> dict[str, Issue]:
    """The closest pairs first, and each issue once."""
    pairs = []
    for pattern in patterns:
        ours = wording.title(pattern, "")
        for issue in issues:
            likeness = _likeness(ours, issue.title.removeprefix(prefix))
            # A marked issue may be a teammate's for the same pattern, or another pattern's.
            if likeness >= (1 if issue.marks else _ALIKE):
                pairs.append((likeness, pattern.id, issue))
    found: dict[str, Issue] = {}
    for _, pattern_id, issue in sorted(pairs, key=lambda pair: (pair[2].is_closed, -pair[0])):
        if pattern_id not in found and issue not in found.values():
            found[pattern_id] = issue
    return found


def _likeness(ours: str, theirs: str) -> float:
    """The titles for `npm test` and `npm lint` are nearly the same, so the command must match."""
    command, other = _command(ours), _command(theirs)
    if command and (command != other if other else f" {command} " not in f" {_words(theirs)} "):
        return 0.0
    return similarity(_words(ours), _words(theirs))


def _command(title: str) -> str:
    return _words(title.partition("`")[2].lstrip("`").partition("`")[0])


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
