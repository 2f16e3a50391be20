"""One file for each kind of task and container, and one entry for it in the registry."""
