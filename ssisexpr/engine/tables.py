"""Any table as the columns that a program reads. Importing this module loads pyarrow."""

from collections.abc import Collection, Iterable, Mapping, Sized
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa

from .._native import machine
from ..dtypes import SsisType
from ..dtypes.arrow import from_arrow
from ..dtypes.times import to_exact
from ..dtypes.types import DATES, T
from ..errors import InputError, RefusalError, UsageError, clip
from ..frames.base import Frame
from ..frames.kinds import as_frame, is_result, is_spark
from .failures import missing_column
from .kernels import machine_type

Values: TypeAlias = pa.Array | pa.ChunkedArray | tuple[Any, ...]

_ARROW_TABLES = pa.Table, pa.RecordBatch
_BYTES = SsisType(T.BYTES)


class Inputs(NamedTuple):
    rows: int
    columns: dict[str, Values]
    steady: Collection[str]  # those that came as Arrow; the memory of any other may be changed


def read_frame(frame: Frame, sources: Mapping[str, str]) -> Inputs:
    """`sources` gives, for each name to read, the frame's own name for that column."""
    columns = {name: _values(name, frame.values(source)) for name, source in sources.items()}
    is_arrow = isinstance(frame.native, _ARROW_TABLES)
    return Inputs(len(frame), columns, columns if is_arrow else ())


def read_table(table: Any, names: Iterable[str]) -> Inputs:
    """The named columns. The others are not converted."""
    if isinstance(table, _ARROW_TABLES):
        try:
            columns = {name: table.column(name) for name in names}
            return Inputs(table.num_rows, columns, columns)
        except KeyError:
            pass  # a frame says whether the name is missing or repeated
    if not isinstance(table, Mapping) or is_result(table):
        return read_frame(as_frame(table), {name: name for name in names})
    for name in names:
        if name not in table:
            raise missing_column(name, "the table")
    for name, column in table.items():
        if not _is_column(column):
            message = f'column "{clip(str(name))}" is one value, not a list or an array'
            raise UsageError(message, code="not-a-table", hint="for one row, call the expression")
    lengths = {len(column) for column in table.values()}
    if len(lengths) > 1:
        message = f"the columns differ in length, from {min(lengths)} to {max(lengths)}"
        raise InputError(message, code="not-a-table")
    steady = [name for name in names if isinstance(table[name], pa.Array | pa.ChunkedArray)]
    columns = {name: _values(name, table[name]) for name in names}
    return Inputs(max(lengths, default=0), columns, steady)


def column_types(table: Any) -> dict[str, SsisType | None]:
    """The type that each column of a schema or a table is taken to have."""
    if isinstance(table, Mapping) and not all(map(_is_column, table.values())):
        return {name: _declared_type(of) for name, of in table.items()}
    if hasattr(table, "__arrow_c_schema__"):
        schema = pa.schema(table)
    elif isinstance(table, pa.RecordBatchReader):
        schema = table.schema
    elif is_spark(table):
        from ..frames.spark import no_rows

        return no_rows(table).types()
    else:
        return as_frame(table).types()
    return {column.name: from_arrow(column.type) for column in schema}


def _is_column(values: object) -> bool:
    is_single = isinstance(values, str | bytes | pa.DataType) or getattr(values, "ndim", 1) == 0
    return isinstance(values, Sized) and not is_single


def _declared_type(of: Any) -> SsisType | None:
    return from_arrow(of) if isinstance(of, pa.DataType) else SsisType.parse(of)


def _values(name: str, column: Any) -> Values:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    kind = getattr(getattr(column, "dtype", None), "kind", None)
    try:
        if hasattr(column, "to_frame"):  # a pandas or Polars series
            return _values(name, as_frame(column.rename(name).to_frame()).values(name))
        if hasattr(column, "__arrow_c_stream__"):
            return pa.chunked_array(column)
        if hasattr(column, "__arrow_c_array__") or kind in tuple("biufM"):
            is_swapped = kind and not column.dtype.isnative
            return pa.array(column.astype(column.dtype.newbyteorder()) if is_swapped else column)
    except (pa.ArrowException, TypeError) as error:
        raise RefusalError(
            f'column "{clip(name)}" cannot be read: {error}', code="misfit"
        ) from None
    return tuple(column.tolist() if kind else column)


def machine_column(
    name: str, values: Values, declared: SsisType, steady: bool = False
) -> machine.Column:
    """A result may share the buffers of a `steady` column."""
    if isinstance(values, tuple):
        return machine.Column.of_objects(machine_type(declared), values)
    try:
        # This checks only what takes no time: that each buffer is as large as it must be.
        values.validate()
    except pa.ArrowInvalid as error:
        raise corrupt(f'column "{clip(name)}"', str(error)) from None
    of = values.type
    if declared.id is T.DBTIMESTAMPOFFSET and getattr(of, "tz", None) not in (None, "UTC"):
        with suppress(InputError):  # the machine fails the rows that do not fit
            values = to_exact(values)
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    try:
        if declared.id in DATES and type(of) is not pa.TimestampType and from_arrow(of) == _BYTES:
            raise machine.Misfit  # to the machine, they would look like exact times
        lends = steady and len(chunks) == 1 and not isinstance(of, pa.DictionaryType)
        return machine.Column.of_arrow(machine_type(declared), chunks, lends)
    except machine.Misfit:
        if (readable := _readable(values.type)) is not None:
            return machine_column(name, values.cast(readable), declared)
        if values.null_count == len(values):
            return machine_column(name, pa.nulls(len(values)), declared)
        message = f'column "{clip(name)}" is {values.type}, which cannot be read as {declared}'
        found = from_arrow(values.type)
        hint = f"declare it as {found} and cast it in the expression" if found else None
        raise RefusalError(message, code="misfit", hint=hint) from None


def _readable(of: pa.DataType) -> pa.DataType | None:
    """For the few types that the machine does not read, one that it does."""
    if pa.types.is_float16(of):
        return pa.float32()
    if pa.types.is_decimal256(of) and of.precision <= 38:
        return pa.decimal128(of.precision, of.scale)
    return None


def corrupt(what: str, cause: str) -> InputError:
    return InputError(f"{what} is not valid Arrow data: {cause}", code="corrupt-array")


def value_at(values: Values, row: int, was_read: bool) -> Any:
    """One value, for a message. Unless the machine has read it, it may lie outside its buffer."""
    if isinstance(values, tuple):
        return values[row]
    if not was_read:
        try:
            values.slice(row, 1).validate(full=True)
        except pa.ArrowException:
            return "(not valid Arrow data)"
    try:
        return values[row].as_py()
    except UnicodeDecodeError as error:
        return error.object
    except (ValueError, OverflowError):  # a time that Python cannot hold
        return values[row].value
