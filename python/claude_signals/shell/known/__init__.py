"""The errors whose cause is known: a table of rows, how a call matches one, and its advice."""
