"""Multicast: every row goes to every output."""

from typing import Self

from ....dataclass import dataclass
from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base.algebra import Compute
from .base.description import Description
from .base.kind import ComponentKind, Operator
from .base.saved import SavedComponent


@dataclass(frozen=True)
class Multicast(ComponentKind):
    outputs: tuple[Port, ...]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        return cls(saved.outputs)

    def describe(self) -> Description:
        return Description(copies_rows=True, operation=Compute({}))

    def start(self, environment: Environment) -> Operator:
        return Operator(self.outputs)
