"""Rows that one flow hands to a later task in memory: a recordset or a cache."""

from __future__ import annotations

from functools import partial

import pyarrow as pa

from ....connectors import Address, Sink, Source
from ....dataclass import dataclass
from ....errors import InputError
from ...dtsx.document import number
from ..environment import Environment
from .dataset import Dataset
from .memory import FrameSource, MemorySink


@dataclass(frozen=True)
class Recordset(Dataset):
    """An Object variable. Each run of its flow replaces the rows."""

    variable: str
    is_file = True

    def create(self, environment: Environment, schema: pa.Schema) -> Sink:
        variable = environment.variables.find(self.variable, environment.task)
        store = partial(environment.variables.write, variable)
        return environment.outputs.adopt(MemorySink(variable.name, schema, store))


@dataclass(frozen=True)
class Cache(Dataset):
    """A cache connection manager. Its rows last until the run ends."""

    is_file = True

    @property
    def _name(self) -> str:
        return f'the cache "{self.connection.name}"' if self.connection else "a cache"

    @property
    def key(self) -> object:
        """Equal in every package that has the connection."""
        connection = self.connection
        return Cache, connection and (connection.saved.xml if connection.saved else connection.name)

    @property
    def index(self) -> list[str]:
        """The columns whose values no two of its rows share."""
        columns = self.connection.saved.columns if self.connection and self.connection.saved else ()
        return [c.get("ObjectName", "") for c in columns if number(c.get("IndexPosition"))]

    def open(self, environment: Environment, given: Address | None) -> Source:
        if given:
            return super().open(environment, given)
        rows = environment.held[self.key]
        return FrameSource(self._name, rows, None, environment.note)

    def create(self, environment: Environment, schema: pa.Schema) -> Sink:
        if self.key in environment.held:
            raise InputError(f"{self._name} has been filled already", code="cache-filled")
        fill = partial(environment.held.__setitem__, self.key)
        return environment.outputs.adopt(MemorySink(self._name, schema, fill))
