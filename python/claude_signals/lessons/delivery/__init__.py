"""What hooks tell Claude. Standard library only."""
