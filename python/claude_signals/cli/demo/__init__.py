"""A small made-up history, for trying Signals without one."""
