from collections.abc import Container, Iterable

import pyarrow as pa

class Grammar:
    """How text is cut into rows and fields. Marks are in UTF-8, and an empty one is absent.

    A field is its delimiter, its fixed width or 0, and whether it may be quoted. A row that holds
    only `filler` is skipped as blank. With `spaced`, a space after a delimiter belongs to it.
    """

    def __init__(
        self,
        fields: Iterable[tuple[bytes, int, bool]],
        row_ends: Iterable[bytes],
        quote: bytes,
        *,
        filler: Iterable[bytes] | None = None,
        short_rows_end: bool = True,
        spaced: bool = False,
        counts_bytes: bool = True,
    ) -> None: ...

class Cut:
    """The whole rows with which `text` starts."""

    text: bytes
    rows: int
    used: int  # the bytes that they take up
    lines: int  # in those bytes, as `count_lines` has it
    is_full: bool  # whether there was no room for more rows
    overlong: bool  # whether the next row goes on after its last field
    blank_rows: int
    short_rows: int  # their missing fields are empty
    first_short_row: int | None

    def __init__(self, grammar: Grammar, text: bytes, most_rows: int | None = None) -> None: ...
    def first_misquoted(self, fields: Iterable[int]) -> tuple[int, int] | None:
        """The row and the field of the first text after a closing quote."""

    def span(self, row: int) -> tuple[int, int]:
        """Where a row stands in the text, without its row end."""

    def quoted(self, field: int) -> pa.Array:
        """For each row, whether this field stands in quotes."""

    def columns(self, fields: Iterable[int]) -> list[pa.Array]:
        """These fields as string arrays. The field after the last is the whole row."""

def count_lines(text: bytes, end: int | None = None) -> int:
    """The line ends before `end`. A lone CR counts only where there is no LF."""

def integer_texts(column: pa.Array) -> pa.Array:
    """An array of int32 or int64, as a string array."""

def join_lines(
    columns: list[pa.Array], delimiter: int, marks: bytes, tell_null: Container[int] = ()
) -> pa.Buffer:
    """A line for each row of string arrays. NULL is empty, and a field with a mark is quoted.

    In the columns numbered in `tell_null`, so is text that could be taken for NULL.
    """
