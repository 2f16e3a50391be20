"""What SQL asks of the world outside its database. A session reaches only what it is given."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Protocol

import pyarrow as pa

from ..dataclass import dataclass


@dataclass(frozen=True)
class DataFile:
    """The text file of a bulk load. Its terminators and its quote are in UTF-8."""

    path: str  # on the server's machine
    field_end: bytes
    row_end: bytes
    code_page: int
    quote: bytes = b""  # only CSV has one
    first_row: int = 1
    last_row: int = 0  # 0 for all


@dataclass(frozen=True)
class Mail:
    headers: Mapping[str, str]  # semicolons separate addresses, and an empty one is left out
    body: str
    attachments: tuple[str, ...] = ()  # their paths
    is_html: bool = False


class ExternalAccess(Protocol):
    """An error whose level is below RUN is one that SQL Server too would meet."""

    def read_fields(self, file: DataFile, count: int) -> pa.Table:
        """The `count` fields of each row, as text. An empty one is NULL."""

    def compose(self, mail: Mail) -> tuple[int, Callable[[], None]]:
        """Reads a mail's attachments. It gives the mail's number, and what sends it."""

    def message(self, text: str) -> None:
        """What PRINT, or RAISERROR below severity 11, has just said."""

    def note(self, remark: str) -> None: ...
