"""Recordset Destination: stores its input columns, in their saved order, in an Object."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from ...resources.datasets.held import Recordset
from ...resources.environment import Environment
from .base.description import Description, Write
from .base.kind import ComponentKind, Operator
from .base.saved import SavedComponent
from .base.writing import Writing, plain_write


@dataclass(frozen=True)
class RecordsetDestination(ComponentKind):
    write: Write
    variable: str

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        variable = saved.setting("VariableName")
        return cls(plain_write(saved, Recordset(None, variable)), variable)

    def describe(self) -> Description:
        settings = {"variable": self.variable}
        columns = self.write.component.inputs[0].columns
        return Description(
            write=self.write, assigns=(self.variable,), settings=settings, ordered=columns
        )

    def start(self, environment: Environment) -> Operator:
        return Writing(self.write, environment)
