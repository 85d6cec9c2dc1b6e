"""What later sessions should know: capture, selection, imports, retros and velocity."""
