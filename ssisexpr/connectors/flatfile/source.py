"""A flat file as a stream of text fields."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._native.delimited import count_lines
from ...errors import InputError, show
from ..names import counted
from ..source import Notify, ReadOptions, Source
from ..text.cutting import CutRows, Cutter
from ..text.decoding import TextFile
from .layout import FlatLayout, grammar_of
from .preamble import OtherLayoutError, Preamble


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
        self._file = TextFile(path, options.encoding, notify, layout.code_page)
        super().__init__(self._file.name, options, notify)
        self.schema = pa.schema((name, pa.string()) for name in wanted)
        self._layout = layout
        self._wanted = list(wanted.values())
        pieces = self._file.pieces()
        try:
            preamble = Preamble(self.name, pieces, layout, options, notify)
        except BaseException as error:
            self.close()
            is_utf16 = self._file.codec == "utf-16-le"
            if is_utf16 and isinstance(error, InputError) and error.code == "encoding":
                raise error.converted(OtherLayoutError, level=error.level) from None
            raise
        self._row_end = preamble.row_end
        self._text = chain([preamble.head], pieces)
        grammar = grammar_of(layout, self._row_end)
        self._cutter = Cutter(self._file, grammar, self._wanted, preamble.line)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        blank_rows = short_rows = self._rows_before = 0
        for rows in self._cutter.batches(self._text, self._row_end):
            self._latest, cut = rows, rows.cut
            self._check_rows(rows)
            self._check_fields(rows)
            blank_rows += cut.blank_rows
            short_rows += cut.short_rows
            yield pa.RecordBatch.from_arrays(
                rows.columns or [pa.nulls(cut.rows)], self.schema.names or [""]
            )
            self._rows_before += cut.rows
        self._refuse_unfinished_row(self._cutter.rest)
        if blank_rows:
            self.notify(f"{self.name}: skipped {counted(blank_rows, 'blank line')}")
        if short_rows:
            short = counted(short_rows, "row")
            self.notify(f"{self.name}: {short} had too few columns; the missing ones are empty")

    def _check_rows(self, rows: CutRows) -> None:
        cut = rows.cut
        if cut.overlong:
            message = f"{self.name}, line {rows.line_at(cut.used)} is longer than its columns"
            raise InputError(message, code="flat-file")
        inner = [column.delimiter for column in self._layout.columns[:-1]]
        if self._row_end != b"\r\n" or not inner or not all(inner):
            return
        if count_lines(cut.text, cut.used) == cut.rows + cut.blank_rows:
            return
        # Rows that end in a bare LF among CRLFs would vanish into the last column.
        [last] = cut.columns([len(inner)])
        for row in map(int, np.flatnonzero(pc.match_substring(last, "\n"))):
            text, whole = last[row].as_py().encode(), cut.text[slice(*cut.span(row))]
            qualifier = self._layout.qualifier
            as_qualified = qualifier + text.replace(qualifier, qualifier * 2) + qualifier
            is_qualified = bool(qualifier) and whole.endswith(as_qualified)
            swallowed = text.partition(b"\n")[2]
            if not is_qualified and swallowed.count(inner[0]) >= inner.count(inner[0]):
                message = f"{self.place(row)} ends in LF, where other lines end in CRLF"
                hint = "convert the file to one kind of line ending"
                raise InputError(message, code="flat-file", hint=hint)

    def _check_fields(self, rows: CutRows) -> None:
        columns = self._layout.columns
        if misquoted := rows.cut.first_misquoted(self._wanted):
            row, at = misquoted
            value = show(rows.columns[self._wanted.index(at)][row].as_py())
            cause = f"column {columns[at].name} has text after its closing qualifier"
            raise InputError(f"{self.place(row)}: {cause}: {value}", code="flat-file")
        if self._layout.counts_bytes and not all(column.delimiter for column in columns):
            for at, texts in zip(self._wanted, rows.columns, strict=True):
                try:
                    texts.validate(full=True)
                except pa.ArrowInvalid:
                    message = (
                        f"{self.name}: column {columns[at].name} ends in the middle of a character"
                    )
                    hint = "in UTF-8, column widths count bytes"
                    raise InputError(message, code="flat-file", hint=hint) from None

    def _refuse_unfinished_row(self, rest: bytes) -> None:
        if rest.strip(b"\r\n"):
            open_quote = self._layout.qualifier and rest.count(self._layout.qualifier) % 2
            cause = (
                "a text qualifier is never closed"
                if open_quote
                else "the file ends in the middle of a row"
            )
            start = show(rest.lstrip(b"\r\n")[:200].splitlines()[0].decode(errors="ignore"))
            message = f"{self.name}, line {self._cutter.line}: {cause}: {start}"
            raise InputError(message, code="flat-file")

    def whole_rows(self, rows: np.ndarray) -> pa.Array:
        """Rows of the latest batch as the file has them."""
        [whole] = self._latest.cut.columns([len(self._layout.columns)])
        return whole.take(rows)

    def place(self, row: int) -> str:
        line = self._latest.line_of(row)
        if line == 1 and not self._row_end.endswith((b"\n", b"\r")):
            return f"{self.name}, row {self._rows_before + row + 1}"
        return f"{self.name}, line {line}"

    @property
    def fraction_read(self) -> float | None:
        return self._file.fraction_read

    def close(self) -> None:
        self._file.close()
