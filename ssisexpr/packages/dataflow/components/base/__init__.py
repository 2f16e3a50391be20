"""What the kinds of component share."""
