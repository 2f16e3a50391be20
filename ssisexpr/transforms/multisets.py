"""Comparing two streams of rows in any order, in bounded memory."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..frames.arrow import ArrowFrame
from ..frames.base import Rows
from ..limits import WORKING_BYTES
from .aggregate import Aggregation, Groups

_SIDES = ("left", "right")
_MEMORY = WORKING_BYTES // 2  # whatever makes the rows may be sorting them meanwhile


class Surplus(NamedTuple):
    """The rows of one side that the other has no equal for."""

    total: int
    rows: pa.Table  # the first that differ from each other
    places: Rows  # where each of those last stood in its side, from 0


class Balance(NamedTuple):
    equal: int  # the pairs of equal rows
    left: Surplus
    right: Surplus


class MultisetComparison:
    """Pairs off equal rows of two sides, which have the columns of `schema`.

    Values are compared exactly, and NULL equals NULL. Batches of both sides may come in any order.
    """

    def __init__(self, schema: pa.Schema, memory: int = _MEMORY) -> None:
        self._schema = schema
        self._columns = [str(at) for at in range(len(schema))]
        outputs = dict.fromkeys(self._columns, Aggregation("group_by"))
        outputs["balance"] = Aggregation("sum")
        outputs |= dict.fromkeys(_SIDES, Aggregation("maximum"))
        self._groups = Groups(outputs, {}, memory, in_order=False)
        self._counts = dict.fromkeys(_SIDES, 0)
        self.add_left(schema.empty_table())

    def add_left(self, rows: pa.Table) -> None:
        self._add(rows, "left", 1)

    def add_right(self, rows: pa.Table) -> None:
        self._add(rows, "right", -1)

    def result(self, most: int) -> Balance:
        """What is left over, with at `most` so many rows of each side. It can be had only once."""
        counts = dict.fromkeys(_SIDES, 0)
        firsts: dict[str, list[pa.Table]] = {side: [] for side in _SIDES}
        for groups in self._groups.batches():
            balance = np.asarray(groups["balance"].fill_null(0))
            for side, surplus in zip(_SIDES, (balance.clip(0), (-balance).clip(0)), strict=True):
                counts[side] += int(surplus.sum())
                unmatched = ArrowFrame(groups).take(np.flatnonzero(surplus)).native
                if len(unmatched) or not firsts[side]:
                    both = pa.concat_tables([*firsts[side], unmatched])
                    order = np.asarray(pc.sort_indices(both[side])[:most], np.int64)
                    firsts[side] = [ArrowFrame(both).take(order).native]
        left, right = (self._surplus(side, counts[side], firsts[side][0]) for side in _SIDES)
        return Balance(self._counts["left"] - left.total, left, right)

    def close(self) -> None:
        self._groups.close()

    def _add(self, rows: pa.Table, side: str, weight: int) -> None:
        columns = dict(zip(self._columns, rows.columns, strict=True))
        columns["balance"] = np.full(len(rows), weight, np.int8)
        columns |= dict.fromkeys(_SIDES, pa.nulls(len(rows), pa.int64()))
        columns[side] = self._counts[side] + np.arange(len(rows))
        self._groups.add(pa.table(columns))
        self._counts[side] += len(rows)

    def _surplus(self, side: str, count: int, groups: pa.Table) -> Surplus:
        rows = groups.select(self._columns).rename_columns(self._schema.names)
        return Surplus(count, rows, np.asarray(groups[side], np.int64))
