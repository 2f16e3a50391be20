"""Pivot: one row for each run of rows with the same set key, and a column for each pivot key."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from .... import transforms
from ....connectors.names import counted
from ....errors import UnsupportedError, show
from ...dtsx.flow_model import Column, Port, distinct_names
from ...resources.environment import Environment
from .base.description import Description, Origin, origins_of
from .base.formulas import inverted
from .base.kind import ComponentKind, Operator
from .base.pivoting import pivot_keys
from .base.rows import Copy, Emitted, ErrorOutput, copied, key, renamed, tracing, without_origin
from .base.saved import SavedComponent

_USES = ("passed", "set key", "pivot key", "value")  # by PivotUsage


@dataclass(frozen=True)
class Pivot(ComponentKind):
    set_keys: tuple[Column, ...]
    pivot_key: Column
    passed: tuple[Copy, ...]
    by_key: Mapping[object, tuple[Copy, ...]]  # by the value of the pivot key
    ignores_unknown: bool
    on_error: str
    number: int  # for ErrorColumn
    output: Port
    errors: ErrorOutput

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        parts = {saved.arriving(saved.input, used): used for used in saved.input.columns}
        uses = {column: saved.choice("PivotUsage", _USES, part) for column, part in parts.items()}
        keys = [column for column, use in uses.items() if use == "pivot key"]
        if len(keys) != 1:
            raise UnsupportedError(f"it has {counted(len(keys), 'pivot key')}, not one")
        copies = saved.copies(saved.output.columns, "SourceColumn")
        values = [copy for copy in copies if uses.get(copy.source) == "value"]
        texts = [saved.setting("PivotKeyValue", copy.target) for copy in values]
        by_key: dict[object, tuple[Copy, ...]] = {}
        for value, copy in zip(pivot_keys(saved, texts, keys[0]).to_pylist(), values, strict=True):
            by_key[value] = (*by_key.get(value, ()), copy)
        return cls(
            tuple(column for column, use in uses.items() if use == "set key"),
            keys[0],
            tuple(copy for copy in copies if copy not in values),
            by_key,
            saved.flag("PassThroughUnmatchedPivotKeys"),
            parts[keys[0]].on_error,
            saved.error_column(keys[0]),
            saved.output,
            saved.errors(),
        )

    def describe(self) -> Description:
        origins = origins_of(self.passed)
        for value, copies in self.by_key.items():
            how = f"where {self.pivot_key.name} is {show(value)}"
            origins |= {
                copy.target: Origin((copy.source,), how=how, nulls="possible") for copy in copies
            }
        settings = {
            "set keys": ", ".join(column.name for column in self.set_keys),
            "pivot key": self.pivot_key.name,
            "other pivot keys": "ignore" if self.ignores_unknown else self.on_error,
        }
        return Description(origins, (*self.set_keys, self.pivot_key), settings=settings)

    def start(self, environment: Environment) -> Operator:
        return _Pivoting(self)


class _Pivoting(Operator):
    def __init__(self, kind: Pivot) -> None:
        self._kind, self._has_rows = kind, False
        names = distinct_names([*kind.set_keys, kind.pivot_key])  # which messages show
        self._names = {key(column): name for column, name in names.items()}

        def named(copies: Sequence[Copy]) -> dict[str, str]:
            return {key(c.target): names.get(c.source, key(c.source)) for c in copies}

        self._run = transforms.Pivot(
            [names[column] for column in kind.set_keys],
            names[kind.pivot_key],
            {value: named(copies) for value, copies in kind.by_key.items()},
            passed=named(kind.passed),
            ignore_unknown=kind.ignores_unknown,
            on_error=kind.on_error,
            lineage_id=kind.number,
        ).start()
        every = (copy for copies in (kind.passed, *kind.by_key.values()) for copy in copies)
        self._copies = [copy.in_place for copy in every]

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._has_rows = True
        with tracing(rows):
            result = self._run.add(renamed(rows, self._names))
        yield self._kind.output, copied(self._copies, without_origin(result.output))
        yield from self._kind.errors.rejected(renamed(result.errors, inverted(self._names)))

    def finish(self) -> Emitted:
        if self._has_rows:
            yield self._kind.output, copied(self._copies, without_origin(self._run.finish().output))
