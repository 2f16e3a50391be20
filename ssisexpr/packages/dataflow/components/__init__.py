"""The kinds of component. Each has a class here and an entry in `registry`."""
