"""The buffers that tasks fill for one result, and the Arrow array that they become."""

from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, Self

import pyarrow as pa

from .._native import machine
from ..dtypes import SsisType
from ..dtypes.arrow import exact_arrow, to_arrow
from ..dtypes.times import is_exact
from .thread_pool import ThreadPool

_LARGE = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}


class Layout(NamedTuple):
    """How Arrow holds a result."""

    type: pa.DataType
    bits: int  # of a value, or of an offset
    has_data: bool  # a third buffer, which the offsets point into
    exact_times: bool

    def enlarged(self) -> Self:
        return self._replace(type=_LARGE[self.type], bits=64)


@lru_cache(maxsize=1024)
def layout_of(result: SsisType, exact: bool) -> Layout:
    of = exact_arrow(result) if exact else to_arrow(result)
    if of.num_buffers == 3:
        return Layout(of, 32 if of in _LARGE else 64, True, False)
    return Layout(of, of.bit_width, False, is_exact(of))


class _Data:
    """A task's text, in pyarrow's pool, which keeps freed pages: fresh ones are slow to touch."""

    __slots__ = ("_first", "_rows", "buffer")

    def __init__(self, first: int, rows: int) -> None:
        self._first, self._rows = first, rows
        self.buffer = pa.allocate_buffer(0, resizable=True)

    def grow(self, size: int, row: int) -> tuple[int, int]:
        """Makes room for what the rows so far suggest, as far as that is a safe guess."""
        expected = size * self._rows // (row - self._first) * 9 // 8
        self.buffer.resize(max(size * 5 // 4, min(expected, 2 * size + 64 * self._rows)))
        return self.buffer.address, self.buffer.size


class ArrayBuilder:
    """Result number `result` of a program, whose tasks take the rows in `shares`."""

    __slots__ = ("_data", "_layout", "_result", "_rows", "_validity", "_values", "sinks")

    def __init__(
        self, result: int, layout: Layout, shares: list[tuple[int, int]], keep_truncated: bool
    ) -> None:
        _, bits, has_data, exact_times = layout
        rows = shares[-1][1]
        self._result, self._layout, self._rows = result, layout, rows
        self._validity = validity = pa.allocate_buffer((rows + 7) // 8)
        self._values = values = pa.allocate_buffer(((rows + has_data) * bits + 7) // 8)
        settings = validity.address, values.address, bits // 8, exact_times, keep_truncated
        if not has_data:
            self.sinks = [machine.Sink(*settings, None)] * len(shares)
            return
        # The first share has room for the others to be copied after it.
        self._data = [_Data(first, end - first if first else rows) for first, end in shares]
        self.sinks = [machine.Sink(*settings, data.grow) for data in self._data]

    def finish(self, pool: ThreadPool, columns: list[machine.Column]) -> pa.Array:
        """The array, once the pool has run. `columns` are the program's, in its order."""
        result, null_count, lenders = self._result, 0, set()
        for task in pool.tasks:
            null_count += task.null_count(result)
            lenders.add(task.lender(result))
        if (lender := lenders.pop()) is not None and not lenders:
            buffers = self._borrowed(columns[lender].chunks[0])
        else:
            for task in pool.tasks:
                task.stop_borrowing(result)
            has_data = self._layout.has_data
            buffers = [self._values, self._joined(pool)] if has_data else [self._values]
        validity = self._validity if null_count else None
        of = self._layout.type
        return pa.Array.from_buffers(of, self._rows, [validity, *buffers], null_count)

    def _borrowed(self, array: pa.Array) -> list[pa.Buffer]:
        _, values, *data = array.buffers()
        width = self._layout.bits // 8
        size = (self._rows + self._layout.has_data) * width
        return [values.slice(array.offset * width, size), *data]

    def _joined(self, pool: ThreadPool) -> pa.Buffer:
        """The first task's text, with the others' copied after it."""
        tasks, first = pool.tasks, self._data[0].buffer
        *bases, size = accumulate((task.data_used(self._result) for task in tasks), initial=0)
        if size >= 1 << (self._layout.bits - 1):
            raise machine.OutputFull
        first.resize(size, shrink_to_fit=size < first.size // 2)

        def move_part(part: int) -> None:
            for task, base in zip(tasks[1:], bases[1:], strict=True):
                task.move_data(self._result, first.address, base, part, len(tasks))

        if len(tasks) > 1:
            pool.run(move_part)
        return first
