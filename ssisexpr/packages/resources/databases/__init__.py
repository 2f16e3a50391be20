"""The only way from a connection manager to a database."""
