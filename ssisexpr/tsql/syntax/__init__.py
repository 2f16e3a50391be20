"""T-SQL text to trees. We cut batches and statements; sqlglot parses queries and expressions."""
