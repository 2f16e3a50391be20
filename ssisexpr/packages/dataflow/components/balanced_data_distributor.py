"""Balanced Data Distributor: deals whole batches to its outputs in turn."""

from itertools import cycle
from typing import Self

import pyarrow as pa

from ....dataclass import dataclass
from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base.description import Description
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted
from .base.saved import SavedComponent


@dataclass(frozen=True)
class BalancedDataDistributor(ComponentKind):
    outputs: tuple[Port, ...]  # those that lead somewhere

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        return cls(tuple(filter(saved.flow.is_joined, saved.outputs)) or (saved.output,))

    def describe(self) -> Description:
        return Description()

    def start(self, environment: Environment) -> Operator:
        return _DistributorOperator(self)


class _DistributorOperator(Operator):
    def __init__(self, kind: BalancedDataDistributor) -> None:
        self._turns = cycle(kind.outputs)

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        yield next(self._turns), rows
