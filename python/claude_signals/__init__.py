"""Signals: find the mistakes Claude Code repeats, and stop them coming back."""

__version__ = "0.1.0"
