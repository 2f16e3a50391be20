"""Cuts a block of a flat file into rows and fields.

Delimiters inside qualified text are first swapped for bytes that UTF-8 never holds. After that
every cut is a plain split, which pyarrow makes for the whole block at once.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .layout import FlatLayout

Positions = NDArray[np.intp]

_SPARE_BYTES = bytes([0xC0, 0xC1, *range(0xF5, 0x100)])


class Cut(NamedTuple):
    rows: pa.Array  # without their row delimiters, and still disguised
    used: int  # the bytes of the block that they take up


class Cutter:
    """`row_end` is the row delimiter that the file turned out to have."""

    def __init__(self, layout: FlatLayout, row_end: bytes) -> None:
        self._layout = layout
        self._row_end = row_end
        inner = [column.delimiter for column in layout.columns[:-1] if column.delimiter]
        self._marks = [mark for mark in dict.fromkeys([*inner, row_end]) if mark]
        firsts = bytes({mark[0] for mark in self._marks}) if layout.qualifier else b""
        if len(firsts) > len(_SPARE_BYTES):
            raise ValueError("it has too many different delimiters")
        self._spare_for = dict(zip(firsts, _SPARE_BYTES, strict=False))
        self._reveal = bytes.maketrans(_SPARE_BYTES[: len(firsts)], firsts)
        self._spares_used: list[int] = []
        self._rows_run_on = bool(inner) and (not layout.short_rows_end or row_end in inner)
        fields = [
            rb"(?>.*?%s)" % re.escape(column.delimiter) if column.delimiter else b""
            for column in layout.columns[:-1]
        ]
        end = re.escape(row_end)
        self._whole_row = re.compile(b"(?:%s)*+(%s.*?)%s" % (end, b"".join(fields), end), re.DOTALL)

    def rows(self, block: bytes, *, plain: bool = False) -> Cut:
        """The whole rows with which `block` starts. `plain` ends one at every row delimiter."""
        if not self._row_end:
            return self._fixed_rows(block)
        block = self._disguised(block)
        rows = pc.split_pattern(pa.array([block], pa.binary()), self._row_end).values
        used = len(block) - len(rows[-1].as_py())
        rows = rows[:-1]
        if self._rows_run_on and not plain and self._any_short(rows):
            found, used = [], 0
            while row := self._whole_row.match(block, used):
                found.append(row[1])
                used = row.end()
            rows = pa.array(found, pa.binary())
        return Cut(rows, used)

    def _any_short(self, rows: pa.Array) -> bool:
        *_, last = self.fields(rows.filter(pc.greater(pc.binary_length(rows), 0)))
        return bool(last.null_count)

    def _fixed_rows(self, block: bytes) -> Cut:
        width = sum(column.width for column in self._layout.columns)
        starts = np.arange(len(block) + 1, dtype=np.int32)
        if not self._layout.counts_bytes and not block.isascii():
            codes = np.frombuffer(block + b" ", np.uint8)
            starts = starts[codes & 0xC0 != 0x80]
        offsets = np.ascontiguousarray(starts[::width])
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(block)]
        return Cut(pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers), int(offsets[-1]))

    def _disguised(self, block: bytes) -> bytes:
        self._spares_used = []
        if not self._layout.qualifier or self._layout.qualifier not in block:
            return block
        codes = np.frombuffer(block, np.uint8).copy()
        edges = np.zeros(len(codes), np.uint8)
        edges[self._qualifiers(block)] = 1
        inside = np.bitwise_xor.accumulate(edges).view(bool)
        for first, spare in self._spare_for.items():
            if (hidden := inside & (codes == first)).any():
                codes[hidden] = spare
                self._spares_used.append(spare)
        return codes.tobytes()

    def _qualifiers(self, block: bytes) -> Positions:
        """Where qualified text opens and closes, in turn. A doubled qualifier does both."""
        codes, mark = np.frombuffer(block, np.uint8), self._layout.qualifier
        if len(mark) == 1:
            found = np.flatnonzero(codes == mark[0])
        else:
            found = np.array([each.start() for each in re.finditer(re.escape(mark), block)])
        starts_field = found == 0
        for delimiter in self._marks:
            before = (
                codes[np.maximum(found - n, 0)] == b for n, b in enumerate(delimiter[::-1], 1)
            )
            starts_field |= np.logical_and.reduce([found >= len(delimiter), *before])
        is_doubled = np.diff(found, prepend=found[0]) == len(mark)
        if (starts_field | is_doubled)[::2].all():
            return found
        # Some stand in the middle of a plain field, as in 5" nail, where they are only text.
        kept: list[int] = []
        for at, (starts, doubles) in enumerate(np.stack([starts_field, is_doubled], 1).tolist()):
            if len(kept) % 2 or starts or (doubles and kept[-1:] == [at - 1]):
                kept.append(at)
        return found[kept]

    def revealed(self, values: pa.Array) -> pa.Array:
        """Rows or fields of the latest block, as the file has them."""
        valid, offsets, data = values.buffers()
        text = data.to_pybytes() if self._spares_used and data else b""
        if not any(spare in text for spare in self._spares_used):
            return values
        buffers = [valid, offsets, pa.py_buffer(text.translate(self._reveal))]
        return pa.Array.from_buffers(values.type, len(values), buffers, offset=values.offset)

    def fields(self, rows: pa.Array) -> Iterator[pa.Array]:
        """Each column's fields, NULL where a row ends before it. The last takes what is left."""
        *columns, last = self._layout.columns
        rest = rows
        for delimiter, alike in groupby(columns, lambda column: column.delimiter):
            run = list(alike)
            if delimiter:
                pieces = pc.split_pattern(rest, delimiter, max_splits=len(run))
                offsets = pieces.offsets.to_numpy()
                counts = np.diff(offsets)
                for at in range(len(run) + 1):
                    absent = counts <= at
                    rest = pieces.values.take(
                        pa.array(offsets[:-1] + at, mask=absent if absent.any() else None)
                    )
                    if at < len(run):
                        yield rest
            else:
                start = 0
                for column in run:
                    yield self._slice(rest, start, start + column.width)
                    start += column.width
                rest = self._slice(rest, start, 1 << 30)
        yield rest if last.delimiter else self._slice(rest, 0, last.width)

    def _slice(self, values: pa.Array, start: int, stop: int) -> pa.Array:
        if self._layout.counts_bytes:
            return pc.binary_slice(values, start, stop)
        return pc.utf8_slice_codeunits(values.view(pa.string()), start, stop).view(pa.binary())

    def unqualified(self, fields: pa.Array) -> tuple[pa.Array, int]:
        """The fields without qualifiers, and the first whose qualifiers are amiss, or -1."""
        mark = self._layout.qualifier
        opens = pc.starts_with(fields, mark).fill_null(False)
        if not opens.true_count:
            return fields, -1
        inside = pc.binary_slice(fields, len(mark), -len(mark))
        amiss = pc.or_(
            pc.invert(pc.ends_with(fields, mark)), pc.less(pc.binary_length(fields), 2 * len(mark))
        )
        if mark in inside.buffers()[2].to_pybytes():
            amiss = pc.or_(
                amiss, pc.match_substring(pc.replace_substring(inside, mark * 2, b""), mark)
            )
            inside = pc.replace_substring(inside, mark * 2, mark)
        first: int = pc.index(pc.and_(opens, amiss), True).as_py()
        return pc.if_else(opens, inside, fields), first
