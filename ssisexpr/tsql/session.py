"""One connection to the embedded server."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ..dtypes.python_times import python_values
from ..errors import SqlError, UsageError
from .catalogue import Column, Field, ObjectName, Table, Use
from .inspection import Inspection, inspect
from .problems import deep_stack, placing, unsupported
from .runtime import constant_rows, data, loading, many, objects, tables, transactions, variables
from .runtime.frame import Frame
from .runtime.interpreter import run_batch
from .runtime.loading import Refusal
from .runtime.state import Result, Server, SessionState
from .runtime.variables import Held
from .runtime.writing import fields_of
from .scripts import read_script
from .storage import arrow
from .storage.store import Journal
from .syntax import statements as s
from .syntax import tree
from .syntax.texts import name_in, parse_script
from .types import SqlType

Parameters = Sequence[Any] | Mapping[str, Any]


class Parameter(NamedTuple):
    """A value, with the type to send it as. That of an `output` is read back afterwards."""

    value: Any = None
    type: SqlType | None = None
    output: bool = False


@dataclass
class Outcome:
    """`outputs` are by position for `?`, and else by name as it was given."""

    results: list[Result]
    outputs: dict[int | str, Any]
    messages: list[str]
    row_count: int  # @@ROWCOUNT at the end


@dataclass
class ManyOutcome:
    """`outputs` has each row's value by the parameter's position, or None for a refused row."""

    refused: list[Refusal] = field(default_factory=list)
    outputs: dict[int, list[Any]] = field(default_factory=dict)


class Transaction:
    """A transaction that several sessions can be enlisted in."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self.journal = Journal(server.store.new_id())

    def commit(self) -> None:
        if not self.journal.is_open:
            raise SqlError(3902, "The transaction has already been rolled back or committed.")
        with self._server.store.lock:
            self._server.store.commit(self.journal)

    def rollback(self) -> None:
        with self._server.store.lock:
            if self.journal.is_open and self._server.is_open:
                self._server.store.rollback(self.journal)


