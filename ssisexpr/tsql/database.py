"""The embedded server, with a session of its own."""

from __future__ import annotations

import datetime as dt
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pyarrow as pa

from ..dtypes.times import plainest
from ..errors import LimitError, UsageError
from ..frames.kinds import as_frame
from ..timers import after
from . import types
from .runtime import interpreter, triggers, user_functions
from .runtime.calls import Parameters
from .runtime.state import Modules, ServerState
from .schema import Field, ObjectName, Table
from .session import Session, Transaction
from .storage import arrow
from .storage.histories import WholeHistories
from .storage.interrupts import interruptible
from .storage.store import close_store, open_store
from .storage.unpublished import UnpublishedTables

_MODULES = Modules(
    interpreter.run_body, triggers.fire, user_functions.call, user_functions.result_table
)


class Database:
    """An embedded server that runs T-SQL. Use it as a context manager, or call `close`.

    - `path` is the database file, which is created if it is missing. Without it, the server is in
      memory.
    - `best_fit` replaces a character that a `varchar` cannot hold, as SQL Server does. By default
      such a character is refused.
    - `now` fixes the time for `GETDATE()`, similar functions and the periods of system-versioned
      tables. `WAITFOR` then takes no time.
    - `read_only` forbids changes, and needs the file to exist.

    Its methods raise `SqlError` where SQL Server would also reject the SQL, and `UnsupportedError`
    where we cannot give SQL Server's answer.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        best_fit: bool = False,
        now: dt.datetime | None = None,
        read_only: bool = False,
    ) -> None:
        self.path = None if path is None else Path(path)
        store = open_store(self.path, must_exist=read_only)
        self._server = ServerState(store, _MODULES, best_fit, now, read_only)
        self._sessions: list[Session] = []
        self._transactions: list[Transaction] = []
        self._own = self.session()
        self._remove: Callable[[], object] = lambda: None  # deletes the file of a copy

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Roll back any open transactions, and release the file."""
        if not self._server.is_open:
            return
        try:
            for session in self._sessions:
                session.close()
            for transaction in reversed(self._transactions):
                transaction.rollback()
        finally:
            self._server.is_open = False
            close_store(self._server.store)
            self._remove()

    def execute(self, sql: str | os.PathLike[str], parameters: Parameters = ()) -> None:
        """Run a script, given as text or as the `Path` of a file.

        The file may be in UTF-8, UTF-16 or Windows-1252. `parameters` is a list for `?` markers, or
        a mapping for `@name` markers.
        """
        self._own.run(sql, parameters)

    def query(self, sql: str | os.PathLike[str], parameters: Parameters = ()) -> pa.Table:
        """Run a script as `execute` does, and return its first result as a pyarrow table.

        Decimals keep SQL Server's scale, `money` has four places, and `bit` is Boolean. It raises
        `UsageError` if the script gives no result.
        """
        results = self._own.run(sql, parameters).results
        if not results:
            raise UsageError("the SQL ran, but gave no result", code="no-result")
        table = results[0].table
        return pa.table([plainest(column) for column in table.columns], names=table.column_names)

    def load(self, name: str, rows: Any) -> None:
        """Append a frame of any kind to the table `name`, as one `INSERT`.

        Columns are matched by name. The table, its schema and its database are created if they are
        missing.
        """
        frame = as_frame(rows, exact=True)
        table = pa.table(
            [frame.column(each, exact=True) for each in frame.names], names=frame.names
        )
        with self._server.store.lock:
            is_new = self._own.columns(name) is None
            with self._server.store.atomic() if is_new else nullcontext():
                if is_new:
                    self._own.create_table(name, fields_for(table.schema))
                self._own.load(name, table, keep_identity=True)

    def session(self, database: str = "master") -> Session:
        """Open another connection, which starts in `database`."""
        self._sessions = [each for each in self._sessions if each.is_open]
        self._sessions.append(Session(self._server, database))
        return self._sessions[-1]

    def transaction(self) -> Transaction:
        """Begin a transaction that several sessions can join through `Session.enlist`."""
        self._transactions = [each for each in self._transactions if each.journal.is_open]
        self._transactions.append(Transaction(self._server))
        return self._transactions[-1]

    def provisionally(self) -> Transaction:
        """What any session commits from now on stays only if this is committed too."""
        with self._server.store.lock:
            journal = self._server.store.begin_provisional()
        self._transactions.insert(0, Transaction(self._server, journal))
        return self._transactions[0]

    def copy(self) -> Database:
        """Return a copy of the server in a temporary file, which closing the copy deletes."""
        folder = TemporaryDirectory(prefix="ssisexpr-")
        server = self._server
        copy = Database(Path(folder.name, "copy.db"), best_fit=server.best_fit, now=server.now)
        copy._remove = weakref.finalize(copy, folder.cleanup)
        with server.store.lock, interruptible(copy._server.store):
            copy._server.store.copy_from(server.store)
        return copy

    @property
    def uncommitted(self) -> set[ObjectName]:
        """The tables that an open transaction has changed."""
        return {name for name in self.tables() if name.key in self._server.store.locks}

    def versions(self, name: ObjectName) -> tuple[object, int]:
        """Two values that tell what became of a table since they were last asked for.

        The first stays equal while rows are only appended, and the second while nothing changes.
        """
        store = self._server.store
        table = store.definitions[name.key]
        return (table, store.rewrites.get(table.id)), store.changes[table.id]

    def create_database(self, name: str) -> None:
        """Create a database, unless it already exists."""
        self._own.create_schema(ObjectName(name))

    def databases(self) -> list[str]:
        """Return the names of the databases."""
        definitions = self._server.store.definitions
        return [each.name.database for key, each in definitions.items() if len(key) == 1]

    def tables(self) -> list[ObjectName]:
        """Return the full names of all tables except temporary ones, in sorted order."""
        definitions = self._server.store.definitions.values()
        return sorted(
            each.name for each in definitions if isinstance(each, Table) and not each.temporary
        )

    @property
    def changed(self) -> set[ObjectName]:
        """The tables whose rows were written or emptied since this was opened, and still exist."""
        return self._server.changed.intersection(self.tables())

    @property
    def emptied(self) -> set[ObjectName]:
        """The tables that were truncated, deleted from with no condition, or dropped, and exist."""
        return {name for name in self.tables() if name.key in self._server.store.emptied}

    @property
    def unpublished(self) -> UnpublishedTables:
        return UnpublishedTables(self._server.store, read_only=self._server.read_only)

    @property
    def histories(self) -> WholeHistories:
        return WholeHistories(self._server.store, read_only=self._server.read_only)

    def forget_changes(self) -> None:
        """Starts `changed`, `emptied` and `read_unemptied` afresh."""
        self._server.store.emptied.clear()
        self._server.changed.clear()
        self._server.read_unemptied.clear()

    @property
    def read_unemptied(self) -> set[ObjectName]:
        """The assumed tables that were read though nothing had emptied them."""
        return set(self._server.read_unemptied)

    @contextmanager
    def deadline(self, seconds: float | None) -> Iterator[None]:
        """Limit the time that SQL may take inside a `with` block.

        Once `seconds` have passed, any SQL that is running or starts in the block raises
        `LimitError`. None means no limit. Ctrl-C also interrupts SQL, with or without a deadline.
        """
        if seconds is None:
            yield
            return
        engine = self._server.store.engine
        reason = LimitError(f"the SQL ran for more than {seconds:g} seconds", code="timeout")
        try:
            with after(seconds, lambda: engine.interrupt(reason)):
                yield
        finally:
            if engine.stop is reason:
                engine.stop = None


def fields_for(schema: pa.Schema) -> list[Field]:
    """The columns of a new table for rows of this schema."""
    found = [(field.name, arrow.type_of(field.type, field.name)) for field in schema]
    return [
        Field(name, types.nvarchar(types.MAX) if of == types.NULL else of) for name, of in found
    ]
