"""Spark DataFrames, seen as Arrow batches on the executors. Importing this module loads PySpark.

Spark matches column names without regard to case and reads dots in them, so work is done on
columns that are numbered, and names are given back at the end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa
from pyspark.errors import PySparkTypeError
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type
from pyspark.sql.types import DataType, StructField, StructType

from ..errors import RefusalError
from .arrow import ArrowFrame, whole
from .base import Column

# Spark has no unsigned integers, and asks for no large layouts.
_SPARK_HOLDS = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.large_string(): pa.string(),
    pa.large_binary(): pa.binary(),
}


def arrow_type(field: StructField) -> pa.DataType:
    """The type in which a Spark column is seen here. An instant is in UTC, whatever the session."""
    try:
        return to_arrow_type(field.dataType, timezone="UTC")
    except PySparkTypeError:
        message = f'Arrow has no type for column "{field.name}", which is {field.dataType}'
        raise RefusalError(message, code="unsupported-type") from None


def spark_type(found: pa.DataType, name: str) -> DataType:
    """The Spark type for a new column."""
    if found != pa.uuid() and not pa.types.is_time(found):
        try:
            return from_arrow_type(_held_as(found), prefer_timestamp_ntz=True)
        except PySparkTypeError:
            pass
    message = f'Spark has no type for column "{name}", which is {found}'
    raise RefusalError(message, code="unsupported-type", hint="cast it to DT_WSTR")


def no_rows(data: DataFrame) -> ArrowFrame:
    """A batch with the DataFrame's columns, made without running a job."""
    columns = [pa.array([], arrow_type(field)) for field in data.schema]
    return ArrowFrame(pa.RecordBatch.from_arrays(columns, names=data.columns))


def numbered(data: DataFrame) -> DataFrame:
    """The DataFrame with its columns called _0, _1 and so on."""
    return data.toDF(*(f"_{position}" for position in range(len(data.columns))))


def named(data: DataFrame, columns: Iterable[tuple[str, int]]) -> DataFrame:
    """Some columns of a `numbered` DataFrame, each given as its new name and its number."""
    return data.select(*(data[f"_{position}"].alias(name) for name, position in columns))


def map_partitions(
    data: DataFrame,
    function: Callable[[Iterator[ArrowFrame]], Iterable[Sequence[Column]]],
    fields: Sequence[StructField],
) -> DataFrame:
    """The `numbered` DataFrame of the columns that `function` yields from a partition's batches."""
    names = data.columns
    schema = StructType(
        [StructField(f"_{i}", f.dataType, f.nullable, f.metadata) for i, f in enumerate(fields)]
    )

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        frames = (
            ArrowFrame(pa.RecordBatch.from_arrays(list(map(_in_utc, b.columns)), names=names))
            for b in batches
        )
        for columns in function(frames):
            arrays = [whole(column.cast(_held_as(column.type))) for column in columns]
            yield pa.RecordBatch.from_arrays(arrays, names=schema.names)

    return numbered(data).mapInArrow(run, schema)


def _held_as(found: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(found):
        return _held_as(found.value_type)
    if pa.types.is_large_list(found):
        return pa.list_(_held_as(found.value_type))
    if pa.types.is_timestamp(found):
        return pa.timestamp("us", found.tz and "UTC")
    return next((held for ours, held in _SPARK_HOLDS.items() if ours == found), found)


def _in_utc(column: pa.Array) -> pa.Array:
    is_instant = pa.types.is_timestamp(column.type) and column.type.tz
    return column.cast(pa.timestamp("us", "UTC")) if is_instant else column
