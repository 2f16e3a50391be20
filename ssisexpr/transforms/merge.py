"""Merge and Merge Join, which combine two sorted inputs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError, UsageError, show
from ..frames.arrow import whole
from ..frames.base import Frame, Rows
from ..frames.common_type import common_type, converted
from ..frames.kinds import as_frame
from .dispositions import Names, names_of, one_of
from .keys import Key, as_keys, row_ranks, stable_order
from .union import appended

_SIDES = ("left", "right")


class _OfSortedPair(ABC):
    _keys: list[Key]
    _right_keys: list[str]

    @abstractmethod
    def __call__(self, left: Any, right: Any) -> Any: ...

    def stream(self, left: Iterable[Any], right: Iterable[Any]) -> Iterator[Any]:
        """The result in batches, from two iterables of one or more batches each.

        Only the rows whose keys both inputs have not yet passed are held.
        """
        sources = [map(as_frame, batches) for batches in (left, right)]
        held = [frame for source in sources for frame in islice(source, 1)]
        if len(held) < 2:
            raise UsageError("give each input a batch, even an empty one", code="no-inputs")
        unfinished = [0, 1]
        while unfinished:
            ranks = _sorted_ranks(held, self._keys, self._right_keys)
            reached, behind = min((ranks[side].max(initial=-1), side) for side in unfinished)
            if any(cuts := [np.searchsorted(side, reached) for side in ranks]):
                pairs = list(zip(held, cuts, strict=True))
                yield self(*(frame.take(np.arange(cut)) for frame, cut in pairs))
                held = [frame.take(np.arange(cut, len(frame))) for frame, cut in pairs]
            # Held rows are ranked again each time, so read enough to pay for that.
            batches, wanted = [held[behind]], sum(map(len, held)) // 2
            for batch in sources[behind]:
                batches.append(batch)
                if (wanted := wanted - len(batch)) < 0:
                    break
            else:
                unfinished.remove(behind)
            held[behind] = appended(batches, {}, fill=False)
        yield self(*held)


class Merge(_OfSortedPair):
    """Interleave two frames that are sorted by `keys`: `Merge("Id")(left, right)`.

    Columns are matched as by `union_all`. Among equal keys the left rows come first. An input that
    is not in order is an error.
    """

    def __init__(self, keys: str | Key | Iterable[str | Key], *, fill: bool = False) -> None:
        self._keys = as_keys(keys)
        self._right_keys = [key.column for key in self._keys]
        self._fill = fill

    def __call__(self, left: Any, right: Any) -> Any:
        frames = as_frame(left), as_frame(right)
        both = appended(frames, {}, self._fill)
        ranks = _sorted_ranks(frames, self._keys, self._right_keys)
        return both.take(stable_order(np.concatenate(ranks))).native


class MergeJoin(_OfSortedPair):
    """Join two frames that are sorted by `keys`: `MergeJoin("Id", "left")(left, right)`.

    `how` is "inner", "left" or "full". `right_keys` names the right input's key columns, if they
    differ. NULL keys match each other unless `nulls_equal` is false. Rows come in key order, and
    an input that is not in order is an error.

    `left_columns` and `right_columns` choose the output's columns, as names or as a mapping of
    output names to the input's. By default all are kept, and a right column whose name is taken
    gets " (1)" after it.
    """

    def __init__(
        self,
        keys: str | Key | Iterable[str | Key],
        how: str = "inner",
        *,
        right_keys: str | Sequence[str] | None = None,
        nulls_equal: bool = True,
        left_columns: Names | None = None,
        right_columns: Names | None = None,
    ) -> None:
        self._keys = as_keys(keys)
        self._how = one_of("how", how, ("inner", "left", "full"))
        self._right_keys = [key.column for key in as_keys(right_keys or self._keys)]
        if len(self._right_keys) != len(self._keys):
            raise UsageError("give as many right_keys as keys", code="bad-option")
        self._nulls_equal = nulls_equal
        self._columns = left_columns, right_columns

    def __call__(self, left: Any, right: Any) -> Any:
        frames = as_frame(left), as_frame(right)
        left_ranks, right_ranks = _sorted_ranks(frames, self._keys, self._right_keys)
        first = np.searchsorted(right_ranks, left_ranks, "left")
        matches = np.searchsorted(right_ranks, left_ranks, "right") - first
        for key in () if self._nulls_equal else self._keys:
            matches[np.asarray(frames[0].column(key.column).is_null())] = 0
        rows = self._pairs(first, matches)
        if self._how == "full":
            alone = np.flatnonzero(~np.isin(right_ranks, left_ranks[matches > 0]))
            order = stable_order(np.concatenate([left_ranks[rows[0]], right_ranks[alone]]))
            extra = np.full(len(alone), -1), alone
            rows = [np.concatenate(side)[order] for side in zip(rows, extra, strict=True)]
        parts: list[Frame] = []
        for frame, chosen, side in zip(frames, self._columns, rows, strict=True):
            names = _output_names(frame, chosen, parts[0].names if parts else [])
            parts += [frames[0].adopt(frame.select(names).take_or_null(side))] if names else []
        if not parts:
            return frames[0].like(pa.table({})).native
        return reduce(lambda ours, theirs: ours.beside(theirs), parts).native

    def _pairs(self, first: Rows, matches: Rows) -> list[Rows]:
        """The left and right row of each pair, with -1 for the partner of an unmatched row."""
        counts = matches if self._how == "inner" else np.maximum(matches, 1)
        left = np.repeat(np.arange(len(counts)), counts)
        right = np.arange(len(left)) + (first - (np.cumsum(counts) - counts))[left]
        right[matches[left] == 0] = -1
        return [left, right]


def _sorted_ranks(
    frames: Sequence[Frame], keys: Sequence[Key], right_keys: Sequence[str]
) -> list[Rows]:
    """The ranks of each input's rows in one order over both, once both are known to be sorted."""
    left, right = frames
    columns = []
    for key, right_key in zip(keys, right_keys, strict=True):
        pair, what = (left.column(key.column), right.column(right_key)), f'key "{key.column}"'
        target = common_type([side.type for side in pair], what, any_numbers=True)
        columns.append(pa.chunked_array([whole(converted(side, target, what)) for side in pair]))
    ranks = np.split(row_ranks(columns, keys), [len(left)])
    names = [key.column for key in keys], right_keys
    for side, frame, found, key_names in zip(_SIDES, frames, ranks, names, strict=True):
        for row in np.flatnonzero(np.diff(found) < 0)[:1].tolist():
            before, after = (
                ", ".join(map(show, frame.row(at, key_names).values())) for at in (row, row + 1)
            )
            raise InputError(
                f"the {side} input is not sorted: {after} comes after {before}",
                code="not-sorted",
                hint="put it through Sort first; a database's or a library's text order can differ",
            )
    return ranks


def _output_names(frame: Frame, chosen: Names | None, taken: list[str]) -> dict[str, str]:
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
