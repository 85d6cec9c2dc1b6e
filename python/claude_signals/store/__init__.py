"""The database of facts, findings and decisions, and its exports."""
