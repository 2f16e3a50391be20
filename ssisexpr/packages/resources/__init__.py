"""What a running package may touch: files, connections, sessions and datasets."""
