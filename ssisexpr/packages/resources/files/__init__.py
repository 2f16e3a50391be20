"""The only way from a path that a package names to a file."""
