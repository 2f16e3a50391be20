"""Telling which kind of frame the user gave, without importing libraries that are not in use."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from ..errors import InputError, UsageError, show
from .arrow import ArrowFrame
from .base import Frame
from .objects import to_array
from .records import RecordsFrame


def is_instance(value: object, module: str, name: str) -> bool:
    """Whether `value` is a `module.name`. It cannot be one unless the module is loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_spark(value: object) -> bool:
    """Whether `value` is a Spark DataFrame, classic or of Spark Connect."""
    return is_instance(value, "pyspark.sql", "DataFrame")


def is_result(value: object) -> bool:
    """Whether `value` is a transformation's result, a mapping of its outputs."""
    return isinstance(value, Mapping) and hasattr(type(value), "output")


def as_frame(data: Any, *, exact: bool = False) -> Frame:
    """`data` as a frame. Other Arrow sources, and mappings of columns, become pyarrow tables.

    `exact` is as for `to_array`, for the lists in such a mapping.
    """
    if isinstance(data, Frame):
        return data
    if isinstance(data, pa.Table | pa.RecordBatch):
        return ArrowFrame(data)
    # These two can be changed in place, so no result may be, or read later, the user's own object.
    if is_instance(data, "polars", "DataFrame"):
        from .polars import PolarsFrame

        return PolarsFrame(data.clone())
    if is_instance(data, "pandas", "DataFrame"):
        from .pandas import PandasFrame

        return PandasFrame(data.copy(deep=False))
    if isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        return RecordsFrame(list(data))
    if is_result(data):
        hint = f"pass its .output, or choose one by name, as in [{show(next(iter(data)))}]"
        raise UsageError("a transformation's result is not a table", code="not-a-table", hint=hint)
    hint = "give a pyarrow table, a Polars or pandas DataFrame, or a list of dicts"
    if is_spark(data):
        hint = "use Spark's own operation, or collect this Spark DataFrame with toArrow()"
    elif is_instance(data, "polars", "LazyFrame"):
        hint = "collect() it first, or use Expression.to_polars() inside the query"
    elif isinstance(data, list | tuple):
        hint = "give a list of dicts, one for each row"
    elif isinstance(data, Mapping) and any(map(_is_scalar, data.values())):
        hint = "to transform one row, put it in a list"
    elif isinstance(data, Mapping) or any(
        hasattr(data, f"__arrow_c_{form}__") for form in ("stream", "array")
    ):
        try:
            if isinstance(data, Mapping):
                data = {
                    name: to_array(list(c), name, exact=exact) if isinstance(c, list | tuple) else c
                    for name, c in data.items()
                }
            return ArrowFrame(pa.table(data))
        except (pa.ArrowException, TypeError, OverflowError) as error:
            raise InputError(f"this is not a table: {error}", code="not-a-table") from None
    message = f"a {type(data).__name__} cannot be used as a table here"
    raise UsageError(message, code="not-a-table", hint=hint)


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")
