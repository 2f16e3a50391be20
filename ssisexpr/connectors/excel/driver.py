"""Reading a workbook as SSIS's Excel Source does, through the OLE DB driver."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Any

from python_calamine import SheetTypeEnum

from ...dtypes import SsisType
from ...dtypes.types import BLOBS, STRINGS, T
from ...errors import InputError, RefusalError, show
from ...options import Option
from ..cell_types import ColumnProfile, texts_of
from ..cells import CellSource, Chunk, in_chunks
from ..names import counted, find_column, require_column
from ..source import Notify, ReadOptions, Source
from .driver_query import Selection
from .ranges import Area, find_range
from .stored import cell_name
from .workbook import Sheet, open_workbook

NumberedRow = tuple[int, list[Any]]

_LONGEST_NAME = 64
_TITLE_ROWS = 30  # how far down a header is looked for
_IN_A_NAME = str.maketrans({".": "#", "!": "_", "`": "_", "[": "(", "]": ")"})


def open_selection(
    path: str,
    selection: Selection,
    saved: Mapping[str, SsisType | None],
    options: ReadOptions,
    notify: Notify,
) -> Source:
    """`saved` has the columns that the package expects, in the types that the driver gave them."""
    with open_workbook(path) as workbook:
        sheets = [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        name, area = find_range(selection.table, path, sheets)
        sheet = Sheet(workbook, path, name)
    sheet.refuse_unsaved_formula()
    cells = _Cells(sheet, area, options, notify)
    sources = {new: old for old, new in selection.columns}
    cells.find_header([sources.get(name, name) for name in saved])
    positions: dict[str, int] = {}
    for old, new in selection.columns:
        if old == "*":
            positions |= {name: at for at, name in enumerate(cells.names)}
        else:
            positions[new] = cells.position(old)
    tests = [(cells.position(name), is_null) for name, is_null in selection.conditions]
    types = {found: of.id for n, of in saved.items() if of and (found := find_column(n, positions))}
    cells.settle_text([positions[name] for name, of in types.items() if of not in STRINGS | BLOBS])

    def chunks() -> Iterator[Chunk]:
        rows = (
            row for row in cells.body() if all((row[1][at] is None) == null for at, null in tests)
        )
        for chunk in in_chunks(rows, len(cells.names)):
            columns = {name: [row[at] for _, row in chunk] for name, at in positions.items()}
            for name in (name for name, of in types.items() if of is T.CY):
                columns[name] = [round(v, 4) if isinstance(v, float) else v for v in columns[name]]
            yield Chunk([number for number, _ in chunk], dict(columns))

    profiles = {name: ColumnProfile() for name in positions}
    return CellSource(sheet.address, options, notify, profiles, chunks())


def driver_names(header: Sequence[str]) -> list[str]:
    """`No.` is `No#`, an empty third cell is `F3`, and a second `Name` is `Name1`."""
    names: list[str] = []
    taken: set[str] = set()
    for position, text in enumerate(header, 1):
        stem = re.sub(r"[\x00-\x1f]", "_", text.lstrip(" ")).translate(_IN_A_NAME)[:_LONGEST_NAME]
        name = stem = stem if stem.strip() else f"F{position}"
        numbers = count(1)
        while name.casefold() in taken:
            name = f"{stem}{next(numbers)}"
        taken.add(name.casefold())
        names.append(name)
    return names


def _header_texts(row: list[Any], saved: Sequence[str]) -> list[str]:
    """A number or a date is no name if the package knows its column by position, as `F3`."""
    return [
        "" if not isinstance(cell, str) and f"F{position}" in saved else text or ""
        for position, (cell, text) in enumerate(zip(row, texts_of(row), strict=True), 1)
    ]


class _Cells:
    """The rows of an area, or of all that a sheet uses."""

    def __init__(
        self, sheet: Sheet, area: Area | None, options: ReadOptions, notify: Notify
    ) -> None:
        self._sheet, self._options, self._notify = sheet, options, notify
        whole = Area(0, None, sheet.first_column, sheet.first_column + sheet.width - 1)
        self._area = area or whole
        self._top = self._area.first_row + (options.skip_rows or 0)  # from 0
        if area is None:
            filled = (number - 1 for number, row in self._rows() if not self._is_gap(number, row))
            self._top = next(filled, self._top)
        self.names: list[str] = []
        self._typed: list[int] = []  # the columns in which text is no value

    def _rows(self) -> Iterator[NumberedRow]:
        area, offset = self._area, self._area.first_column - self._sheet.first_column
        width = area.last_column - area.first_column + 1
        stop = None if area.last_row is None else area.last_row + 1
        for number, row in islice(enumerate(self._sheet.rows(), 1), self._top, stop):
            row = [None] * -offset + row if offset < 0 else row[offset:]
            yield number, (row + [None] * (width - len(row)))[:width]

    def _is_gap(self, number: int, row: list[Any]) -> bool:
        return row.count(None) == len(row) and number - 1 not in self._sheet.written_rows

    def find_header(self, saved: Sequence[str]) -> None:
        """The driver takes the first row. One further down does if only it has the saved names."""
        sample = list(islice(self._rows(), _TITLE_ROWS))
        if not sample:
            raise InputError(
                f"{self._sheet.address} is empty in the range that is read", code="empty-input"
            )
        if not self._options.header:
            self.names = driver_names([""] * len(sample[0][1]))
            return
        headers = [driver_names(_header_texts(row, saved)) for _, row in sample]
        named = [name for name in saved if not re.fullmatch(r"F\d+", name)]
        held = [sum(bool(find_column(name, header)) for name in named) for header in headers]
        at = held.index(max(held)) if 2 * held[0] < max(held) else 0
        if at:
            place = f"{self._sheet.address}, row {sample[at][0]}"
            self._notify(f"{place} has the column names; SSIS would not skip the rows above it")
        self.names, self._top = headers[at], self._top + at + 1

    def position(self, name: str) -> int:
        return self.names.index(require_column(name, self.names, self._sheet.address))

    def settle_text(self, typed: list[int]) -> None:
        """Text among numbers or dates is NULL to SSIS, and an error unless that is asked for."""
        texts: dict[int, tuple[int, str]] = {}
        has_values: set[int] = set()
        for number, row in self._rows() if typed else ():
            for at in typed:
                if isinstance(cell := row[at], str):
                    if cell.strip() and cell not in self._options.nulls:
                        texts.setdefault(at, (number, cell))
                elif cell is not None:
                    has_values.add(at)
        self._typed = [at for at in typed if at in has_values]
        for at in (at for at in self._typed if at in texts):
            number, text = texts[at]
            cell = (
                f"{self._sheet.address}, cell {cell_name(number - 1, self._area.first_column + at)}"
            )
            if self._options.excel_mixed != "null":
                message = f"{cell}: {show(text)} is text, but the column {self.names[at]} is not"
                hint = (
                    f"SSIS reads such a cell as NULL, and so does {Option('excel_mixed', 'null')}"
                )
                raise RefusalError(message, code="mixed-column", hint=hint)
            self._notify(f"{cell} and any other text in {self.names[at]} is read as NULL")

    def body(self) -> Iterator[NumberedRow]:
        gaps = 0
        for number, row in self._rows():
            if self._is_gap(number, row):
                gaps += 1
                continue
            for at in self._typed:
                if isinstance(row[at], str):
                    row[at] = None
            yield number, row
        if gaps:
            blank = counted(gaps, "blank row")
            self._notify(f"{self._sheet.address}: skipped {blank}, which SSIS reads as NULLs")
