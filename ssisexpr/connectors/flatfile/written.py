"""A file that a Flat File Destination wrote, cut so that it can be compared with other rows.

Such a file cannot always be read back, since nothing in a value is escaped. So the rows that it is
compared with are written the same way, and both are cut by one rule.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import chain, groupby, islice

import pyarrow as pa
import pyarrow.compute as pc

from ...errors import show
from ...limits import MAX_RECORD_BYTES
from ..names import counted
from ..source import Notify, ReadOptions, Source
from ..text.decoding import TextFile, row_too_long
from .preamble import OtherLayoutError
from .writer import RowWriter

_TITLE_ROWS = 30  # how far down the names are looked for
_BATCH_ROWS = 1 << 14


class WrittenFile(Source):
    """Give `fields_of` all the other rows before reading. LF and CRLF count as the same."""

    def __init__(
        self, path: str, writer: RowWriter, header: str, options: ReadOptions, notify: Notify
    ) -> None:
        layout = writer.layout
        self._file = TextFile(path, options.encoding, notify, layout.code_page)
        super().__init__(self._file.name, ReadOptions(), notify)
        self.schema = pa.schema((column.name, pa.string()) for column in layout.columns)
        self.locale = writer.locale
        self._writer = writer
        self._end = layout.row_delimiter.decode().replace("\r\n", "\n")
        # Of the other rows that hold a row delimiter: their hashes, and by the hash of each first
        # line, how many lines they have.
        self._spanning: set[int] = set()
        self._line_counts: dict[int, set[int]] = {}
        try:
            self._lines = self._read_lines(self._past_header(header))
            if layout.has_header and options.header:
                self._skip_names()
        except BaseException:
            self.close()
            raise

    def fields_of(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Other rows, as they would be read from the file."""
        rows = self._writer.rows(batch)
        if self._end:
            rows = pc.replace_substring(rows, "\r\n", "\n")
            rows = pc.utf8_slice_codeunits(rows, 0, -len(self._end))
            for row in rows.filter(pc.match_substring(rows, self._end)).to_pylist():
                first, *rest = row.split(self._end)
                self._spanning.add(hash(row))
                self._line_counts.setdefault(hash(first), set()).add(1 + len(rest))
        return self._cut(rows)

    def _past_header(self, header: str) -> Iterator[str]:
        """The text after the destination's Header, whose own text may change from run to run."""
        pieces = (piece.decode() for piece in self._file.pieces())
        *top, rest = next(pieces, "").split("\n", header.count("\n") + 1 if header else 0)
        found = "\n".join(line.removesuffix("\r") for line in top)
        if found != header.replace("\r\n", "\n"):
            self.notify(
                f"{self.name} has the header {show(found)}, but this run would write {show(header)}"
            )
        return chain([rest], pieces)

    def _read_lines(self, pieces: Iterator[str]) -> Iterator[str]:
        layout, rest = self._writer.layout, ""
        width = sum(column.width for column in layout.columns)
        codec, size = ("utf-8", width) if layout.counts_bytes else ("utf-16-le", 2 * width)
        for piece in pieces:
            if self._end:
                *lines, rest = (rest + piece).replace("\r\n", "\n").split(self._end)
            else:
                units = (rest + piece).encode(codec)
                cuts = (units[at : at + size] for at in range(0, len(units) + 1, size))
                *lines, rest = (cut.decode(codec, "replace") for cut in cuts)
            yield from lines
            if len(rest) > MAX_RECORD_BYTES:
                raise row_too_long(self.name)
        if rest.strip("\r\n"):
            yield rest

    def _skip_names(self) -> None:
        wanted = self._folded(self._writer.names().replace("\r\n", "\n").removesuffix(self._end))
        for above, line in enumerate(islice(self._lines, _TITLE_ROWS)):
            if self._folded(line) == wanted:
                if above:
                    self.notify(f"{self.name}: skipped {counted(above, 'line')} above the header")
                return
        message = f"{self.name} lacks the header row that its connection would have written"
        raise OtherLayoutError(message, code="flat-file")

    def _folded(self, names: str) -> str:
        return "".join(names.replace(self._writer.layout.qualifier.decode(), "").casefold().split())

    def _rows(self) -> Iterator[str]:
        """The lines, joined again where that gives one of the other rows."""
        ahead: deque[str] = deque()
        while (row := ahead.popleft() if ahead else next(self._lines, None)) is not None:
            for count in self._line_counts.get(hash(row), ()):
                ahead += islice(self._lines, max(count - 1 - len(ahead), 0))
                whole = self._end.join([row, *islice(ahead, count - 1)])
                if hash(whole) in self._spanning:
                    row, ahead = whole, deque(islice(ahead, count - 1, None))
                    break
            if row or len(self.schema) == 1:
                yield row

    def _batches(self) -> Iterator[pa.RecordBatch]:
        rows = self._rows()
        while some := list(islice(rows, _BATCH_ROWS)):
            yield self._cut(pa.array(some, pa.string()))

    def _cut(self, rest: pa.Array) -> pa.RecordBatch:
        """Surplus delimiters stay in the last field, and a field that a row lacks is NULL."""
        layout, fields = self._writer.layout, []
        for delimiter, run in groupby(layout.columns[:-1], lambda column: column.delimiter):
            widths = [column.width for column in run]
            if delimiter:
                parts = pc.split_pattern(rest, delimiter.decode(), max_splits=len(widths))
                parts = pc.list_slice(parts, 0, len(widths) + 1, return_fixed_size_list=True)
                *some, rest = (pc.list_element(parts, at) for at in range(len(widths) + 1))
                fields += some
                continue
            for width in widths:
                fields.append(pc.utf8_slice_codeunits(rest, 0, width))
                rest = pc.utf8_slice_codeunits(rest, width)
        fields.append(rest)
        qualifier = layout.qualifier.decode()
        for at in (at for at, column in enumerate(layout.columns) if column.qualified):
            text = fields[at]
            is_wrapped = pc.and_(pc.starts_with(text, qualifier), pc.ends_with(text, qualifier))
            inner = pc.utf8_slice_codeunits(text, len(qualifier), -len(qualifier))
            fields[at] = pc.if_else(is_wrapped, inner, text)
        return pa.record_batch(fields, schema=self.schema)

    def place(self, row: int) -> str:
        return self.name

    @property
    def fraction_read(self) -> float | None:
        return self._file.fraction_read

    def close(self) -> None:
        self._file.close()
