"""What Merge and Merge Join share: reading two inputs side by side, in the order of their keys."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from .._native.keys import merge_ranks
from ..errors import UsageError, show
from ..frames.base import Column, Frame, Rows
from ..frames.common_type import common_type, converted
from ..frames.kinds import as_frame
from .keys import Key, key_bytes
from .union import appended


class Side:
    """The rows of one input that have been read and not yet passed on."""

    def __init__(self, first: Frame, rest: Iterator[Frame] | None, keys: Sequence[Key]) -> None:
        self.frame, self.keys, self._rest = first, keys, rest
        self.bytes = pa.array([], pa.large_binary())  # of the rows' keys
        self.ranks: Rows  # in one order over both inputs
        self._types: list[pa.DataType] = []

    @property
    def is_finished(self) -> bool:
        return self._rest is None

    @property
    def reached(self) -> int:
        """The rank of the last row read."""
        return int(self.ranks[-1]) if len(self.ranks) else -1

    def read(self, rows: int) -> None:
        """Read more than so many rows, or all that are left."""
        batches = [self.frame]
        for batch in self._rest or ():
            batches.append(batch)
            if (rows := rows - len(batch)) < 0:
                break
        else:
            self._rest = None
        self.frame = appended([batch.expecting(self.frame.names) for batch in batches], {}, False)

    def drop(self, rows: int) -> None:
        self.frame, self.bytes = self.frame.slice(rows, len(self.frame)), self.bytes[rows:]

    def make_bytes(self, columns: list[Column], types: list[pa.DataType]) -> None:
        """Give `bytes` to the rows that lack them, from their key columns in these types."""
        kept = self.bytes if types == self._types else self.bytes[:0]
        self._types = types
        if len(kept) < len(self.frame):
            new = [
                converted(column[len(kept) :], kind, f"key {show(key.column)}")
                for key, column, kind in zip(self.keys, columns, types, strict=True)
            ]
            kept = pa.concat_arrays([kept, key_bytes(new, self.keys, ordered=True)])
        self.bytes = kept


class SortedPair:
    def __init__(self, left: Side, right: Side) -> None:
        self.left, self.right = self.sides = left, right
        self._rank()

    @classmethod
    def of_frames(cls, inputs: Sequence[Any], keys: Sequence[Sequence[Key]]) -> SortedPair:
        pairs = zip(inputs, keys, strict=True)
        return cls(*(Side(as_frame(data), None, own) for data, own in pairs))

    @classmethod
    def of_batches(
        cls, inputs: Sequence[Iterable[Any]], keys: Sequence[Sequence[Key]]
    ) -> SortedPair:
        sides = []
        for batches, own in zip(inputs, keys, strict=True):
            frames = map(as_frame, batches)
            if (first := next(frames, None)) is None:
                raise UsageError("give each input a batch, even an empty one", code="no-inputs")
            sides.append(Side(first, frames, own))
        return cls(*sides)

    @property
    def is_finished(self) -> bool:
        return all(side.is_finished for side in self.sides)

    def advance(self, *passed: int) -> None:
        """Drop so many rows of each input, and read on in the one that is behind."""
        behind = min((side for side in self.sides if not side.is_finished), key=lambda s: s.reached)
        for side, rows in zip(self.sides, passed, strict=True):
            side.drop(rows)
        # Held rows are ranked again each time, so read enough to pay for that.
        behind.read(sum(len(side.frame) for side in self.sides) // 2)
        self._rank()

    def _rank(self) -> None:
        columns = [
            [side.frame.column(key.column, exact=True) for key in side.keys] for side in self.sides
        ]
        types = [
            common_type([ours.type, theirs.type], f"key {show(key.column)}", any_numbers=True)
            for key, ours, theirs in zip(self.left.keys, *columns, strict=True)
        ]
        for side, own in zip(self.sides, columns, strict=True):
            side.make_bytes(own, types)
        self.left.ranks, self.right.ranks = merge_ranks(self.left.bytes, self.right.bytes)
