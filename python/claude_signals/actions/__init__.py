"""What changes the world: fixes, tickets and the schedule."""
