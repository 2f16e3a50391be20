"""Writing Parquet."""

from contextlib import suppress
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ...dtypes.times import is_exact
from ...limits import MIB
from ..address import Address
from ..outputs import Outputs
from ..sink import Sink
from .times import WaitingRows

_ROW_GROUP_BYTES = 16 * MIB


def open_parquet(address: Address, schema: pa.Schema, outputs: Outputs) -> Sink:
    kind = _ExactTimesSink if any(map(is_exact, schema.types)) else ParquetSink
    return kind(str(address), schema, outputs.open_file(address.location))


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
