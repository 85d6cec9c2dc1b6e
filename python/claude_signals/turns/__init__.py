"""What the Stop hooks share, and the work they do when a turn ends. Standard library only."""
