"""Where Signals is installed, and how it is started. Standard library only."""
