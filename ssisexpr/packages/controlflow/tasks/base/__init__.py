"""What the kinds of task share."""
