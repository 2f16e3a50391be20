"""A flat file as a stream of text fields."""

from __future__ import annotations

import codecs
import re
import sys
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError, show
from ...limits import MAX_RECORD_BYTES
from ..names import counted
from ..oserrors import naming_os_errors
from ..source import Notify, ReadOptions, Source
from ..text.decoding import BLOCK_BYTES, find_codec, row_too_long
from .cutting import Cutter
from .layout import FlatLayout

_LINE_ENDS = {b"\r\n": "CRLF", b"\n": "LF", b"\r": "CR"}
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_TITLE_ROWS = 30  # how far down a header is looked for


class OtherLayoutError(InputError):
    """The file is plainly not laid out as its connection manager says."""


def _as_windows_does(error: UnicodeError) -> tuple[str, int]:
    """Windows reads a code page's unassigned bytes from 80 to 9F as the controls of that number."""
    if isinstance(error, UnicodeDecodeError) and error.encoding == "charmap":
        byte = error.object[error.start]
        if byte < 0xA0:
            return chr(byte), error.start + 1
    raise error


codecs.register_error("ssisexpr.windows", _as_windows_does)


class FlatFile(Source):
    """`wanted` gives the name and the position of each column to read. The rest go unchecked."""

    def __init__(
        self,
        path: str,
        layout: FlatLayout,
        wanted: Mapping[str, int],
        options: ReadOptions,
        notify: Notify,
    ) -> None:
        super().__init__("standard input" if path == "-" else path, options, notify)
        self.schema = pa.schema((name, pa.string()) for name in wanted)
        self._layout = layout
        self._wanted = wanted
        self._line = 1  # of the latest block
        self._rows = pa.array([], pa.binary())  # of the latest block, blank ones too
        self._kept = np.arange(0)
        self._blank_rows = self._short_rows = self._bytes_read = 0
        with naming_os_errors("read", self.name):
            self._file: BinaryIO = sys.stdin.buffer if path == "-" else open(path, "rb")  # noqa: SIM115
            self._size = 0
            if path != "-" and self._file.seekable():
                self._size = self._file.seek(0, 2)
                self._file.seek(0)
        try:
            self._text = self._decoded()
            self._start(next(self._text, b""))
        except BaseException:
            self.close()
            raise

    def _decoded(self) -> Iterator[bytes]:
        decoder = None
        lines = 1
        while True:
            with naming_os_errors("read", self.name):
                raw = self._file.read(BLOCK_BYTES)
            self._bytes_read += len(raw)
            ended = not raw
            if decoder is None:
                codec, raw = self._choose_codec(raw)
                decoder = codecs.getincrementaldecoder(codec)("ssisexpr.windows")
            try:
                text = decoder.decode(raw, ended).encode()
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    lines += error.object[: error.start].count(b"\n")
                message = f"{self.name}, line {lines}: the text is not valid {codec}"
                hint = "that is what its connection says; --encoding names another"
                kind = OtherLayoutError if codec == "utf-16-le" else InputError
                raise kind(message, code="encoding", hint=hint) from None
            lines += text.count(b"\n")
            if ended:
                return
            yield text

    def _choose_codec(self, head: bytes) -> tuple[str, bytes]:
        """The connection's encoding, unless the user or a byte-order mark names another."""
        codec = codecs.lookup(find_codec(self.options.encoding or self._layout.code_page)).name
        for mark, marked in _MARKS.items():
            if head.startswith(mark) and (codec == marked or not self.options.encoding):
                if codec != marked:
                    self.notify(
                        f"{self.name} is read as {marked}, which its first bytes name; --encoding "
                        f"{self._layout.code_page} reads it as SSIS would"
                    )
                return marked, head[len(mark) :]
        if not self.options.encoding and not codec.startswith("utf") and not head.isascii():
            sample = head[: head.rfind(b"\n") + 1] or head
            if sample.decode(errors="ignore").encode() == sample and not sample.isascii():
                self.notify(
                    f"{self.name} looks like UTF-8, but is read as its connection says, in code "
                    f"page {self._layout.code_page}; --encoding utf-8 overrides that"
                )
        return codec, head

    def _start(self, head: bytes) -> None:
        """Settle the row delimiter, and pass over all that stands above the first row."""
        layout = self._layout
        self._row_end = self._find_row_end(head)
        try:
            self._cutter = Cutter(layout, self._row_end)
        except ValueError as error:
            raise InputError(f"cannot read {self.name}: {error}", code="unsupported") from None
        titles = layout.title_rows if self.options.skip_rows is None else self.options.skip_rows
        end = layout.title_delimiter if self.options.skip_rows is None else b"\r\n"
        if end in _LINE_ENDS:
            end = b"\n" if b"\n" in head else b"\r"
        start = 0
        for _ in range(titles):
            while (at := head.find(end, start)) < 0:
                if len(head) - start > MAX_RECORD_BYTES or not (more := next(self._text, b"")):
                    message = f"{self.name} ends within the {counted(titles, 'row')} to be skipped"
                    raise InputError(message, code="flat-file")
                self._line += head.count(b"\n", 0, start)
                head, start = head[start:] + more, 0
            start = at + len(end)
        self._line += head.count(b"\n", 0, start)
        self._head = head[start:]
        self._to_skip = layout.skipped_rows
        if layout.has_header and self.options.header:
            self._to_skip += self._find_header(self._head) + 1
        elif layout.columns[0].delimiter and len(layout.columns) > 1 and self._head.strip():
            self._require_delimiter(self._head)

    def _find_row_end(self, head: bytes) -> bytes:
        """The row delimiter. Git and editors change line ends, so any one stands for another."""
        saved = self._layout.row_delimiter
        if not saved:
            width = sum(column.width for column in self._layout.columns)
            line = re.match(rb"([^\r\n]*)(\r?\n)", head)
            if line and self._length(line[1]) == width:
                return line[2]
            if line and self._length(line[1]) + 2 == width and line[2] == b"\n":
                return b"\n"  # the last column was a CRLF
            return b""
        if mark := self._layout.qualifier:
            head = mark.join(head.split(mark)[::2])  # what is outside qualifiers
        stem = saved.rstrip(b"\r\n")
        if saved[len(stem) :] in _LINE_ENDS and (
            first := re.search(re.escape(stem) + rb"(\r\n|\n|\r(?=.))", head)
        ):
            # A bare LF among CRLFs is text, unless it ends the header.
            ends_header = self._layout.has_header and not self._layout.title_rows
            return first[0] if ends_header or saved not in head or first[1] == b"\r\n" else saved
        if self._layout.has_header and saved not in head and b"\n" in head.strip():
            message = f"{self.name} has no {show(saved.decode())}, with which its rows should end"
            raise OtherLayoutError(message, code="flat-file")
        return saved

    def _length(self, text: bytes) -> int:
        return len(text if self._layout.counts_bytes else text.decode())

    def _find_header(self, head: bytes) -> int:
        """The rows above the header: none, unless the columns' own names stand further down."""
        names = [column.name.strip().casefold() for column in self._layout.columns]
        rows = self._cutter.rows(head + self._row_end, plain=True).rows[:_TITLE_ROWS]
        columns = [self._cutter.revealed(cells).to_pylist() for cells in self._cutter.fields(rows)]
        around = self._layout.qualifier.decode() + '" \t\r'
        table = [
            [(cell or b"").decode(errors="replace").strip(around).casefold() for cell in row]
            for row in zip(*columns, strict=True)
        ]
        names = [name.strip(around) for name in names]
        if not table or table[0] == names:
            return 0
        if names in table and self.options.skip_rows is None:
            above = table.index(names)
            self.notify(
                f"{self.name}: line {self._line + above} is taken as the header, and what is above "
                "it as a title; --skip-rows names another line"
            )
            return above
        if len(names) > 1 and self._layout.columns[0].delimiter and head.strip():
            self._require_delimiter(rows[0].as_py())
        moved = [n for n, cell in zip(names, table[0], strict=True) if n != cell and n in table[0]]
        if moved:
            self.notify(
                f"{self.name}: the header has {show(moved[0])} in another place than its "
                "connection does; columns go by position, as in SSIS"
            )
        return 0

    def _require_delimiter(self, text: bytes) -> None:
        if (delimiter := self._layout.columns[0].delimiter) not in text:
            raise OtherLayoutError(
                f"{self.name}, line {self._line} has no {show(delimiter.decode())}, which its "
                "connection has between columns",
                code="flat-file",
            )

    def _batches(self) -> Iterator[pa.RecordBatch]:
        pending, waiting = b"", bytearray()
        for block in chain([self._head], self._text, [None]):
            if block is not None:
                waiting += block
                if len(waiting) < min(len(pending), MAX_RECORD_BYTES - len(pending)):
                    continue  # a long row is cut again only when the text has doubled
            pending += waiting
            waiting.clear()
            if block is None:
                pending = pending.removesuffix(b"\x1a")  # the end mark of old Windows tools
                if pending and self._row_end and not pending.endswith(self._row_end):
                    pending += self._row_end
            while True:
                plain = self._to_skip > 0
                self._rows, used = self._cutter.rows(pending, plain=plain)
                if plain:
                    skipped = self._rows[: self._to_skip]
                    used = skipped.total_values_length + len(skipped) * len(self._row_end)
                    self._to_skip -= len(skipped)
                elif len(self._rows):
                    yield self._batch()
                self._line += pending.count(self._row_end[-1:] or b"\n", 0, used)
                pending = pending[used:]
                if not plain or self._to_skip:
                    break
            if len(pending) > MAX_RECORD_BYTES:
                raise row_too_long(f"{self.name}, line {self._line}")
        self._finish(pending)

    def _finish(self, rest: bytes) -> None:
        if rest.strip(b"\r\n"):
            open_quote = self._layout.qualifier and rest.count(self._layout.qualifier) % 2
            cause = "a text qualifier is never closed" if open_quote else "the file ends in mid-row"
            start = show(rest[:200].decode(errors="ignore").strip("\r\n").splitlines()[0])
            raise InputError(f"{self.name}, line {self._line}: {cause}: {start}", code="flat-file")
        if self._to_skip:
            self.notify(f"{self.name} ends before its first row")
        if self._blank_rows:
            self.notify(f"{self.name}: skipped {counted(self._blank_rows, 'blank line')}")
        if self._short_rows:
            rows = counted(self._short_rows, "row")
            self.notify(f"{self.name}: {rows} had too few columns; the missing ones are empty")

    def _batch(self) -> pa.RecordBatch:
        rows, layout = self._rows, self._layout
        self._kept = np.arange(len(rows))
        if self._row_end == b"\n" and (returns := pc.ends_with(rows, b"\r")).true_count:
            rows = pc.if_else(returns, pc.binary_slice(rows, 0, -1), rows)
        padded = not layout.columns[0].delimiter.strip(b" ")  # spaces alone can then be a row
        lengths = pc.binary_length(rows if padded else pc.ascii_ltrim(rows.view(pa.string()), " "))
        if len(layout.columns) > 1 and pc.min(lengths).as_py() == 0:
            self._kept = np.flatnonzero(lengths)
            self._blank_rows += len(rows) - len(self._kept)
            rows = rows.take(self._kept)
        self._latest = rows
        fields = list(self._cutter.fields(rows))
        self._short_rows += fields[-1].null_count
        self._refuse_mixed_line_ends(fields[-1])
        columns = [self._text_of(fields[at], at) for at in self._wanted.values()]
        return pa.RecordBatch.from_arrays(
            columns or [pa.nulls(len(rows))], self.schema.names or [""]
        )

    def _refuse_mixed_line_ends(self, last: pa.Array) -> None:
        """Rows that end in a bare LF among CRLFs would vanish into the last column."""
        inner = [column.delimiter for column in self._layout.columns[:-1]]
        if self._row_end != b"\r\n" or not inner or not all(inner):
            return
        for row in np.flatnonzero(pc.match_substring(last, b"\n").fill_null(False)):
            if last[row].as_py().partition(b"\n")[2].count(inner[0]) >= inner.count(inner[0]):
                message = f"{self.place(int(row))} ends in LF, where other lines end in CRLF"
                hint = "give the file one kind of line end"
                raise InputError(message, code="flat-file", hint=hint)

    def _text_of(self, fields: pa.Array, at: int) -> pa.Array:
        column = self._layout.columns[at]
        revealed = self._cutter.revealed(fields)
        if column.qualified:
            text, amiss = self._cutter.unqualified(revealed)
            cause = "has text after its closing qualifier"
        else:
            text, amiss = revealed, -1
            if revealed is not fields:
                amiss = pc.index(pc.not_equal(fields, revealed), True).as_py()
            cause = "is qualified, but its connection says that it is not"
        if amiss >= 0:
            value = show(revealed[amiss].as_py().decode(errors="replace"))
            message = f"{self.place(amiss)}: column {column.name} {cause}: {value}"
            raise InputError(message, code="flat-file")
        try:
            return text.fill_null(b"").cast(pa.string())
        except pa.ArrowInvalid:
            message = f"{self.name}: column {column.name} cuts a character in two"
            hint = "in UTF-8 a width counts bytes"
            raise InputError(message, code="flat-file", hint=hint) from None

    def whole_rows(self, rows: np.ndarray) -> pa.Array:
        """Rows of the latest batch as the file has them."""
        return self._cutter.revealed(self._latest.take(rows)).cast(pa.string())

    def place(self, row: int) -> str:
        before = self._cutter.revealed(self._rows[: self._kept[row]])
        mark = self._row_end[-1:] or b"\n"
        inner = pc.sum(pc.count_substring(before, mark), min_count=0).as_py()
        if not self._row_end and not inner and self._line == 1:
            return f"{self.name}, row {self.rows_read - len(self._kept) + row + 1}"
        return f"{self.name}, line {self._line + inner + len(before) * bool(self._row_end)}"

    @property
    def fraction_read(self) -> float | None:
        return self._bytes_read / self._size if self._size else None

    def close(self) -> None:
        if self.name != "standard input":
            self._file.close()
