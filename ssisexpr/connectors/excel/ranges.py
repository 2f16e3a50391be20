"""What a table's name means to Excel's OLE DB driver: a sheet, a range or a named range."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from ...errors import InputError, UnsupportedError, show
from ...options import Option
from ..names import listed
from .binary import records
from .stored import cell_name, column_number
from .workbook import naming_damage

_CORNER = r"\$?([A-Z]{1,3})\$?(\d{1,7})?"
_AREA = re.compile(rf"{_CORNER}(?::{_CORNER})?", re.IGNORECASE)
# The kinds of record, and the tokens for an area of another sheet, in [MS-XLSB]
_NAME, _SHEET, _SHEET_REFERENCES = 39, 156, 362
_AREA_TOKENS = (0x3B, 0x5B, 0x7B)


class Area(NamedTuple):
    """Rows and columns count from 0, and the last ones belong to it."""

    first_row: int
    last_row: int | None
    first_column: int
    last_column: int


def find_range(table: str, path: str, sheets: list[str]) -> tuple[str, Area | None]:
    """The sheet and the cells of `Sheet$`, `Sheet$A1:C9`, `Sheet$Name`, `Name` or `A1:C9`."""
    bare = re.sub(r"^'(.*)'", lambda quoted: quoted[1].replace("''", "'"), table.strip())
    written, dollar, range_name = bare.rpartition("$")
    sheet = _sheet(written, path, sheets) if dollar else None
    if sheet and not range_name:
        return sheet, None
    if ":" in range_name and (area := _area(range_name)):
        return sheet or sheets[0], area
    names, range_name = list(defined_names(path)), range_name.removeprefix("_xlnm#")
    for found in sorted(names, key=lambda each: each.scope != sheet):
        if _as_driver(found.name) == _as_driver(range_name) and found.scope in (sheet, None):
            target, _, cells = found.formula.rpartition("!")
            if not (area := _area(cells)):
                raise UnsupportedError(
                    f"{path}: the name {range_name} does not refer to a single range of cells"
                )
            return _sheet(target.strip("'").replace("''", "'"), path, sheets), area
    choices = [f"{name}$" for name in sheets] + [found.name for found in names]
    message = f"{path} has no sheet or named range {show(table)}"
    raise InputError(message, code="missing-sheet", hint=_choose(path, choices))


def _sheet(written: str, path: str, sheets: list[str]) -> str:
    for name in sorted(sheets, key=lambda name: name != written):
        if _as_driver(name) == _as_driver(written):
            return name
    message = f"{path} has no sheet {show(written)}"
    raise InputError(message, code="missing-sheet", hint=_choose(path, sheets))


def _choose(path: str, choices: list[str]) -> str:
    return (
        f"it has {listed(choices)}; to read another sheet, give {path}#SHEET in {Option('sources')}"
    )


def _as_driver(name: str) -> str:
    return name.replace(".", "#").replace("!", "_").strip().casefold()


def _area(text: str) -> Area | None:
    if not (found := _AREA.fullmatch(text.strip().upper())):
        return None
    left, top, right, bottom = found.groups() if found[3] else found.groups()[:2] * 2
    first, last = sorted((column_number(left), column_number(right)))
    return Area(max(int(top or 1) - 1, 0), int(bottom) - 1 if bottom else None, first, last)


class DefinedName(NamedTuple):
    name: str
    scope: str | None  # the sheet that it belongs to, if not the workbook
    formula: str  # as in Sheet!$A$1:$B$2


def defined_names(path: str) -> list[DefinedName]:
    """A workbook's named ranges, which calamine does not give."""
    with naming_damage(path), open(path, "rb") as file:
        if file.read(2) != b"PK":
            return list(_of_xls(path))
        with ZipFile(file) as archive:
            if "xl/workbook.bin" in archive.namelist():
                return list(_of_xlsb(archive.read("xl/workbook.bin")))
            return list(_of_xlsx(ElementTree.fromstring(archive.read("xl/workbook.xml"))))


def _of_xlsx(book: ElementTree.Element) -> Iterator[DefinedName]:
    scopes = {str(at): each.get("name") for at, each in enumerate(book.iterfind(".//{*}sheet"))}
    for each in book.iterfind(".//{*}definedName"):
        scope = scopes.get(each.get("localSheetId", ""))
        yield DefinedName(each.get("name", "").removeprefix("_xlnm."), scope, each.text or "")


def _of_xlsb(book: bytes) -> Iterator[DefinedName]:
    sheets: dict[int, str] = {}
    targets: dict[int, int] = {}  # each reference's sheet
    for kind, record in records(io.BytesIO(book)):
        if kind == _SHEET:
            sheets[len(sheets)] = _text(record, _text(record, 8)[1])[0]
        elif kind == _SHEET_REFERENCES:
            targets = dict(
                enumerate(first for _, first, _ in struct.iter_unpack("<3i", record[4:]))
            )
        elif kind == _NAME:
            (name, end), formula = _text(record, 9), ""
            size, token = struct.unpack_from("<IB", record, end)
            if size == 15 and token in _AREA_TOKENS:
                target, top, bottom, left, right = struct.unpack_from("<H2I2H", record, end + 5)
                corners = cell_name(top, left & 0x3FFF), cell_name(bottom, right & 0x3FFF)
                formula = f"{sheets[targets[target]]}!{':'.join(corners)}"
            yield DefinedName(name, sheets.get(struct.unpack_from("<i", record, 5)[0]), formula)


def _text(record: bytes, start: int) -> tuple[str, int]:
    """A string with its length before it, and where it ends."""
    end = start + 4 + 2 * struct.unpack_from("<I", record, start)[0]
    return record[start + 4 : end].decode("utf-16-le", "replace"), end


def _of_xls(path: str) -> Iterator[DefinedName]:
    import xlrd

    try:
        book = xlrd.open_workbook(path, logfile=io.StringIO(), on_demand=True)
    except Exception as error:  # xlrd has no one error for a file that only calamine can read
        raise ValueError(error) from None
    with book:
        for each in book.name_obj_list:
            scope = book.sheet_names()[each.scope] if each.scope >= 0 else None
            yield DefinedName(each.name, scope, getattr(each.result, "text", None) or "")
