"""Text files: their encodings, delimited text and JSON Lines."""
