"""Lookup."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import EvaluationError, Span, UsageError
from ..faults import Fault
from ..frames.arrow import large_type, take, whole
from ..frames.base import Column, Frame, Rows
from ..frames.common_type import common_type, converted
from ..frames.kinds import as_frame
from .dispositions import Failures, Names, Rejects, names_of, one_of
from .key_index import KeyIndex
from .keys import Comparison, comparable
from .outputs import Routing
from .routing import RowTransformation

_SQL_SERVER_DEFAULT = Comparison.IGNORE_CASE | Comparison.IGNORE_KANA_TYPE | Comparison.IGNORE_WIDTH


class Lookup(RowTransformation):
    """Give each row the columns of the first `reference` row that has its key.

    `on` names the key columns, or maps the input's to the reference's. `add` names the reference
    columns to copy, or maps output names to them; an input column of that name is replaced. By
    default they are all the reference's other columns, and none may replace one.

    A call gives the outputs "Match" (also `.output`) and "No Match", and `.errors`. `on_no_match`
    is "fail", "ignore" (on to Match, with NULLs), "redirect" (to the errors) or "output" (to No
    Match). With `cache="full"` SSIS compares: text exactly, and NULL equal to NULL. With "partial"
    or "none" SQL Server does: NULL never matches, trailing spaces do not count, and by default
    neither does case. `flags` overrides how text is compared.
    """

    outputs = ("Match", "No Match")

    def __init__(
        self,
        reference: Any,
        on: Names,
        add: Names | None = None,
        *,
        on_no_match: str = "fail",
        cache: str = "full",
        flags: int | None = None,
    ) -> None:
        choices = ("fail", "ignore", "redirect", "output")
        self._on_no_match = one_of("on_no_match", on_no_match, choices)
        self._by_server = one_of("cache", cache, ("full", "partial", "none")) != "full"
        self._flags = _SQL_SERVER_DEFAULT if flags is None and self._by_server else flags or 0
        self._on = names_of("on", on)
        if not self._on:
            raise UsageError("give one or more columns to look up by", code="bad-option")
        frame = as_frame(reference)
        self._may_replace = add is not None
        if add is None:
            add = [name for name in frame.names if name not in self._on.values()]
        self._keys = [frame.column(name) for name in self._on.values()]
        copies = names_of("add", add).items()
        self._added = {name: _takeable(frame.column(old)) for name, old in copies}
        self._latest: tuple[list[pa.DataType], KeyIndex] | None = None

    def route(self, frame: Frame) -> Routing:
        if not self._may_replace and (both := [n for n in self._added if n in frame.names]):
            raise UsageError(
                f'both the input and the reference have a column "{both[0]}"',
                code="duplicate-column",
                hint="say with `add=` which columns to copy, and under what names",
            )
        found = self._find(frame)
        missing = found < 0
        rejects = Rejects(len(frame))
        if self._on_no_match != "output":
            rejects.add(self._no_match(frame, np.flatnonzero(missing)), self._on_no_match, "", 0)
        indices = pa.array(found, mask=missing)
        columns = {name: take(values, indices) for name, values in self._added.items()}
        return Routing(
            (missing & (self._on_no_match == "output")).astype(np.int32), columns, rejects
        )

    def _find(self, frame: Frame) -> Rows:
        columns = [frame.column(name) for name in self._on]
        types = [
            common_type([ours.type, theirs.type], f'key "{name}"', any_numbers=True)
            for name, ours, theirs in zip(self._on, columns, self._keys, strict=True)
        ]
        latest = self._latest
        if latest is None or latest[0] != types:
            latest = self._latest = types, KeyIndex(self._comparable(self._keys, types))
        found = latest[1].find(self._comparable(columns, types))
        for column in columns if self._by_server else ():
            found[np.asarray(column.is_null())] = -1
        return found

    def _comparable(self, columns: list[Column], types: list[pa.DataType]) -> list[pa.Array]:
        keys = []
        for name, column, target in zip(self._on, columns, types, strict=True):
            key = comparable(converted(column, target, f'key "{name}"'), name)
            if self._by_server and pa.types.is_large_string(key.type):
                key = pc.utf8_rtrim(key, " ")
            key = comparable(key, name, self._flags)
            keys.append(key.view(pa.int64()) if key.type == pa.float64() else key)  # NaN equals NaN
        return keys

    def _no_match(self, frame: Frame, rows: Rows) -> Failures:
        fault = Fault.NO_MATCH

        def error(i: int) -> EvaluationError:
            return EvaluationError(
                fault.wording,
                code=fault.code,
                source="",
                span=Span(0, 0),
                row=int(rows[i]),
                ssis_code=fault.ssis_code,
                values=frame.row(int(rows[i]), self._on),
                hint=None if self._by_server else "case and trailing spaces count in a key",
            )

        return Failures.alike(rows, fault.row_code, fault.wording, error)


def _takeable(column: Column) -> pa.Array:
    """The column in a form that rows are taken from without a pass over all of it."""
    try:
        values = whole(column)
        values.take(pa.nulls(1, pa.int64()))
    except pa.ArrowException:  # views, or 2 GiB of text
        return whole(column.cast(large_type(column.type)))
    return values
