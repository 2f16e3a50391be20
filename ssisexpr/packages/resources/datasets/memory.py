"""Rows that are read from memory, or written to it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import Any

import pyarrow as pa

from ....connectors import Notify, ReadOptions, Sink, Source, find_column
from ....errors import Error
from ....frames.arrow import decoded
from ....frames.kinds import as_frame

_BATCH_ROWS = 1 << 16


class FrameSource(Source):
    """A frame of any kind. A column that is not `wanted` is never converted, and reads as NULL."""

    def __init__(
        self, name: str, data: Any, wanted: Collection[str] | None, notify: Notify
    ) -> None:
        super().__init__(name, ReadOptions(), notify)
        frame = as_frame(data, exact=True)
        wanted = frame.names if wanted is None else wanted
        if not len(frame) and not frame.names:
            frame = frame.expecting(wanted)
        read = {find_column(column, frame.names) for column in wanted}
        self._table = pa.table(
            [
                decoded(frame.column(n, exact=True)) if n in read else pa.nulls(len(frame))
                for n in frame.names
            ],
            frame.names,
        )
        self.schema = self._table.schema
        self.withheld: dict[str, Error] = {}  # columns that exist, each with why it is not here
        self._first = 0  # of the latest batch

    def _batches(self) -> Iterator[pa.RecordBatch]:
        for batch in self._table.to_batches(_BATCH_ROWS):
            yield batch
            self._first += len(batch)

    def place(self, row: int) -> str:
        return f"{self.name}, row {self._first + row}"

    @property
    def fraction_read(self) -> float | None:
        return self.rows_read / max(len(self._table), 1)

    def close(self) -> None:
        pass


class MemorySink(Sink):
    """`deliver` is given all the rows when the sink is finished."""

    def __init__(
        self, name: str, schema: pa.Schema, deliver: Callable[[pa.Table], None] = lambda _: None
    ) -> None:
        super().__init__(name, schema)
        self._batches: list[pa.RecordBatch] = []
        self._deliver = deliver

    def _write(self, batch: pa.RecordBatch) -> None:
        self._batches.append(batch)

    @property
    def table(self) -> pa.Table:
        return pa.Table.from_batches(self._batches, self.schema)

    def finish(self) -> None:
        self._deliver(self.table)


class NullSink(Sink):
    def _write(self, batch: pa.RecordBatch) -> None:
        pass
