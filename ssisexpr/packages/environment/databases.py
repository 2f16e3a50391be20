"""The only way from a connection manager to a database."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from ...connectors import Address, Sink, Source
from ...dtypes import SsisType
from .variables import ConnectionManager

TableName = tuple[str, ...]
"""The parts of a name, as in `("Shop", "dbo", "Orders")`."""

Parameters = Sequence[tuple[str, object]]
"""Each value of a statement, under the name that the package gives its marker."""


@dataclass(frozen=True)
class Loading:
    """How a destination fills its table."""

    keep_nulls: bool = True  # or else a NULL takes its column's default
    keep_identity: bool = True  # or else the table numbers the rows
    checks_constraints: bool = True  # CHECK and FOREIGN KEY; keys are always checked
    fires_triggers: bool = True
    commit_rows: int = field(default=0, compare=False)  # that commit together; 0 for all


class TableTypes(NamedTuple):
    """The types of a table's columns as they are now. One that SSIS has no type for is left out."""

    columns: Mapping[str, SsisType]
    is_embedded: bool = False  # or else its text may be of any kind, and may hold any value


class Session(ABC):
    @abstractmethod
    def read_table(self, name: TableName) -> Source: ...

    @abstractmethod
    def query(self, sql: str, parameters: Parameters) -> Source: ...

    @abstractmethod
    def load(self, name: TableName, schema: pa.Schema, loading: Loading) -> Sink: ...

    @abstractmethod
    def column_types(self, name: TableName) -> TableTypes | None:
        """None for a table that does not exist."""


class Databases(ABC):
    @abstractmethod
    def has(self, connection: ConnectionManager) -> bool:
        """Whether some database stands for a connection manager."""

    @abstractmethod
    def session(self, connection: ConnectionManager) -> Session: ...

    @abstractmethod
    def at(self, url: str) -> Session:
        """A session on a database that the user named for one component."""

    @abstractmethod
    def sink(self, address: Address, schema: pa.Schema, loading: Loading) -> Sink:
        """A sink for a table that the user named for one component."""
