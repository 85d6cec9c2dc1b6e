"""Find what got past an error: the next related command that ran, and what it changed."""

from claude_signals.detect.remedies.search import LOOK_AHEAD, remedy_for

__all__ = ["LOOK_AHEAD", "remedy_for"]
