"""What every component is to the runner: rows in at a port, rows out at others.

Rows travel as Arrow tables. A column is named by its lineage id, since two may share a name.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from ...dtypes import SsisType
from ...dtypes.arrow import to_arrow
from ...errors import EvaluationError
from ...faults import Fault
from ..dtsx.model import Column, Component, Port, lineage_in
from .context import Context, unsupported
from .conversion import cast

if TYPE_CHECKING:
    from .supplies import Supplier

Emitted = Iterable[tuple[Port, pa.Table]]

# A row's position in the batch that the source last read, for as long as it has one.
ORIGIN = "#"

# The components with an ErrorCode of their own for each of these, from Microsoft's reference.
_CONVERSION_FAULTS = (Fault.CAST_FAILED, Fault.TRUNCATION, Fault.CAST_OVERFLOW)
_CONVERSION_CODES = {
    "DataConvert": (0xC020907F, 0xC0209080, 0xC0209082),
    "FlatFileSource": (0xC0209084, 0xC0209085, 0xC0209087),
    **dict.fromkeys(("OLEDBSource", "ExcelSource"), (0xC0209072, 0xC0209073, 0xC0209075)),
    **dict.fromkeys(("OLEDBDestination", "ExcelDestination"), (0xC0209077, 0xC0209078, 0xC020907A)),
}


def key(column: Column) -> str:
    return f"#{column.lineage}#"


def type_of(column: Column) -> SsisType:
    if column.type is None:
        raise unsupported(f"its column {column.name} has no known type")
    return column.type


def empty_table(columns: Iterable[Column]) -> pa.Table:
    fields = {key(column): to_arrow(type_of(column)) for column in columns}
    return pa.schema(fields | {ORIGIN: pa.int64()}).empty_table()


def renamed(table: pa.Table, names: Mapping[str, str]) -> pa.Table:
    return table.rename_columns([names.get(name, name) for name in table.column_names])


@contextmanager
def tracing(table: pa.Table) -> Iterator[None]:
    """Turn the `row` of a failure in `table` into the row's origin, or -1."""
    try:
        yield
    except EvaluationError as error:
        origin = table[ORIGIN][error.row].as_py()
        error.row = -1 if origin is None else origin
        raise


class Step:
    """A component ready to run. Building one opens nothing, and raises if it cannot be run."""

    role = ""  # "source", "reference" or "destination", for one that meets the outside world

    def __init__(self, context: Context, component: Component) -> None:
        self.context = context
        self.component = component
        self.inputs = [port for port in component.inputs if context.flow.feeder(port.id)]
        self._arriving = {port: context.flow.arriving(port) for port in self.inputs}
        self.outputs = component.normal_outputs
        for output in component.outputs:
            if any(context.flow.columns[made.lineage] is not made for made in output.columns):
                raise unsupported("one of its columns has the lineage id of another")
        self.prepare()

    def prepare(self) -> None:
        """Read the component's settings."""

    def open(self, supplier: Supplier) -> None:
        """Get what the component needs from outside, before any row flows."""

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        return [(output, rows) for output in self.outputs]

    def finish(self) -> Emitted:
        """The rows held back until every input has ended."""
        return ()

    def setting(self, name: str, part: Port | Column | None = None) -> str:
        return self.context.property_of(self.component, name, part)

    @property
    def reads_outside(self) -> bool:
        return self.role in ("source", "reference")

    @property
    def output(self) -> Port:
        if not self.outputs:
            raise unsupported("it has no output")
        return self.outputs[0]

    @property
    def error_output(self) -> Port:
        for port in self.component.outputs:
            if port.is_error:
                return port
        raise unsupported("it redirects rows, but has no error output")

    def arriving(self, port: Port, used: Column) -> Column:
        """The upstream column that an input column stands for."""
        if (column := self._arriving[port].get(used.lineage)) is None:
            raise unsupported(
                f"it uses a column, {used.name or used.lineage}, that does not reach it"
            )
        type_of(column)
        return column

    def named_by(self, column: Column, setting: str) -> tuple[Port, Column]:
        """The input and the column whose id a property of `column` holds."""
        wanted = lineage_in(self.setting(setting, column))
        for port in self.inputs:
            for used in port.columns:
                if used.id == wanted:
                    return port, self.arriving(port, used)
        for port in self.inputs:
            if wanted in self._arriving[port]:
                return port, self._arriving[port][wanted]
        raise unsupported(f"its column {column.name} comes from a column that does not reach it")

    def copy(self, source: Column, target: Column) -> Copy:
        return Copy(source, target, self.context.locale(self.component))

    def rejected(self, rows: pa.Table) -> Emitted:
        """A transformation's error rows, on the error output. They end in its three columns."""
        if not len(rows):
            return ()
        port = self.error_output
        code, column = rows.columns[-3:-1]
        if own := _CONVERSION_CODES.get(self.component.kind):
            faults = pa.array([fault.row_code for fault in _CONVERSION_FAULTS], pa.int32())
            which = pc.index_in(code, faults).fill_null(0)
            code = pa.array(own, pa.uint32()).view(pa.int32()).take(which)
        rows = rows.select(range(rows.num_columns - 3))
        for added in port.columns:
            special = added.special or {"ErrorCode": 1, "ErrorColumn": 2}.get(added.name)
            if special and key(added) not in rows.column_names:
                rows = rows.append_column(key(added), code if special == 1 else column)
        return [(port, rows)]


class Copy:
    """Carries a column into an output column, whose saved type may differ."""

    def __init__(self, source: Column, target: Column, locale: str | int) -> None:
        self.source, self.target = source, target
        before, after = type_of(source), type_of(target)
        widens = before.id is after.id and 0 < (before.length or 0) <= (after.length or 1 << 30)
        self._cast = None if before == after or widens else cast("value", before, after, locale)

    def __call__(self, rows: pa.Table) -> pa.ChunkedArray:
        values = rows[key(self.source)]
        if self._cast is None:
            return values
        with tracing(rows):
            return self._cast.evaluate({"value": values})


def copied(copies: Iterable[Copy], rows: pa.Table) -> pa.Table:
    """The rows with only the columns that `copies` make."""
    return pa.table({key(copy.target): copy(rows) for copy in copies} | {ORIGIN: rows[ORIGIN]})


def without_origin(rows: pa.Table) -> pa.Table:
    return rows.append_column(ORIGIN, pa.nulls(len(rows), pa.int64()))
