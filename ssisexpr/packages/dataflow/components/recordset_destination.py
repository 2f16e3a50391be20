"""Recordset Destination: stores its input columns, in their saved order, in an Object."""

from typing import Self

from ....dataclass import dataclass
from ...resources.datasets.held import Recordset
from .base.algebra import Store
from .base.description import Description
from .base.destinations import Destination, plain_write
from .base.saved import SavedComponent


@dataclass(frozen=True)
class RecordsetDestination(Destination):
    variable: str

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        variable = saved.setting("VariableName")
        return cls(plain_write(saved, Recordset(None, variable)), variable)

    def describe(self) -> Description:
        settings = {"variable": self.variable}
        columns = self.write.component.inputs[0].columns
        return Description(
            write=self.write,
            assigns=(self.variable,),
            settings=settings,
            operation=Store({}),
            ordered=columns,
        )
