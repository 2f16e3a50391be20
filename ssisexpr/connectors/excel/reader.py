"""Reading a sheet of an Excel workbook. Every cell is kept, whatever its neighbours hold."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from operator import attrgetter
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...errors import InputError, show
from ..address import Address
from ..cell_types import ColumnProfile, texts_of
from ..cells import CellSource, Chunk, in_chunks
from ..header import (
    SAMPLE_ROWS,
    find_header,
    find_lone_header,
    name_columns,
    refuse_two_headers,
    title_remark,
)
from ..names import counted, find_column, listed
from ..oserrors import naming_os_errors
from ..source import Notify, ReadOptions, Source
from .formulas import find_unsaved_formula

NumberedRow = tuple[int, list[Any]]

# An error cell, such as #N/A, is its text. The binary formats store some numbers as integers.
_PLAIN: dict[type, Callable[[Any], Any]] = {CellError: attrgetter("value"), int: float}


@contextmanager
def open_workbook(path: str) -> Iterator[CalamineWorkbook]:
    """The workbook, known by its content. A fault in reading it becomes an error that names it."""
    try:
        with (
            naming_os_errors("read", path),
            open(path, "rb") as file,
            CalamineWorkbook.from_filelike(file) as workbook,
        ):
            yield workbook
    except PasswordError:
        message = f"{path} is protected by a password"
        raise InputError(message, code="corrupt-file", hint="save a copy without one") from None
    except (CalamineError, BadZipFile, ParseError) as error:
        raise InputError(
            f"{path} cannot be read as a workbook: {error}",
            code="corrupt-file",
            hint="it may be damaged, protected by a password, or text under a workbook's ending",
        ) from None


def open_sheet(address: Address, options: ReadOptions, notify: Notify) -> Source:
    with open_workbook(address.location) as workbook:
        sheet = _choose_sheet(workbook, address, notify)
        name = f"{address.location}#{sheet.name}"
        if cell := find_unsaved_formula(address.location, sheet.name):
            raise InputError(
                f"{name}, cell {cell}: the formula has no saved value",
                code="unsaved-formula",
                hint="open the workbook in a spreadsheet program and save it, which computes it",
            )
    rows = _rows(sheet, options.skip_rows or 0)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{name} is empty: it has not even a header", code="empty-input")
    texts = [[text or "" for text in texts_of(cells)] for _, cells in sample]
    at = 0
    if options.finds_header:
        if sheet.width == 1:
            at = find_lone_header(name, texts, sample[0][0], notify) or 0
        else:
            at = find_header(texts) or 0
            refuse_two_headers(name, texts[at:], sample[at][0])
    number = sample[at][0]
    if at:
        notify(title_remark(name, f"row {number}"))
    body = sample[at + options.header :]
    header = texts[at] if options.header else [""] * len(texts[at])
    profiles = {each: ColumnProfile() for each in name_columns(header, f"{name}, row {number}")}
    named = {each for each, text in zip(profiles, header, strict=True) if text.strip()}

    def chunks() -> Iterator[Chunk]:
        blank = 0
        for chunk in in_chunks(chain(body, rows)):
            kept = [row for row in chunk if not _is_blank(row[1])]
            blank += len(chunk) - len(kept)
            if kept:
                columns = zip(*(cells for _, cells in kept), strict=True)
                yield Chunk([row[0] for row in kept], dict(zip(profiles, columns, strict=True)))
        if blank:
            notify(f"{name}: skipped {counted(blank, 'blank row')}")
        if options.header:  # a column with neither name nor value is a margin
            for each in [each for each in profiles if each not in named]:
                if profiles[each].is_empty:
                    del profiles[each]

    return CellSource(name, options, notify, profiles, chunks())


def _choose_sheet(workbook: CalamineWorkbook, address: Address, notify: Notify) -> CalamineSheet:
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    if address.part is not None:
        # SSIS spells a sheet with a `$` after it.
        found = find_column(address.part, names) or find_column(address.part.rstrip("$"), names)
        if found is None:
            message = f"{address.location} has no sheet {show(address.part)}"
            raise InputError(message, code="missing-sheet", hint=f"its sheets are {listed(names)}")
        return workbook.get_sheet_by_name(found, load_merged_cells=False)
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    loaded = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in visible)
    filled = (sheet for sheet in loaded if sheet.start is not None)
    first = next(filled, None)
    if first is None:
        raise InputError(f"{address} is empty: no sheet has a cell", code="empty-input")
    # One column before a wider sheet is as likely a cover or a page of notes as the data.
    if first.width == 1 and (wider := next((each for each in filled if each.width > 1), None)):
        raise InputError(
            f"{address}: the rows may be on sheet {show(first.name)} or {show(wider.name)}",
            code="ambiguous-layout",
            hint=f"name the sheet, as in {address}#{wider.name}",
        )
    if len(visible) > 1:
        notify(f"reading sheet {show(first.name)} of {listed(visible)}; {address}#SHEET names one")
    return first


def _rows(sheet: CalamineSheet, skip: int) -> Iterator[NumberedRow]:
    """The rows from the first that is not blank."""
    started = False
    if sheet.start is None:
        return
    rows = enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1)
    for number, cells in islice(rows, skip, None):
        started = started or not _is_blank(cells)
        if started:
            yield number, [_PLAIN[type(c)](c) if type(c) in _PLAIN else c for c in cells]


def _is_blank(cells: list[Any]) -> bool:
    return all(cell is None for cell in cells)
