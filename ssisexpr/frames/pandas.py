"""pandas data frames. Importing this module loads pandas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ..dtypes.times import is_exact
from ..errors import RefusalError
from .base import Column, Frame, Rows

# NumPy's integers and Booleans have no NULL, so pandas would turn them into floats and objects.
_NULLABLE = {
    pa.bool_(): pd.BooleanDtype(),
    pa.int8(): pd.Int8Dtype(),
    pa.int16(): pd.Int16Dtype(),
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
    pa.uint8(): pd.UInt8Dtype(),
    pa.uint16(): pd.UInt16Dtype(),
    pa.uint32(): pd.UInt32Dtype(),
    pa.uint64(): pd.UInt64Dtype(),
}


class PandasFrame(Frame):
    def __init__(self, native: pd.DataFrame) -> None:
        self.native = native
        self.names = [str(label) for label in native.columns]

    def values(self, name: str) -> Column | list[Any]:
        series = self._series(name)
        try:
            if series.dtype != object:
                return pa.array(series, from_pandas=True)
        except UnicodeError:  # half of a surrogate pair, which only Python's text can hold
            pass
        except (pa.ArrowException, TypeError):
            message = f'Arrow has no type for column "{name}", which is {series.dtype}'
            raise RefusalError(message, code="unsupported-type") from None
        return series.to_numpy(object, na_value=None, copy=True).tolist()

    def dtype(self, name: str) -> object:
        return self._series(name).dtype

    def take(self, rows: Rows) -> Self:
        return type(self)(self.native.take(rows))

    def take_or_null(self, rows: Rows) -> Self:
        frame = self._nullable(set()) if (rows < 0).any() else self
        return type(self)(frame.native.reset_index(drop=True).reindex(rows).reset_index(drop=True))

    def beside(self, other: Self) -> Self:
        return type(self)(
            pd.concat([self.native, other.native.set_axis(self.native.index)], axis=1)
        )

    def select(self, columns: Mapping[str, str]) -> Self:
        chosen = self.native.take([self.position(name) for name in columns.values()], axis=1)
        if any(new != old for new, old in columns.items()):
            pairs = zip(columns.items(), chosen.columns, strict=True)
            chosen.columns = [label if new == old else new for (new, old), label in pairs]
        return type(self)(chosen)

    def with_columns(self, columns: Mapping[str, Column]) -> Self:
        changed = self.native.copy(deep=False)
        for name, values in columns.items():
            series = _to_series(values).set_axis(changed.index)
            if name in self.names:
                changed.isetitem(self.position(name), series)
            else:
                changed[name] = series
        return type(self)(changed)

    def like(self, table: pa.Table) -> Self:
        return type(self)(pd.DataFrame({n: _to_series(table[n]) for n in table.column_names}))

    def concat(self, others: Sequence[Self]) -> Self:
        frames = (self, *others)
        everywhere = set(self.names).intersection(*(frame.names for frame in others))
        parts = [frame._nullable(everywhere).native for frame in frames]
        labels = dict(zip(self.names, self.native.columns, strict=True))  # 7 and "7" are one name
        parts[1:] = [part.rename(columns=lambda c: labels.get(str(c), c)) for part in parts[1:]]
        return type(self)(pd.concat(parts))

    def _series(self, name: str) -> pd.Series:
        return self.native.iloc[:, self.position(name)]

    def _nullable(self, spared: set[str]) -> Self:
        """The frame with NumPy's integer and Boolean columns, but for `spared`, able to be NULL."""
        names = [n for n in self.names if n not in spared and isinstance(self.dtype(n), np.dtype)]
        return self.with_columns(
            {name: self.column(name) for name in names if self._series(name).dtype.kind in "biu"}
        )


def _to_series(values: Column) -> pd.Series:
    if is_exact(values.type):  # no dtype has an offset for each row
        return pd.Series(values.to_pylist(), dtype=object)
    if values.type == pa.time64("ns"):  # datetime.time ends at microseconds
        values = values.cast(pa.time64("us"), safe=False)
    return values.to_pandas(types_mapper=_NULLABLE.get, integer_object_nulls=True)
