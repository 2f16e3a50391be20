"""What a running package may touch: its variables, files, databases and the user's functions."""
