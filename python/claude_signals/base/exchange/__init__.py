"""What hooks and scans exchange. Standard library only."""
