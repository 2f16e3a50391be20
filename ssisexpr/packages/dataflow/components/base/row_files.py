"""What Import Column and Export Column share: a file for each row, which the row itself names."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from .....dtypes.types import BLOBS, STRINGS
from .....errors import InputError, ResourceError, UnsupportedError
from ....dtsx.flow_model import Column
from .rows import Emitted, ErrorOutput, failed_row, type_of
from .saved import SavedComponent

INVALID_NAME = 0xC020207E


@dataclass(frozen=True)
class FileColumn:
    """A column of paths, and the column that holds each file's content."""

    path: Column
    data: Column
    on_error: str
    number: int  # for ErrorColumn

    @classmethod
    def of(cls, saved: SavedComponent, used: Column, data: Column) -> FileColumn:
        path = saved.arriving(saved.input, used)
        if type_of(path).id not in STRINGS or type_of(data).id not in BLOBS:
            raise UnsupportedError(f"{path.name} is no text, or {data.name} is no BLOB")
        return cls(path, data, used.on_error, saved.error_column(path))


class FailedRows:
    """The rows of one batch whose files could not be used."""

    def __init__(self, rows: pa.Table, code: int) -> None:
        self._rows, self._code = rows, code
        self._redirected: dict[int, tuple[int, int]] = {}  # a row: its ErrorCode and ErrorColumn

    def __contains__(self, row: int) -> bool:
        return row in self._redirected

    def add(self, row: int, column: FileColumn, error: InputError) -> None:
        """Apply the column's disposition."""
        if isinstance(error, UnsupportedError | ResourceError):
            raise error
        code = INVALID_NAME if error.code == "bad-path" else self._code
        if column.on_error == "redirect":
            self._redirected[row] = code, column.number
        elif column.on_error == "fail":
            raise failed_row(self._rows, row, error, code)

    def others(self, rows: pa.Table, start: int = 0) -> pa.Table:
        """Of some rows from `start` on, those that go on."""
        return rows.filter([start + row not in self for row in range(len(rows))])

    def rejected(self, errors: ErrorOutput) -> Emitted:
        if not self._redirected:
            return ()
        codes, columns = np.array(list(self._redirected.values()), np.uint32).view(np.int32).T
        rows = self._rows.take(list(self._redirected))
        return errors.with_codes(rows, pa.array(codes), pa.array(columns))
