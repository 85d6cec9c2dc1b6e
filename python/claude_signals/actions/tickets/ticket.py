"""What Signals remembers of the tickets that it filed or found."""

from __future__ import annotations

import time
from typing import NamedTuple

from claude_signals.base import clock
from claude_signals.patterns import verdicts
from claude_signals.store.store import Store

CREATED, UPDATED, EXISTING = "created", "updated", "existing"
_KIND = "ticket"


class Ticket(NamedTuple):
    tracker: str  # Its name, as people write it.
    id: str
    action: str
    time: float
    figures: str = ""  # What the ticket last said about the pattern.
    regression: float = 0.0  # The time of the fix whose regression it was told of.


def known(store: Store) -> dict[str, list[Ticket]]:
    """By pattern id, one for each tracker. What was done on an earlier day is `existing`."""
    latest: dict[str, dict[str, Ticket]] = {}
    for decision in store.decisions(_KIND):
        ticket = Ticket(time=decision.time, **decision.data)
        if clock.day(ticket.time) != clock.day(time.time()):
            ticket = ticket._replace(action=EXISTING)
        latest.setdefault(decision.subject, {})[ticket.tracker] = ticket
    for earlier, now in verdicts.current_ids(store).items():
        if inherited := latest.pop(earlier, None):
            latest[now] = {**inherited, **latest.get(now, {})}
    return {pattern_id: list(tickets.values()) for pattern_id, tickets in latest.items()}


def remember(store: Store, pattern_id: str, project: str, ticket: Ticket) -> None:
    fields = ticket._asdict()
    store.decide(_KIND, pattern_id, project, at=fields.pop("time"), **fields)
