"""The places outside a data flow that its components read and write: tables, files and caches."""
