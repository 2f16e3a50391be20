"""The groups of an aggregation that are held in memory, and their running results."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..dtypes import SsisType
from ..frames.arrow import ArrowFrame
from .key_index import DistinctKeys
from .keys import Key
from .measures import ACCUMULATORS, CountDistinct


class Aggregation(NamedTuple):
    """One output column: an operation, the column that it reads, and how it compares text.

    The operations are "group_by", "count", "count_all", "count_distinct", "sum", "average",
    "minimum" and "maximum". `column` defaults to the output column's own name.
    """

    operation: str
    column: str | None = None
    flags: int = 0


class GroupTable:
    """Once it has taken `memory` bytes it `is_full`, and holds no more distinct values."""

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
