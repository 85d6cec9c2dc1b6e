"""What one command and its output mean. Standard library only."""
