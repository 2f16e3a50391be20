"""Opening a workbook, and reading a sheet's cells as they were saved."""

from __future__ import annotations

import datetime as dt
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, repeat
from operator import attrgetter
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError

from ...errors import InputError, LimitError, RefusalError
from ...limits import (
    MAX_EMPTY_SHEET_CELLS,
    MAX_REPEATED_SHEET_BYTES,
    MAX_SHEET_CELLS_PER_VALUE,
    MIB,
)
from ..oserrors import naming_os_errors
from .binary import XlsbSheet, XlsSheet
from .stored import StoredSheet, cell_name
from .xlsx import XlsxSheet

# An error cell, such as #N/A, is its text. The binary formats store some numbers as integers.
_PLAIN: dict[type, Callable[[Any], Any]] = {CellError: attrgetter("value"), int: float}
_DAMAGE = (CalamineError, BadZipFile, ParseError, struct.error, zlib.error, KeyError, ValueError)


@contextmanager
def open_workbook(path: str) -> Iterator[CalamineWorkbook]:
    """The workbook, known by its content. A fault in reading it becomes an error that names it."""
    with naming_damage(path), open(path, "rb") as file:
        if not file.peek(1):
            raise InputError(f"{path} is empty", code="empty-input")
        workbook = CalamineWorkbook.from_filelike(file)
    with workbook:
        yield workbook


@contextmanager
def naming_damage(path: str) -> Iterator[None]:
    try:
        with naming_os_errors("read", path):
            yield
    except PasswordError:
        message = f"{path} is protected by a password"
        raise InputError(
            message, code="corrupt-file", hint="save a copy without a password"
        ) from None
    except _DAMAGE as error:
        raise InputError(
            f"{path} cannot be read as a workbook: {error}",
            code="corrupt-file",
            hint="it may be damaged, protected by a password, "
            "or a text file with a workbook's extension",
        ) from None


class Sheet:
    """A sheet in memory, which outlasts its open workbook. Rows and columns count from 0."""

    def __init__(self, workbook: CalamineWorkbook, path: str, name: str) -> None:
        self.name = name
        self.address = f"{path}#{name}"
        with naming_damage(path):
            self._stored = _stored_sheet(path, name)
            self.written_rows = self._stored.written_rows()
            self._refuse_emptiness()
            self._refuse_repetition()
            self._cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
        self.is_empty = self._cells.start is None
        self.first_column = (self._cells.start or (0, 0))[1]
        self.width = self._cells.width

    def _refuse_emptiness(self) -> None:
        """calamine takes 32 bytes for every cell between the outermost values."""
        found = self._stored.extent()
        if not found.values:
            return
        last_row, last_column = max(found.rows), max(found.columns)
        height = max(last_row + 1 - min(found.rows), len(self.written_rows))
        cells = height * (last_column + 1 - min(found.columns))
        unused = cells - len(found.rows) * len(found.columns)
        is_sparse = cells > max(MAX_EMPTY_SHEET_CELLS, found.values * MAX_SHEET_CELLS_PER_VALUE)
        if unused > MAX_EMPTY_SHEET_CELLS or is_sparse:
            raise LimitError(
                f"{self.address} reaches to cell {cell_name(last_row, last_column)}, past the "
                f"limit of {MAX_EMPTY_SHEET_CELLS:,} empty cells",
                code="sheet-too-sparse",
                hint="delete the stray cells below or beside the table; "
                "in Excel, Ctrl+End goes to the last one",
            )

    def _refuse_repetition(self) -> None:
        """A workbook stores a text once, but calamine copies it for every cell that has it."""
        if self._stored.repeated_bytes() > MAX_REPEATED_SHEET_BYTES:
            raise LimitError(
                f"{self.address} repeats long texts past the limit of "
                f"{MAX_REPEATED_SHEET_BYTES // MIB} MiB",
                code="sheet-too-large",
                hint="save the sheet as CSV, which is read in batches",
            )

    def refuse_unsaved_formula(self) -> None:
        """calamine would read one as an empty cell."""
        with naming_damage(self._stored.path):
            cell = self._stored.unsaved_formula()
        if cell:
            raise RefusalError(
                f"{self.address}, cell {cell}: the formula has no saved value",
                code="unsaved-formula",
                hint="open the workbook in a spreadsheet program and save it, which computes it",
            )

    def rows(self) -> Iterator[list[Any]]:
        """Every row from the top of the sheet, from `first_column` on. An empty cell is None."""
        if self.is_empty:
            return
        row, last = 0, (self._cells.end or (0, 0))[0]
        filled: Iterator[list[Any]] = self._cells.iter_rows(
            preserve_errors=True, empty_as_none=True
        )
        below: Iterator[list[Any]] = repeat([None] * self.width, self.written_rows.stop - last - 1)
        try:
            for cells in chain(filled, below):
                kinds = set(map(type, cells))
                if dt.time in kinds and self._negative_numbers:
                    cells = [self._signed(cell, row, at) for at, cell in enumerate(cells)]
                if not kinds.isdisjoint(_PLAIN):
                    cells = [_PLAIN[type(c)](c) if type(c) in _PLAIN else c for c in cells]
                yield cells
                row += 1
        except OverflowError:
            message = f"{self.address}, row {row + 1}: a time is out of range"
            raise RefusalError(message, code="misfit", hint="format it as a number") from None

    @cached_property
    def _negative_numbers(self) -> dict[tuple[int, int], float]:
        with naming_damage(self._stored.path):
            return self._stored.negative_numbers()

    def _signed(self, cell: Any, row: int, at: int) -> Any:
        """calamine gives any negative date or time as a time of day."""
        place = row, self.first_column + at
        if type(cell) is not dt.time or place not in self._negative_numbers:
            return cell
        days = self._negative_numbers[place]
        if days <= -1:
            raise RefusalError(
                f"{self.address}, cell {cell_name(*place)}: Excel has no date or time of day "
                f"for the number {days:g}",
                code="misfit",
                hint="format it as a number, or as [h]:mm for a span of time",
            )
        return dt.timedelta(milliseconds=round(days * 86_400_000))


def _stored_sheet(path: str, name: str) -> StoredSheet:
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            return XlsSheet(path, name)
        parts = ZipFile(file).namelist()
    return (XlsbSheet if "xl/workbook.bin" in parts else XlsxSheet)(path, name)
