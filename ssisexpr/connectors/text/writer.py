"""Writing CSV: UTF-8, LF line ends, and quotes only where they are needed."""

from collections.abc import Container
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

import pyarrow as pa

from ..._native.delimited import join_lines
from ...limits import MIB
from ..address import Address
from ..formatting import as_text
from ..names import is_blank
from ..outputs import Outputs
from ..sink import Sink, output_name
from ..staging import is_stream
from .dialect import TAB_ENDINGS
from .layout import DELIMITERS, SEP_LINE

_HELD_BYTES = 8 * MIB  # for a stream, which cannot take back what it was given


def open_delimited(address: Address, schema: pa.Schema, outputs: Outputs) -> Sink:
    streams = address.location == "-" or is_stream(address.location)
    delimiter = "\t" if address.ending in TAB_ENDINGS else ","
    file = outputs.open_file(address.location)
    return DelimitedSink(
        output_name(address), schema, file, delimiter, _HELD_BYTES if streams else 0
    )


class DelimitedSink(Sink):
    """The first `held_bytes` wait for `finish`, so that a short run that fails prints nothing."""

    def __init__(
        self, name: str, schema: pa.Schema, file: BinaryIO, delimiter: str, held_bytes: int
    ) -> None:
        super().__init__(name, schema)
        self._file = file
        self._delimiter = delimiter
        self._room = held_bytes
        # Where only the text could show a reader the delimiter, every usual one is quoted.
        any_delimiter = "".join(DELIMITERS)
        self._special = any_delimiter if len(schema) == 1 else delimiter
        self._held = [self._header(any_delimiter)]
        # A batch is formatted on another core while the caller makes the next.
        self._formatter = ThreadPoolExecutor(1)
        self._formatting: Future[pa.Buffer] | None = None

    def _header(self, any_delimiter: str) -> pa.Buffer:
        names = self.schema.names
        self.refuse_names(is_blank, "it would read back as a column with no name")
        self.refuse_names(lambda name: "\0" in name, "a NUL there would read back as UTF-16")
        if len(names) == 1:
            cause = "it would read back as the line that names the delimiter"
            self.refuse_names(lambda name: bool(SEP_LINE.fullmatch(f"{name}\n".encode())), cause)
        # Outside quotes, these would read back as a byte-order mark and as part of the delimiter.
        special = any_delimiter
        if names[0].startswith("\ufeff"):
            special += "\ufeff"
        if len(names) > 1 and all(name.startswith(" ") for name in names[1:]):
            special += " "
        return self._lines([pa.array([name]) for name in names], special)

    def _write(self, batch: pa.RecordBatch) -> None:
        earlier = self._formatting
        self._formatting = self._formatter.submit(self._rows, batch.columns)
        if earlier is not None:
            self._held.append(earlier.result())
            self._room -= len(self._held[-1])
        if self._room < 0:
            self._file.writelines(self._held)
            self._held.clear()

    def finish(self) -> None:
        if self._formatting is not None:
            self._held.append(self._formatting.result())
        self._file.writelines(self._held)

    def release(self) -> None:
        self._formatter.shutdown()

    def _rows(self, columns: list[pa.Array]) -> pa.Buffer:
        return self._lines(columns, self._special)

    def _lines(
        self, columns: list[pa.Array], special: str, tell_null: Container[int] = ()
    ) -> pa.Buffer:
        texts = [as_text(column) for column in columns]
        return join_lines(texts, ord(self._delimiter), f'"\r\n\0{special}'.encode(), tell_null)
