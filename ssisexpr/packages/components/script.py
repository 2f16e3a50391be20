"""Script Component. Its code is never run: a function of the user's stands in, or their rows do."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from ..datasets.dataset import Dataset
from ..environment.environment import Environment
from .base.description import Description
from .base.kind import ComponentKind, Operator
from .base.saved import SavedComponent
from .base.writing import plain_write
from .other_destination import OtherDestination
from .table_source import TableSource
from .user_function import UserFunction


@dataclass(frozen=True)
class Script(ComponentKind):
    """A script for which no function was given."""

    shape: UserFunction
    stand_in: ComponentKind  # a source or a destination, if the script is one

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        shape = UserFunction.read(saved)
        stand_in: ComponentKind = shape
        if saved.outputs and not saved.component.inputs:
            stand_in = TableSource.of(saved, Dataset(None))
        elif len(saved.inputs) == 1 and not saved.outputs:
            stand_in = OtherDestination(plain_write(saved, Dataset(None)))
        return cls(shape, stand_in)

    def describe(self) -> Description:
        outside = self.stand_in.describe()
        return replace(self.shape.describe(), reads=outside.reads, write=outside.write)

    def start(self, environment: Environment) -> Operator:
        return self.stand_in.start(environment)
