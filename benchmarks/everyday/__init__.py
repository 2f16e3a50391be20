"""Forty expressions that nobody chose, with their data and their ports to other engines."""
