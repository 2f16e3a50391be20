"""Inputs that give Python values: sheets, JSON Lines and databases.

A column's type is known only once its last value has been seen. So the input is read to its
end when it is opened, and waits in a temporary file, not in memory.
"""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from ..errors import RefusalError
from ..limits import MIB
from .cell_types import ColumnProfile, to_array
from .oserrors import naming_os_errors
from .source import Notify, ReadOptions, Source

CHUNK_ROWS = 4096
_CHUNK_CELLS = 1_000_000

Item = TypeVar("Item")


class Chunk(NamedTuple):
    """Some rows. A column that is left out is NULL in all of them."""

    numbers: Sequence[int]  # where each row stands in the input
    columns: dict[str, Sequence[Any]]


def in_chunks(rows: Iterable[Item], width: int = 1) -> Iterator[list[Item]]:
    rest = iter(rows)
    while chunk := list(islice(rest, min(CHUNK_ROWS, _CHUNK_CELLS // width + 1))):
        yield chunk


class CellSource(Source):
    """`profiles` has each column, and may grow while `chunks` is read."""

    def __init__(
        self,
        name: str,
        options: ReadOptions,
        notify: Notify,
        profiles: Mapping[str, ColumnProfile],
        chunks: Iterable[Chunk],
        unit: str = "row",
    ) -> None:
        super().__init__(name, options, notify)
        self._unit = unit
        self._chunks = self._rows = 0
        self._numbers: Sequence[int] = ()
        self._spool = SpooledTemporaryFile(16 * MIB)  # noqa: SIM115
        try:
            for chunk in chunks:
                self._keep(chunk, profiles)
        except BaseException:
            self.close()
            raise
        self.schema = pa.schema((name, seen.arrow_type()) for name, seen in profiles.items())

    def _keep(self, chunk: Chunk, profiles: Mapping[str, ColumnProfile]) -> None:
        nulls = self.options.nulls
        for name, values in chunk.columns.items():
            if nulls:  # before typing, so that numbers among "N/A" are still numbers
                values = chunk.columns[name] = [None if v in nulls else v for v in values]
            profiles[name].observe(values)
        with naming_os_errors("write", f"a temporary copy of {self.name}"):
            pickle.dump(chunk, self._spool)
        self._chunks += 1
        self._rows += len(chunk.numbers)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        self._spool.seek(0)
        for _ in range(self._chunks):
            self._numbers, columns = pickle.load(self._spool)
            absent = [None] * len(self._numbers)
            arrays = [self._array(columns.get(field.name, absent), field) for field in self.schema]
            yield pa.RecordBatch.from_arrays(arrays, schema=self.schema)

    def _array(self, values: Sequence[Any], field: pa.Field) -> pa.Array:
        try:
            return to_array(values, field.type, self.options.decimal_point)
        except UnicodeEncodeError as error:
            row = next((at for at, value in enumerate(values) if value == error.object), 0)
            message = f"{self.place(row)}, column {field.name}: the text is not valid Unicode"
            raise RefusalError(message, code="encoding") from None

    def place(self, row: int) -> str:
        return f"{self.name}, {self._unit} {self._numbers[row]}"

    @property
    def fraction_read(self) -> float:
        return self.rows_read / (self._rows or 1)

    def close(self) -> None:
        self._spool.close()
