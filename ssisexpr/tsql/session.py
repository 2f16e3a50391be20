"""One connection to the embedded server."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from ..errors import Error, SqlError, UsageError
from ..options import Option
from .binder.constraints import children
from .deployment.sqlcmd import Script
from .deployment.updating import Deployment, deploy
from .external import ExternalAccess
from .inspection.findings import Inspection
from .inspection.preview import Preview
from .inspection.statements import inspect, is_refused
from .problems import deep_stack, placing, unsupported
from .runtime import (
    bulk_insert,
    calls,
    constraints,
    counters,
    loading,
    mail,
    objects,
    planning,
    tables,
    transactions,
)
from .runtime.calls import ManyOutcome, Outcome, Parameters
from .runtime.frame import Frame
from .runtime.given_versions import pass_rowversions
from .runtime.refusals import Refusal
from .runtime.state import Result, ServerState, SessionState
from .runtime.writing import emptied, fields_of
from .schema import Column, Constraint, Field, Module, ObjectName, Table, Use
from .scripts import read_script
from .storage.interrupts import interruptible
from .storage.journal import Journal
from .syntax import statements as s
from .syntax import tree
from .syntax.cursor import checked_name
from .syntax.texts import name_in, parse_script, parse_synonym
from .types import SqlType


class Transaction:
    """A transaction that several sessions can join. `Database.transaction` begins one."""

    def __init__(self, server: ServerState, journal: Journal | None = None) -> None:
        self._server = server
        self.journal = journal or Journal(server.store.new_id())

    def commit(self) -> None:
        """Commit the changes. It raises `SqlError` if the transaction has already ended."""
        if not self.journal.is_open:
            raise SqlError(3902, "The transaction has already been rolled back or committed.")
        with self._server.store.lock:
            self._server.store.commit(self.journal)
            mail.send_committed(self._server)

    def rollback(self) -> None:
        """Undo the changes. It does nothing if the transaction has already ended."""
        with self._server.store.lock:
            if self.journal.is_open and self._server.is_open:
                self._server.store.rollback(self.journal)


class Session:
    """A connection, with its own current database, options, temporary tables and transaction."""

    def __init__(self, server: ServerState, database: str) -> None:
        self._state = SessionState(server, "master")
        self.is_open = True
        with self._frame() as frame:
            self._state.database = objects.find_database(frame, database).name.database

    @property
    def database(self) -> str:
        """The name of the current database, which `USE` changes."""
        return self._state.database

    @property
    def transaction_count(self) -> int:
        """The value of `@@TRANCOUNT`."""
        return self._state.transaction_count

    @property
    def on_missing(self) -> Callable[[ObjectName, Use], None] | None:
        """Called for an object that does not exist. It may raise, or make the object."""
        return self._state.on_missing

    @on_missing.setter
    def on_missing(self, hook: Callable[[ObjectName, Use], None] | None) -> None:
        self._state.on_missing = hook

    def watch(self, hook: Callable[[ObjectName, Use], None]) -> None:
        """Have `hook` told of each object that is used, and refuse it by raising.

        A hook may not be told again what one that is equal to it has been told.
        """
        self._state.on_use = hook

    def allow(self, access: ExternalAccess | None) -> None:
        """Has BULK INSERT and sp_send_dbmail go through `access`. Without one they are refused."""
        self._state.external = access

    @contextmanager
    def _frame(self) -> Iterator[Frame]:
        server = self._state.server
        if not (self.is_open and server.is_open):
            raise UsageError("the database or its session is closed", code="closed")
        with server.store.lock, interruptible(server.store), deep_stack():
            frame = Frame(self._state)
            frame.start_statement()
            is_outermost = self._state.implicit is None or not self._state.implicit.is_open
            try:
                yield frame
            finally:
                if is_outermost:
                    transactions.end_call(self._state)
                counters.settle(frame, server)
                server.store.end_call()
                mail.send_committed(server)

    def close(self) -> None:
        """Roll back any transaction that this session began, and drop its temporary tables."""
        state = self._state
        if self.is_open and state.server.is_open:
            with state.server.store.lock:
                if state.journal and not state.is_enlisted:
                    transactions.abort(state)
                tables.drop_temporaries(Frame(state))
        self.is_open, state.external = False, None
        state.on_missing = None  # a hook may refer to this session

    def enlist(self, transaction: Transaction | None) -> None:
        """Make later statements part of `transaction`, or of no transaction if it is None.

        A session that has begun its own transaction cannot join another.
        """
        state, journal = self._state, transaction.journal if transaction else None
        if state.journal and not state.is_enlisted:
            if transaction:
                raise unsupported("enlisting a connection that has begun its own transaction")
        elif journal is not state.transaction:
            transactions.join(state, journal, is_enlisted=True)

    def run(self, sql: str | os.PathLike[str], parameters: Parameters = ()) -> Outcome:
        """Run a script as `Database.execute` does, and return everything that it produced.

        Every batch of the script gets all the parameters.
        """
        if not isinstance(sql, str | os.PathLike):
            raise UsageError(f"{Option('sql')} takes text, or the Path of a file", code="not-sql")
        script = sql if isinstance(sql, str) else read_script(Path(sql))
        with self._frame():
            return calls.run_script(self._state, script, parameters)

    def deploy(
        self, scripts: Sequence[Script], *, accepts: bool = False, seconds: float | None = None
    ) -> Deployment:
        """Makes the server hold what the scripts define, and spares the tables that it has.

        With `accepts`, a changed table or seed is recorded as it stands, and is not refused.
        `seconds` limits the rehearsal, which `Database.deadline` does not reach.
        """
        with self._frame() as frame:
            frame.require_writable()
            return deploy(self._state.server, scripts, self._state.external, accepts, seconds)

    def run_many(
        self,
        sql: str,
        rows: pa.Table,
        *,
        types: Sequence[SqlType | None] = (),
        outputs: Sequence[int] = (),
        skip_refused: bool = False,
    ) -> ManyOutcome:
        """Run `sql` once for each row of `rows`, in order. The columns fill its `?` markers.

        - `types` gives the SQL type in which each column is sent.
        - `outputs` gives the positions of the output parameters, counted from 0.
        - `skip_refused` continues past rows that fail, and lists them in the result. Without it,
          the first failure raises `SqlError`, and the earlier rows keep their effect.
        """
        with self._frame() as frame:
            return calls.run_many(frame, sql, rows, types, outputs, skip_refused)

    def _parts(self, name: str | ObjectName) -> tree.Name:
        parts = tuple(name) if isinstance(name, ObjectName) else name_in(name)
        if not parts or parts[-1].startswith("@"):
            raise UsageError(f"{name} is not the name of a table", code="table-name")
        return parts

    def load(
        self,
        name: str | ObjectName,
        rows: pa.Table,
        *,
        keep_nulls: bool = True,
        keep_identity: bool = False,
        keep_versions: bool = False,
        check_constraints: bool = True,
        fire_triggers: bool = True,
        commit_rows: int = 0,
        skip_refused: bool = False,
        are_fields: bool = False,
    ) -> list[Refusal]:
        """Append `rows` to the table `name`, matching columns by name.

        - `keep_nulls=False` gives a NULL its column's default.
        - `keep_identity` stores the rows' own `IDENTITY` values. Otherwise they are numbered
          afresh.
        - `keep_versions` lets the rows supply `rowversion` and period columns.
        - `check_constraints=False` skips `CHECK` and `FOREIGN KEY` constraints.
        - `fire_triggers=False` fires no trigger.
        - `commit_rows` inserts that many rows at a time, so that batches before a failure are kept.
        - `skip_refused` loads every row that it can, and returns the rejected ones. Otherwise a
          rejected row raises `SqlError`.
        - `are_fields` treats the values as fields of a text file, as `BULK INSERT` does.
        """
        how = loading.Loading(
            keep_nulls,
            keep_identity,
            keep_versions,
            check_constraints,
            fire_triggers,
            commit_rows,
            skip_refused,
        )
        with self._frame() as frame:
            if are_fields:
                bulk_insert.load_fields(frame, self._parts(name), rows, how)
                return []
            refused = loading.load(frame, self._parts(name), rows, how)
            if keep_versions:
                pass_rowversions(frame, frame.table(self._parts(name), Use.INSERT))
            return refused

    def unconvertible(
        self, name: str | ObjectName, fields: pa.Table, *, keep_identity: bool
    ) -> dict[int, Error]:
        """The rows of a bulk load with a field that its column's type cannot hold."""
        with self._frame() as frame:
            how = loading.Loading(keep_identity=keep_identity)
            return bulk_insert.unconvertible(frame, self._parts(name), how, fields)

    def empty(self, name: ObjectName) -> None:
        """Deletes a table's rows, and no other's. No trigger fires, and no key is checked.

        A versioned table's history stays as it is, since the rows are replaced and not outdated.
        """
        with self._frame() as frame:
            table = frame.table(self._parts(name), Use.EMPTY)
            frame.require_writable()
            with frame.store.atomic():
                frame.store.create(emptied(table), self._state.journal)
            self._state.server.note_change(table)

    def referring(self, name: ObjectName) -> list[tuple[ObjectName, Constraint]]:
        """The other tables with a foreign key that refers to a table, each with that key."""
        with self._frame() as frame:
            table = frame.table(self._parts(name), Use.READ)
            keys = children(frame, table)
            return [(child.name, key) for child, key in keys if key.enabled and child is not table]

    def require_held(self, name: ObjectName, rule: Constraint) -> None:
        """Raises SQL Server's error if some row of a table breaks one of its constraints."""
        with self._frame() as frame:
            constraints.require_held(frame, frame.table(self._parts(name), Use.READ), [rule])

    def full_name(self, name: str | ObjectName) -> ObjectName:
        """The name of the object that `name` means here, whether or not it exists."""
        with self._frame() as frame:
            found = frame.lookup(self._parts(name), frame.home)
            return found.name if found else ObjectName.of(self._parts(name), self.database)

    def read(
        self, name: str | ObjectName, *, unfilled: bool = False, rows: range | None = None
    ) -> Result:
        """Return the contents of a table or a view.

        `rows` selects a range of a table's rows, in the order in which they were inserted. With
        `unfilled`, a table also gives its hidden columns, and omits any column that cannot be read
        because nothing filled it or its formula is unsupported.
        """
        with self._frame() as frame:
            parts = self._parts(name)
            found, listed = frame.lookup(parts, frame.home), "*"
            if isinstance(found, Module) and found.kind == "SYNONYM":
                found = frame.lookup(parse_synonym(found.text), found.name)
            if unfilled and isinstance(found, Table):
                kept = [each for each in found.columns if self._can_read(frame, found, each)]
                listed = ", ".join(ObjectName(column.name).quoted for column in kept) or "*"
        quoted = ".".join(ObjectName(part).quoted for part in parts)
        sql = f"SELECT {listed} FROM {quoted}"
        if rows is None:
            return self.run(sql).results[0]
        with self._frame() as frame:
            return calls.some_rows(frame, sql, rows)

    def ignore_reads(self) -> None:
        """What this session reads is left out of `Database.read_unemptied`."""
        self._state.counts_reads = False

    def _can_read(self, frame: Frame, table: Table, column: Column) -> bool:
        if column.computed:
            return not is_refused(frame, table, column)
        sql = f"SELECT 1 FROM {table.storage} WHERE {column.storage} IS NULL LIMIT 1"
        return not (column.unfilled and frame.store.engine.rows(sql))

    def computed_columns(self, name: str | ObjectName) -> list[str]:
        with self._frame() as frame:
            found = frame.lookup(self._parts(name), frame.home)
        return [c.name for c in found.columns if c.computed] if isinstance(found, Table) else []

    def exists(self, name: str | ObjectName) -> bool:
        """Return whether a table, a view, a procedure or another object has this name."""
        with self._frame() as frame:
            return frame.lookup(self._parts(name), frame.home) is not None

    def columns(self, name: str | ObjectName) -> list[Field] | None:
        """Return the columns of a table or a view, or None if it does not exist."""
        with self._frame() as frame:
            found = frame.lookup(self._parts(name), frame.home)
        if isinstance(found, Table):
            return [Field(column.name, column.type, column.nullable) for column in found.columns]
        return self.describe(f"SELECT * FROM {found.name.quoted}") if found else None

    def describe(self, sql: str, parameters: Parameters = ()) -> list[Field]:
        """The columns of a text that is one SELECT, which is not run."""
        with self._frame() as frame:
            calls.bind(frame, parameters)
            match [each for batch in parse_script(sql) for each in batch.statements]:
                case [s.Statement(s.Data(_, tree.Query()) as query) as statement]:
                    with placing(statement.line):
                        return fields_of(planning.result_of(query, frame.context()))
        raise unsupported("describing SQL that is not one SELECT")

    def create_table(
        self,
        name: str | ObjectName,
        columns: Sequence[Field],
        assumed: bool = False,
        guessed: Collection[str] = (),
    ) -> None:
        """Create a table, and also its database and schema if they are missing.

        `assumed` marks a table whose columns are known only from a package. `guessed` names numeric
        columns whose types are guesses; they refuse any value that the type might round.
        """
        with self._frame() as frame:
            parts = self._parts(name)
            for each in columns:
                checked_name((each.name,))
            if not parts[-1].startswith("#"):
                objects.ensure_schema(frame, ObjectName.of(parts, self.database))
            made = tuple(
                Column(
                    at,
                    each.name,
                    tables.column_type(each.type),
                    each.nullable,
                    guessed=each.name in guessed,
                )
                for at, each in enumerate(columns, 1)
            )
            tables.make(frame, replace(tables.new_table(frame, parts, made), assumed=assumed))

    def assume_table(self, name: str | ObjectName, columns: Sequence[Field]) -> None:
        """Makes a table from the columns that a package saved. No ROLLBACK takes it away."""
        with self._outside_transaction():
            self.create_table(name, columns, assumed=True)

    def create_schema(self, name: ObjectName) -> None:
        """Create the database of `name`, and its schema if it has one, unless they exist."""
        with self._frame() as frame, self._outside_transaction():
            objects.ensure_schema(frame, name)

    @contextmanager
    def _outside_transaction(self) -> Iterator[None]:
        state = self._state
        transaction, state.transaction = state.transaction, None
        try:
            yield
        finally:
            state.transaction = transaction

    def inspect(self, sql: str) -> Inspection:
        """Like `inspect`, and it follows the objects that exist."""
        with self._frame() as frame:
            return inspect(sql, self.database, frame)

    def preview(self) -> Preview:
        """The caller closes it."""
        with self._frame():
            return Preview(self._state.server)
