"""Sorting batches of Arrow rows: in memory while they fit, and else on disk."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._native.keys import KeyTable
from ..frames.arrow import ArrowFrame, decoded, large_type
from ..frames.base import Column, Rows
from .batches import BATCH_BYTES, Spool, batch_rows, conformed, widened
from .keys import Key, Mask, is_text, key_bytes, run_starts, sorted_rows

# The most that sorting in memory takes, beside the rows: for each row, and for its text keys.
_ROW_BYTES = 110
_TEXT_KEY_FACTOR = 4
LARGE_BYTES = 8192


class ExternalSorter:
    """A stable sort.

    Unless it is `ordered`, it need only keep equal keys within one run, which may have others too.
    """

    def __init__(self, keys: Sequence[Key], memory: float, *, ordered: bool = True) -> None:
        self._keys, self._memory, self._ordered = keys, memory, ordered
        self._schema: pa.Schema | None = None
        self._held: list[pa.Table] = []
        self._spool: Spool | None = None
        self._bytes = self._rows = 0
        self._key_bytes = 0

    def add(self, table: pa.Table) -> None:
        self._schema = widened(self._schema, table.schema)
        self._held.append(table)
        self._rows += len(table)
        self._bytes += table.nbytes
        for column in self._key_columns(table):
            self._key_bytes += column.nbytes * (_TEXT_KEY_FACTOR if is_text(column.type) else 1)
        if self._bytes + self._rows * _ROW_BYTES + self._key_bytes > self._memory:
            self._spool = self._spool or Spool()
            while self._held:
                self._spool.write(self._held.pop(0))

    def batches(self) -> Generator[tuple[pa.Table, Mask], None, None]:
        """The rows in order, and which of them start a run. They can be had only once."""
        try:
            if self._rows:
                yield from self._from_memory() if self._spool is None else self._from_disk()
            elif self._schema is not None:
                yield self._schema.empty_table(), run_starts(pa.nulls(0))
        finally:
            self.close()

    def close(self) -> None:
        self._held = []
        if self._spool is not None:
            self._spool.close()

    @property
    def _batch_rows(self) -> int:
        return batch_rows(self._bytes // self._rows)

    def _key_columns(self, table: pa.Table) -> list[Column]:
        return [table[key.column] for key in self._keys]

    def _from_memory(self) -> Iterator[tuple[pa.Table, Mask]]:
        table = pa.concat_tables([conformed(table, self._schema) for table in self._held])
        self._held = []
        order, starts = sorted_rows(self._key_columns(table), self._keys)
        size = self._batch_rows
        slices = [table.slice(start, size) for start in range(0, self._rows, size)]
        del table
        for number, rows in enumerate(_reordered(slices, order, size)):
            yield rows, starts[number * size : (number + 1) * size]

    def _from_disk(self) -> Iterator[tuple[pa.Table, Mask]]:
        from .disk_sort import Sizes, sorted_on_disk

        pa.default_memory_pool().release_unused()
        assert self._schema is not None
        numbered = self._schema.append(pa.field("", pa.int64()))
        previous, key_size = None, self._key_bytes // self._rows if self._ordered else 0
        sizes = Sizes(self._batch_rows, key_size, min(self._bytes // self._rows, LARGE_BYTES))
        key_type = pa.large_binary() if self._ordered else pa.int64()
        with closing(LargeRows()) as large:
            for keys, batch in sorted_on_disk(self._keyed(large), key_type, numbered, sizes):
                starts, previous = run_starts(keys, previous), keys[-1]
                for rows in large.restored(batch, self._schema):
                    yield rows, starts[: len(rows)]
                    starts = starts[len(rows) :]

    def _keyed(self, large: LargeRows) -> Iterator[tuple[pa.Array, pa.Table]]:
        hashes = KeyTable().hashes
        for table in self._spool or ():
            for start in range(0, len(table), self._batch_rows):
                rows = conformed(table.slice(start, self._batch_rows), self._schema)
                keys = key_bytes(self._key_columns(rows), self._keys, ordered=self._ordered)
                yield keys if self._ordered else hashes(keys), large.set_aside(rows)


def _reordered(slices: list[pa.Table], order: Rows, size: int) -> Iterator[pa.Table]:
    """The rows of `slices` in `order`. Both the slices and the batches have `size` rows.

    Taking rows from all over a large table waits on memory for each value. So each slice is put
    in order by itself, and then each batch from its share of every slice, within the cache.
    """
    slice_of_row = (order // size).astype(np.min_scalar_type(len(slices)))  # which sort by radix
    by_slice = order[np.argsort(slice_of_row, kind="stable")]
    for at, start in enumerate(range(0, len(order), size)):
        slices[at] = ArrowFrame(slices[at]).take(by_slice[start : start + size] - start).native
    del by_slice
    for start in range(0, len(order), size):
        own, shares = slice_of_row[start : start + size], []
        for at, count in enumerate(np.bincount(own).tolist()):
            if count:
                shares.append(slices[at][:count])
                slices[at] = slices[at][count:]
        places = np.empty(len(own), np.int64)
        places[np.argsort(own, kind="stable")] = np.arange(len(own))
        yield ArrowFrame(pa.concat_tables(shares)).take(places).native


class LargeRows:
    """Keeps large rows from DuckDB, which holds thousands of rows at once, whatever their size.

    They wait in a file of their own, while rows of NULLs with their numbers are sorted.
    """

    def __init__(self) -> None:
        self._spool = Spool()
        self._sizes: list[int] = []
        self.close = self._spool.close

    def set_aside(self, rows: pa.Table) -> pa.Table:
        """The rows with a last column, which has the number of each one that was replaced."""
        sizes, numbers = _sizes(rows), np.full(len(rows), -1)
        for row in np.flatnonzero(sizes > LARGE_BYTES).tolist():
            numbers[row] = len(self._sizes)
            self._sizes.append(int(sizes[row]))
            self._spool.write(ArrowFrame(rows.slice(row, 1)).take(np.arange(1)).native)
        if (numbers >= 0).any():
            kept = np.where(numbers < 0, np.arange(len(rows)), -1)
            rows = ArrowFrame(rows).take_or_null(kept).native
        return rows.append_column("", [numbers])

    def restored(self, sorted_rows: pa.Table, schema: pa.Schema) -> Iterator[pa.Table]:
        """The rows that `set_aside` was given, in as many batches as they need."""
        numbers = np.asarray(sorted_rows.column(len(schema)))
        rows = pa.table(sorted_rows.columns[:-1], schema=schema)
        parts, start, size = [], 0, 0
        for row in np.flatnonzero(numbers >= 0).tolist():
            parts += [rows[start:row], self._spool.read(numbers[row])]
            start, size = row + 1, size + self._sizes[numbers[row]]
            if size > BATCH_BYTES:
                yield pa.concat_tables(parts).combine_chunks()
                parts, size = [], 0
        if parts or start < len(rows):
            yield pa.concat_tables([*parts, rows[start:]]).combine_chunks()


def _sizes(rows: pa.Table) -> Rows:
    sizes = np.zeros(len(rows), np.int64)
    for column in map(decoded, rows.columns):
        if large_type(column.type) in (pa.large_string(), pa.large_binary()):
            sizes += np.asarray(pc.binary_length(column.cast(large_type(column.type))).fill_null(0))
        else:
            sizes += column.nbytes // len(rows)
    return sizes
