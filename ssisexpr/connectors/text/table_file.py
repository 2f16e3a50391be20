"""CSV that holds a database's table, and so tells NULL from text.

NULL is an empty field. Blank text and the word NULL are quoted. A row of nothing but NULLs
starts with `""` so that no reader skips it as blank, and it alone ends with CRLF.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from ..address import Address
from ..formatting import is_text
from ..source import Notify, ReadOptions
from .reader import DelimitedSource
from .writer import DelimitedSink

NULL_WORD = "NULL"


class TableFileSink(DelimitedSink):
    def __init__(self, name: str, schema: pa.Schema, file: BinaryIO, *, has_header: bool) -> None:
        super().__init__(name, schema, file, ",", 0)
        if not has_header:
            self._held.clear()

    def _rows(self, columns: list[pa.Array]) -> pa.Buffer:
        texts = {number for number, column in enumerate(columns) if is_text(column.type)}
        return self._lines(columns, self._special, texts)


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
