"""A second draw of everyday expressions, which nothing was tuned on, and their ports."""
