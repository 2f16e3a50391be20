"""A workbook's named ranges, which calamine does not give."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from .binary import records
from .stored import cell_name
from .workbook import naming_damage

# The kinds of record, and the tokens for an area of another sheet, in [MS-XLSB]
_NAME, _SHEET, _SHEET_REFERENCES = 39, 156, 362
_AREA = (0x3B, 0x5B, 0x7B)


class DefinedName(NamedTuple):
    name: str
    scope: str | None  # the sheet that it belongs to, if not the workbook
    formula: str  # as in Sheet!$A$1:$B$2


def defined_names(path: str) -> list[DefinedName]:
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
            if size == 15 and token in _AREA:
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
