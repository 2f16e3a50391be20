"""XML to an immutable model, and nothing else."""
