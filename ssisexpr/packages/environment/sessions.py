"""A session as a whole package has it: its SQL is sent, and changes the database."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from ...connectors import Sink
from ...dtypes import SsisType
from ...errors import Error
from .databases import Loading, Session, TableName


class Argument(NamedTuple):
    """A parameter of a statement. Its name is `@name`, or empty for the next question mark."""

    name: str
    value: object
    type: SsisType | None = None
    is_output: bool = False


@dataclass(frozen=True)
class Executed:
    """What one batch gave."""

    rows: pa.Table | None  # its first result
    outputs: Mapping[int, object] = field(default_factory=dict)  # by position among the arguments
    later_error: Error | None = None  # one that came after the first result


@dataclass(frozen=True)
class Sent:
    """What became of rows that were sent to a table or a statement."""

    refused: Mapping[int, Error] = field(default_factory=dict)  # by position among the rows
    outputs: Mapping[int, pa.Array] = field(default_factory=dict)  # by position among the columns


class ChangingSession(Session):
    @abstractmethod
    def batches(self, sql: str) -> list[str]:
        """The parts of a text between its GO lines."""

    @abstractmethod
    def execute(self, batch: str, arguments: Sequence[Argument]) -> Executed: ...

    @abstractmethod
    def execute_each(
        self, sql: str, rows: pa.Table, outputs: Sequence[int], *, skip_refused: bool
    ) -> Sent:
        """Run a statement for each row, in order. Unless refused rows are skipped, the first
        that fails is the last, and is the only one in `refused`."""

    @abstractmethod
    def insert(
        self, name: TableName, rows: pa.Table, loading: Loading, *, skip_refused: bool
    ) -> Sent:
        """Append rows, by their columns' names. Unless refused rows are skipped, one that is
        refused raises its error, and none is added."""

    @abstractmethod
    def column_names(self, name: TableName) -> list[str]:
        """The columns of a table that rows are about to be added to."""

    @abstractmethod
    def deadline(self, seconds: float) -> AbstractContextManager[object]:
        """Stop what runs for longer, with a LimitError whose code is `timeout`."""

    def load(self, name: TableName, schema: pa.Schema, loading: Loading) -> Sink:
        raise NotImplementedError
