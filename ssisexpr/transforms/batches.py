"""Rows that come in batches. Those of dicts may need ever wider types."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO

import pyarrow as pa

from ..errors import ResourceError, show
from ..frames.base import Frame
from ..frames.common_type import common_type, converted
from ..limits import MIB
from .keys import PIECE_ROWS

BATCH_BYTES = 8 * MIB


def batch_rows(row_bytes: int) -> int:
    """How many rows of that size make a batch."""
    return max(1, min(PIECE_ROWS, BATCH_BYTES // (row_bytes + 1)))


def as_table(frame: Frame) -> pa.Table:
    """All the columns of a frame, as Arrow holds them."""
    for name in frame.names:
        frame.position(name)  # refuses a name that two columns have
    if isinstance(frame.native, pa.Table | pa.RecordBatch):
        return pa.table(frame.native)
    return pa.table({name: frame.column(name, exact=True) for name in frame.names})


def widened(schema: pa.Schema | None, other: pa.Schema) -> pa.Schema:
    """A schema that holds the rows of both."""
    if schema is None or schema == other:
        return other
    types: dict[str, list[pa.DataType]] = {}
    for field in [*schema, *other]:
        types.setdefault(field.name, []).append(field.type)
    return pa.schema({n: common_type(found, f"column {show(n)}") for n, found in types.items()})


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The rows in a schema that was `widened` for them."""
    if table.schema == schema:
        return table
    present = set(table.column_names)
    columns = [
        converted(table[field.name], field.type, f"column {show(field.name)}")
        if field.name in present
        else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


@contextmanager
def using_temporary_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot write a temporary file: {error.strerror or error}"
        hint = "set TMPDIR to a folder with room for the rows"
        raise ResourceError(message, code="cannot-write", hint=hint) from None


class Spool:
    """Tables that wait in a temporary file, which only this process can open."""

    def __init__(self) -> None:
        with using_temporary_files():
            self._file = TemporaryFile()  # noqa: SIM115
        self._starts: list[int] = []
        self.close = weakref.finalize(self, _discard, self._file)

    def write(self, table: pa.Table) -> None:
        with using_temporary_files():
            self._starts.append(self._file.seek(0, 2))
            with pa.ipc.new_stream(self._file, table.schema) as writer:
                writer.write_table(table)
            self._file.flush()

    def read(self, number: int) -> pa.Table:
        """One of the tables, counting from 0."""
        self._file.seek(self._starts[number])
        return pa.ipc.open_stream(self._file).read_all()

    def __iter__(self) -> Iterator[pa.Table]:
        return map(self.read, range(len(self._starts)))


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # what could not be written is no longer wanted
        file.close()
