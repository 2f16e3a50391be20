"""Running statements: a session's state, control flow, changes and definitions."""
