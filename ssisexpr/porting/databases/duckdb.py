"""A DuckDB database in memory, which can reach no file."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import duckdb
import pyarrow as pa

from ... import limits
from ...dialects import DIALECTS
from ...dtypes.types import T
from .base import NUMBER, TABLE, Backend, SampleRelation, SqlFailure, python_rows, too_slow, unboxed

_ARROW_TYPES = {T.DBTIME: pa.time64("us"), T.DBTIME2: pa.time64("us")}


def locked_connection() -> duckdb.DuckDBPyConnection:
    settings: dict[str, Any] = {
        "enable_external_access": False,
        "python_enable_replacements": False,
        "autoinstall_known_extensions": False,
        "arrow_lossless_conversion": False,
        "threads": 1,
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET TimeZone = 'UTC'; SET lock_configuration = true")
    return connection


class DuckDb(Backend):
    dialect = DIALECTS["duckdb"]
    most_queries = 400

    def __init__(self) -> None:
        self._connection = locked_connection()

    def __exit__(self, *exception: object) -> None:
        self._connection.close()

    def load(self, relations: Mapping[str, SampleRelation]) -> None:
        for name, relation in relations.items():
            self._connection.register(TABLE + "_arrow", relation.as_table(_ARROW_TYPES))
            table = self.dialect.quote(name)
            self._connection.execute(f"CREATE OR REPLACE TABLE {table} AS FROM {TABLE}_arrow")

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
