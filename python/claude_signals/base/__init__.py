"""What every package builds on: files, time, text, settings and projects."""
