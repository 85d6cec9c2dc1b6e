"""What a run of work cost, and what to learn from it: retrospectives and token budgets."""
