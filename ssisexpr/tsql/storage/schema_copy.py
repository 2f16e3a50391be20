"""A server's definitions without its rows."""

from __future__ import annotations

from itertools import count
from pathlib import Path

import duckdb

from ..schema import Table
from .engine import Engine
from .store import DatabaseStore


class _DeferredEngine(Engine):
    """Starts DuckDB at the first query. Most previews only define tables, and ask it nothing."""

    def _connect(self, path: Path | None) -> None:
        self._waiting: list[str] = []

    @property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        if not self._connections:
            super()._connect(None)
            for sql in self._waiting:
                self._connections[0].execute(sql)
        return super()._connection

    def define(self, sql: str) -> None:
        if self._connections:
            super().define(sql)
        else:
            self._waiting.append(sql)

    def begin(self) -> None:
        self.define("BEGIN")

    def commit(self) -> None:
        self.define("COMMIT")


class SchemaCopy(DatabaseStore):
    """It is in memory, and its tables are empty."""

    engine_type = _DeferredEngine

    def __init__(self, original: DatabaseStore) -> None:
        super().__init__(None)
        with self.atomic():
            for key, each in original.definitions.items():
                if not each.temporary:
                    self.define(key, each, None)
                    if isinstance(each, Table):
                        self.allocate(each)
        self._ids = count(original.new_id())
