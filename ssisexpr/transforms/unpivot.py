"""Unpivot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import UsageError, show
from ..frames.arrow import decoded, take
from ..frames.base import Column, Rows
from ..frames.common_type import common_type, converted
from ..frames.kinds import as_frame
from ..frames.objects import to_array
from .arguments import ColumnNames, columns_by_key, names_of, reject_duplicate_names
from .keys import is_null


class Unpivot:
    """Turns columns into rows, as SSIS's Unpivot does.

    - `pivot_key` names the new column that says which input columns a row came from.
    - `columns` maps each value of the pivot key to a mapping from output columns to input columns,
      as in `{"tea": {"Qty": "Tea"}, "jam": {"Qty": "Jam"}}`.
    - `passed` names the columns to repeat in every row, or maps output names to them. They come
      first in the output. By default they are all the other columns.

    An input row produces a row for each pivot key value whose columns are not all NULL. If there is
    no such value, it produces one row for the first value.
    """

    def __init__(
        self,
        pivot_key: str,
        columns: Mapping[Any, ColumnNames],
        *,
        passed: ColumnNames | None = None,
    ) -> None:
        by_key = columns_by_key("columns", columns)
        if not by_key or not all(by_key.values()):
            raise UsageError("give one or more columns for each value", code="bad-option")
        self._pivot_key = pivot_key
        self._key_values = to_array(list(by_key), pivot_key)
        self._sources = list(by_key.values())
        self._targets = list(dict.fromkeys(name for names in self._sources for name in names))
        self._passed = None if passed is None else names_of("passed", passed)

    def __call__(self, data: Any) -> Any:
        """Returns the unpivoted rows of `data`, as a frame of the same kind."""
        frame = as_frame(data)
        read = {
            old: frame.column(old, exact=True) for names in self._sources for old in names.values()
        }
        passed = self._passed
        if passed is None:
            passed = {name: name for name in frame.names if name not in read}
        reject_duplicate_names([*passed, self._pivot_key, *self._targets])
        nulls = {name: is_null(column) for name, column in read.items()}
        is_given = ~np.stack(
            [np.all([nulls[old] for old in names.values()], axis=0) for names in self._sources], 1
        )
        is_given[:, 0] |= ~is_given.any(axis=1)
        rows, keys = np.nonzero(is_given)
        columns = {self._pivot_key: self._key_values.take(keys)}
        columns |= {name: self._gathered(name, read, rows, keys) for name in self._targets}
        if not passed:
            return frame.like(pa.table(columns)).native
        return frame.select(passed).take_or_null(rows).with_columns(columns).native

    def _gathered(self, name: str, read: Mapping[str, Column], rows: Rows, keys: Rows) -> Column:
        """One output column, from the input column that each row's key has for it."""
        has_source = np.array([name in names for names in self._sources])
        columns = [decoded(read[names[name]]) for names in self._sources if name in names]
        what = f"column {show(name)}"
        kind = common_type([column.type for column in columns], what)
        stacked = pa.concat_tables([pa.table([converted(c, kind, what)], [name]) for c in columns])
        places = (np.cumsum(has_source) - 1)[keys] * len(columns[0]) + rows
        return take(stacked[name], pa.array(places, mask=~has_source[keys]))
