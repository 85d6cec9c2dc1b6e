"""The settings: their table, and the files that they are read from."""
