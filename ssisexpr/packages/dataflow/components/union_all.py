"""Union All: the rows of several inputs, in the columns of one output."""

from typing import Self

import pyarrow as pa

from ....dataclass import dataclass
from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base import algebra
from .base.description import Description
from .base.inputs import InputMapping
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted, values_of
from .base.saved import SavedComponent


@dataclass(frozen=True)
class UnionAll(ComponentKind):
    mapping: InputMapping

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        return cls(InputMapping.read(saved))

    def describe(self) -> Description:
        inputs = {port: values_of(copies) for port, copies in self.mapping.copies.items()}
        return Description(
            self.mapping.origins, operation=algebra.UnionAll(self.mapping.output, inputs)
        )

    def start(self, environment: Environment) -> Operator:
        return _UnionAllOperator(self.mapping)


class _UnionAllOperator(Operator):
    def __init__(self, mapping: InputMapping) -> None:
        self._mapping = mapping

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        yield self._mapping.output, self._mapping.apply(port, rows)
