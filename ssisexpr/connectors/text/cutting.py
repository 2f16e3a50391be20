"""A stream of text, cut into batches of columns. CSV and flat files differ only in grammar."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import NamedTuple

import pyarrow as pa

from ..._native.delimited import Cut, Grammar, count_lines
from ...limits import MAX_RECORD_BYTES, MIB
from .decoding import TextFile, row_too_long

# Each column of a batch has a cost of its own, so a wide file needs larger batches.
_NARROW_COLUMNS = 100
_BYTES_PER_COLUMN = 16 * 1024
_MOST_BATCH_BYTES = 32 * MIB


class CutRows(NamedTuple):
    """The whole rows that one cut of the text gave."""

    cut: Cut
    first_line: int
    columns: list[pa.Array]

    def line_at(self, offset: int) -> int:
        return self.first_line + count_lines(self.cut.text, offset)

    def line_of(self, row: int) -> int:
        return self.line_at(self.cut.span(row)[0])


class Cutter:
    """Cuts the `wanted` fields. At the end, `rest` is what made no whole row, from line `line`."""

    def __init__(self, file: TextFile, grammar: Grammar, wanted: Sequence[int], line: int) -> None:
        self._file = file
        self._grammar = grammar
        self._wanted = wanted
        self.line = line
        self.rest = b""

    def batches(self, blocks: Iterable[bytes], row_end: bytes) -> Iterator[CutRows]:
        """The rows of the file's `blocks`. The last is given `row_end` if it has none."""
        batches = self._batches(blocks, row_end)
        # A thread that waits on a pipe would keep a command that has failed from ending.
        return batches if self._file.fraction_read is None else _prefetched(batches)

    def _batches(self, blocks: Iterable[bytes], row_end: bytes) -> Iterator[CutRows]:
        least = min((len(self._wanted) - _NARROW_COLUMNS) * _BYTES_PER_COLUMN, _MOST_BATCH_BYTES)
        waiting: list[bytes] = []
        size = 0
        for block in blocks:
            waiting.append(block)
            size += len(block)
            # A long row is cut again only when the text has doubled.
            if size >= max(least, min(len(self.rest), MAX_RECORD_BYTES - len(self.rest))):
                yield from self._cut(waiting)
                waiting, size = [], 0
        yield from self._cut(waiting)
        self.rest = self.rest.removesuffix(b"\x1a")  # old Windows tools end a file with Ctrl-Z
        if self.rest and not self.rest.endswith(row_end):
            yield from self._cut([row_end])

    def _cut(self, blocks: list[bytes]) -> Iterator[CutRows]:
        self.rest = b"".join([self.rest, *blocks] if self.rest else blocks)
        while self.rest:
            cut = Cut(self._grammar, self.rest)
            rows = CutRows(cut, self.line, cut.columns(self._wanted))
            self.line, self.rest = self.line + cut.lines, self.rest[cut.used :]
            yield rows
            if not cut.is_full:
                break
        if len(self.rest) > MAX_RECORD_BYTES:
            raise row_too_long(f"{self._file.name}, line {self.line}", "a quote may not be closed")


def _prefetched(batches: Iterator[CutRows]) -> Iterator[CutRows]:
    """Makes the next batch on another core while the caller works on this one."""
    context = copy_context()  # for how its messages spell options

    def make_next() -> CutRows | None:
        return context.run(lambda: next(batches, None))

    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(make_next)
        while (rows := coming.result()) is not None:
            coming = worker.submit(make_next)
            yield rows
