"""Get a stalled session moving again: by a hook that wakes it, or by a monitor that types."""
