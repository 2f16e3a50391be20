"""Slowly Changing Dimension."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError, UsageError, show
from ..faults import Fault
from ..frames.arrow import take, takeable
from ..frames.base import Frame, Rows
from ..frames.common_type import common_type, converted
from ..frames.kinds import as_frame
from .arguments import ColumnNames, names_of, one_of
from .dispositions import Failures, Rejects
from .key_index import ReferenceIndex
from .keys import Mask, differ, is_null
from .outputs import Routing
from .routing import RowTransformation

_UNCHANGED, _NEW, _FIXED, _CHANGING, _HISTORICAL, _INFERRED, _CHANGING_AND_HISTORICAL = range(7)
_CHOICES = ("fail", "output")


class SlowlyChangingDimension(RowTransformation):
    """Routes each row by how it differs from a dimension, as SSIS's Slowly Changing Dimension does.

    - `dimension` is a frame of the dimension's current rows.
    - `on` names the columns of the business key.
    - `fixed`, `changing` and `historical` name the attributes of each kind. These three and `on`
      may instead map the input's column names to the dimension's.
    - `inferred` names the dimension's Boolean column that marks an inferred member. Give True if
      inferred members have NULL in every attribute.
    - `update_history` sends a row that has both changing and historical changes to both outputs.
    - `on_fixed_change` and `on_new` say what happens to a row with a changed fixed attribute or a
      new key. `"fail"` raises `EvaluationError`, and `"output"` sends the row to its output.
    - `flags` is a `Comparison` for text keys, which by default compare as in SQL Server. Attributes
      always compare exactly.

    The outputs are `Unchanged`, `New`, `Fixed Attribute`, `Changing Attribute Updates`, `Historical
    Attribute Inserts` and `Inferred Member Updates`. No column is added to the rows, and nothing is
    written to the dimension.
    """

    outputs = (
        "Unchanged",
        "New",
        "Fixed Attribute",
        "Changing Attribute Updates",
        "Historical Attribute Inserts",
        "Inferred Member Updates",
    )
    extra_routes = (
        (_CHANGING_AND_HISTORICAL, outputs[_CHANGING]),
        (_CHANGING_AND_HISTORICAL, outputs[_HISTORICAL]),
    )

    def __init__(
        self,
        dimension: Any,
        on: ColumnNames,
        *,
        fixed: ColumnNames = (),
        changing: ColumnNames = (),
        historical: ColumnNames = (),
        inferred: str | bool = False,
        update_history: bool = False,
        on_fixed_change: str = "fail",
        on_new: str = "output",
        flags: int | None = None,
    ) -> None:
        self._on = names_of("on", on)
        self._fixed = names_of("fixed", fixed)
        self._changing = names_of("changing", changing)
        self._historical = names_of("historical", historical)
        roles = Counter([*self._on, *self._fixed, *self._changing, *self._historical])
        if twice := [name for name, count in roles.items() if count > 1]:
            message = f"column {show(twice[0])} is given more than one role"
            raise UsageError(message, code="bad-option")
        self._update_history = update_history
        self._fails_on_fixed = one_of("on_fixed_change", on_fixed_change, _CHOICES) == "fail"
        self._fails_on_new = one_of("on_new", on_new, _CHOICES) == "fail"
        frame = as_frame(dimension)
        self._index = ReferenceIndex(frame, self._on, by_server=True, flags=flags)
        attributes = self._fixed | self._changing | self._historical
        self._current = {
            name: takeable(frame.column(old, exact=True)) for name, old in attributes.items()
        }
        # A last entry serves the rows that match none.
        self._is_placeholder = np.append(self._placeholders(frame, inferred), False)

    @property
    def repeated_keys(self) -> int:
        """The number of dimension rows that are unused because an earlier row has their key."""
        return self._index.repeats

    def route(self, frame: Frame) -> Routing:
        found = self._index.find(frame)
        is_new, is_inferred = found < 0, self._is_placeholder[found]
        fixed, changing, historical = (
            self._changed(frame, found, names)
            for names in (self._fixed, self._changing, self._historical)
        )
        tests = {
            _NEW: is_new,
            _INFERRED: is_inferred,
            _FIXED: fixed,
            _CHANGING_AND_HISTORICAL: historical & changing & self._update_history,
            _HISTORICAL: historical,
            _CHANGING: changing,
        }
        routes = np.select(list(tests.values()), list(tests), _UNCHANGED).astype(np.int32)
        rejects = Rejects(len(frame))
        if self._fails_on_new:
            rows = np.flatnonzero(is_new)
            rejects.add(
                Failures.of_rows(frame, rows, Fault.NO_MATCH, self._on, None), "fail", "", 0
            )
        if self._fails_on_fixed:
            rejects.add(self._fixed_changes(frame, found, routes == _FIXED), "fail", "", 0)
        return Routing(routes, {}, rejects)

    def _placeholders(self, dimension: Frame, inferred: str | bool) -> Mask:
        if isinstance(inferred, str):
            marks = dimension.column(inferred)
            if not (pa.types.is_boolean(marks.type) or pa.types.is_null(marks.type)):
                message = f"column {show(inferred)} marks inferred members, and must be Boolean"
                raise InputError(message, code="type-mismatch", hint="convert it first")
            return np.asarray(marks.cast(pa.bool_()).fill_null(False), bool)
        if not inferred or not self._current:
            return np.zeros(len(dimension), bool)
        return np.asarray(np.all([is_null(column) for column in self._current.values()], axis=0))

    def _changed(self, frame: Frame, found: Rows, names: Iterable[str]) -> Mask:
        """The rows in which one of these columns differs from the dimension's."""
        changed, matches = np.zeros(len(frame), bool), pa.array(found, mask=found < 0)
        for name in names:
            pair = frame.column(name, exact=True), take(self._current[name], matches)
            what = f"column {show(name)}"
            kind = common_type([column.type for column in pair], what, any_numbers=True)
            changed |= differ(*(converted(column, kind, what) for column in pair))
        return changed

    def _fixed_changes(self, frame: Frame, found: Rows, failing: Mask) -> Failures:
        """They show the columns that changed in the first, which alone is reported."""
        rows = np.flatnonzero(failing)
        first = frame.take(rows[:1])
        changed = [n for n in self._fixed if self._changed(first, found[rows[:1]], [n]).any()]
        return Failures.of_rows(frame, rows, Fault.FIXED_ATTRIBUTE, [*self._on, *changed], None)
