"""A DuckDB database in memory, which can reach no file."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import duckdb
import pyarrow as pa

from ... import limits
from ...dialects import DIALECTS
from ...dtypes import SsisType
from ...dtypes.types import T
from .base import NUMBER, TABLE, Database, SqlFailure, as_table, python_rows, too_slow, unboxed

ARROW_TYPES = {T.DBTIME: pa.time64("us"), T.DBTIME2: pa.time64("us")}


def locked_connection() -> Any:
    settings = {
        "enable_external_access": False,
        "python_enable_replacements": False,
        "autoinstall_known_extensions": False,
        "arrow_lossless_conversion": False,
        "threads": 1,
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET TimeZone = 'UTC'; SET lock_configuration = true")
    return connection


class DuckDb(Database):
    dialect = DIALECTS["duckdb"]
    most_queries = 400

    def __init__(self) -> None:
        self._connection = locked_connection()

    def __exit__(self, *exception: object) -> None:
        self._connection.close()

    def load(self, types: Mapping[str, SsisType], rows: Sequence[Mapping[str, Any]]) -> None:
        self._connection.register("loaded", as_table(types, rows, ARROW_TYPES))
        self._connection.execute(f"CREATE OR REPLACE TABLE {TABLE} AS FROM loaded")

    def _table(self, select: str) -> pa.Table:
        timer = threading.Timer(limits.MAX_SQL_SECONDS, self._connection.interrupt)
        self._connection.begin()
        timer.start()
        try:
            return self._connection.sql(select).to_arrow_table()
        except duckdb.InterruptException:
            raise too_slow() from None
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            raise SqlFailure(str(error)) from None
        finally:
            timer.cancel()
            self._connection.rollback()

    def query(self, select: str) -> list[tuple[Any, ...]]:
        return python_rows(self._table(select))

    def all_outcomes(self, sql: str) -> list[Any] | None:
        with suppress(SqlFailure):  # TRY cannot hold error() or a subquery
            boxes = self._table(f"SELECT TRY([(\n{sql}\n)]) FROM {TABLE} ORDER BY {NUMBER}")[0]
            return unboxed(boxes)
        return None
