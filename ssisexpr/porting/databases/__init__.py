"""The databases on which `verify` runs SQL. Each one's library loads on first use."""

from typing import Any

from ...connectors import mask_url
from ...dialects import Dialect
from ...errors import RefusalError, UsageError
from ...libraries import extra_hint
from ...options import Option
from .base import Backend, SqlFailure

__all__ = ["Backend", "SqlFailure", "open_database"]


def open_database(on: Any, dialect: Dialect | None = None) -> Backend:
    """`on` is None, a dialect's name, a PostgreSQL URL or a Spark session."""
    database = _opened(dialect.name if on is None and dialect else on)
    if dialect and database.dialect is not dialect:
        with database:
            message = f"SQL for {dialect.title} cannot be run on {database.dialect.title}"
            raise UsageError(message, code="unknown-database")
    return database


def _opened(on: Any) -> Backend:
    name = on.partition(":")[0].partition("+")[0].lower() if isinstance(on, str) else None
    if on is None or (name == "duckdb" and on.lower().rstrip(":/") == name):
        from .duckdb import DuckDb

        return DuckDb()
    if name in ("postgresql", "postgres"):
        if "://" not in on:
            hint = f"give its URL, as in {Option('on', 'postgresql://localhost/scratch')}"
            raise UsageError(
                "running the SQL needs a PostgreSQL server", code="not-supplied", hint=hint
            )
        from .postgres import Postgres

        return Postgres("postgresql+psycopg://" + on.partition("://")[2])
    if name == "tsql" and on.lower().rstrip(":/") == name:
        from .tsql import Embedded

        return Embedded()
    if on == "spark" or type(on).__name__ == "SparkSession":
        try:
            from .spark import Spark
        except ImportError:
            hint = extra_hint("spark")
            raise RefusalError(
                "PySpark is not installed", code="missing-driver", hint=hint
            ) from None
        return Spark(None if on == "spark" else on)
    shown = mask_url(on) if isinstance(on, str) else f"a {type(on).__name__}"
    hint = "give duckdb, spark, tsql, or a URL such as postgresql://user@host/database"
    raise UsageError(f"SQL cannot be verified on {shown}", code="unknown-database", hint=hint)
