"""Sort."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError, show
from ..frames.arrow import ArrowFrame
from ..frames.base import Frame
from ..frames.kinds import as_frame
from ..limits import WORKING_BYTES
from .batches import as_table
from .blocking import Blocking
from .external_sort import ExternalSorter
from .keys import Key, Mask, as_keys, comparable, differ, sorted_rows


class Sort:
    """Sorts rows, as SSIS's Sort does.

    - `keys` gives one or more column names or `Key` objects, as in `["Country", Key("Sales",
      descending=True)]`.
    - `remove_duplicates` keeps only the first row for each key.

    Text is in SSIS's dictionary order, NULL is the smallest value, and rows with equal keys keep
    their input order.
    """

    def __init__(
        self, keys: str | Key | Iterable[str | Key], *, remove_duplicates: bool = False
    ) -> None:
        self._keys = as_keys(keys)
        self._remove_duplicates = remove_duplicates

    def __call__(self, data: Any) -> Any:
        """Returns the sorted rows of `data`, as a frame of the same kind."""
        frame = as_frame(data)
        columns = [frame.column(key.column, exact=True) for key in self._keys]
        order, starts = sorted_rows(columns, self._keys)
        return frame.take(order[starts] if self._remove_duplicates else order).native

    def start(self, memory: int = WORKING_BYTES) -> Sorting:
        """Starts a sort that takes its rows in batches.

        Once the data exceeds about `memory` bytes, it is spilled to temporary files.
        """
        return Sorting(self._keys, self._remove_duplicates, memory)


class Sorting(Blocking):
    """A sort in progress. Call `add` for each batch, and then iterate over `batches()`.

    Two attributes count the duplicates removed from the batches returned so far. `dropped` counts
    them all. `differing` counts those that were not identical to the row that was kept, which is
    where SSIS might keep a different row. Use the object in a `with` statement to close it
    automatically.
    """

    def __init__(self, keys: list[Key], remove_duplicates: bool, memory: int) -> None:
        super().__init__()
        self._keys, self._remove_duplicates = keys, remove_duplicates
        self._sorter = ExternalSorter(keys, memory)
        self.dropped = self.differing = 0

    def _table_of(self, frame: Frame, first: Frame) -> pa.Table:
        frame = frame.expecting(first.names)
        if unmatched := {*frame.names} ^ {*first.expecting(frame.names).names}:
            message = f"only some of the batches have a column {show(min(unmatched))}"
            raise InputError(message, code="missing-column")
        return as_table(frame.expecting(key.column for key in self._keys if not len(frame)))

    def _add(self, table: pa.Table) -> None:
        for key in self._keys:  # so that a bad key is found before all the rows have come
            comparable(ArrowFrame(table).column(key.column)[:0], key)
        self._sorter.add(table)

    def _tables(self) -> Generator[pa.Table, None, None]:
        batches = self._sorter.batches()
        try:
            yield from self._unique(batches) if self._remove_duplicates else (t for t, _ in batches)
        finally:
            batches.close()

    def _release(self) -> None:
        self._sorter.close()

    def _unique(self, batches: Iterable[tuple[pa.Table, Mask]]) -> Iterator[pa.Table]:
        latest: list[pa.Table] = []  # the last row kept from the batches before
        for rows, starts in batches:
            frame = ArrowFrame(rows)
            kept = rows if starts.all() else frame.take(np.flatnonzero(starts)).native
            if len(dropped := np.flatnonzero(~starts)):
                keepers = ArrowFrame(pa.concat_tables([*latest, kept]))
                theirs = keepers.take(np.cumsum(starts)[dropped] - 1 + len(latest)).native
                pairs = zip(frame.take(dropped).native.columns, theirs.columns, strict=True)
                self.dropped += len(dropped)
                self.differing += int(np.any([differ(*pair) for pair in pairs], axis=0).sum())
            if len(kept):
                latest = [kept[-1:]]
            if len(kept) or not len(rows):
                yield kept
