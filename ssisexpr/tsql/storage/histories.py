"""Remembers, in a server's own file, the tables that hold all that a published copy may have.

A table does so for every target once a run has emptied it, and for one target once it has been
published there. One in a file that was made afresh does not, so it must not replace the rows that
another file published.
"""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import TYPE_CHECKING

from ..physical import quote
from ..schema import Key

if TYPE_CHECKING:  # EVERY_TARGET is needed where DuckDB is not
    from .store import DatabaseStore

EVERY_TARGET = ""


class WholeHistories:
    def __init__(self, store: DatabaseStore, *, read_only: bool) -> None:
        self._store, self._is_read_only = store, read_only

    def find(self) -> set[tuple[Key, str]]:
        """Each such table, with its target."""
        with self._store.lock:
            engine = self._store.engine
            if ("histories",) not in engine.rows("SHOW TABLES"):
                return set()
            return {(tuple(json.loads(key)), at) for key, at in engine.rows("FROM histories")}

    def replace(self, rows: Collection[tuple[Key, str]]) -> None:
        with self._store.lock:
            if self._is_read_only or self.find() == set(rows):
                return
            engine = self._store.engine
            values = (f"({quote(json.dumps(key))}, {quote(target)})" for key, target in rows)
            with self._store.atomic():
                engine.run("CREATE OR REPLACE TABLE histories (key VARCHAR, target VARCHAR)")
                if rows:
                    engine.run(f"INSERT INTO histories VALUES {', '.join(values)}")
