"""Aggregate."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..dtypes import SsisType
from ..errors import UsageError
from ..frames.arrow import ArrowFrame
from ..frames.base import Column, Frame
from ..frames.kinds import as_frame
from .dispositions import one_of, only_names
from .keys import comparable, first_rows, group_numbers
from .measures import MEASURES
from .union import appended

# Rows wait until there are this many, and at least as many as groups, to be folded into the groups.
_FOLD_ROWS = 1 << 17


class Aggregation(NamedTuple):
    """One output column: an operation, the column that it reads, and how it compares text.

    The operations are "group_by", "count", "count_all", "count_distinct", "sum", "average",
    "minimum" and "maximum". `column` defaults to the output column's own name.
    """

    operation: str
    column: str | None = None
    flags: int = 0


class Aggregate:
    """Group rows and summarise each group.

    `Aggregate({"City": "group_by", "Total": ("sum", "Sales"), "Rows": "count_all"})(frame)` gives
    one row for each city, in order of first appearance. `types` declares the SSIS types of counts,
    sums and averages, as a package does. A result that its type cannot hold is an error.
    """

    def __init__(
        self,
        outputs: Mapping[str, str | tuple[str, str] | Aggregation],
        *,
        types: Mapping[str, SsisType | str] | None = None,
    ) -> None:
        if not outputs:
            raise UsageError("give one or more output columns", code="bad-option")
        self._types = {name: SsisType.parse(spelling) for name, spelling in (types or {}).items()}
        self._outputs = {
            name: Aggregation(*given) if isinstance(given, tuple) else Aggregation(given)
            for name, given in outputs.items()
        }
        for aggregation in self._outputs.values():
            one_of("the operation", aggregation.operation, ("group_by", *MEASURES))
        keep_their_types = ("group_by", "minimum", "maximum")
        computed = [n for n, a in self._outputs.items() if a.operation not in keep_their_types]
        only_names("types", self._types, computed)

    def __call__(self, data: Any) -> Any:
        groups = self.start()
        groups.add(data)
        return groups.result()

    def start(self) -> Groups:
        """Begin on rows that come in batches. Memory then grows only with the groups."""
        return Groups(self._outputs, self._types)


class Groups:
    """An aggregation under way: `add` one or more batches of one schema, then take the `result`."""

    def __init__(self, outputs: Mapping[str, Aggregation], types: Mapping[str, SsisType]) -> None:
        self._outputs = outputs
        self._keys = {n: a for n, a in outputs.items() if a.operation == "group_by"}
        self._measures = {
            name: MEASURES[found.operation](name, found.operation, found.flags, types.get(name))
            for name, found in outputs.items()
            if name not in self._keys
        }
        self._empty: Frame | None = None  # of the kind that the result is to be
        self._key_values: dict[str, Column] = {}  # one for each group, as first seen
        self._count = 0 if self._keys else 1
        self._waiting: list[Frame] = []
        self._waiting_rows = 0

    def add(self, data: Any) -> None:
        """Count a batch in."""
        frame = as_frame(data)
        if self._empty is None:
            self._empty = frame.take(np.arange(0))
        columns = {
            name: pa.nulls(len(frame))
            if found.operation == "count_all" and found.column is None
            else frame.column(found.column or name)
            for name, found in self._outputs.items()
        }
        self._waiting.append(ArrowFrame(pa.table(columns)))
        self._waiting_rows += len(frame)
        kept = max([self._count, *(measure.kept for measure in self._measures.values())])
        if self._waiting_rows >= max(kept, _FOLD_ROWS):
            self._fold()

    def result(self) -> Any:
        """One row for each group, as a frame of the first batch's kind."""
        if self._empty is None:
            raise UsageError("add a batch first, even an empty one", code="no-inputs")
        if self._waiting:
            self._fold()
        columns = self._key_values | {n: measure.result() for n, measure in self._measures.items()}
        return self._empty.like(pa.table({name: columns[name] for name in self._outputs})).native

    def _fold(self) -> None:
        rows = appended(self._waiting, {}, fill=False)
        self._waiting, self._waiting_rows = [], 0
        groups = np.zeros(len(rows), np.int64)
        if self._keys:
            # The groups so far stand first, so they keep their numbers.
            keys = rows.select({name: name for name in self._keys})
            if self._key_values:
                keys = appended([ArrowFrame(pa.table(self._key_values)), keys], {}, fill=False)
            numbers = group_numbers(
                [comparable(keys.column(n), n, key.flags) for n, key in self._keys.items()]
            )
            firsts = keys.take(first_rows(numbers))
            self._key_values = {name: firsts.column(name) for name in self._keys}
            groups, self._count = numbers[self._count :], len(firsts)
        for name, measure in self._measures.items():
            measure.add(groups, self._count, rows.column(name))
