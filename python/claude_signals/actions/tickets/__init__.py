"""One ticket for each pattern, in the trackers that its project already uses.

A tracker is a subclass of `trackers.Tracker`, a place in `filing.TRACKERS`, and
its rows in the settings table.
"""

from claude_signals.actions.tickets.filing import Ticket, absence, file_all, known

__all__ = ["Ticket", "absence", "file_all", "known"]
