"""How a flat file is laid out."""

from __future__ import annotations

from dataclasses import dataclass

from ...dtypes.codepages import UTF8

UTF16 = 1200


@dataclass(frozen=True)
class FlatColumn:
    name: str
    delimiter: bytes  # empty for a column of fixed width
    width: int
    qualified: bool


@dataclass(frozen=True)
class FlatLayout:
    """Delimiters and the qualifier are in UTF-8, which the file is turned into first."""

    columns: tuple[FlatColumn, ...]
    qualifier: bytes
    code_page: int
    locale: int
    title_rows: int
    title_delimiter: bytes
    has_header: bool
    skipped_rows: int
    short_rows_end: bool  # a row delimiter ends a row even before its last column

    @property
    def row_delimiter(self) -> bytes:
        return self.columns[-1].delimiter

    @property
    def counts_bytes(self) -> bool:
        """Whether widths are in bytes of UTF-8, and not in characters."""
        return self.code_page == UTF8
