"""Reading Parquet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import InputError, show
from ..address import Address
from ..names import number_repeats
from ..oserrors import naming_os_errors
from ..source import Notify, ReadOptions, Source
from . import int96
from .batching import coalesced, safe_steps
from .times import as_read, read_times

_BUFFER_BYTES = 64 * 1024  # for each column


class ParquetSource(Source):
    def __init__(self, address: Address, options: ReadOptions, notify: Notify) -> None:
        super().__init__(str(address), options, notify)
        self._first_row = 1
        self._metadata: pq.FileMetaData | None = None
        with naming_os_errors("read", self.name):
            self._file = open(address.location, "rb")  # noqa: SIM115
        try:
            with self._naming_damage():
                self._parquet = self._open()
                self._metadata = self._parquet.metadata
                self.schema = self._find_schema()
        except BaseException:
            self.close()
            raise

    def _open(self, **options: Any) -> pq.ParquetFile:
        return pq.ParquetFile(
            self._file,
            metadata=self._metadata,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
            **options,
        )

    def _find_schema(self) -> pa.Schema:
        stored = self._parquet.schema_arrow
        names = number_repeats(stored.names, self.name, self.notify)
        fields = [as_read(field).with_name(name) for field, name in zip(stored, names, strict=True)]
        self._marked = [at for at, field in enumerate(fields) if field.type != stored[at].type]
        self._retyped = {}  # the leaves of each INT96 column that nanoseconds cannot hold
        for at, leaves in int96.leaves_by_column(self._parquet).items():
            groups = range(self._parquet.num_row_groups)
            both = (self._column(leaves, groups, 4096, unit) for unit in ("ns", "us"))
            what = f"{self.name}: column {show(names[at])}"
            if (kind := int96.type_for(what, zip(*both, strict=True))) is not None:
                fields[at], self._retyped[at] = fields[at].with_type(kind), leaves
        if self.options.nulls:
            fields = [field.with_nullable(True) for field in fields]
        return pa.schema(fields, stored.metadata)

    def _column(
        self, leaves: list[int], groups: Sequence[int], rows: int, unit: str
    ) -> Iterator[pa.Array]:
        reader = self._open(coerce_int96_timestamp_unit=unit).reader
        for step in reader.iter_batches(rows, groups, leaves, use_threads=False):
            yield step.column(0)

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, ValueError) as error:
            message = f"{self.name} is not a valid Parquet file: {str(error).strip()}"
            raise InputError(message, code="corrupt-file") from None

    def _batches(self) -> Iterator[pa.RecordBatch]:
        with self._naming_damage():
            for group, rows in safe_steps(self._open):
                for batch in coalesced(self._steps(group, rows)):
                    batch.validate(full=True)  # the reader does not check that text is UTF-8
                    yield batch
                    self._first_row += batch.num_rows

    def _steps(self, group: int, rows: int) -> Iterator[pa.RecordBatch]:
        coarse = {at: self._column(own, [group], rows, "us") for at, own in self._retyped.items()}
        for step in self._open().iter_batches(rows, [group], use_threads=False):
            columns = step.columns
            for at, each in coarse.items():
                columns[at] = int96.restored(columns[at], next(each), self.schema[at].type)
            for at in self._marked:
                columns[at] = read_times(columns[at], self.schema[at].type)
            yield pa.record_batch(columns, schema=self.schema)

    def place(self, row: int) -> str:
        return f"{self.name}, row {self._first_row + row}"

    @property
    def fraction_read(self) -> float:
        return self.rows_read / int(self._parquet.metadata.num_rows or 1)

    def close(self) -> None:
        self._file.close()
