"""Running: a flow's batches, and where they come from and go."""
