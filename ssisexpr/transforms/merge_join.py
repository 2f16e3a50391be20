"""Merge Join."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import RefusalError, UsageError, show
from ..frames.base import Frame, Rows
from ..options import Option
from .arguments import ColumnNames, names_of, one_of
from .batches import batch_rows
from .keys import Key, as_keys, is_null
from .sorted_pair import Side, SortedPair


class _Runs(NamedTuple):
    """The output, as runs that each pair a left row with right rows in turn. Row -1 is none."""

    left: Rows
    first_right: Rows
    ends: Rows  # in the output

    @property
    def size(self) -> int:
        return int(self.ends[-1]) if len(self.ends) else 0

    def pairs(self, start: int, stop: int) -> list[Rows]:
        """The left and the right row of each output row from `start` up to `stop`."""
        if start == stop:
            return [np.arange(0)] * 2
        first, last = np.searchsorted(self.ends, [start + 1, stop])
        ends = self.ends[first : last + 1]
        starts = np.concatenate([self.ends[first - 1 : first] if first else [0], ends[:-1]])
        sizes = ends.clip(max=stop) - starts.clip(start)
        rights = np.repeat(self.first_right[first : last + 1] - starts, sizes)
        return [np.repeat(self.left[first : last + 1], sizes), rights + np.arange(start, stop)]


class MergeJoin:
    """Joins two sorted frames, as SSIS's Merge Join does.

    - `keys` gives the keys that the inputs are sorted by, as for `Sort`.
    - `how` is `"inner"`, `"left"` or `"full"`.
    - `right_keys` names the right input's key columns, if their names differ.
    - `nulls_equal` makes NULL keys match each other. It is SSIS's `TreatNullsAsEqual`.
    - `left_columns` and `right_columns` name the columns to output, or map output names to them. By
      default all columns are kept, and a second `Id` becomes `Id (1)`.

    Rows come out in key order. An input that is not sorted is an error.
    """

    def __init__(
        self,
        keys: str | Key | Iterable[str | Key],
        how: str = "inner",
        *,
        right_keys: str | Sequence[str] | None = None,
        nulls_equal: bool = True,
        left_columns: ColumnNames | None = None,
        right_columns: ColumnNames | None = None,
    ) -> None:
        left = as_keys(keys)
        right = as_keys(right_keys or left)
        if len(right) != len(left):
            raise UsageError(f"give as many {Option('right_keys')} as keys", code="bad-option")
        self._keys = left, [a._replace(column=b.column) for a, b in zip(left, right, strict=True)]
        self._how = one_of("how", how, ("inner", "left", "full"))
        self._nulls_equal = nulls_equal
        self._columns = left_columns, right_columns

    def __call__(self, left: Any, right: Any) -> Any:
        """Returns the joined rows of `left` and `right` as one frame."""
        pair = SortedPair.of_frames([left, right], self._keys)
        runs = self._runs(pair, *_ready(pair))
        return self._joined([side.frame for side in pair.sides], runs.pairs(0, runs.size))

    def stream(self, left: Iterable[Any], right: Iterable[Any]) -> Iterator[Any]:
        """Takes two iterables of one or more batches each, and yields the result in batches.

        Apart from a few batches, it holds only the right input's rows for one key, however many
        output rows that key produces.
        """
        pair = SortedPair.of_batches([left, right], self._keys)
        while True:
            ready = _ready(pair)
            runs, frames = self._runs(pair, *ready), [side.frame for side in pair.sides]
            row_bytes = (getattr(f.native, "nbytes", 0) // (len(f) or 1) for f in frames)
            step = batch_rows(sum(row_bytes))
            if runs.size > 4 * step:  # or else each batch would join their chunks again
                frames = [frame.take(np.arange(len(frame))) for frame in frames]
            # The last round gives a batch even if it is empty, so that the caller gets the columns.
            stop = max(runs.size, 1) if pair.is_finished else runs.size
            for start in range(0, stop, step):
                yield self._joined(frames, runs.pairs(start, min(start + step, runs.size)))
            if pair.is_finished:
                return
            pair.advance(*ready)

    def _runs(self, pair: SortedPair, left_rows: int, right_rows: int) -> _Runs:
        """The output for the first rows of each input."""
        left_ranks, right_ranks = pair.left.ranks[:left_rows], pair.right.ranks
        of_rank = np.bincount(right_ranks, minlength=pair.left.reached + 1)
        matches, first = of_rank[left_ranks], (np.cumsum(of_rank) - of_rank)[left_ranks]
        if not self._nulls_equal:
            for key in pair.left.keys:
                matches[is_null(pair.left.frame.column(key.column))[:left_rows]] = 0
        is_matched, left = matches > 0, np.arange(left_rows)
        if self._how == "inner":
            return _Runs(left, first, np.cumsum(matches))
        first, sizes = np.where(is_matched, first, -1), matches.clip(1)
        if self._how == "full":
            is_taken = np.zeros(len(of_rank), bool)
            is_taken[left_ranks[is_matched]] = True
            alone = np.flatnonzero(~is_taken[right_ranks[:right_rows]])
            places = np.searchsorted(left_ranks, right_ranks[alone], "right")
            left, first = np.insert(left, places, -1), np.insert(first, places, alone)
            sizes = np.insert(sizes, places, 1)
        return _Runs(left, first, np.cumsum(sizes))

    def _joined(self, frames: Sequence[Frame], rows: Sequence[Rows]) -> Any:
        parts: list[Frame] = []
        for frame, chosen, side in zip(frames, self._columns, rows, strict=True):
            names = _output_names(frame, chosen, parts[0].names if parts else [])
            if names:
                parts.append(frames[0].adopt(frame.select(names).take_or_null(side)))
        if not parts:
            return frames[0].like(pa.table({})).native
        return reduce(lambda ours, theirs: ours.beside(theirs), parts).native


def _ready(pair: SortedPair) -> tuple[int, int]:
    """How many rows of each input no later row can affect, once both are known to be sorted.

    An unfinished input keeps its last row, for the next one to be checked against.
    """
    left, right = pair.sides
    _check_order("left", left)
    _check_order("right", right)
    limit = np.iinfo(np.int64).max if right.is_finished else right.reached
    left_rows = int(np.searchsorted(left.ranks if left.is_finished else left.ranks[:-1], limit))
    if left_rows < len(left.ranks):
        limit = min(limit, left.ranks[left_rows])
    elif not left.is_finished:
        limit = -1
    return left_rows, int(np.searchsorted(right.ranks, limit))


def _check_order(name: str, side: Side) -> None:
    if (row := pc.index(pc.less(side.bytes[1:], side.bytes[:-1]), True).as_py()) >= 0:
        columns = [key.column for key in side.keys]
        before, after = (
            ", ".join(map(show, side.frame.row(at, columns).values())) for at in (row, row + 1)
        )
        raise RefusalError(
            f"the {name} input is not sorted: {after} comes after {before}",
            code="not-sorted",
            hint="put it through Sort first; a database's or a library's text order can differ",
        )


def _output_names(frame: Frame, chosen: ColumnNames | None, taken: list[str]) -> dict[str, str]:
    if isinstance(chosen, Mapping):
        if clashes := [name for name in chosen if name in taken]:
            message = f'both inputs give an output column "{clashes[0]}"'
            raise UsageError(message, code="duplicate-column")
        return dict(chosen)
    names: dict[str, str] = {}
    for source in frame.names if chosen is None else names_of("columns", chosen):
        name, number = source, 0
        while name in taken or name in names:
            number += 1
            name = f"{source} ({number})"
        names[name] = source
    return names
