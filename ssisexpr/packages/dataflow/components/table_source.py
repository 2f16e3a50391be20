"""A source of a table, a query or a sheet. A third-party source is read as one too."""

from typing import Self

from ....dataclass import dataclass
from ...resources.datasets.dataset import Dataset
from ...resources.environment import Environment
from .base.description import Description
from .base.kind import ComponentKind, Operator
from .base.saved import SavedComponent
from .base.saved_datasets import saved_dataset
from .base.sources import (
    OutputReader,
    SourceOperator,
    SourceOutput,
    describe_source,
    outputs_in_use,
)

_OLE_DB_ERROR_CODES = (0xC0209072, 0xC0209073, 0xC0209075)


@dataclass(frozen=True)
class TableSource(ComponentKind):
    outputs: tuple[SourceOutput, ...]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        return cls.of(saved, saved_dataset(saved))

    @classmethod
    def of(cls, saved: SavedComponent, dataset: Dataset) -> Self:
        errors = saved.errors(_OLE_DB_ERROR_CODES if saved.has("OpenRowset") else None)
        ports = outputs_in_use(saved)
        return cls(tuple(SourceOutput.of(saved, port, dataset, errors) for port in ports))

    def describe(self) -> Description:
        values = {c: value for each in self.outputs for c, value in each.retyped.items()}
        return describe_source(self.outputs, values)

    def start(self, environment: Environment) -> Operator:
        readers = [OutputReader(o, o.read.open(environment), environment) for o in self.outputs]
        for reader in readers:
            reader.match_by_name()
        return SourceOperator(readers)
