"""The transformations on Spark DataFrames. Importing this module loads PySpark."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, functions
from pyspark.sql.types import IntegerType, StructField

from ..errors import EvaluationError, InputError
from ..frames import spark
from ..frames.arrow import ArrowFrame, take
from ..frames.base import Column, Frame
from ..frames.common_type import common_type
from .outputs import REJECTED, Routing


def route_on_spark(
    routing_of: Callable[[Frame], Routing], routes_to: Mapping[str, list[int]], data: DataFrame
) -> tuple[dict[str, DataFrame], Callable[[], DataFrame]]:
    """The outputs and the errors. Rows get their new columns and routes, then are filtered."""
    names = data.columns
    # Routing no rows finds compile errors and the new columns' types before any job runs.
    trial = routing_of(spark.no_rows(data))
    gained, error_columns = trial.columns, trial.rejects.error_columns(names)
    fields = [*data.schema]
    for name, column in [*gained.items(), *error_columns.items()]:
        fields.append(StructField(name, spark.spark_type(column.type, name)))

    def route(frames: Iterator[ArrowFrame]) -> Iterator[list[Column]]:
        for frame in frames:
            routing = routing_of(frame)
            try:
                routing.rejects.raise_fatal()
            except EvaluationError as error:
                # A row's number within a batch tells nothing.
                raise error.amended(place="a row of the DataFrame") from None
            rejected = routing.rejects.mask
            places = pa.array(np.cumsum(rejected) - 1, mask=~rejected)
            errors = [take(c, places) for c in routing.rejects.error_columns(names).values()]
            routes = pa.array(routing.routes())
            yield [*frame.native.columns, *routing.columns.values(), *errors, routes]

    routed = spark.map_partitions(data, route, [*fields, StructField("", IntegerType())])

    def output(routes: list[int], extra: Mapping[str, object], start: int) -> DataFrame:
        at = {name: start + offset for offset, name in enumerate(extra)}
        columns = [(name, at.pop(name, position)) for position, name in enumerate(names)]
        rows = routed.where(routed[f"_{len(fields)}"].isin(routes))
        return spark.named(rows, [*columns, *at.items()])

    outputs = {
        name: output(routes, {} if number else gained, len(names))
        for number, (name, routes) in enumerate(routes_to.items())
    }
    return outputs, lambda: output([REJECTED], error_columns, len(names) + len(gained))


def union_on_spark(inputs: Sequence[DataFrame], mappings: Sequence[Mapping[str, str]]) -> DataFrame:
    """Spark's union under SSIS's rule for types: Spark's own would turn numbers into text."""
    targets = {}
    for name in dict.fromkeys(name for mapping in mappings for name in mapping):
        pairs = zip(inputs, mappings, strict=True)
        fields = [data.schema[mapping[name]] for data, mapping in pairs if name in mapping]
        targets[name] = fields[0].dataType
        if len({field.dataType.simpleString() for field in fields}) > 1:
            found = common_type([spark.arrow_type(field) for field in fields], f'column "{name}"')
            if pa.types.is_decimal256(found):
                message = f'no single type can hold the values of column "{name}" from every input'
                raise InputError(message, code="type-mismatch", hint="convert one of them first")
            targets[name] = spark.spark_type(found, name)

    def aligned(data: DataFrame, mapping: Mapping[str, str]) -> DataFrame:
        columns = []
        for name, target in targets.items():
            column, own = functions.lit(None), None
            if name in mapping:
                column = functions.col(f"_{data.columns.index(mapping[name])}")
                own = data.schema[mapping[name]].dataType.simpleString()
            columns.append(column if own == target.simpleString() else column.cast(target))
        return spark.numbered(data).select(*columns).toDF(*targets)

    return reduce(lambda a, b: a.union(b), map(aligned, inputs, mappings))
