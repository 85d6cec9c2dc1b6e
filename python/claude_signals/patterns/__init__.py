"""What recurs across sessions, and whether fixes worked."""