class Session:
    """It has its own present database, options, temporary tables and transaction."""

    def __init__(self, server: Server, database: str) -> None:
        self._state = SessionState(server, "master")
        self.is_open = True
        with self._frame() as frame:
            self._state.database = objects.find_database(frame, database).name.database

    @property
    def database(self) -> str:
        return self._state.database

    @property
    def transaction_count(self) -> int:
        return self._state.transaction_count

    @property
    def on_missing(self) -> Callable[[ObjectName, Use], None] | None:
        """Called for an object that does not exist. It may raise, or make the object."""
        return self._state.on_missing

    @on_missing.setter
    def on_missing(self, hook: Callable[[ObjectName, Use], None] | None) -> None:
        self._state.on_missing = hook

    @contextmanager
    def _frame(self) -> Iterator[Frame]:
        server = self._state.server
        if not (self.is_open and server.is_open):
            raise UsageError("the database or its session is closed", code="closed")
        with server.store.lock, deep_stack():
            frame = Frame(self._state)
            frame.start_statement()
            yield frame

    def close(self) -> None:
        """Rolls back a transaction of its own, and drops its temporary tables."""
        state = self._state
        if self.is_open and state.server.is_open:
            with state.server.store.lock:
                if state.journal and not state.is_enlisted:
                    transactions.rollback(state)
                tables.drop_temporaries(Frame(state))
        self.is_open = False

    def enlist(self, transaction: Transaction | None) -> None:
        """Makes what follows a part of `transaction` or, with None, of none."""
        state, journal = self._state, transaction.journal if transaction else None
        if state.journal and not state.is_enlisted:
            if transaction:
                raise unsupported("enlisting a connection that has begun its own transaction")
        elif journal is not state.transaction:
            transactions.join(state, journal, is_enlisted=True)

    def run(self, sql: str | os.PathLike[str], parameters: Parameters = ()) -> Outcome:
        """Runs a script. Each of its batches gets all the parameters."""
        script = sql if isinstance(sql, str) else read_script(Path(sql))
        state = self._state
        with self._frame() as first:
            given = _named(parameters)
            for name, parameter in given.values():
                first.types[name] = parameter.type or arrow.stored_value(parameter.value)[1]
            held = [Held(*arrow.stored_value(parameter.value)) for _, parameter in given.values()]
            variables.put(first, [name for name, _ in given.values()], held)
            first.outputs = frozenset(
                name for name, parameter in given.values() if parameter.output
            )
            outer, state.results, state.messages = (state.results, state.messages), [], []
            try:
                last = self._run_script(
                    first, script, len(parameters) if _is_listed(parameters) else 0
                )
                outputs = {
                    key: arrow.python_value(last.values[name], last.types[name])
                    for key, (name, parameter) in given.items()
                    if parameter.output
                }
                return Outcome(_public(state.results), outputs, state.messages, state.row_count)
            except SqlError as error:
                error.results = _public(state.results)
                raise
            finally:
                state.results, state.messages = outer

    def _run_script(self, first: Frame, script: str, markers: int) -> Frame:
        """It gives the frame of the last batch that took parameters."""
        last = first
        if markers and not any(f"?{markers - 1}" in b.undeclared for b in parse_script(script)):
            raise SqlError(8144, f"The SQL has fewer ? marks than the {markers} parameters given.")
        if not script.isascii() and not _is_unicode(script):
            raise unsupported("SQL with half of a surrogate pair")
        for batch in constant_rows.joined_batches(parse_script(script)):
            for _ in range(batch.repeats):
                frame = self._run_batch(first, batch)
                last = frame if batch.undeclared else last
        return last

    def _run_batch(self, first: Frame, batch: s.Batch) -> Frame:
        state, frame = self._state, Frame(self._state)
        frame.values, frame.types, frame.outputs = (
            dict(first.values),
            dict(first.types),
            first.outputs,
        )
        frame.scope_identity = state.scope_identity
        try:
            run_batch(frame, batch)
            if state.journal and state.is_doomed:
                raise SqlError(
                    3998, "An uncommittable transaction at the batch's end is rolled back."
                )
        except SqlError as error:
            transactions.after_error(state, error, is_caught=False)
            raise
        finally:
            state.scope_identity = frame.scope_identity
        return frame

    def run_many(
        self,
        sql: str,
        rows: pa.Table,
        *,
        types: Sequence[SqlType | None] = (),
        outputs: Sequence[int] = (),
        skip_refused: bool = False,
    ) -> ManyOutcome:
        """Runs `sql` once for each row, in order. The columns are its `?`s, sent as `types`.

        Unless `skip_refused`, the first row that fails raises, and the rows before it stand.
        """
        outcome = ManyOutcome(outputs={at: [None] * rows.num_rows for at in outputs})
        wanted = [*types, *[None] * (rows.num_columns - len(types))]
        with self._frame() as frame:
            batches = list(parse_script(sql))
            stored, values = loading.stored_rows(rows, wanted)
            at_once = None
            if len(batches) == 1 and not outputs and len(batches[0].undeclared) == len(values) > 0:
                try:
                    at_once = many.batched(frame, batches[0], values)
                except SqlError:
                    at_once = None  # each row will say why

            def attempt(start: int, end: int) -> None:
                frame.start_statement()
                if end - start > 1:
                    if at_once is None:
                        raise SqlError(0, "These rows run one at a time.")
                    return at_once(stored.slice(start, end - start))
                given = [
                    Parameter(python_values(column.slice(start, 1))[0], value.type, at in outputs)
                    for at, (column, value) in enumerate(zip(rows.columns, values, strict=True))
                ]
                for at, value in self.run(sql, given).outputs.items():
                    outcome.outputs[int(at)][start] = value
                return None

            for refusal in loading.in_parts(rows.num_rows, attempt):
                if not skip_refused:
                    refusal.error.row = refusal.row
                    raise refusal.error
                outcome.refused.append(refusal)
        return outcome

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
        check_constraints: bool = True,
        skip_refused: bool = False,
    ) -> list[Refusal]:
        """Appends rows to the columns of their names: all, or with `skip_refused` all it can.

        Without `keep_nulls` a NULL takes its column's default. Without `keep_identity` an
        IDENTITY column is numbered whatever the rows hold. Without `check_constraints`, CHECK and
        FOREIGN KEY are not checked.
        """
        with self._frame() as frame:
            found = frame.find(self._parts(name), Use.INSERT, frame.home)
            if not isinstance(found, Table):
                raise unsupported(f"loading into the {found.kind.lower()} {found.name}")
            return loading.load(
                frame,
                found,
                rows,
                keep_nulls=keep_nulls,
                keep_identity=keep_identity,
                check_constraints=check_constraints,
                skip_refused=skip_refused,
            )

    def full_name(self, name: str | ObjectName) -> ObjectName:
        """The name of the object that `name` means here, whether or not it exists."""
        with self._frame() as frame:
            found = frame.lookup(self._parts(name), frame.home)
            return found.name if found else ObjectName.of(self._parts(name), self.database)

    def read(self, name: str | ObjectName, *, unfilled: bool = False) -> Result:
        """All of a table or a view. With `unfilled`, a column that nothing filled is left out."""
        with self._frame() as frame:
            parts = self._parts(name)
            found, listed = frame.lookup(parts, frame.home), "*"
            if unfilled and isinstance(found, Table):
                kept = [c for c in found.columns if not c.unfilled or not self._has_null(found, c)]
                listed = ", ".join(ObjectName(column.name).quoted for column in kept) or "*"
        quoted = ".".join(ObjectName(part).quoted for part in parts)
        return self.run(f"SELECT {listed} FROM {quoted}").results[0]

    def _has_null(self, table: Table, column: Column) -> bool:
        sql = f"SELECT 1 FROM {table.storage} WHERE {column.storage} IS NULL LIMIT 1"
        return bool(self._state.server.store.engine.rows(sql))

    def exists(self, name: str | ObjectName) -> bool:
        """Whether there is a table, a view, a procedure or another object of that name."""
        with self._frame() as frame:
            return frame.lookup(self._parts(name), frame.home) is not None

    def columns(self, name: str | ObjectName) -> list[Field] | None:
        """The columns of a table or a view, or None if there is none of that name."""
        with self._frame() as frame:
            found = frame.lookup(self._parts(name), frame.home)
        if isinstance(found, Table):
            return [Field(column.name, column.type, column.nullable) for column in found.columns]
        return self.describe(f"SELECT * FROM {found.name.quoted}") if found else None

    def describe(self, sql: str, parameters: Parameters = ()) -> list[Field]:
        """The columns of a text that is one SELECT, which is not run."""
        with self._frame() as frame:
            for name, parameter in _named(parameters).values():
                frame.types[name] = parameter.type or arrow.stored_value(parameter.value)[1]
            match [each for batch in parse_script(sql) for each in batch.statements]:
                case [s.Statement(s.Data(_, tree.Query()) as query) as statement]:
                    with placing(statement.line):
                        return fields_of(data.result_of(query, frame.context()))
        raise unsupported("describing SQL that is not one SELECT")

    def create_table(
        self, name: str | ObjectName, columns: Sequence[Field], assumed: bool = False
    ) -> None:
        """Makes a table, and its database and schema if need be."""
        with self._frame() as frame:
            parts = self._parts(name)
            if not parts[-1].startswith("#"):
                objects.ensure_schema(frame, ObjectName.of(parts, self.database))
            made = tuple(
                Column(at, each.name, tables.column_type(each.type), each.nullable)
                for at, each in enumerate(columns, 1)
            )
            tables.make(frame, replace(tables.new_table(frame, parts, made), assumed=assumed))

    def assume_table(self, name: str | ObjectName, columns: Sequence[Field]) -> None:
        """Makes a table from the columns that a package saved. No ROLLBACK takes it away."""
        state = self._state
        transaction, state.transaction = state.transaction, None
        try:
            self.create_table(name, columns, assumed=True)
        finally:
            state.transaction = transaction

    def create_schema(self, name: ObjectName) -> None:
        """Makes the database of `name`, and its schema if it has one, unless they exist."""
        with self._frame() as frame:
            objects.ensure_schema(frame, name)

    def inspect(self, sql: str) -> Inspection:
        """Like `inspect`, and it follows the procedures, views and functions that exist."""
        with self._frame() as frame:
            return inspect(sql, self.database, frame.lookup)


def _is_listed(parameters: Parameters) -> bool:
    return not isinstance(parameters, Mapping)


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _named(parameters: Parameters) -> dict[int | str, tuple[str, Parameter]]:
    """Each parameter with its variable's name, by its position or its name as given."""
    if isinstance(parameters, str | bytes) or not isinstance(parameters, Sequence | Mapping):
        raise UsageError("`parameters` must be a list or a mapping", code="parameter")
    pairs = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters)
    return {
        key: (
            f"?{key}" if isinstance(key, int) else "@" + key.lower().removeprefix("@"),
            given if isinstance(given, Parameter) else Parameter(given),
        )
        for key, given in pairs
    }


def _public(results: Sequence[Result]) -> list[Result]:
    return [Result(arrow.public_table(table, columns), columns) for table, columns in results]
