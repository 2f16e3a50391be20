"""Writing a table.

Rows are checked as they come and wait in a temporary file. They are inserted only when the run
has succeeded, so no lock is held while it works, and a table can be its own source.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import compress, groupby
from tempfile import TemporaryFile

import pyarrow as pa
from pyarrow import types

from ...errors import InputError, UnsupportedError, UsageError, show
from ...options import Option, Placeholder
from ..address import Address
from ..formatting import as_text
from ..names import find_column, listed, refuse_duplicates
from ..sink import Sink, WriteOptions
from ..source import Notify
from .database import Database
from .misfits import MisfitError
from .servers import Column
from .values import ColumnFitter

_INSERT_ROWS = 4096


class TableSink(Sink):
    """`finish` inserts the rows. Before that, `TableOutputs` creates or empties the table."""

    def __init__(
        self,
        address: Address,
        schema: pa.Schema,
        database: Database,
        options: WriteOptions,
        notify: Notify,
    ) -> None:
        super().__init__(str(address), schema)
        self.database = database
        self.creates_schema = options.creates_schemas
        self._keeps_nulls = options.keep_nulls
        with self.naming_errors(), database.trial():
            self.table = database.find_table(str(address.part))
            if self.table.exists and options.if_exists == "fail":
                hint = (
                    f"give {Option('append', True)} to add to it, "
                    f"or {Option('replace', True)} to empty it first"
                )
                raise InputError(f"{self.name} already exists", code="table-exists", hint=hint)
            database.server.prepare_to_write(self.table)
            columns = self._existing_columns() if self.table.exists else self._new_columns()
            is_watched = self.table.exists and not options.fire_triggers
            triggers = database.server.insert_triggers(self.table) if is_watched else []
        if triggers:
            notify(
                f"{self.name} fires its trigger {listed(triggers)} for each load, "
                "where SSIS's fast load or Bulk Insert would fire none"
            )
        self.empties = self.table.exists and options.if_exists == "replace"
        self._is_sent = [options.keep_identity or not column.is_identity for column in columns]
        self.columns = [
            replace(column, may_round=options.as_ssis)
            for column in compress(columns, self._is_sent)
        ]
        self._fitters = [
            ColumnFitter(database.server, self.table, column, options.locale)
            for column in self.columns
        ]
        self._spool = TemporaryFile()  # noqa: SIM115
        self._writer: pa.RecordBatchStreamWriter | None = None

    def naming_errors(self) -> AbstractContextManager[None]:
        return self.database.naming_errors(f"cannot write {self.name}")

    def _existing_columns(self) -> list[Column]:
        declared = {column.name: column for column in self.database.server.columns(self.table)}
        names = []
        for name in self.schema.names:
            if (found := find_column(name, list(declared))) is None:
                raise InputError(
                    f"{self.name} has no column {show(name)}",
                    code="unknown-column",
                    hint=(
                        f"leave it out with {Option('omit')}, "
                        f"or use {Option('map')} to map it to one of {listed(list(declared))}"
                    ),
                )
            names.append(found)
        refuse_duplicates(
            names, self.name, f"rename one with {Option('map', {'FROM': Placeholder('TO')})}"
        )
        return [declared[name] for name in names]

    def _new_columns(self) -> list[Column]:
        most = self.database.connection.dialect.max_identifier_length
        for name in (self.table.name, *self.schema.names):
            if len(name.encode()) > most:  # PostgreSQL would cut it
                message = f"{self.name}: the name {show(name)} is too long for the database"
                raise UsageError(message, code="cannot-hold", hint="give it a shorter name")
        kinds = (k.value_type if types.is_dictionary(k) else k for k in self.schema.types)
        return list(map(Column, self.schema.names, map(self.database.server.new_type, kinds)))

    def _write(self, batch: pa.RecordBatch) -> None:
        given = list(compress(batch.columns, self._is_sent))
        with self.naming_errors(), self.database.trial():
            fitted = list(map(self._fit, self.columns, self._fitters, given))
        if fitted:
            table = pa.table(fitted, [column.name for column in self.columns])
            self._writer = self._writer or pa.ipc.new_stream(self._spool, table.schema)
            self._writer.write_table(table, max_chunksize=_INSERT_ROWS)

    def _fit(self, column: Column, fitter: ColumnFitter, values: pa.Array) -> pa.Array:
        try:
            return fitter.fit(values)
        except MisfitError as misfit:
            row, value = misfit.row, "a value"
            with suppress(InputError):  # some values have no text
                value = as_text(values.slice(row, 1))[0].as_py()
            error: InputError = self.cannot_hold(row, column.name, value, misfit.cause, misfit.hint)
            if misfit.is_unsupported:
                error = error.converted(UnsupportedError)
            raise error from None

    def finish(self) -> None:
        server = self.database.server
        has_identity = any(column.is_identity for column in self.columns)
        with self.naming_errors():
            if self._writer is None:  # there is no row, or the table fills its only column
                server.insert(self.table, [], [()] * self.rows_written)
                return
            self._writer.close()
            self._spool.seek(0)
            if has_identity:
                server.allow_identity(self.table, allowed=True)
            for batch in pa.ipc.open_stream(self._spool):
                self._insert(batch)
            if has_identity:
                server.allow_identity(self.table, allowed=False)

    def _insert(self, batch: pa.RecordBatch) -> None:
        server = self.database.server
        rows = list(zip(*(column.to_pylist() for column in batch.columns), strict=True))
        takes_null = [self._keeps_nulls or not column.has_default for column in self.columns]
        if all(takes_null):
            server.insert(self.table, self.columns, rows)
            return

        def named(row: Sequence[object]) -> list[bool]:
            """The columns to name. One that is left out takes its default."""
            return [
                takes or value is not None for takes, value in zip(takes_null, row, strict=True)
            ]

        for is_named, alike in groupby(rows, named):
            values = [tuple(compress(row, is_named)) for row in alike]
            server.insert(self.table, list(compress(self.columns, is_named)), values)

    def release(self) -> None:
        with suppress(OSError):
            self._spool.close()
