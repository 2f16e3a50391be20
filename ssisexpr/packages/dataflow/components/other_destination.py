"""Another maker's destination. Its rows go where the user says, in the flow's own types."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from ...resources.environment import Environment
from .base.algebra import Store
from .base.description import Description, Write
from .base.kind import ComponentKind, Operator
from .base.locating import saved_dataset
from .base.saved import SavedComponent
from .base.writing import Writing, plain_write


@dataclass(frozen=True)
class OtherDestination(ComponentKind):
    write: Write

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        return cls(replace(plain_write(saved, saved_dataset(saved)), is_foreign=True))

    def describe(self) -> Description:
        return Description(write=self.write, operation=Store({}))

    def start(self, environment: Environment) -> Operator:
        return Writing(self.write, environment)
