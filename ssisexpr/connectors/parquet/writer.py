"""Writing Parquet."""

from contextlib import suppress
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ...dtypes.times import is_exact
from ...limits import MIB
from ..sink import Sink
from .times import WaitingRows

_ROW_GROUP_BYTES = 16 * MIB


def open_parquet(name: str, schema: pa.Schema, file: BinaryIO) -> Sink:
    has_exact_times = any(map(is_exact, schema.types))
    return (_ExactTimesSink if has_exact_times else ParquetSink)(name, schema, file)


class ParquetSink(Sink):
    def __init__(self, name: str, schema: pa.Schema, file: BinaryIO) -> None:
        super().__init__(name, schema)
        self._writer = pq.ParquetWriter(file, schema)
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_bytes = 0

    def _write(self, batch: pa.RecordBatch) -> None:
        self._waiting.append(batch)
        self._waiting_bytes += batch.nbytes
        if self._waiting_bytes >= _ROW_GROUP_BYTES:
            self._write_row_group()

    def _write_row_group(self) -> None:
        self._writer.write_table(pa.Table.from_batches(self._waiting))
        self._waiting.clear()
        self._waiting_bytes = 0

    def finish(self) -> None:
        if self._waiting:
            self._write_row_group()
        self._writer.close()

    def release(self) -> None:
        with suppress(OSError, pa.ArrowException):
            self._writer.close()


class _ExactTimesSink(Sink):
    def __init__(self, name: str, schema: pa.Schema, file: BinaryIO) -> None:
        super().__init__(name, schema)
        self._file = file
        self._rows = WaitingRows(schema)

    def _write(self, batch: pa.RecordBatch) -> None:
        self._rows.add(batch)

    def finish(self) -> None:
        stored = ParquetSink(self.name, self._rows.stored_schema(), self._file)
        try:
            for batch in self._rows.stored_batches():
                stored.write(batch)
            stored.finish()
        finally:
            stored.release()

    def release(self) -> None:
        self._rows.close()
