"""What calamine does not tell of a sheet, and so is read from the cells as they are stored."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import field

from ...dataclass import dataclass


@dataclass
class Extent:
    """The rows and columns that hold a value, counted from 0, and the number of values."""

    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)
    values: int = 0


class StoredSheet(ABC):
    def __init__(self, path: str, name: str) -> None:
        self.path = path
        self.name = name

    @abstractmethod
    def cells(self) -> Iterator[tuple[int, int, float | None]]:
        """The row and column of each value, with the value if it is a number."""

    def extent(self) -> Extent:
        found = Extent()
        for row, column, _ in self.cells():
            found.rows.add(row)
            found.columns.add(column)
            found.values += 1
        return found

    def negative_numbers(self) -> dict[tuple[int, int], float]:
        return {(row, column): n for row, column, n in self.cells() if n is not None and n < 0}

    def repeated_bytes(self) -> int:
        """About how much the cells' copies of long texts add to what the workbook stores."""
        return 0

    def unsaved_formula(self) -> str | None:
        """The first cell with a formula but no value, as in `C2`."""
        return None

    def written_rows(self) -> range:
        """The header and rows, from 0, that we wrote, where some of them are all NULL."""
        return range(0)


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters, column = chr(ord("A") + letter) + letters, column - 1
    return f"{letters}{row + 1}"


def column_number(letters: str) -> int:
    """A column's position, from 0."""
    number = 0
    for letter in letters:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
