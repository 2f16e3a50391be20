"""Rows between components: Arrow tables whose columns are named by lineage id."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .....dataclass import dataclass
from .....dtypes import SsisType
from .....dtypes.arrow import exact_arrow
from .....errors import Error, ErrorLevel, EvaluationError, Span, UnsupportedError
from .....expression import Expression
from .....faults import Fault
from ....dtsx.flow_model import Column, FlowObject, Port
from .algebra import ColumnValue, ColumnValues
from .casts import cast

Emitted = Iterable[tuple[Port, pa.Table]]

# A row's position in the batch that the source last read, for as long as it has one.
ORIGIN = "#"

_CONVERSION_FAULTS = (Fault.CAST_FAILED, Fault.TRUNCATION, Fault.CAST_OVERFLOW)


def key(column: Column) -> str:
    return f"#{column.lineage}#"


def type_of(column: Column) -> SsisType:
    if column.type is None:
        raise UnsupportedError(f"its column {column.name} has no known type")
    return column.type


def require_types(columns: Iterable[Column]) -> None:
    """Refuse a column of no known type."""
    for column in columns:
        type_of(column)


def empty_table(columns: Iterable[Column]) -> pa.Table:
    fields = {key(column): exact_arrow(type_of(column)) for column in columns}
    return pa.schema(fields | {ORIGIN: pa.int64()}).empty_table()


def with_every_column(output: Port, rows: pa.Table) -> pa.Table:
    """The rows with an output's columns, which are NULL where they lack one."""
    return pa.concat_tables([empty_table(output.columns), rows], promote_options="default")


def renamed(table: pa.Table, names: Mapping[str, str]) -> pa.Table:
    return table.rename_columns([names.get(name, name) for name in table.column_names])


def without_origin(rows: pa.Table) -> pa.Table:
    """Rows that no longer stand for a row of the source's latest batch."""
    return rows.append_column(ORIGIN, pa.nulls(len(rows), pa.int64()))


def held(names: Iterable[str], rows: pa.Table) -> pa.Table:
    """Some columns of rows that are to be held, and so lose their origin."""
    return without_origin(rows.select([name for name in names if name != ORIGIN]))


def dispositions(parts: Mapping[str, FlowObject]) -> dict[str, Any]:
    """The keyword arguments that give a transformation each named part's dispositions."""
    return {
        "on_error": {name: part.on_error for name, part in parts.items()},
        "on_truncation": {name: part.on_truncation for name, part in parts.items()},
    }


@contextmanager
def tracing(table: pa.Table) -> Iterator[None]:
    """Turn the `row` of a failure in `table` into the row's origin, or -1."""
    try:
        yield
    except EvaluationError as error:
        origin = table[ORIGIN][error.row].as_py()
        raise error.amended(row=-1 if origin is None else origin) from None


def failed_row(rows: pa.Table, row: int, error: Error, code: int) -> EvaluationError:
    """Another error as one of a row, so that it gains the row's position in its source."""
    origin = rows[ORIGIN][row].as_py()
    return EvaluationError(
        error.message,
        code=error.code,
        source="",
        span=Span(0, 0),
        row=-1 if origin is None else origin,
        ssis_code=code,
        hint=error.hint,
    ).amended(level=ErrorLevel.RUN if error.level is ErrorLevel.RUN else ErrorLevel.ROW)


@dataclass(frozen=True)
class ColumnCopy:
    """Carries a column into an output column, whose saved type may differ."""

    source: Column
    target: Column
    locale: str | int

    @property
    def conversion(self) -> Expression | None:
        before, after = type_of(self.source), type_of(self.target)
        widens = before.id is after.id and 0 < (before.length or 0) <= (after.length or 1 << 30)
        return None if before == after or widens else cast("value", before, after, self.locale)

    @property
    def in_place(self) -> ColumnCopy:
        """The same for values that stand under the target's lineage id already."""
        return replace(self, source=replace(self.source, lineage=self.target.lineage))

    def __call__(self, rows: pa.Table) -> pa.ChunkedArray:
        values = rows[key(self.source)]
        if (conversion := self.conversion) is None:
            return values
        with tracing(rows):
            return conversion.evaluate({"value": values})


def values_of(copies: Iterable[ColumnCopy]) -> ColumnValues:
    return {copy.target: ColumnValue({"value": copy.source}, copy.conversion) for copy in copies}


def copied(copies: Iterable[ColumnCopy], rows: pa.Table) -> pa.Table:
    """The rows with only the columns that `copies` make."""
    return pa.table({key(copy.target): copy(rows) for copy in copies} | {ORIGIN: rows[ORIGIN]})


@dataclass(frozen=True)
class ErrorOutput:
    """`codes` are a component's own for a failed conversion, a truncation and an overflow."""

    port: Port | None
    codes: tuple[int, int, int] | None = None

    @property
    def required(self) -> Port:
        if self.port is None:
            raise UnsupportedError("it redirects rows, but has no error output")
        return self.port

    @property
    def by_fault(self) -> dict[Fault, int]:
        """The ErrorCode of every fault, if the component has codes of its own."""
        if not self.codes:
            return {}
        own = dict(zip(_CONVERSION_FAULTS, self.codes, strict=True))
        return {fault: own.get(fault, self.codes[0]) - (1 << 32) for fault in Fault}

    def rejected(self, rows: pa.Table) -> Emitted:
        """A transformation's error rows, which end in its three error columns."""
        if not len(rows):
            return ()
        code, column = rows.columns[-3:-1]
        if self.codes:
            faults = pa.array([fault.row_code for fault in _CONVERSION_FAULTS], pa.int32())
            which = pc.index_in(code, faults).fill_null(0)
            code = pa.array(self.codes, pa.uint32()).view(pa.int32()).take(which)
        return self.with_codes(rows.select(range(rows.num_columns - 3)), code, column)

    def refused(self, rows: pa.Table, code: int) -> Emitted:
        """Rows that a database refused as a whole, and not for one column."""
        codes = pa.repeat(pa.scalar(code - (1 << 32), pa.int32()), len(rows))
        return self.with_codes(rows, codes, pa.repeat(pa.scalar(0, pa.int32()), len(rows)))

    def with_codes(self, rows: pa.Table, code: pa.Array, column: pa.Array) -> Emitted:
        """Rows with the given ErrorCode and ErrorColumn, which are 32-bit integers."""
        for added in self.required.columns:
            special = added.special or {"ErrorCode": 1, "ErrorColumn": 2}.get(added.name)
            if special and key(added) not in rows.column_names:
                rows = rows.append_column(key(added), code if special == 1 else column)
        return [(self.required, rows)]
