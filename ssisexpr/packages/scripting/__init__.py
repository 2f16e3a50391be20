"""What runs in place of a package's own code."""
