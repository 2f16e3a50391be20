"""What a server and each of its sessions remember."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable
from dataclasses import field
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa

from ...dataclass import dataclass
from ...errors import SqlError
from ..external import ExternalAccess
from ..schema import Column, Field, Key, Module, ObjectName, Table, Use
from ..storage.journal import Journal
from ..storage.store import DatabaseStore
from ..syntax.options import FOLLOWED
from ..syntax.statements import Batch, Statement
from ..types import SqlType
from .programs import Programs


class Held(NamedTuple):
    """A value in the stored form."""

    value: Any
    type: SqlType


class Result(NamedTuple):
    """One result set. `table` has its rows, and `columns` has their names and SQL types."""

    table: pa.Table
    columns: list[Field]


class Catalogue:
    """The definitions by what else they are looked for, as they stand at one version."""

    def __init__(self, store: DatabaseStore) -> None:
        self.version = store.version
        self.by_id: dict[int, Table | Module] = {}
        self.triggers: dict[Key, list[Module]] = {}  # the enabled ones, by their table or view
        for each in store.definitions.values():
            if isinstance(each, Table | Module):
                self.by_id[each.id] = each
            if isinstance(each, Module) and each.table and each.enabled:
                self.triggers.setdefault(each.table, []).append(each)


class Modules(NamedTuple):
    """Statements call modules and modules hold statements, so these are handed in.

    Each first takes the running frame.
    """

    run_body: Callable[[Any, Batch], object]
    fire: Callable[[Any, Any, int, Journal], object]
    call_function: Callable[[Any, tuple[str | None, ...]], Any]
    result_table: Callable[[Any, Module], Table]


class QueuedMail(NamedTuple):
    marker: int  # the id of a counter that lasts unless the mail is rolled back
    journal: Journal | None
    deliver: Callable[[], None]


@dataclass(eq=False)
class ServerState:
    store: DatabaseStore
    modules: Modules
    best_fit: bool = False
    now: dt.datetime | None = None
    read_only: bool = False
    changed: set[ObjectName] = field(default_factory=set)
    read_unemptied: set[ObjectName] = field(default_factory=set)
    plans: WeakKeyDictionary[Statement | Batch, Any] = field(default_factory=WeakKeyDictionary)
    programs: Programs = field(default_factory=Programs)
    # The tables of table variables that are not in use, by the engine's level.
    spare_tables: dict[int, Any] = field(default_factory=dict)
    row_checks: dict[int, Any] = field(default_factory=dict)  # see gathering.py
    drawn: dict[int, int] = field(default_factory=dict)  # by a statement, from each sequence
    mail: list[QueuedMail] = field(default_factory=list)
    draws_by_chance: int = 0  # by functions, whose results are then not used again
    is_open: bool = True
    _catalogue: Catalogue | None = None

    @property
    def catalogue(self) -> Catalogue:
        if self._catalogue is None or self._catalogue.version != self.store.version:
            self._catalogue = Catalogue(self.store)
        return self._catalogue

    def note_change(self, table: Table, updated: Iterable[Column] = ()) -> None:
        self.store.changes[table.id] += 1
        if columns := frozenset(column.id for column in updated):
            self.store.updates[table.id][columns] += 1
        if not table.temporary:
            self.changed.add(table.name)


@dataclass
class Call:
    """What one call of a session has given so far, and where its statements stand."""

    results: list[Result] = field(default_factory=list)  # in the stored form
    messages: list[str] = field(default_factory=list)
    error: SqlError | None = None  # the first that nothing caught
    caught: list[SqlError] = field(default_factory=list)  # by each CATCH that is running
    open_tries: int = 0
    triggers: list[Module] = field(default_factory=list)  # that are running, outermost first
    captured: list[Result] | None = None  # by the INSERT ... EXEC that is running
    captured_at: int = 0  # @@TRANCOUNT within it
    affected: int = -1  # the rows that its changes have reported, or -1 if none has

    def give(self, result: Result) -> None:
        (self.results if self.captured is None else self.captured).append(result)


_session_ids = count(1)


@dataclass(eq=False)
class SessionState:
    server: ServerState
    database: str
    id: int = field(default_factory=_session_ids.__next__)
    options: dict[str, str] = field(default_factory=FOLLOWED.copy)
    on_missing: Callable[[ObjectName, Use], None] | None = None
    on_use: Callable[[ObjectName, Use], None] | None = None
    external: ExternalAccess | None = None
    counts_reads: bool = True
    temporaries: list[Key] = field(default_factory=list)  # of its #tables
    cursors: dict[str, Any] = field(default_factory=dict)  # see cursors.py
    identity_insert: int | None = None  # a table's id
    identity: int | None = None
    scope_identity: int | None = None  # of its batches, outside any procedure
    row_count: int = 0
    error_number: int = 0
    fetch_status: int = 0
    call: Call = field(default_factory=Call)
    # The transaction. An enlisted one belongs to the caller, and counts as one BEGIN.
    transaction: Journal | None = None
    implicit: Journal | None = None  # the same, while it is only one statement's own
    is_enlisted: bool = False
    begun: int = 0
    is_doomed: bool = False
    savepoints: list[tuple[str, int | None]] = field(default_factory=list)

    def count_changed(self, rows: int) -> None:
        """Tell the client how many rows a statement has changed, unless NOCOUNT is on."""
        if self.options["NOCOUNT"] == "OFF":
            self.call.affected = max(self.call.affected, 0) + rows

    @property
    def journal(self) -> Journal | None:
        return self.transaction if self.transaction and self.transaction.is_open else None

    @property
    def transaction_count(self) -> int:
        return self.begun if self.journal else 0
