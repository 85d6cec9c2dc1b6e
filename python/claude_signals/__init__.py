"""Signals: find the mistakes Claude Code repeats, and stop them coming back."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.api import Signals

__version__ = "0.2.0"


def open() -> Signals:
    """The person's history, as a context manager."""
    from claude_signals.api import Signals  # Every hook imports this module, and none needs that.

    return Signals()
