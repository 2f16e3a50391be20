"""Trees to DuckDB's SQL. Every value gets SQL Server's type, and what has no rule is refused."""
