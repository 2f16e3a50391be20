"""The buffers that tasks fill for one result, and the Arrow array that they become."""

from functools import cached_property
from itertools import accumulate, pairwise

import pyarrow as pa

from .._native import machine
from ..dtypes.times import is_exact
from .tables import Values
from .thread_pool import ThreadPool

LARGE = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}


class _Data:
    """A task's text, in pyarrow's pool, which keeps freed pages: fresh ones are slow to touch."""

    def __init__(self, first: int, end: int, spare_rows: int) -> None:
        self._first, self._rows = first, end - first + spare_rows

    @cached_property
    def buffer(self) -> pa.Buffer:
        return pa.allocate_buffer(0, resizable=True)

    def grow(self, size: int, row: int) -> tuple[int, int]:
        """Makes room for what the rows so far suggest, as far as that is a safe guess."""
        expected = size * self._rows // (row - self._first) * 9 // 8
        self.buffer.resize(max(size * 5 // 4, min(expected, 2 * size + 64 * self._rows)))
        return self.buffer.address, self.buffer.size


class ArrayBuilder:
    """Result number `result` of a program, whose tasks start at the rows in `edges`."""

    def __init__(
        self, result: int, of: pa.DataType, edges: list[int], keep_truncated: bool
    ) -> None:
        self._result, self._type, self._rows = result, of, edges[-1]
        self._has_data = of.num_buffers == 3
        bits = (32 if of in LARGE else 64) if self._has_data else of.bit_width
        self._width = bits // 8
        self._validity = pa.allocate_buffer((self._rows + 7) // 8)
        self._values = pa.allocate_buffer(((self._rows + self._has_data) * bits + 7) // 8)
        if self._has_data:
            memoryview(self._values).cast("B")[: self._width] = bytes(self._width)
        # The first share has room for the others to be copied after it.
        self._data = [
            _Data(first, end, 0 if first else self._rows - end) for first, end in pairwise(edges)
        ]
        self.sinks = [
            machine.Sink(
                validity=self._validity.address,
                values=self._values.address,
                width=self._width,
                exact_times=is_exact(of),
                keep_truncated=keep_truncated,
                grow=data.grow,
            )
            for data in self._data
        ]

    def finish(self, pool: ThreadPool, columns: list[Values]) -> pa.Array:
        """The array, once the pool has run. `columns` are the program's, in its order."""
        null_count = sum(task.null_count(self._result) for task in pool.tasks)
        lender, *others = {task.lender(self._result) for task in pool.tasks}
        if lender is not None and not others:
            buffers = self._borrowed(columns[lender])
        else:
            for task in pool.tasks:
                task.stop_borrowing(self._result)
            buffers = [self._values, self._joined(pool)] if self._has_data else [self._values]
        validity = self._validity if null_count else None
        return pa.Array.from_buffers(self._type, self._rows, [validity, *buffers], null_count)

    def _borrowed(self, column: Values) -> list[pa.Buffer]:
        array = column.chunk(0) if isinstance(column, pa.ChunkedArray) else column
        assert isinstance(array, pa.Array)
        _, values, *data = array.buffers()
        size = (self._rows + self._has_data) * self._width
        return [values.slice(array.offset * self._width, size), *data]

    def _joined(self, pool: ThreadPool) -> pa.Buffer:
        """The first task's text, with the others' copied after it."""
        tasks, first = pool.tasks, self._data[0].buffer
        *bases, size = accumulate((task.data_used(self._result) for task in tasks), initial=0)
        if size >= 1 << (8 * self._width - 1):
            raise machine.OutputFull
        first.resize(size, shrink_to_fit=size < first.size // 2)

        def move_part(part: int) -> None:
            for task, base in zip(tasks[1:], bases[1:], strict=True):
                task.move_data(self._result, first.address, base, part, len(tasks))

        pool.run(move_part)
        return first
