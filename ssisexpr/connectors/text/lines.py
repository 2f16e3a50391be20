"""The .txt files of term mining: one text or term a line, with no header and no quoting."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from ..address import Address
from ..formatting import concatenated, text_buffers
from ..sink import Sink
from ..source import Notify, ReadOptions, Source
from ..wildcards import open_each
from .decoding import TextFile


def is_lines(address: Address) -> bool:
    return address.kind == "text" and address.ending == ".txt"


def open_lines(address: Address, options: ReadOptions, notify: Notify) -> Source:
    """The lines of a file, or of each that a wildcard matches."""
    return open_each(address, partial(_LinesSource, options=options, notify=notify))


class _LinesSource(Source):
    """An empty line is an empty text, so that a row's number tells its line."""

    schema = pa.schema({"Text": pa.string()})

    def __init__(self, address: Address, options: ReadOptions, notify: Notify) -> None:
        self._file = TextFile(address.location, options.encoding, notify)
        super().__init__(self._file.name, options, notify)
        self._first_line = 1

    def _batches(self) -> Iterator[pa.RecordBatch]:
        lines_read = 0
        for block in self._file.blocks():
            lines = pa.array(block.splitlines(), pa.string())
            skipped = max(0, (self.options.skip_rows or 0) - lines_read)
            self._first_line = 1 + lines_read + skipped
            lines_read += len(lines)
            yield pa.record_batch([lines[skipped:]], schema=self.schema)

    def place(self, row: int) -> str:
        return f"{self.name}, line {self._first_line + row}"

    @property
    def fraction_read(self) -> float | None:
        return self._file.fraction_read

    def close(self) -> None:
        self._file.close()


class LinesSink(Sink):
    """Writes the first column, which is the term."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        super().__init__(name, pa.schema({"Term": pa.string()}))
        self._file = file

    def _write(self, batch: pa.RecordBatch) -> None:
        terms = pc.replace_substring_regex(batch.column(0), "[\r\n]+", " ")
        self._file.write(text_buffers(concatenated(terms, "\n"))[1])
