"""The kinds of component. Each has a file here and an entry in `registry`."""
