"""What the transformations share that need every row before they can give one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ..errors import UsageError
from ..frames.arrow import ArrowFrame
from ..frames.base import Frame
from ..frames.kinds import as_frame


class Blocking(ABC):
    """Takes batches, then gives batches. As a context manager it is closed at the end."""

    def __init__(self) -> None:
        self._first: Frame | None = None  # with no rows
        self._giving: Generator[pa.Table, None, None] | None = None
        self._is_over = False

    def add(self, data: Any) -> None:
        """Adds a batch of rows, which can be any kind of frame."""
        self._check_open()
        frame = as_frame(data)
        if self._first is None:
            self._first = frame.take(np.arange(0))
        table = self._table_of(frame, self._first)
        if not isinstance(data, pa.Table | pa.RecordBatch | list):  # NumPy's memory can be changed
            table = ArrowFrame(table).take(np.arange(len(table))).native
        self._add(table)

    def batches(self) -> Iterator[Any]:
        """Returns the result as one or more frames of the same kind as the first batch.

        You can call it only once, and only after adding at least one batch.
        """
        first = self._begun()
        self._is_over, self._giving = True, self._tables()
        return (first.like(table).native for table in self._giving)

    def close(self) -> None:
        """Releases the memory and any temporary files. Reading the last batch does the same."""
        self._is_over = True
        if self._giving is not None:
            self._giving.close()
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    @abstractmethod
    def _table_of(self, frame: Frame, first: Frame) -> pa.Table:
        """The columns of a batch that are needed."""

    @abstractmethod
    def _add(self, table: pa.Table) -> None: ...

    @abstractmethod
    def _tables(self) -> Generator[pa.Table, None, None]: ...

    @abstractmethod
    def _release(self) -> None: ...

    def _begun(self) -> Frame:
        self._check_open()
        if self._first is None:
            raise UsageError("add a batch first, even an empty one", code="no-inputs")
        return self._first

    def _check_open(self) -> None:
        if self._is_over:
            message = "this run has already returned its result, or was closed"
            raise UsageError(message, code="finished", hint="begin another with start()")
