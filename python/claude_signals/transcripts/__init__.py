"""Claude Code transcripts and hook-event logs, read into one Event type."""
