"""A project as one web page."""
