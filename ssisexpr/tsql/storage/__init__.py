"""Rows and definitions in one locked DuckDB database, with T-SQL's transactions on top."""
