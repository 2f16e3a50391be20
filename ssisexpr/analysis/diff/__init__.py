"""What changed between two packages or projects."""
