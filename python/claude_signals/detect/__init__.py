"""The kinds of friction, each found in one session's events."""
