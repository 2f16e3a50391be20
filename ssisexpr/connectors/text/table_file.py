"""CSV that holds a database's table, and so tells NULL from text.

NULL is an empty field. Empty text and the word NULL are quoted. A row of nothing but NULLs
starts with `""` so that no reader skips it as blank, and it alone ends with CRLF.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from ..._native.delimited import join_lines
from ..address import Address
from ..formatting import as_text, is_text
from ..source import Notify, ReadOptions
from .reader import DelimitedSource
from .writer import DelimitedSink

NULL_WORD = "NULL"
# Two bytes that UTF-8 never has. One makes a field be quoted, and the other ends a row of NULLs.
_QUOTE, _NULL_ROW = b"\xff", b"\xfe"


class TableFileSink(DelimitedSink):
    def __init__(self, name: str, schema: pa.Schema, file: BinaryIO, *, has_header: bool) -> None:
        super().__init__(name, schema, file, ",", 0)
        if not has_header:
            self._held.clear()

    def _rows(self, columns: list[pa.Array]) -> pa.Buffer:
        fields = [_marked(column) for column in columns]
        is_null = columns[0].is_null()
        for column in columns[1:]:
            is_null = pc.and_(is_null, column.is_null())
        if is_null.true_count and is_text(columns[0].type):
            fields[0] = pc.if_else(is_null, _QUOTE, fields[0])
            fields[-1] = pc.if_else(is_null, _NULL_ROW, fields[-1])
        needs_quotes = f'"\r\n\0{self._special}'.encode() + _QUOTE
        lines = join_lines([each.view(pa.string()) for each in fields], ord(","), needs_quotes)
        null_row_end = b"\r" if len(columns) > 1 else b'""\r'
        return pa.py_buffer(
            lines.to_pybytes().replace(_QUOTE, b"").replace(_NULL_ROW, null_row_end)
        )


def _marked(column: pa.Array) -> pa.Array:
    text = as_text(column).cast(pa.binary())
    if not is_text(column.type):
        return text.fill_null(b"")
    # Blanks are quoted too, so that only a row of NULLs is ever blank.
    is_special = pc.match_substring_regex(text, rf"^([ \t]*|{NULL_WORD})$")
    marked = pc.binary_join_element_wise(text, _QUOTE, b"")
    return pc.if_else(is_special, marked, text).fill_null(b"")


class QuotingSource(DelimitedSource):
    """Delimited text with no value made NULL yet, which can say which values were quoted."""

    def __init__(self, address: Address, options: ReadOptions, notify: Notify) -> None:
        super().__init__(address, replace(options, nulls=()), notify)

    def batches(self) -> Iterator[pa.RecordBatch]:
        return (batch for batch in self._batches() if len(batch))

    @property
    def quotes_everything(self) -> bool:
        """Whether the header is in quotes for no reason, so that quotes say nothing of a value."""
        quote = self.options.quote.encode()
        return bool(quote) and self.header_line.startswith(quote) and self.schema.names[0].isalnum()

    @property
    def has_plain_line_ends(self) -> bool:
        return not self.header_line.endswith((b"\r\n", b"\r"))

    def quoted(self, column: int) -> pa.Array:
        """Of each row of the latest batch. The quotes that start a row of NULLs do not count."""
        cut = self._latest.cut
        quoted = cut.quoted(column)
        if column or not self.has_plain_line_ends:
            return quoted
        flags = quoted.to_numpy(zero_copy_only=False)
        null_row = b'""' + b"," * (len(self.schema) - 1) + b"\r"
        is_empty = pc.and_(quoted, pc.equal(self._latest.columns[0], ""))
        for row in pc.indices_nonzero(is_empty).to_pylist():
            flags[row] = not cut.text.startswith(null_row, cut.span(row)[0])
        return pa.array(flags)
