"""Copy Column: adds a copy of some columns."""

from typing import Self

import pyarrow as pa

from ....dataclass import dataclass
from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base.algebra import Compute
from .base.description import Description, origins_of
from .base.kind import ComponentKind, Operator
from .base.rows import ColumnCopy, Emitted, key, values_of
from .base.saved import SavedComponent


@dataclass(frozen=True)
class CopyColumn(ComponentKind):
    copies: tuple[ColumnCopy, ...]
    output: Port

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        return cls(saved.copies(saved.output.columns, "copyColumnId"), saved.output)

    def describe(self) -> Description:
        return Description(origins_of(self.copies), operation=Compute(values_of(self.copies)))

    def start(self, environment: Environment) -> Operator:
        return _CopyColumnOperator(self)


class _CopyColumnOperator(Operator):
    def __init__(self, kind: CopyColumn) -> None:
        self._kind = kind

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        for copy in self._kind.copies:
            rows = rows.append_column(key(copy.target), copy(rows))
        yield self._kind.output, rows
