"""Merge."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .keys import Key, as_keys
from .sorted_pair import SortedPair
from .union import appended


class Merge:
    """Interleaves two sorted frames, as SSIS's Merge does.

    - `keys` gives the sort keys, as for `Sort`.
    - `fill` makes a column NULL in the input that lacks it. Columns are matched as by `union_all`.

    Each step takes whichever input's next row has the smaller key, or the left row in a tie. The
    result is therefore sorted if the inputs are.
    """

    def __init__(self, keys: str | Key | Iterable[str | Key], *, fill: bool = False) -> None:
        self._keys = [as_keys(keys)] * 2
        self._fill = fill

    def __call__(self, left: Any, right: Any) -> Any:
        """Returns the rows of `left` and `right`, merged into one frame."""
        return self._merged(SortedPair.of_frames([left, right], self._keys))[0]

    def stream(self, left: Iterable[Any], right: Iterable[Any]) -> Iterator[Any]:
        """Takes two iterables of one or more batches each, and yields the result in batches."""
        pair = SortedPair.of_batches([left, right], self._keys)
        while not pair.is_finished:
            rows, passed = self._merged(pair)
            if any(passed):
                yield rows
            pair.advance(*passed)
        yield self._merged(pair)[0]

    def _merged(self, pair: SortedPair) -> tuple[Any, list[int]]:
        """The rows that come before an input must be read again, and how many are from each."""
        left, right = pair.sides
        passed = [len(left.ranks), len(right.ranks)]
        if not right.is_finished:
            passed[0] = int(np.searchsorted(left.ranks, right.reached, "right"))
        if not left.is_finished:
            passed[1] = int(np.searchsorted(right.ranks, left.reached, "left"))
        parts = [side.frame.slice(0, rows) for side, rows in zip(pair.sides, passed, strict=True)]
        ranks = np.concatenate([left.ranks[: passed[0]], right.ranks[: passed[1]]])
        return appended(parts, {}, self._fill).take(np.argsort(ranks, kind="stable")).native, passed
