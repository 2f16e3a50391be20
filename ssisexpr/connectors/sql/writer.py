"""Writing a table.

Rows are checked as they come and wait in a temporary file. They are inserted only when the run
has succeeded, so no lock is held while it works, and a table can be its own source.
"""

from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from ...errors import InputError, UsageError, show
from ..address import Address
from ..formatting import as_text
from ..names import find_column, listed, refuse_duplicates
from ..sink import Sink, WriteOptions
from .database import Database
from .types import SqlType, type_to_create
from .values import ColumnFitter, MisfitError, driver_values

_INSERT_ROWS = 4096


class TableSink(Sink):
    def __init__(
        self, address: Address, schema: pa.Schema, database: Database, options: WriteOptions
    ) -> None:
        super().__init__(str(address), schema)
        self._database = database
        self._empties = options.if_exists == "replace"
        with database.naming_errors(f"cannot write {self.name}"):
            self.table = database.find_table(str(address.part))
            if self.table.exists and options.if_exists == "fail":
                hint = "give --append to add to it, or --replace to empty it first"
                raise InputError(f"{self.name} already exists", code="table-exists", hint=hint)
            self._columns = self._existing_columns() if self.table.exists else self._new_columns()
            database.connection.rollback()
        self._fitters = [
            ColumnFitter(sql, database.is_sqlite, options.locale) for sql in self._columns.values()
        ]
        self._spool = TemporaryFile()  # noqa: SIM115
        self._writer: pa.RecordBatchStreamWriter | None = None

    def _existing_columns(self) -> dict[str, SqlType]:
        declared = self._database.column_types(self.table)
        names = []
        for name in self.schema.names:
            if (found := find_column(name, list(declared))) is None:
                raise InputError(
                    f"{self.name} has no column {show(name)}",
                    code="unknown-column",
                    hint=f"--omit it, or --map it to one of {listed(list(declared))}",
                )
            names.append(found)
        refuse_duplicates(names, self.name, "rename one with --map FROM=TO")
        return {name: declared[name] for name in names}

    def _new_columns(self) -> dict[str, SqlType]:
        dialect = self._database.connection.dialect
        for name in (self.table.name, *self.schema.names):
            if len(name.encode()) > dialect.max_identifier_length:  # PostgreSQL would cut it
                message = f"{self.name}: the name {show(name)} is too long for the database"
                raise UsageError(message, code="cannot-hold", hint="--map renames a column")
        return {field.name: type_to_create(field.type, dialect.name) for field in self.schema}

    def _write(self, batch: pa.RecordBatch) -> None:
        columns = []
        for name, fitter, column in zip(self._columns, self._fitters, batch.columns, strict=True):
            try:
                columns.append(fitter.fit(column))
            except MisfitError as misfit:
                value = as_text(column)[misfit.row].as_py()
                raise self.cannot_hold(misfit.row, name, value, misfit.cause, misfit.hint) from None
        fitted = pa.table(columns, [f"value_{at}" for at in range(len(columns))])
        self._writer = self._writer or pa.ipc.new_stream(self._spool, fitted.schema)
        self._writer.write_table(fitted, max_chunksize=_INSERT_ROWS)

    def finish(self) -> None:
        connection = self._database.connection
        names = [sa.quoted_name(name, quote=True) for name in self._columns]
        # Untyped, so that SQLAlchemy hands the values to the driver as they are.
        table = sa.table(self.table.name, *map(sa.column, names), schema=self.table.schema)
        with self._database.naming_errors(f"cannot write {self.name}"):
            if not self.table.exists:
                columns: Any = map(sa.Column, names, self._columns.values())
                new = sa.Table(self.table.name, sa.MetaData(), *columns, schema=self.table.schema)
                new.create(connection)
            elif self._empties:
                connection.execute(table.delete())
            if self._writer is None:
                return
            self._writer.close()
            self._spool.seek(0)
            batches = pa.ipc.open_stream(self._spool)
            keys = batches.schema.names
            insert = table.insert().values(dict(zip(names, map(sa.bindparam, keys), strict=True)))
            for batch in batches:
                rows = zip(*map(driver_values, batch.columns), strict=True)
                connection.execute(insert, [dict(zip(keys, row, strict=True)) for row in rows])

    def release(self) -> None:
        with suppress(OSError):
            self._spool.close()
