"""Runs a program over columns, on one thread or several."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, Self

import pyarrow as pa

from .._native import machine
from ..dtypes.arrow import exact_arrow, to_arrow
from ..dtypes.times import is_exact
from ..dtypes.types import SsisType, T
from ..errors import UsageError
from .failures import limit_error
from .outcome import Outcome
from .program import Program
from .tables import Values, corrupt, machine_column, read_table

_LEAST_BLOCKS_A_THREAD = 16
_LARGE = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}


def run(
    program: Program,
    table: Any,
    threads: int | None,
    block_size: int,
    *,
    keep_truncated: bool = False,
    stop_at_failure: bool = False,
) -> Outcome:
    """With `stop_at_failure`, an outcome that has a failure has no other use than to report it."""
    for name, count in (("threads", 1 if threads is None else threads), ("block_size", block_size)):
        if not isinstance(count, int) or count < 1:
            raise UsageError(f"{name} must be a whole number from 1 up", code="bad-option")
    rows, inputs = read_table(table, program.inputs)
    columns = [machine_column(name, inputs[name], of) for name, of in program.inputs.items()]
    block_size = min(block_size, machine.MOST_BLOCK_ROWS)
    arrow_type = _result_type(program, inputs)
    new_task = partial(
        machine.Task,
        program.native,
        columns,
        block_rows=block_size,
        stop_at_failure=stop_at_failure,
        keep_truncated=keep_truncated,
        exact_times=is_exact(arrow_type),
        clock=program.settings.clock() if program.reads_clock else (0, 0),
    )
    edges = _shares(rows, threads or os.cpu_count() or 1, block_size * _LEAST_BLOCKS_A_THREAD)
    fill = partial(_fill, edges, new_task, stop_at_failure)
    try:
        try:
            values, failures = fill(arrow_type)
        except machine.OutputFull:
            values, failures = fill(_LARGE[arrow_type])
    except machine.TooLarge as problem:
        raise limit_error(problem.args[0]) from None
    except machine.Corrupt as problem:
        cause = f"an offset or index is out of bounds, at or soon after row {problem.args[0]}"
        raise corrupt("a column", cause) from None
    return Outcome(program, inputs, values, failures)


def _result_type(program: Program, inputs: dict[str, Values]) -> pa.DataType:
    if not program.exact:
        return to_arrow(program.type)
    # A DT_DBTIMESTAMP keeps whatever digits its column had.
    if program.type.id is T.DBTIMESTAMP and any(
        getattr(values, "type", None) == pa.timestamp("ns") for values in inputs.values()
    ):
        return exact_arrow(SsisType(T.DBTIMESTAMP2, scale=7))
    return exact_arrow(program.type)


def _shares(rows: int, threads: int, least: int) -> list[int]:
    """Where each thread's rows start, and the end. Threads never share a byte of a bitmap."""
    count = max(1, min(threads, rows // max(least, 8)))
    return [*(rows * share // count // 8 * 8 for share in range(count)), rows]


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


def _fill(
    edges: list[int],
    new_task: Callable[..., machine.Task],
    stop_at_failure: bool,
    arrow_type: pa.DataType,
) -> tuple[pa.Array, bytes]:
    rows = edges[-1]
    has_data = arrow_type.num_buffers == 3
    bits = (32 if arrow_type in _LARGE else 64) if has_data else arrow_type.bit_width
    validity = pa.allocate_buffer((rows + 7) // 8)
    values = pa.allocate_buffer(((rows + has_data) * bits + 7) // 8)
    if has_data:
        memoryview(values).cast("B")[: bits // 8] = bytes(bits // 8)
    # The first share has room for the others to be copied after it.
    data = [_Data(first, end, 0 if first else rows - end) for first, end in pairwise(edges)]
    addresses = {"validity": validity.address, "values": values.address}
    tasks = [
        new_task(first=first, end=end, width=bits // 8, grow=own.grow, **addresses)
        for (first, end), own in zip(pairwise(edges), data, strict=True)
    ]
    with _Crew(tasks) as crew:
        crew.run(lambda share: tasks[share].run())
        failures = b"".join(task.failures for task in tasks)
        if failures and stop_at_failure:
            return pa.nulls(0, arrow_type), failures
        null_count = sum(task.null_count for task in tasks)
        buffers = [validity if null_count else None, values]
        if has_data:
            buffers.append(_joined(crew, tasks, edges, data[0].buffer, 1 << (bits - 1)))
    return pa.Array.from_buffers(arrow_type, rows, buffers, null_count), failures


def _joined(
    crew: _Crew, tasks: list[machine.Task], edges: list[int], first: pa.Buffer, limit: int
) -> pa.Buffer:
    """The first task's text, with the others' copied after it."""
    *bases, size = accumulate((task.data_used for task in tasks), initial=0)
    if size >= limit:
        raise machine.OutputFull
    first.resize(size, shrink_to_fit=size < first.size // 2)

    def move_part(part: int) -> None:
        for task, base, row in zip(tasks[1:], bases[1:], edges[1:], strict=False):
            task.move_data(first.address, base, row, part, len(tasks))

    crew.run(move_part)
    return first


class _Crew:
    """One thread for each task. The first is the caller's, where Ctrl-C is seen.

    No job outlives the `with` block, since jobs write to buffers that the caller owns.
    """

    def __init__(self, tasks: list[machine.Task]) -> None:
        self._tasks = tasks
        self._pool = ThreadPoolExecutor(len(tasks) - 1) if len(tasks) > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for task in self._tasks:
            task.cancelled = True
        if self._pool:
            self._pool.shutdown()

    def run(self, job: Callable[[int], None]) -> None:
        """Calls `job` with each thread's number."""
        others = self._pool.map(job, range(1, len(self._tasks))) if self._pool else ()
        job(0)
        list(others)
