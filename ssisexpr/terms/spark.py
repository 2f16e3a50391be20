"""Term mining on Spark DataFrames. Importing this module loads PySpark."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as f
from pyspark.sql.types import StringType, StructField

from ..errors import InputError, UsageError
from ..frames import spark
from ..frames.arrow import ArrowFrame, take
from ..frames.base import Column
from .extraction import COUNTS, TermExtractor

# monotonically_increasing_id() is the partition's number above this many bits of row number.
_ROW_BITS = 33


def lookup_on_spark(
    find: Callable[[Column], Iterator[pa.RecordBatch]],
    matches: pa.Schema,
    data: DataFrame,
    column: str | None,
) -> DataFrame:
    """Runs Term Lookup on each partition of a DataFrame. `TermLookup.lookup` calls this.

    - `find` yields the matches in a column of texts, as record batches.
    - `matches` is the schema of those batches.
    - `data` is the Spark DataFrame.
    - `column` names the column of texts, and may be `None` if `data` has only one text column.

    Returns a DataFrame with the columns of `matches`, and then the input's columns other than the
    text. Numbering the rows takes one pass over `data` at the call. Raises `UsageError` if the
    column of texts is missing or ambiguous, and `InputError` if another column has the name of one
    in `matches`.
    """
    text = _text_position(data, column)
    others = [position for position in range(len(data.columns)) if position != text]
    if clashes := [data.columns[at] for at in others if data.columns[at] in matches.names]:
        message = f'both the input and the result have a column "{clashes[0]}"'
        raise InputError(message, code="duplicate-column", hint="rename or drop the input's")
    tagged = _with_ids(data)
    sizes = _partition_sizes(tagged)
    starts = np.cumsum(sizes) - sizes

    def search(frames: Iterator[ArrowFrame]) -> Iterator[list[Column]]:
        for frame in frames:
            columns = frame.native.columns
            partitions, places = np.divmod(columns[-1].to_numpy(), 1 << _ROW_BITS)
            if np.any(places >= sizes[partitions.clip(max=len(sizes) - 1)]):
                message = "the DataFrame's partitions changed between two readings"
                raise InputError(message, code="unstable-input", hint="cache() it first")
            numbers = pa.array(starts[partitions] + places)
            for found in find(columns[text]):
                passed = (take(columns[position], found["Row"]) for position in others)
                yield [numbers.take(found["Row"]), found["Term"], found["Frequency"], *passed]

    fields = [*_fields(matches), *(data.schema[position] for position in others)]
    return spark.map_partitions(tagged, search, fields).toDF(*(field.name for field in fields))


def extract_on_spark(extractor: TermExtractor, data: DataFrame, column: str | None) -> DataFrame:
    """Runs Term Extraction on a DataFrame. `extract_terms` calls this.

    - `extractor` holds the settings.
    - `data` is the Spark DataFrame.
    - `column` names the column of texts, and may be `None` if `data` has only one text column.

    Each partition is counted by itself, and Spark merges the counts. Only the terms that reach
    `min_frequency` are collected on the driver. Returns a DataFrame with the columns `Term` and
    `Score`. Raises `UsageError` if the column of texts is missing or ambiguous.
    """

    def count(frames: Iterator[ArrowFrame]) -> Iterator[list[Column]]:
        if (first := next(filter(len, frames), None)) is None:
            return
        counter = extractor.counter(first.native.column(1)[0].as_py(), threads=1)
        counter.add(frame.native.column(0) for frame in chain([first], frames))
        yield counter.counts().columns
        yield pa.Table.from_pylist([{"Rows": counter.rows}], COUNTS).columns  # under a NULL key

    texts = spark.named(spark.numbered(data), [("text", _text_position(data, column))])
    counts = spark.map_partitions(_with_ids(texts), count, _fields(COUNTS)).toDF(*COUNTS.names)
    merged = counts.groupBy("Key").agg(
        f.min_by("Term", "FirstRow").alias("Term"),
        f.min("FirstRow").alias("FirstRow"),
        f.sum("Frequency").alias("Frequency"),
        f.sum("Rows").alias("Rows"),
    )
    wanted = f.col("Key").isNull() | (f.col("Frequency") >= extractor.min_frequency)
    table = merged.where(wanted).toArrow()
    rows = sum(table.filter(table["Key"].is_null())["Rows"].to_pylist())
    return data.sparkSession.createDataFrame(extractor.finish(table.drop_null(), rows))


def _text_position(data: DataFrame, column: str | None) -> int:
    texts = [at for at, field in enumerate(data.schema) if isinstance(field.dataType, StringType)]
    if column is not None:
        texts = [at for at in texts if data.columns[at] == column]
    if len(texts) != 1:
        called = "" if column is None else f' called "{column}"'
        raise UsageError(
            f"the DataFrame has {len(texts) or 'no'} text columns{called}",
            code="ambiguous-column",
            hint="say with column= which one holds the text",
        )
    return texts[0]


def _with_ids(data: DataFrame) -> DataFrame:
    return spark.numbered(data).withColumn("id", f.monotonically_increasing_id())


def _partition_sizes(tagged: DataFrame) -> np.ndarray:
    """The rows in each partition, then 0 for any later one.

    Counting goes through Arrow, as the search does, so that Spark plans both readings alike.
    """

    def last_ids(frames: Iterator[ArrowFrame]) -> Iterator[list[Column]]:
        ids = [frame.native.columns[-1][-1].as_py() for frame in frames if len(frame)]
        yield [pa.array(ids[-1:], pa.int64())]

    found = spark.map_partitions(tagged, last_ids, [tagged.schema[-1]]).toArrow()
    partitions, places = np.divmod(found.column(0).to_numpy(), 1 << _ROW_BITS)
    sizes = np.zeros(partitions.max(initial=-1) + 2, np.int64)
    sizes[partitions] = places + 1
    return sizes


def _fields(schema: pa.Schema) -> list[StructField]:
    return [StructField(field.name, spark.spark_type(field.type, field.name)) for field in schema]
