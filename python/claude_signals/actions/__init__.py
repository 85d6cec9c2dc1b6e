"""What Signals does about patterns."""
