"""The grammar of delimited text.

pyarrow splits fields fast, but it lets an unclosed quote swallow the rest of a file, reads
`"Big" Al` as `Big Al`, and keeps no line numbers. So it is handed only whole records that
this grammar has passed, and the grammar says where a record stands when one is at fault.
"""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..._native.quoting import check_quotes
from ..formatting import text_buffers


class Dialect:
    """A delimiter and a quote, each one ASCII character or "" for none.

    With `spaced`, a space after a delimiter belongs to the delimiter.
    """

    def __init__(self, delimiter: str, quote: str, spaced: bool = False) -> None:
        self.delimiter = delimiter
        self.quote = quote
        self.spaced = spaced
        # No delimiter or quote is spelt as a byte that UTF-8 never holds.
        self._codes = ord(delimiter or "\xff"), ord(quote or "\xff")
        d, q = (rf"\x{code:02x}" for code in self._codes)
        self._separator = bytes(self._codes[:1])
        space = " ?" if spaced else ""
        # These take any text: a field with a stray quote is read as it stands.
        quoted = rf"{q}[^{q}]*(?:{q}{q}[^{q}]*)*{q}(?![^{d}\r\n])"
        any_field = rf"(?:{space}{quoted}|[^{d}\r\n]*)"
        self._record = re.compile(
            rf"(?=[\s\S]){any_field}(?:{d}{any_field})*(?:\r\n?|\n|\Z)".encode()
        )
        self._field = re.compile(rf"{d}{space}(?:({quoted})|([^{d}\r\n]*))".encode())
        self._blank = re.compile(rf"[{d} \t\r\n]*".encode())

    def end_of_records(self, text: bytes) -> int:
        """The length of the whole, well-quoted records with which `text`, whole lines, starts."""
        return check_quotes(text, *self._codes, self.spaced)[0]

    def ends_inside_quotes(self, text: bytes) -> bool:
        """Whether `text` is the start of one record, which more text could complete."""
        return check_quotes(text, *self._codes, self.spaced) == (0, True)

    def records(self, text: bytes) -> Iterator[re.Match[bytes]]:
        """Each record with its line end, blank ones too."""
        return self._record.finditer(text)

    def is_blank(self, record: bytes) -> bool:
        """Whether the record has only delimiters and spaces. A quoted empty field is a value."""
        return self._blank.fullmatch(record) is not None

    def fields(self, record: bytes) -> list[str]:
        quote = self.quote
        return [
            quoted[1:-1].decode().replace(quote * 2, quote) if quoted else plain.decode()
            for quoted, plain in self._field.findall(self._separator + record)
        ]

    def without_spaces(self, record: bytes) -> bytes:
        """The record with no space after its delimiters."""
        fields = self._field.findall(self._separator + record)
        return self._separator.join(quoted or plain for quoted, plain in fields) + b"\n"


def blank_rows(columns: list[pa.Array]) -> NDArray[np.bool_]:
    """For each row, whether every one of these text columns is empty or spaces."""
    rows = np.arange(len(columns[0]))
    # Most rows are cleared by the first bytes of their fields.
    for column in columns:
        offsets, data = text_buffers(column)
        if data and len(rows):
            starts = offsets.take(rows)
            firsts = np.frombuffer(data, np.uint8).take(starts, mode="clip")
            rows = rows[(firsts <= ord(" ")) | (starts == offsets.take(rows + 1))]
    for column in columns:
        if len(rows):
            rows = rows[pc.binary_length(pc.ascii_ltrim(column.take(rows), " \t")).to_numpy() == 0]
    blank = np.zeros(len(columns[0]), bool)
    blank[rows] = True
    return blank
