"""Parquet files. Their columns keep their types."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError
from ..limits import MIB
from .address import Address
from .names import refuse_duplicates
from .oserrors import naming_os_errors
from .sink import Sink
from .source import Notify, ReadOptions, Source

_BATCH_ROWS = 32_768
_BATCH_BYTES = 8 * MIB
_ROW_GROUP_BYTES = 16 * MIB


class ParquetSource(Source):
    def __init__(self, address: Address, options: ReadOptions, notify: Notify) -> None:
        super().__init__(str(address), options, notify)
        self._first_row = 1
        with naming_os_errors("read", self.name):
            self._file = open(address.location, "rb")  # noqa: SIM115
        try:
            with self._naming_damage():
                self._parquet = pq.ParquetFile(
                    self._file, buffer_size=MIB, pre_buffer=False, page_checksum_verification=True
                )
                self.schema = self._parquet.schema_arrow
            if options.nulls:
                self.schema = pa.schema(field.with_nullable(True) for field in self.schema)
            refuse_duplicates(self.schema.names, self.name, "rename one")
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError) as error:
            message = f"{self.name} is not a sound Parquet file: {str(error).strip()}"
            raise InputError(message, code="corrupt-file") from None

    def _batches(self) -> Iterator[pa.RecordBatch]:
        metadata = self._parquet.metadata
        size = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
        rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES * metadata.num_rows // (size + 1)))
        with self._naming_damage():
            for batch in self._parquet.iter_batches(rows, use_threads=False):
                batch.validate(full=True)  # the reader does not check that text is UTF-8
                yield pa.record_batch(batch.columns, schema=self.schema)
                self._first_row += batch.num_rows

    def place(self, row: int) -> str:
        return f"{self.name}, row {self._first_row + row}"

    @property
    def fraction_read(self) -> float:
        return self.rows_read / int(self._parquet.metadata.num_rows or 1)

    def close(self) -> None:
        self._file.close()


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
