"""pyarrow's tables and record batches as frames, and what its kernels need help with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Self

import pyarrow as pa

from .base import Column, Frame, Rows

_PIECE_ROWS = 1 << 14
_LARGE = {
    pa.string(): pa.large_string(),
    pa.string_view(): pa.large_string(),
    pa.binary(): pa.large_binary(),
    pa.binary_view(): pa.large_binary(),
}


class ArrowFrame(Frame):
    def __init__(self, native: pa.Table | pa.RecordBatch) -> None:
        self.native = native
        self.names = native.schema.names

    def values(self, name: str) -> Column:
        return self.native.column(self.position(name))

    def dtype(self, name: str) -> pa.DataType:
        return self.values(name).type

    def take(self, rows: Rows) -> Self:
        return self._take(pa.array(rows), self.native.schema)

    def slice(self, start: int, stop: int) -> Self:
        return type(self)(self.native.slice(start, stop - start))

    def take_or_null(self, rows: Rows) -> Self:
        schema = pa.schema(field.with_nullable(True) for field in self.native.schema)
        return self._take(pa.array(rows, mask=rows < 0), schema)

    def beside(self, other: Self) -> Self:
        schema = pa.schema([*self.native.schema, *other.native.schema])
        return self._build(self.native.columns + other.native.columns, schema)

    def select(self, columns: Mapping[str, str]) -> Self:
        if not columns:
            return type(self)(self.native.select([]))
        positions = [self.position(name) for name in columns.values()]
        fields = [
            self.native.field(i).with_name(n) for i, n in zip(positions, columns, strict=True)
        ]
        schema = pa.schema(fields, self.native.schema.metadata)
        return self._build([self.native.column(i) for i in positions], schema)

    def with_columns(self, columns: Mapping[str, Column]) -> Self:
        arrays, fields = self.native.columns, list(self.native.schema)
        metadata = dict(self.native.schema.metadata or {})
        for name, values in columns.items():
            at = len(arrays)
            if name in self._positions:
                at = self.position(name)
                metadata.pop(b"pandas", None)  # to_pandas() would restore the old column's type
            arrays[at : at + 1] = [values]
            fields[at : at + 1] = [pa.field(name, values.type)]
        return self._build(arrays, pa.schema(fields, metadata or None))

    def like(self, table: pa.Table) -> Self:
        return self._build(table.columns, table.schema)

    def concat(self, others: Sequence[Self]) -> Self:
        tables = [pa.table(frame.native) for frame in (self, *others)]
        table = pa.concat_tables(tables, promote_options="default")
        # pyarrow keeps "not null" on a column that it has filled with NULLs.
        fields = (f.with_nullable(f.nullable or table[f.name].null_count > 0) for f in table.schema)
        return self._build(table.columns, pa.schema(fields, table.schema.metadata))

    def _build(self, columns: list[Column], schema: pa.Schema) -> Self:
        if isinstance(self.native, pa.RecordBatch):
            columns = [whole(column) for column in columns]
        return type(self)(type(self.native).from_arrays(columns, schema=schema))

    def _take(self, indices: pa.Array, schema: pa.Schema) -> Self:
        if not self.names:  # the rows still have to be counted
            return self.like(pa.table({"": indices})).select({})
        return self._build([take(column, indices) for column in self.native.columns], schema)


def whole(column: Column) -> pa.Array:
    """The column in one piece."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def take(column: Column, indices: pa.Array) -> Column:
    """The values at `indices`, in the column's own type. A NULL index gives NULL."""
    try:
        return column.take(indices)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid, pa.ArrowCapacityError):
        # pyarrow takes from no view or run-end encoding, nor from 2 GiB of text in chunks.
        if pa.types.is_run_end_encoded(column.type):
            import pyarrow.compute as pc  # slow to load, and evaluating needs none of it

            taken = take(pc.run_end_decode(column), indices)
            return pc.run_end_encode(taken, run_end_type=column.type.run_end_type)
        if pa.types.is_dictionary(column.type):  # chunks whose dictionaries hold NULL
            return take(decoded(column), indices).dictionary_encode().cast(column.type)
        large = whole(column.cast(large_type(column.type)))
        starts = range(0, len(indices), _PIECE_ROWS)
        pieces = (large.take(indices.slice(start, _PIECE_ROWS)) for start in starts)
        return pa.chunked_array([piece.cast(column.type) for piece in pieces], column.type)


def takeable(column: Column) -> pa.Array:
    """The column in a form that rows are taken from without a pass over all of it."""
    try:
        values = whole(column)
        values.take(pa.nulls(1, pa.int64()))
    except pa.ArrowException:  # views, or 2 GiB of text
        return whole(column.cast(large_type(column.type)))
    return values


def large_type(arrow_type: pa.DataType) -> pa.DataType:
    """The type with all its text and bytes in the large layouts, which every kernel takes."""

    def large(field: pa.Field) -> pa.Field:
        return field.with_type(large_type(field.type))

    match arrow_type:
        case pa.StructType():
            return pa.struct(map(large, arrow_type))
        case pa.MapType():
            return pa.map_(large(arrow_type.key_field), large(arrow_type.item_field))
        case pa.ListType() | pa.LargeListType():
            return pa.large_list(large(arrow_type.value_field))
        case pa.FixedSizeListType():
            return pa.list_(large(arrow_type.value_field), arrow_type.list_size)
        case pa.DictionaryType():
            values = large_type(arrow_type.value_type)
            return pa.dictionary(arrow_type.index_type, values, arrow_type.ordered)
    return next((found for small, found in _LARGE.items() if small == arrow_type), arrow_type)


def decoded(column: Column) -> Column:
    """The column without dictionary encoding."""
    if not pa.types.is_dictionary(column.type):
        return column
    large = large_type(column.type)
    return column.cast(large).cast(large.value_type)
