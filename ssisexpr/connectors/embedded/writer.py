"""Writing tables. Rows wait in a temporary file until the run has succeeded."""

from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ...dtypes.arrow import exact_arrow
from ...dtypes.times import MINUTE, SECOND, time_key
from ...errors import InputError, SqlError, UsageError, show
from ...options import Option, Placeholder
from ...transforms.batches import Spool
from ...tsql import Database, Field, ObjectName, Session, Transaction, fields_for, parse_name
from ...tsql.types import NUMBERS, Family
from ..address import Address
from ..formatting import as_text, is_text, plain_values
from ..names import find_column, listed, refuse_duplicates
from ..sink import Sink, WriteOptions
from ..sql.misfits import MisfitError, read_strictly, refuse
from .urls import EmbeddedUrl


class EmbeddedSink(Sink):
    def __init__(
        self,
        name: str,
        table: ObjectName,
        schema: pa.Schema,
        session: Session,
        options: WriteOptions,
    ) -> None:
        super().__init__(name, schema)
        self.session = session
        self.table = table
        self._options = options
        existing = session.columns(self.table)
        self.is_new = existing is None
        if existing is not None and options.if_exists == "fail":
            hint = (
                f"give {Option('append', True)} to add to it, "
                f"or {Option('replace', True)} to empty it first"
            )
            raise InputError(f"{self.name} already exists", code="table-exists", hint=hint)
        self._columns = fields_for(schema) if existing is None else self._chosen(existing)
        self._spool = Spool()

    def _chosen(self, existing: list[Field]) -> list[Field]:
        declared = {field.name: field for field in existing}
        names = []
        for name in self.schema.names:
            if (found := find_column(name, list(declared))) is None:
                hint = (
                    f"leave it out with {Option('omit')}, "
                    f"or use {Option('map')} to map it to one of {listed(list(declared))}"
                )
                message = f"{self.name} has no column {show(name)}"
                raise InputError(message, code="unknown-column", hint=hint)
            names.append(found)
        refuse_duplicates(
            names, self.name, f"rename one with {Option('map', {'FROM': Placeholder('TO')})}"
        )
        return [declared[name] for name in names]

    def _write(self, batch: pa.RecordBatch) -> None:
        columns = []
        for field, values in zip(self._columns, batch.columns, strict=True):
            try:
                columns.append(values if self.is_new else self._fitted(plain_values(values), field))
            except MisfitError as misfit:
                value = as_text(values.slice(misfit.row, 1))[0].as_py()
                raise self.cannot_hold(
                    misfit.row, field.name, value, misfit.cause, misfit.hint
                ) from None
        self._spool.write(pa.table(columns, names=[field.name for field in self._columns]))

    def _fitted(self, values: pa.Array, field: Field) -> pa.Array:
        """The values in the column's type, with none of the rounding that T-SQL would allow."""
        of = field.type
        if of.family in (Family.TEXT, Family.OPAQUE):
            return values if is_text(values.type) else as_text(values)
        target = of.to_ssis()
        if pa.types.is_boolean(values.type) and of.family in NUMBERS - {Family.BIT}:
            values = values.cast(pa.int8())
        is_finer = of.family is Family.TEMPORAL and not self._options.as_ssis
        if values.type != exact_arrow(target) or is_finer:
            locale = self._options.locale if is_text(values.type) else "en-US"
            values = read_strictly(as_text(values), target, locale)
        if of.is_datetime and not self._options.as_ssis:
            unit = SECOND // 100 if of.name == "datetime" else MINUTE
            rest = pc.subtract(ticks := time_key(values), pc.multiply(pc.divide(ticks, unit), unit))
            held = pa.array([None, 0, 30_000, 70_000] if of.name == "datetime" else [None, 0])
            refuse(pc.invert(pc.is_in(rest, held)), f"a {of} would round it")
        return values

    def prepare(self, replaced: Collection[ObjectName]) -> None:
        """`replaced` are all the tables that the run fills."""
        if self.is_new:
            self.session.create_table(self.table, self._columns)
        elif self._options.if_exists == "replace":
            self._refuse_reaching_others({name.key for name in replaced})
            self.session.run(f"DELETE FROM {self.table.quoted}")

    def _refuse_reaching_others(self, replaced: Collection[tuple[str, ...]]) -> None:
        for child, key in self.session.referring(self.table):
            acts = key.on_delete in ("CASCADE", "SET NULL") and child.key not in replaced
            if acts and len(self.session.read(child, rows=range(1)).table):
                raise InputError(
                    f"replacing the rows of {self.name} could change another table: "
                    f"the foreign key {show(key.name)} of {child} has an ON DELETE action",
                    code="replace-reaches",
                    hint=(
                        "if you intend that, "
                        f"delete the rows yourself and give {Option('append', True)}"
                    ),
                )

    def finish(self) -> None:
        before = 0
        for rows in self._spool:
            try:
                self.session.load(
                    self.table,
                    rows,
                    keep_nulls=self._options.keep_nulls,
                    keep_identity=self._options.keep_identity,
                    fire_triggers=self._options.fire_triggers,
                )
            except SqlError as error:
                row = before + (error.row or 0) + 1
                message = f"{self.name} cannot take row {row} of the output: {error}"
                raise InputError(message, code="cannot-hold") from None
            before += rows.num_rows

    def release(self) -> None:
        self._spool.close()


class _OpenDatabase(NamedTuple):
    database: Database
    transaction: Transaction
    session: Session


class EmbeddedOutputs(ExitStack):
    """The tables that one run writes. Closing it undoes whatever was not committed."""

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[Path, _OpenDatabase] = {}
        self._sinks: list[tuple[Path, EmbeddedSink]] = []
        self._new_files: list[Path] = []
        self.callback(self._remove_new_files)

    def open(self, address: Address, schema: pa.Schema, options: WriteOptions) -> EmbeddedSink:
        if address.part is None:
            hint = "add #table after the URL"
            raise UsageError(f"{address} names no table", code="no-table", hint=hint)
        url = EmbeddedUrl.parse(address.location)
        if (path := url.path.resolve()) not in self._open:
            is_new = not path.exists()
            database = self.enter_context(Database(url.path, best_fit=options.best_fit))
            if is_new:
                self._new_files.append(path)
            self._open[path] = _OpenDatabase(database, database.transaction(), database.session())
            self._open[path].session.enlist(self._open[path].transaction)
        name = parse_name(address.part, url.database)
        is_taken = any((at, other.table.key) == (path, name.key) for at, other in self._sinks)
        sink = EmbeddedSink(str(address), name, schema, self._open[path].session, options)
        if is_taken and (sink.is_new or options.if_exists != "append"):
            raise UsageError(f"two outputs go to {sink.name}", code="duplicate-output")
        self._sinks.append((path, sink))
        return sink

    def prepare(self) -> None:
        """Create the new tables, and empty those whose rows are replaced."""
        for path, sink in reversed(self._sinks):  # a table is loaded after those that it refers to
            sink.prepare([other.table for at, other in self._sinks if at == path])

    def commit(self) -> None:
        for each in self._open.values():
            each.transaction.commit()
        self._new_files.clear()

    def _remove_new_files(self) -> None:
        for path in self._new_files:
            with suppress(OSError):
                path.unlink()
