"""How a flat file is laid out, and its grammar, given the line ends that it really has."""

from __future__ import annotations

import re

from ..._native.delimited import Grammar
from ...dataclass import dataclass
from ...dtypes.codepages import UTF8

UTF16 = 1200
LINE_ENDS = (b"\r\n", b"\n", b"\r")


@dataclass(frozen=True)
class FlatColumn:
    name: str
    delimiter: bytes  # empty for a column of fixed width
    width: int
    qualified: bool


@dataclass(frozen=True)
class FlatLayout:
    """Delimiters and the qualifier are in UTF-8, which the file is turned into first."""

    columns: tuple[FlatColumn, ...]
    qualifier: bytes
    code_page: int
    locale: int
    title_rows: int
    title_delimiter: bytes
    has_header: bool
    skipped_rows: int
    short_rows_end: bool  # a row delimiter ends a row even before its last column

    @property
    def row_delimiter(self) -> bytes:
        return self.columns[-1].delimiter

    @property
    def counts_bytes(self) -> bool:
        """Whether widths are in bytes of UTF-8, and not in characters."""
        return self.code_page == UTF8


def find_row_end(layout: FlatLayout, head: bytes) -> bytes:
    """The row delimiter. Git and editors change line ends, so any one stands for another."""
    saved = layout.row_delimiter
    if not saved:
        return _line_end_after_widths(layout, head)
    if (qualifier := layout.qualifier) and qualifier in head:
        head = qualifier.join(head.split(qualifier)[::2])  # what is outside qualifiers
    stem = saved.rstrip(b"\r\n")
    if saved[len(stem) :] in LINE_ENDS and (
        first := re.search(re.escape(stem) + rb"(\r\n|\n|\r(?=.))", head)
    ):
        # A bare LF among CRLFs is text, unless it ends the header.
        ends_header = layout.has_header and not layout.title_rows
        return first[0] if ends_header or saved not in head or first[1] == b"\r\n" else saved
    return saved


def _line_end_after_widths(layout: FlatLayout, head: bytes) -> bytes:
    width = sum(column.width for column in layout.columns)
    if line := re.match(rb"([^\r\n]*)(\r?\n)", head):
        length = len(line[1] if layout.counts_bytes else line[1].decode())
        # In the second case the last column was a CRLF.
        if length == width or (length + 2 == width and line[2] == b"\n"):
            return line[2]
    return b""


def grammar_of(layout: FlatLayout, row_end: bytes, *, for_header: bool = False) -> Grammar:
    """The last column takes what is left of a row. Above the data, every line is a row."""
    *inner, last = layout.columns
    fields = [(column.delimiter, 0 if column.delimiter else column.width) for column in inner]
    fields.append((b"", 0 if last.delimiter else last.width))
    filler = None
    if inner and not for_header:  # where fields are padded, spaces alone can be a row
        filler = [b" "] if inner[0].delimiter.strip(b" ") else []
    delimits_too = any(column.delimiter == row_end for column in inner)
    return Grammar(
        [(*field, column.qualified) for field, column in zip(fields, layout.columns, strict=True)],
        (b"\r\n", b"\n") if row_end == b"\n" else (row_end,),
        layout.qualifier,
        filler=filler,
        short_rows_end=(layout.short_rows_end or for_header) and not delimits_too,
        counts_bytes=layout.counts_bytes,
    )
