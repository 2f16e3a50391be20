"""Exact times in Parquet, whose timestamps hold no offsets, and nanoseconds only in 1677 to 2262.

A column is written as a timestamp if one type holds all its rows, and otherwise as text that is
marked with its SSIS type. That is known only after the last row, so the rows wait in a file.
"""

from collections.abc import Iterator

import pyarrow as pa

from ...dtypes import SsisType
from ...dtypes.arrow import exact_arrow
from ...dtypes.times import TimeNeeds, is_exact, time_text, to_timestamps
from ...errors import Error
from ...expression import text_reader
from ...frames.arrow import whole
from ...transforms.batches import Spool

_MARK = b"ssisexpr.type"


class WaitingRows:
    """Batches that have exact times, until it is known how to write them."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._needs = {at: TimeNeeds() for at, kind in enumerate(schema.types) if is_exact(kind)}
        self._spool = Spool()

    def add(self, batch: pa.RecordBatch) -> None:
        for at, needs in self._needs.items():
            needs.add(batch.column(at))
        self._spool.write(pa.table(batch))

    def stored_schema(self) -> pa.Schema:
        fields = list(self._schema)
        for at, needs in self._needs.items():
            name, exact = fields[at].name, fields[at].type
            if (kind := needs.timestamp_type(exact)) is not None:
                fields[at] = pa.field(name, kind)
            else:
                fields[at] = pa.field(name, pa.string(), metadata={_MARK: str(exact.ssis_type)})
        return pa.schema(fields)

    def stored_batches(self) -> Iterator[pa.RecordBatch]:
        schema = self.stored_schema()
        for rows in self._spool:
            columns = list(map(whole, rows.columns))
            for at in self._needs:
                kind, exact = schema[at].type, columns[at]
                columns[at] = (
                    time_text(exact) if kind == pa.string() else to_timestamps(exact, kind)
                )
            yield pa.record_batch(columns, schema=schema)

    def close(self) -> None:
        self._spool.close()


def as_read(field: pa.Field) -> pa.Field:
    """The field of exact times that marked text stands for, or else `field` itself."""
    mark = (field.metadata or {}).get(_MARK)
    if mark is None or field.type != pa.string():
        return field
    try:
        kind = exact_arrow(SsisType.parse(mark.decode(errors="replace")))
    except Error:
        return field
    return pa.field(field.name, kind) if is_exact(kind) else field


def read_times(column: pa.Array, kind: pa.DataType) -> pa.Array:
    """Marked text as the times that it stands for. Any other text is a ValueError."""
    reader = text_reader("time", kind.ssis_type, None)
    outcome = reader.try_evaluate({"time": column})
    if outcome.failed:
        raise ValueError(
            f"a column that is marked as {kind} contains text that is not valid for that type"
        )
    return outcome.values
