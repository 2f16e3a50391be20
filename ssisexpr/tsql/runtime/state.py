"""What a server and each of its sessions remember."""

from __future__ import annotations

import datetime as dt
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa

from ...errors import SqlError
from ..schema import Field, Key, ObjectName, Table, Use
from ..storage.store import DatabaseStore, Journal
from ..syntax.options import FOLLOWED
from ..syntax.statements import Statement


class Result(NamedTuple):
    """One result set."""

    table: pa.Table
    columns: list[Field]


@dataclass(eq=False)
class ServerState:
    store: DatabaseStore
    best_fit: bool = False
    now: dt.datetime | None = None
    read_only: bool = False
    changed: set[ObjectName] = field(default_factory=set)
    read_unemptied: set[ObjectName] = field(default_factory=set)
    changes: Counter[int] = field(default_factory=Counter)  # how many, by the table's id
    plans: WeakKeyDictionary[Statement, Any] = field(default_factory=WeakKeyDictionary)
    is_open: bool = True

    def note_change(self, table: Table) -> None:
        self.changes[table.id] += 1
        if not table.temporary:
            self.changed.add(table.name)


@dataclass
class OpenCursor:
    sql: str
    columns: list[Field]
    watched: list[Table]  # the tables whose changes it would see
    owner: object  # the frame of a LOCAL cursor
    rows: list[tuple[Any, ...]] | None = None  # those still to fetch, last first
    changes: int = 0


_session_ids = count(1)


@dataclass(eq=False)
class SessionState:
    server: ServerState
    database: str
    id: int = field(default_factory=_session_ids.__next__)
    options: dict[str, str] = field(default_factory=FOLLOWED.copy)
    on_missing: Callable[[ObjectName, Use], None] | None = None
    on_use: Callable[[ObjectName, Use], None] | None = None
    counts_reads: bool = True
    temporaries: list[Key] = field(default_factory=list)  # of its #tables and table variables
    cursors: dict[str, OpenCursor] = field(default_factory=dict)
    identity_insert: int | None = None  # a table's id
    identity: int | None = None
    scope_identity: int | None = None  # of its batches, outside any procedure
    row_count: int = 0
    error_number: int = 0
    fetch_status: int = 0
    caught: list[SqlError] = field(default_factory=list)  # by each CATCH that is running
    open_tries: int = 0
    results: list[Result] = field(default_factory=list)  # in the stored form
    messages: list[str] = field(default_factory=list)

    # The transaction. An enlisted one belongs to the caller, and counts as one BEGIN.
    transaction: Journal | None = None
    is_enlisted: bool = False
    begun: int = 0
    is_doomed: bool = False
    savepoints: list[tuple[str, int | None]] = field(default_factory=list)

    @property
    def journal(self) -> Journal | None:
        return self.transaction if self.transaction and self.transaction.is_open else None

    @property
    def transaction_count(self) -> int:
        return self.begun if self.journal else 0
