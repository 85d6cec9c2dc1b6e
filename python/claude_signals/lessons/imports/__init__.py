"""Lessons and evidence from outside the sessions: CI runs, review comments and error logs."""
