"""Derived Column: expressions make new columns, or replace the values of others."""

from collections.abc import Mapping
from typing import Self

import pyarrow as pa

from .... import transforms
from ....dataclass import dataclass
from ...dtsx.flow_model import Column, Port
from ...resources.environment import Environment
from .base.algebra import Compute
from .base.description import Description, Formula, Origin, inverted, names_read
from .base.kind import ComponentKind, Operator
from .base.rows import (
    Emitted,
    ErrorOutput,
    dispositions,
    key,
    renamed,
    require_types,
    tracing,
)
from .base.saved import SavedComponent


@dataclass(frozen=True)
class DerivedColumn(ComponentKind):
    formulas: Mapping[Column, Formula]  # by the column that each makes or replaces
    output: Port
    errors: ErrorOutput

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        replaced = [used for used in saved.input.columns if used.writable]
        pairs = [(saved.arriving(saved.input, used), used) for used in replaced]
        pairs += [(column, column) for column in saved.output.columns]
        formulas = {column: saved.formula(part) for column, part in pairs}
        if len(formulas) < len(pairs):
            saved.reject("it has two expressions for one column")
        require_types(formulas)
        return cls(formulas, saved.output, saved.errors())

    def describe(self) -> Description:
        origins = {
            column: Origin(tuple(f.columns.values()), how=f.shown, variables=f.variables)
            for column, f in self.formulas.items()
        }
        compute = Compute({column: each.value for column, each in self.formulas.items()})
        return Description(origins, formulas=tuple(self.formulas.values()), operation=compute)

    def start(self, environment: Environment) -> Operator:
        return _DerivedColumnOperator(self)


class _DerivedColumnOperator(Operator):
    def __init__(self, kind: DerivedColumn) -> None:
        self._kind = kind
        self._names = names_read(kind.formulas.values())
        taken = set(self._names.values())
        named: dict[str, Column] = {}
        for column in kind.formulas:
            name = column.name
            while name in taken:
                name += " "
            name = self._names.setdefault(key(column), name)
            named[name] = column
            taken.add(name)
        self._keys = inverted(self._names)
        self._derive = transforms.DerivedColumn(
            {name: kind.formulas[column].expression for name, column in named.items()},
            lineage_ids={name: column.number for name, column in named.items()},
            **dispositions({name: kind.formulas[column].part for name, column in named.items()}),
        )

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        with tracing(rows):
            result = self._derive(renamed(rows, self._names))
        yield self._kind.output, renamed(result.output, self._keys)
        yield from self._kind.errors.rejected(renamed(result.errors, self._keys))
