"""Pivot."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import EvaluationError, UsageError
from ..faults import Fault
from ..frames.arrow import ArrowFrame
from ..frames.base import Frame, Rows
from ..frames.kinds import as_frame
from ..frames.objects import to_array
from .arguments import ColumnNames, columns_by_key, names_of, one_of, reject_duplicate_names
from .dispositions import Failures, Rejects
from .key_index import ReferenceIndex
from .keys import Key, key_bytes, run_starts
from .outputs import OutputFrames
from .routing import error_rows
from .union import appended

_REPEATED_KEY_HINT = "aggregate the rows first, so that no set repeats a pivot key"


class Pivot:
    """Turns rows into columns, as SSIS's Pivot does.

    - `set_keys` names the columns that identify a set. Consecutive rows with the same set keys
      produce one output row.
    - `pivot_key` names the column whose value chooses the output columns.
    - `columns` maps each value of the pivot key to a mapping from output columns to input columns,
      as in `{"tea": {"Tea": "Qty"}}`.
    - `passed` names the columns that take the set's first value, or maps output names to them. They
      come first in the output. By default they are all the columns except the pivot key and the
      pivoted values.
    - `ignore_unknown` skips a pivot key value that is not in `columns`, instead of failing its row.
      A row also fails if its pivot key value has already appeared in its set.
    - `on_error` is `"fail"`, `"ignore"` or `"redirect"`. An ignored row contributes no values, and
      a redirected row has `lineage_id` as its `ErrorColumn`.
    """

    def __init__(
        self,
        set_keys: ColumnNames,
        pivot_key: str,
        columns: Mapping[Any, ColumnNames],
        *,
        passed: ColumnNames | None = None,
        ignore_unknown: bool = False,
        on_error: str = "fail",
        lineage_id: int = 0,
    ) -> None:
        by_key = columns_by_key("columns", columns)
        self._set_keys = [Key(name) for name in names_of("set_keys", set_keys)]
        self._pivot_key = pivot_key
        known = ArrowFrame(pa.table({pivot_key: to_array(list(by_key), pivot_key)}))
        self._index = ReferenceIndex(known, {pivot_key: pivot_key}, by_server=False, flags=0)
        self._sources = list(by_key.values())
        self._passed = None if passed is None else names_of("passed", passed)
        self._ignore_unknown = ignore_unknown
        self._on_error = one_of("on_error", on_error, ("fail", "ignore", "redirect"))
        self._lineage_id = lineage_id

    def __call__(self, data: Any) -> OutputFrames:
        """Pivots the frame `data`, and returns its `output` and `errors`."""
        return self._pivot(as_frame(data), 0, is_last=True)[0]

    def start(self) -> Pivoting:
        """Starts a pivot that takes its rows in batches."""
        return Pivoting(self)

    def _pivot(self, frame: Frame, held: int, *, is_last: bool) -> tuple[OutputFrames, Rows]:
        """The result, and the rows to hold for a set that may go on. The first `held` were held."""
        starts = np.arange(len(frame)) == 0
        if self._set_keys:
            columns = [frame.column(key.column, exact=True) for key in self._set_keys]
            starts = run_starts(key_bytes(columns, self._set_keys))
        firsts, sets = np.flatnonzero(starts), np.cumsum(starts) - 1
        keys = self._index.find(frame)
        known = np.flatnonzero(keys >= 0)
        # For each pivot key and set, the first row that has them.
        cells = np.full((len(self._sources), len(firsts)), len(frame))
        np.minimum.at(cells, (keys[known], sets[known]), known)
        repeats = known[cells[keys[known], sets[known]] != known]
        cells[cells == len(frame)] = -1
        rejects = self._rejects(frame, np.flatnonzero(keys[held:] < 0) + held, repeats)
        done = len(firsts) if is_last else max(len(firsts) - 1, 0)
        waiting = np.union1d(firsts[done:], cells[:, done:])
        output = self._rows(frame, firsts[:done], cells[:, :done])
        result = OutputFrames({"Output": output.native}, partial(error_rows, frame, rejects))
        _ = result.errors  # copied now, before the caller can change the rows
        return result, waiting[waiting >= 0]

    def _rejects(self, frame: Frame, unknown: Rows, repeats: Rows) -> Rejects:
        rejects, shown = Rejects(len(frame)), [*(k.column for k in self._set_keys), self._pivot_key]
        unknown = unknown[:0] if self._ignore_unknown else unknown
        for rows, fault, hint in (
            (unknown, Fault.UNKNOWN_PIVOT_KEY, self._index.no_match_hint),
            (repeats, Fault.DUPLICATE_PIVOT_KEY, _REPEATED_KEY_HINT),
        ):
            failures = Failures.of_rows(frame, rows, fault, shown, hint)
            rejects.add(failures, self._on_error, "", self._lineage_id)
        rejects.raise_fatal()
        return rejects

    def _rows(self, frame: Frame, firsts: Rows, cells: Rows) -> Frame:
        passed = self._passed
        if passed is None:
            read = {self._pivot_key, *(old for names in self._sources for old in names.values())}
            passed = {name: name for name in frame.names if name not in read}
        pairs = [(passed, firsts), *zip(self._sources, cells, strict=True)]
        reject_duplicate_names(name for names, _ in pairs for name in names)
        parts = [frame.select(names).take_or_null(rows) for names, rows in pairs if names]
        if not parts:
            return frame.select({}).take(firsts)
        return reduce(lambda ours, theirs: ours.beside(theirs), parts)


class Pivoting:
    """A pivot in progress. It holds only the last set, which the next batch may continue."""

    def __init__(self, pivot: Pivot) -> None:
        self._pivot = pivot
        self._held: Frame | None = None

    def add(self, data: Any) -> OutputFrames:
        """Takes a batch, and returns the sets that it completes and its redirected rows."""
        frame, held = as_frame(data), 0
        if self._held is not None:
            held, names = len(self._held), self._held.names
            frame = appended([self._held, frame.expecting(names)], {}, fill=False)
        try:
            result, waiting = self._pivot._pivot(frame, held, is_last=False)
        except EvaluationError as error:
            raise error.amended(row=error.row - held) from None
        self._held = frame.take(waiting)
        return result

    def finish(self) -> OutputFrames:
        """Returns the last set. Call it after adding at least one batch."""
        if self._held is None:
            raise UsageError("add a batch first, even an empty one", code="no-inputs")
        frame, self._held = self._held, self._held.slice(0, 0)
        return self._pivot._pivot(frame, len(frame), is_last=True)[0]
