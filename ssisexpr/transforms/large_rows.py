"""Keeps large rows from DuckDB, which holds thousands of rows at once, whatever their size."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..frames.arrow import ArrowFrame, decoded, large_type
from ..frames.base import Rows
from .batches import BATCH_BYTES, Spool

LARGE_BYTES = 8192


class LargeRows:
    """They wait in a file of their own, while rows of NULLs with their numbers are sorted."""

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
