"""Unpivot: one row for each group of a row's columns, which a new key column tells apart."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from .... import transforms
from ....errors import UnsupportedError, show
from ...dtsx.flow_model import Column, Port, lineage_in
from ...resources.environment import Environment
from .base.algebra import Stack
from .base.description import Description, Origin, origins_of
from .base.kind import ComponentKind, Operator
from .base.pivoting import pivot_keys
from .base.rows import Copy, Emitted, copied, key, values_of, with_every_column
from .base.saved import SavedComponent


@dataclass(frozen=True)
class Unpivot(ComponentKind):
    passed: tuple[Copy, ...]
    by_key: Mapping[str, tuple[Copy, ...]]  # by PivotKeyValue
    key_column: Column
    key_values: pa.Array  # those of `by_key`, in its type
    output: Port

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        made = {name: c for c in saved.output.columns for name in (c.lineage, c.id)}
        by_key: dict[str, tuple[Copy, ...]] = {}
        for used in saved.input.columns:
            column = saved.arriving(saved.input, used)
            if (target := made.get(lineage_in(saved.setting("DestinationColumn", used)))) is None:
                raise UnsupportedError(f"its column {column.name} has no destination column")
            value = saved.setting("PivotKeyValue", used)
            by_key[value] = (*by_key.get(value, ()), saved.copy(column, target))
        passed = by_key.pop("", ())
        keys = [column for column in saved.output.columns if saved.flag("PivotKey", column)]
        if len(keys) != 1 or not by_key:
            raise UnsupportedError("it does not have one pivot key column, and values for it")
        for copies in by_key.values():
            targets = [*keys, *(copy.target for copy in passed + copies)]
            if len(set(targets)) < len(targets):
                raise UnsupportedError("it sends two values to one column of one row")
        return cls(passed, by_key, keys[0], pivot_keys(saved, by_key, keys[0]), saved.output)

    def describe(self) -> Description:
        every = [copy for copies in (self.passed, *self.by_key.values()) for copy in copies]
        origins = {
            column: Origin(tuple(c.source for c in every if c.target is column), nulls="possible")
            for column in self.output.columns
        }
        origins |= origins_of(self.passed)
        origins[self.key_column] = Origin(how="pivot key")
        settings = {
            f"key {show(value)}": ", ".join(f"{c.target.name} = {c.source.name}" for c in copies)
            for value, copies in self.by_key.items()
        }
        layers = zip(self.key_values.to_pylist(), map(values_of, self.by_key.values()), strict=True)
        stack = Stack(self.output, values_of(self.passed), self.key_column, list(layers))
        return Description(origins, settings=settings, operation=stack)

    def start(self, environment: Environment) -> Operator:
        return _Unpivoting(self)


class _Unpivoting(Operator):
    def __init__(self, kind: Unpivot) -> None:
        self._kind = kind
        self._values: dict[str, Copy] = {}
        columns: dict[int, dict[str, str]] = {}
        for number, copies in enumerate(kind.by_key.values()):
            self._values |= {f"{number}{key(copy.target)}": copy for copy in copies}
            columns[number] = {key(copy.target): f"{number}{key(copy.target)}" for copy in copies}
        self._unpivot = transforms.Unpivot(key(kind.key_column), columns)

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        kind, wide = self._kind, copied(self._kind.passed, rows)
        for name, copy in self._values.items():
            wide = wide.append_column(name, copy(rows))
        tall = self._unpivot(wide)
        at = tall.column_names.index(key(kind.key_column))
        tall = tall.set_column(at, key(kind.key_column), kind.key_values.take(tall.column(at)))
        yield kind.output, with_every_column(kind.output, tall)
