"""One ticket for each pattern, in the trackers that its project already uses.

A tracker is a module with a subclass of `tracker.Tracker`, a place in `filing.TRACKERS`, and
its rows in settings/tickets.py.
"""

from claude_signals.actions.tickets.filing import absence, file_all
from claude_signals.actions.tickets.ticket import Ticket, known

__all__ = ["Ticket", "absence", "file_all", "known"]
