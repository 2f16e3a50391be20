"""A typed tree as SQL that gives SSIS's values, or a refusal where there is none."""

from .dialect import DIALECTS, Dialect, find_dialect
from .walk import CheckedExpression, Translation, to_sql

__all__ = ["DIALECTS", "CheckedExpression", "Dialect", "Translation", "find_dialect", "to_sql"]
