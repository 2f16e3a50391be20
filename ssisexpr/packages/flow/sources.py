"""Sources of every kind, whose rows come from a flat file or from what the user supplies."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...connectors import Address, Source, find_column, open_input
from ...connectors.flatfile import FlatFile, FlatLayout, OtherLayoutError
from ...dtypes import SsisType
from ...dtypes.arrow import to_arrow
from ...dtypes.locales import find_locale
from ...dtypes.types import DATES, NUMBERS, TIMES, T
from ...errors import InputError
from ...expression import Expression
from ...transforms import DataConversion
from ..dtsx.document import is_true
from ..dtsx.model import Column, Component, Port, distinct_names
from ..flat_layout import read_layout
from .context import Context, unsupported
from .conversion import TEXT, TEXTS, Preparation, Values, cast, converted, supplied
from .outside import Outside
from .row_steps import dispositions
from .step import ORIGIN, Emitted, Step, key, renamed, type_of
from .supplies import Supplier, column_for

_LEAST_DATES = {T.DATE: "1899-12-30", T.DBTIMESTAMP: "1753-01-01", T.FILETIME: "1601-01-01"}


def flat_layout(context: Context, component: Component) -> FlatLayout | None:
    """The layout of a flat-file component's file, unless its connection was never published."""
    connection = context.package.connection_of(component)
    if not component.kind.startswith("FlatFile") or not connection or not connection.columns:
        return None
    return read_layout(connection, lambda name: context.setting(connection, name), context.is_old)


def open_text(
    address: Address,
    layout: FlatLayout,
    wanted: Mapping[str, int],
    supplier: Supplier,
    context: Context,
) -> Source | None:
    """A file as `layout` says, or None where it is to be read as any other INPUT is."""
    options = supplier.supplies.reading
    if address.kind != "text" or options.delimiter is not None:
        return None
    try:
        return FlatFile(address.location, layout, wanted, options, context.notify)
    except OtherLayoutError as error:
        # A file saved again in another form will do, if its header names the columns.
        try:
            with open_input(address, options) as other:
                names = [layout.columns[at].name for at in wanted.values()]
                fits = all(find_column(name, other.schema.names) for name in names)
        except InputError:
            fits = False
        if not fits or address.location == "-":
            raise
        context.notify(f"{error.message}; so its layout is worked out, and its columns go by name")
        return None


class Reading:
    """The rows of one output of a source, in their saved types."""

    def __init__(self, step: SourceStep, output: Port, name: str) -> None:
        self.step, self.output, self.name = step, output, name
        made = {column.lineage: column for column in output.columns}
        self.columns = {name: made[lineage] for lineage, name in distinct_names(made).items()}
        self.prepared: dict[str, tuple[str, Preparation]] = {}  # from which column, and how
        self.constants: dict[str, str | None] = {}
        self.readers: dict[str, Expression] = {}

    def outside_name(self, column: Column) -> str:
        return self.output.externals.get(column.external, column).name

    def fill(self, name: str, text: str | None) -> None:
        """Give a column one value in every row."""
        self.constants[name] = text
        self.readers[name] = cast(name, TEXT, type_of(self.columns[name]), "en-US")

    def start(self, source: Source) -> None:
        self.source = source
        ids = {name: self.step.context.error_column(c) for name, c in self.columns.items()}
        self._convert = DataConversion(self.readers, lineage_ids=ids, **dispositions(self.columns))

    def convert(self, batch: pa.RecordBatch) -> Emitted:
        columns = {name: prepare(batch[found]) for name, (found, prepare) in self.prepared.items()}
        for name, text in self.constants.items():
            columns[name] = pa.repeat(pa.scalar(text, pa.string()), len(batch))
        rows = pa.table(columns | {ORIGIN: np.arange(len(batch))})
        result = self._convert(rows)
        yield self.output, renamed(result.output, {n: key(c) for n, c in self.columns.items()})
        if len(result.errors):
            yield from self.step.rejected(self._error_rows(result.errors))

    def _error_rows(self, errors: pa.Table) -> pa.Table:
        """A flat file's rejected row is its whole line. Any other has the columns that convert."""
        port, is_flat = self.step.error_output, self.step.component.kind == "FlatFileSource"
        named = {column.name: name for name, column in self.columns.items()}
        columns: dict[str, Values] = {ORIGIN: errors[ORIGIN]}
        for column in (column for column in port.columns if not column.special):
            if is_flat and isinstance(self.source, FlatFile):
                values = self.source.whole_rows(errors[ORIGIN].to_numpy())
            elif is_flat:
                texts = (errors[name].cast(pa.string()) for name in self.prepared)
                values = pc.binary_join_element_wise(*texts, ",", null_handling="replace")
            elif name := named.get(column.name):
                values = self.readers[name].try_evaluate(errors, keep_truncated=True).values
            else:
                values = pa.nulls(len(errors))
            columns[key(column)] = values.cast(to_arrow(type_of(column)))
        return pa.table(columns | dict(zip("123", errors.columns[-3:], strict=True)))


