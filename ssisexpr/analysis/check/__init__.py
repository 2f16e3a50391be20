"""What is wrong, or may go wrong, in a package."""
