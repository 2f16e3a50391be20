"""Aggregate."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..dtypes import SsisType
from ..errors import UsageError
from ..frames.arrow import ArrowFrame
from ..frames.base import Frame
from ..limits import WORKING_BYTES
from .accumulators import ACCUMULATORS, CountDistinct
from .arguments import mapping_of, one_of, reject_unknown_names
from .batches import conformed, widened
from .blocking import Blocking
from .external_sort import ExternalSorter
from .key_index import DistinctKeys
from .keys import PIECE_ROWS, Key, check_flags


class Aggregation(NamedTuple):
    """One output column of an `Aggregate`.

    - `operation` is `"group_by"`, `"count"`, `"count_all"`, `"count_distinct"`, `"sum"`,
      `"average"`, `"minimum"` or `"maximum"`.
    - `column` names the input column, which by default has the same name as the output column.
    - `flags` is the `Comparison` for text.
    """

    operation: str
    column: str | None = None
    flags: int = 0


class Aggregate:
    """Groups rows and summarises each group, as SSIS's Aggregate does.

    - `outputs` maps each output column to an operation, a pair of an operation and an input column,
      or an `Aggregation`. An example is `{"City": "group_by", "Total": ("sum", "Sales"), "Rows":
      "count_all"}`.
    - `types` declares the SSIS types of counts, sums and averages, as a package does. A result that
      its type cannot hold is an error.
    """

    def __init__(
        self,
        outputs: Mapping[str, str | tuple[str, str] | Aggregation],
        *,
        types: Mapping[str, SsisType | str] | None = None,
    ) -> None:
        if not mapping_of("outputs", outputs):
            raise UsageError("give one or more output columns", code="bad-option")
        self._types = {n: SsisType.parse(given) for n, given in mapping_of("types", types).items()}
        self._outputs = {
            name: Aggregation(*given) if isinstance(given, tuple) else Aggregation(given)
            for name, given in outputs.items()
        }
        for aggregation in self._outputs.values():
            one_of("the operation", aggregation.operation, ("group_by", *ACCUMULATORS))
            check_flags(aggregation.flags)
        keep_their_types = ("group_by", "minimum", "maximum")
        computed = [n for n, a in self._outputs.items() if a.operation not in keep_their_types]
        reject_unknown_names("types", self._types, computed)

    def __call__(self, data: Any) -> Any:
        """Returns one row for each group in `data`, in order of first appearance."""
        groups = Groups(self._outputs, self._types, math.inf)
        groups.add(data)
        return groups.result()

    def start(self, memory: int = WORKING_BYTES) -> Groups:
        """Starts an aggregation that takes its rows in batches.

        Once the data exceeds about `memory` bytes, it is spilled to temporary files.
        """
        return Groups(self._outputs, self._types, memory)


class Groups(Blocking):
    """An aggregation in progress. Call `add` for each batch, and then `result` or `batches`.

    When memory is full, the rows of any further groups are sorted by key on disk and summarised a
    few groups at a time. Those groups are then sorted back into order of first appearance. Use the
    object in a `with` statement to close it automatically.
    """

    def __init__(
        self,
        outputs: Mapping[str, Aggregation],
        types: Mapping[str, SsisType],
        memory: float,
        *,
        in_order: bool = True,
    ) -> None:
        super().__init__()
        self._outputs, self._types, self._in_order = outputs, types, in_order
        self._share = memory / 8  # for each of the things that come after the first table of groups
        self._in_memory = GroupTable(outputs, types, memory - 2 * self._share)
        self._later = ExternalSorter(self._in_memory.keys, self._share, ordered=False)
        self._schema: pa.Schema | None = None
        self._place = " " + max(outputs, key=len)  # a column that numbers the later rows
        self._later_rows = 0

    def result(self) -> Any:
        """Returns one row for each group, as a frame of the same kind as the first batch."""
        first = self._begun()
        if not self._in_memory.is_full:
            return first.like(self._in_memory.result()).native
        self._is_over = True
        return first.like(pa.concat_tables(self._tables())).native

    def _table_of(self, frame: Frame, first: Frame) -> pa.Table:
        frame = frame.expecting(first.names)
        columns = {
            name: pa.nulls(len(frame))
            if found.operation == "count_all" and found.column is None
            else frame.column(found.column or name, exact=True)
            for name, found in self._outputs.items()
        }
        return pa.table(columns)

    def _add(self, table: pa.Table) -> None:
        self._schema = widened(self._schema, table.schema)
        for rows in _pieces(conformed(table, self._schema)):
            left = self._in_memory.add(rows, new_groups=not self._in_memory.is_full)
            if len(left) or self._later_rows:
                places = self._later_rows + np.arange(len(left))
                self._later.add(left.append_column(self._place, [places]))
                self._later_rows += len(left)

    def _tables(self) -> Generator[pa.Table, None, None]:
        try:
            yield from _pieces(self._in_memory.result())
            self._in_memory = GroupTable(self._outputs, self._types, 0)  # the sorts need the memory
            if self._later_rows:
                for groups in self._later_in_order() if self._in_order else self._later_groups():
                    yield groups.drop_columns(self._place)
        finally:
            self._release()

    def _release(self) -> None:
        self._in_memory.close()
        self._later.close()

    def _later_groups(self) -> Iterator[pa.Table]:
        outputs = {**self._outputs, self._place: Aggregation("minimum")}
        # Whole runs of groups need no limit on memory. A batch's last may go on without end.
        going_on = GroupTable(outputs, self._types, self._share)
        with closing(self._later.batches()) as batches:
            for rows, starts in batches:
                if starts.any():
                    first, last = np.flatnonzero(starts)[[0, -1]].tolist()
                    whole_groups = GroupTable(outputs, self._types, math.inf)
                    going_on.add(rows[:first])
                    whole_groups.add(rows[first:last])
                    yield from filter(len, [going_on.result(), whole_groups.result()])
                    going_on, rows = GroupTable(outputs, self._types, self._share), rows[last:]
                going_on.add(rows)
        yield going_on.result()

    def _later_in_order(self) -> Iterator[pa.Table]:
        with closing(ExternalSorter([Key(self._place)], self._share)) as sorter:
            for groups in self._later_groups():
                sorter.add(groups)
            yield from (groups for groups, _ in sorter.batches())


def _pieces(table: pa.Table) -> Iterator[pa.Table]:
    return (table.slice(start, PIECE_ROWS) for start in range(0, len(table) or 1, PIECE_ROWS))


class GroupTable:
    """The groups that are held in memory, and their running results.

    Once it has taken `memory` bytes it `is_full`, and holds no more distinct values.
    """

    def __init__(
        self, outputs: Mapping[str, Aggregation], types: Mapping[str, SsisType], memory: float
    ) -> None:
        self._names, self._memory = list(outputs), memory
        self.keys = [Key(n, flags=a.flags) for n, a in outputs.items() if a.operation == "group_by"]
        self._groups = DistinctKeys(self.keys)
        self._accumulators = {
            name: ACCUMULATORS[found.operation](name, found.operation, found.flags, types.get(name))
            for name, found in outputs.items()
            if found.operation != "group_by"
        }
        self._distinct = [m for m in self._accumulators.values() if isinstance(m, CountDistinct)]
        self.is_full = False

    def add(self, rows: pa.Table, *, new_groups: bool = True) -> pa.Table:
        """Count in rows with a column for each output, and give back those of groups left out."""
        groups, count, left = np.zeros(len(rows), np.int64), 1, rows[:0]
        if self.keys:
            groups, count = self._groups.numbers(rows, adding=new_groups), len(self._groups)
        if not new_groups and (is_new := groups < 0).any():
            left, rows = (
                ArrowFrame(rows).take(np.flatnonzero(m)).native for m in (is_new, ~is_new)
            )
            groups = groups[~is_new]
        for name, accumulator in self._accumulators.items():
            accumulator.add(groups, count, rows[name])
        held = self._groups.nbytes + sum(
            accumulator.nbytes for accumulator in self._accumulators.values()
        )
        if held > self._memory and not self.is_full:
            self.is_full = True
            for accumulator in self._distinct:
                accumulator.stop_growing(self._memory / 8 / len(self._distinct))
        return left

    def result(self) -> pa.Table:
        """One row for each group, in order of first appearance. A full table gives it only once."""
        columns = self._groups.values()
        if self.is_full:
            self._groups = DistinctKeys(self.keys)  # a sort may need the memory
        columns |= {name: accumulator.result() for name, accumulator in self._accumulators.items()}
        return pa.table({name: columns[name] for name in self._names})

    def close(self) -> None:
        for accumulator in self._distinct:
            accumulator.close()
