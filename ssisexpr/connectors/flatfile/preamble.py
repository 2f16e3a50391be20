"""The preamble above a flat file's first row: titles, the header, and rows to skip."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._native.delimited import Cut, count_lines
from ...errors import InputError, show
from ...limits import MAX_RECORD_BYTES
from ...options import Option
from ..names import counted
from ..source import Notify, ReadOptions
from .layout import LINE_ENDS, FlatLayout, find_row_end, grammar_of

_TITLE_ROWS = 30  # how far down a header is looked for


class OtherLayoutError(InputError):
    """The file is plainly not laid out as its connection manager says."""


class Preamble:
    """Reads `pieces` up to the first row. `head` is what was read from there, from line `line`."""

    def __init__(
        self,
        name: str,
        pieces: Iterator[bytes],
        layout: FlatLayout,
        options: ReadOptions,
        notify: Notify,
    ) -> None:
        self._name = name
        self._pieces = pieces
        self._layout = layout
        self._notify = notify
        self.line = 1
        self.head = next(pieces, b"")
        self.row_end = find_row_end(layout, self.head)
        self._grammar = grammar_of(layout, self.row_end, for_header=True)
        if layout.has_header and self.row_end not in self.head and b"\n" in self.head.strip():
            message = (
                f"{name} does not contain the expected row delimiter, {show(self.row_end.decode())}"
            )
            raise OtherLayoutError(message, code="flat-file")
        if options.skip_rows is None:
            self._skip_titles(layout.title_rows, layout.title_delimiter)
        else:
            self._skip_titles(options.skip_rows, b"\r\n")
        if layout.has_header and options.header:
            above = self._find_header(may_be_lower=options.skip_rows is None)
            self._skip_rows(above + 1 + layout.skipped_rows)
        else:
            if self.head.strip():
                self._require_delimiter(self.head)
            self._skip_rows(layout.skipped_rows)

    def _pass(self, size: int) -> None:
        self.line += count_lines(self.head, size)
        self.head = self.head[size:]

    def _read_more(self) -> bool:
        more = next(self._pieces, b"") if len(self.head) <= MAX_RECORD_BYTES else b""
        self.head += more
        return bool(more)

    def _skip_titles(self, count: int, end: bytes) -> None:
        if end in LINE_ENDS:
            end = b"\n" if b"\n" in self.head else b"\r"
        start = 0
        for _ in range(count):
            while (at := self.head.find(end, start)) < 0:
                self._pass(start)
                start = 0
                if not self._read_more():
                    message = f"{self._name} ends within the {counted(count, 'row')} to be skipped"
                    raise InputError(message, code="flat-file")
            start = at + len(end)
        self._pass(start)

    def _skip_rows(self, count: int) -> None:
        while count:
            cut = Cut(self._grammar, self.head, count)
            self._pass(cut.used)
            count -= cut.rows
            if count and not cut.is_full and not self._read_more():
                last = Cut(self._grammar, self.head + self.row_end, 1) if self.head else None
                if last and not last.rows:
                    return  # what is left makes no row, which reading it will report
                if count > (1 if last else 0):
                    self._notify(f"{self._name} ends before its first row")
                self.head = b""
                return

    def _find_header(self, *, may_be_lower: bool) -> int:
        """The rows above the header: none, unless the columns' own names stand further down."""
        layout = self._layout
        cut = Cut(self._grammar, self.head + self.row_end, _TITLE_ROWS)
        around = layout.qualifier.decode() + '" \t\r'
        names = [column.name.strip(around).casefold() for column in layout.columns]
        columns = [cells.cast("binary").to_pylist() for cells in cut.columns(range(len(names)))]
        table = [
            [cell.decode(errors="replace").strip(around).casefold() for cell in row]
            for row in zip(*columns, strict=True)
        ]
        if (
            not layout.qualifier
            and self.head.startswith(b'"')
            and layout.columns[0].name[:1] != '"'
        ):
            self._notify(
                f"{self._name} has quotes, but its connection has no text qualifier, so they are "
                f"part of the values; {Option('delimiter')} ignores the connection and reads it "
                "as an ordinary delimited file"
            )
        if not table or table[0] == names:
            return 0
        if names in table and may_be_lower:
            above = table.index(names)
            self._notify(
                f"{self._name}: line {self.line + above} is taken as the header, "
                f"and what is above it as a title; {Option('skip_rows')} chooses a different line"
            )
            return above
        header = cut.text[slice(*cut.span(0))]
        if self.head.strip():
            self._require_delimiter(header)
        moved = [n for n, cell in zip(names, table[0], strict=True) if n != cell and n in table[0]]
        if moved:
            self._notify(
                f"{self._name}: the header has {show(moved[0])} in a different position than its "
                "connection does; columns are matched by position, as in SSIS"
            )
        self._note_surplus_names(header)
        return 0

    def _note_surplus_names(self, header: bytes) -> None:
        *inner, last = self._layout.columns
        if not inner or not all(column.delimiter for column in inner):
            return
        delimiter = inner[-1].delimiter
        wider = replace(self._layout, columns=(*inner, replace(last, delimiter=delimiter), last))
        cut = Cut(grammar_of(wider, self.row_end, for_header=True), header + self.row_end, 1)
        if cut.rows and not cut.short_rows:
            surplus = cut.columns([len(inner) + 1])[0][0].as_py()
            self._notify(
                f"{self._name}: the header has more columns than the {len(inner) + 1} of its "
                f"connection; {show(surplus)} and the values below it stay in column {last.name}"
            )

    def _require_delimiter(self, text: bytes) -> None:
        first, *others = self._layout.columns
        if others and first.delimiter not in text:
            raise OtherLayoutError(
                f"{self._name}, line {self.line} does not contain "
                f"{show(first.delimiter.decode())}, the column delimiter of its connection",
                code="flat-file",
            )
