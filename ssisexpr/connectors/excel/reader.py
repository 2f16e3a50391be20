"""Reading a sheet of an Excel workbook. Every cell is kept, whatever its neighbours hold."""

from collections.abc import Iterator
from itertools import chain, dropwhile, islice
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ...errors import InputError, RefusalError, show
from ..address import Address
from ..cell_types import ColumnProfile, texts_of
from ..cells import CellSource, Chunk, in_chunks
from ..header import check_header, find_header, sample_rows, settle_header
from ..names import counted, find_column, listed, name_columns
from ..source import Notify, ReadOptions, Source
from .workbook import Sheet, open_workbook

NumberedRow = tuple[int, list[Any]]


def open_sheet(address: Address, options: ReadOptions, notify: Notify) -> Source:
    with open_workbook(address.location) as workbook:
        sheet = _choose_sheet(workbook, address, notify)
    sheet.refuse_unsaved_formula()
    name = sheet.address

    def is_gap(row: NumberedRow) -> bool:
        number, cells = row
        return _is_blank(cells) and number - 1 not in sheet.written_rows

    rows = dropwhile(is_gap, islice(enumerate(sheet.rows(), 1), options.skip_rows, None))
    sample = list(islice(rows, 1 + sample_rows(sheet.width or 1)))
    if not sample:
        raise InputError(f"{name} is empty: it does not even have a header", code="empty-input")
    at = _find_header(sheet, sample, notify) if options.finds_header else 0
    number, cells = sample[at]
    header = _texts(cells) if options.header else [""] * len(cells)
    if options.finds_header:
        check_header(header, f"{name}, row {number}", notify)
    names = name_columns(header, f"{name}, row {number}", notify)
    profiles = {each: ColumnProfile() for each in names}

    def filled_rows() -> Iterator[NumberedRow]:
        gaps = 0
        first_row = at + 1 if options.header else at
        for row in chain(sample[first_row:], rows):
            if is_gap(row):
                gaps += 1
            else:
                yield row
        if gaps:
            notify(f"{name}: skipped {counted(gaps, 'blank row')}")

    def chunks() -> Iterator[Chunk]:
        for chunk in in_chunks(filled_rows(), len(names)):
            columns = zip(*(cells for _, cells in chunk), strict=True)
            yield Chunk([row[0] for row in chunk], dict(zip(names, columns, strict=True)))
        for each, text in zip(names, header, strict=True):
            if options.header and not text.strip() and profiles[each].is_empty:
                del profiles[each]  # a column with neither name nor value is a margin

    return CellSource(name, options, notify, profiles, chunks())


def _find_header(sheet: Sheet, sample: list[NumberedRow], notify: Notify) -> int:
    top = sample[0][0]
    if top - 1 in sheet.written_rows:
        return 0
    at, or_else = find_header([[] if _is_blank(cells) else _texts(cells) for _, cells in sample])
    if at:
        settle_header(sheet.address, "row", top, top + at, or_else is None, notify)
    return at


def _is_blank(cells: list[Any]) -> bool:
    return cells.count(None) == len(cells)


def _texts(cells: list[Any]) -> list[str]:
    return [text or "" for text in texts_of(cells)]


def _choose_sheet(workbook: CalamineWorkbook, address: Address, notify: Notify) -> Sheet:
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    if address.part is not None:
        # SSIS spells a sheet with a `$` after it.
        found = find_column(address.part, names) or find_column(address.part.rstrip("$"), names)
        if found is None:
            message = f"{address.location} has no sheet {show(address.part)}"
            raise InputError(message, code="missing-sheet", hint=f"its sheets are {listed(names)}")
        return Sheet(workbook, address.location, found)
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    loaded = (Sheet(workbook, address.location, name) for name in visible)
    filled = (sheet for sheet in loaded if not sheet.is_empty)
    first = next(filled, None)
    if first is None:
        raise InputError(f"{address} is empty: no sheet has a cell", code="empty-input")
    # One column before a wider sheet is as likely a cover or a page of notes as the data.
    if first.width == 1 and (wider := next((each for each in filled if each.width > 1), None)):
        raise RefusalError(
            f"{address}: the rows may be on sheet {show(first.name)} or {show(wider.name)}",
            code="ambiguous-layout",
            hint=f"name the sheet, as in {wider.address}",
        )
    if len(visible) > 1:
        notify(
            f"reading sheet {show(first.name)} of {listed(visible)}; "
            f"{address}#SHEET chooses another"
        )
    return first
