"""Leaving SSIS: checking anyone's SQL against an expression, and a data flow as SQL."""
