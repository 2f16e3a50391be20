"""Polars data frames. Importing this module loads Polars."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import polars as pl
import pyarrow as pa

from ..dtypes import SsisType
from ..dtypes.times import ExactTime
from ..errors import Error, RefusalError
from .base import Column, Frame, Rows


class PolarsFrame(Frame):
    def __init__(self, native: pl.DataFrame) -> None:
        self.native = native
        self.names = native.columns

    def values(self, name: str) -> Column | list[Any]:
        series = self.native.to_series(self.position(name))
        if series.dtype == pl.Object:  # Arrow would be given the objects' addresses
            return list(series)
        if hasattr(series.dtype, "ext_name") and series.dtype.ext_name() == "ssisexpr.time":
            # Polars holds the bytes in a layout of its own, which the type does not accept.
            exact = ExactTime(SsisType.parse(series.dtype.ext_metadata()))
            return pa.chunked_array(series.ext.storage()).cast(exact.storage_type).cast(exact)
        try:
            return pa.chunked_array(series)
        except pa.ArrowInvalid:
            message = f'Arrow has no type for column "{name}", which is {series.dtype}'
            raise RefusalError(message, code="unsupported-type") from None

    def dtype(self, name: str) -> object:
        return self.native.to_series(self.position(name)).dtype

    def take(self, rows: Rows) -> Self:
        return type(self)(self.native[rows])

    def take_or_null(self, rows: Rows) -> Self:
        indices = pl.Series(pa.array(rows, mask=rows < 0))
        return type(self)(self.native.select(pl.all().gather(indices)))

    def beside(self, other: Self) -> Self:
        return type(self)(pl.DataFrame([*self.native, *other.native]))

    def select(self, columns: Mapping[str, str]) -> Self:
        found = {new: self.native.to_series(self.position(old)) for new, old in columns.items()}
        return type(self)(pl.DataFrame(found))

    def with_columns(self, columns: Mapping[str, Column]) -> Self:
        return type(self)(self.native.with_columns(pl.Series(n, v) for n, v in columns.items()))

    def like(self, table: pa.Table) -> Self:
        return type(self)(pl.DataFrame(table))

    def concat(self, others: Sequence[Self]) -> Self:
        return type(self)(pl.concat([frame.native for frame in (self, *others)], how="diagonal"))


def as_expression(
    evaluate: Callable[[Mapping[str, Any]], Column], names: Sequence[str], result: pa.DataType
) -> pl.Expr:
    """`evaluate`, which takes named columns, as a Polars expression that reads them."""

    def on_batch(series: Sequence[pl.Series]) -> pl.Series:
        frame = PolarsFrame(pl.DataFrame(dict(zip(names or [""], series, strict=True))))
        try:
            return pl.Series(evaluate({name: frame.values(name) for name in frame.names}))
        except Error as error:
            raise _rebuildable(error) from None

    # by_name reads no pattern in a name. With nothing to read, a range gives the number of rows.
    inputs = [pl.selectors.by_name(name).as_expr() for name in names] or [pl.int_range(pl.len())]
    # Were it marked elementwise, Polars could run it on rows that an earlier filter removes.
    return pl.map_batches(inputs, on_batch, pl.Series(pa.array([], result)).dtype)


def _rebuildable(error: Error) -> Error:
    """A copy of `error` that survives Polars, which may call its class with a message alone."""
    members = {"__new__": lambda *_: error, "__reduce__": lambda _: error.__reduce__()}
    copy: Error = Exception.__new__(
        type(type(error).__name__, (type(error),), members), *error.args
    )
    vars(copy).update(vars(error))
    return copy
