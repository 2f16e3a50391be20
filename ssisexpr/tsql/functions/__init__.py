"""What T-SQL does to single values, in Python, where DuckDB's SQL cannot say it exactly."""
