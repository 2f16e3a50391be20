"""A data flow as one SELECT for each destination."""