class SourceStep(Step):
    role = "source"

    def prepare(self) -> None:
        name, joined = self.component.name, set(self.context.flow.paths.values())
        self.readings = [Reading(self, output, name) for output in self.outputs]
        if len(self.outputs) > 1:
            used = (output for output in self.outputs if output.id in joined)
            self.readings = [Reading(self, output, f"{name}.{output.name}") for output in used]
        for column in (column for reading in self.readings for column in reading.output.columns):
            type_of(column)
            if is_true(self.setting("UseBinaryFormat", column)):
                raise unsupported(f"its column {column.name} has UseBinaryFormat")

    def open(self, supplier: Supplier) -> None:
        for reading in self.readings:
            address = supplier.address(self.component, reading.name)
            assert address
            self._name_the_file(reading, supplier.supplies.sources.get(reading.name))
            if address.kind == "text" and (layout := flat_layout(self.context, self.component)):
                source = self._open_flat_file(reading, address, layout, supplier)
            else:
                source = supplier.open(self.component, reading.name)
                self._match_by_name(reading, source, supplier.supplies.locale)
            reading.start(source)

    def _name_the_file(self, reading: Reading, given: str | None) -> None:
        """FileNameColumnName asks for the user's path, or else the one that SSIS would read."""
        wanted = self.setting("FileNameColumnName")
        for name, column in reading.columns.items():
            if wanted and column.name == wanted:
                outside = Outside(self.context, self.component)
                reading.fill(name, str(Address.parse(given)) if given else outside.file_path())

    def _open_flat_file(
        self, reading: Reading, address: Address, layout: FlatLayout, supplier: Supplier
    ) -> Source:
        positions = {column.name: at for at, column in enumerate(layout.columns)}
        outer = {
            n: reading.outside_name(c)
            for n, c in reading.columns.items()
            if n not in reading.readers
        }
        if lacking := [name for name in outer.values() if name not in positions]:
            raise unsupported(f"its connection has no column {lacking[0]}")
        wanted = {name: positions[saved] for name, saved in outer.items()}
        source = open_text(address, layout, wanted, supplier, self.context)
        source = source or open_input(address, supplier.supplies.reading, self.context.notify)
        supplier.keep(self.component, address, source)
        locale = self.context.locale(self.component, layout.locale)
        keeps_nulls = is_true(self.setting("RetainNulls"))
        for name, saved in outer.items():
            column = reading.columns[name]
            target, is_fast = type_of(column), is_true(self.setting("FastParse", column))
            found = name
            rewrite, reading.readers[name] = converted(name, TEXT, target, locale, is_fast=is_fast)
            if not isinstance(source, FlatFile):
                # Whatever changed its layout may have changed its numbers and dates too.
                found = column_for([saved], source, self.component)
                known = locale if find_locale(locale) else None
                _, reading.readers[name] = supplied(name, pa.string(), target, known)
            empty = None if keeps_nulls else _when_empty(target)
            reading.prepared[name] = found, self._flat_field(column, empty, rewrite)
        return source

    def _flat_field(self, column: Column, empty: str | None, rewrite: Preparation) -> Preparation:
        def prepare(values: Values) -> Values:
            if empty != "" and (is_empty := pc.equal(values, "")).true_count:
                values = pc.if_else(is_empty, pa.scalar(empty, pa.string()), values)
                if empty:
                    self.context.notify(
                        f'"{self.component.name}" does not retain NULLs, so an empty '
                        f"{column.name} is {empty}"
                    )
            return rewrite(values)

        return prepare

    def _match_by_name(self, reading: Reading, source: Source, locale: str | int | None) -> None:
        order = [column.name for column in reading.output.externals.values()]
        for name, column in reading.columns.items():
            names, target = [reading.outside_name(column), column.name], type_of(column)
            if not source.options.header and names[0] in order:
                names = [f"Column {order.index(names[0])}"]
            if name in reading.readers:
                continue
            is_there = any(find_column(each, source.schema.names) for each in names)
            if not is_there and column not in self.context.columns_in_use:
                reading.fill(name, None)
                continue
            found = column_for(names, source, self.component)
            kind = source.schema.field(found).type
            outer = reading.output.externals.get(column.external, column).type or target
            if outer.id is target.id or {outer.id, target.id} <= TEXTS:
                prepare, reader = supplied(name, kind, target, locale)
            else:
                # The author changed the column's type, so SSIS converts what the provider gives.
                outer = TEXT if outer.id in TEXTS else outer
                then, reader = converted(name, outer, target, self.context.locale(self.component))
                prepare = _in_two_steps(name, *supplied(name, kind, outer, locale), then)
            reading.prepared[name], reading.readers[name] = (found, prepare), reader


def _in_two_steps(
    name: str, prepare: Preparation, reader: Expression, then: Preparation
) -> Preparation:
    return lambda values: then(reader.evaluate({name: prepare(values)}))


def _when_empty(target: SsisType) -> str:
    """The text that an empty field stands for without RetainNulls."""
    if target.id in NUMBERS or target.id is T.BOOL:
        return "0"
    if target.id in DATES:
        return _LEAST_DATES.get(target.id, "0001-01-01")
    if target.id in TIMES:
        return "00:00:00"
    return "{00000000-0000-0000-0000-000000000000}" if target.id is T.GUID else ""
