"""What a table's name means to Excel's OLE DB driver: a sheet, a range or a named range."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from ...errors import InputError, UnsupportedError, show
from ..names import listed
from .stored import column_number
from .workbook import naming_damage

_CORNER = r"\$?([A-Z]{1,3})\$?(\d{1,7})?"
_AREA = re.compile(rf"{_CORNER}(?::{_CORNER})?", re.IGNORECASE)


class Area(NamedTuple):
    """Rows and columns count from 0, and the last ones belong to it."""

    first_row: int
    last_row: int | None
    first_column: int
    last_column: int


class DefinedName(NamedTuple):
    name: str
    scope: str | None  # the sheet that it belongs to, if not the workbook
    formula: str


def find_range(table: str, path: str, sheets: list[str]) -> tuple[str, Area | None]:
    """The sheet and the cells of `Sheet$`, `Sheet$A1:C9`, `Sheet$Name`, `Name` or `A1:C9`."""
    bare = re.sub(r"^'(.*)'", lambda quoted: quoted[1].replace("''", "'"), table.strip())
    written, mark, part = bare.rpartition("$")
    sheet = _sheet(written, path, sheets) if mark else None
    if sheet and not part:
        return sheet, None
    if ":" in part and (area := _area(part)):
        return sheet or sheets[0], area
    names = list(_defined_names(path))
    for found in sorted(names, key=lambda each: each.scope != sheet):
        if _as_driver(found.name) == _as_driver(part) and found.scope in (sheet, None):
            target, _, cells = found.formula.rpartition("!")
            if not (area := _area(cells)):
                raise UnsupportedError(f"{path}: the name {part} is not one range of cells")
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
    return f"it has {listed(choices)}; to read another sheet, give {path}#SHEET in `sources=`"


def _as_driver(name: str) -> str:
    return name.replace(".", "#").replace("!", "_").strip().casefold()


def _area(text: str) -> Area | None:
    if not (found := _AREA.fullmatch(text.strip().upper())):
        return None
    left, top, right, bottom = found.groups() if found[3] else found.groups()[:2] * 2
    first, last = sorted((column_number(left), column_number(right)))
    return Area(max(int(top or 1) - 1, 0), int(bottom) - 1 if bottom else None, first, last)


def _defined_names(path: str) -> Iterator[DefinedName]:
    with naming_damage(path):
        if not is_zipfile(path):
            yield from _names_of_xls(path)
            return
        with ZipFile(path) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                hint = "save the workbook as .xlsx"
                raise UnsupportedError(f"the named ranges of {path} cannot be read", hint=hint)
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    scopes = {str(at): each.get("name") for at, each in enumerate(book.iterfind(".//{*}sheet"))}
    for each in book.iterfind(".//{*}definedName"):
        scope = scopes.get(each.get("localSheetId", ""))
        yield DefinedName(each.get("name", "").removeprefix("_xlnm."), scope, each.text or "")


def _names_of_xls(path: str) -> Iterator[DefinedName]:
    import xlrd

    try:
        book = xlrd.open_workbook(path, logfile=io.StringIO(), on_demand=True)
    except Exception as error:  # xlrd has no one error for a file that only calamine can read
        raise ValueError(error) from None
    with book:
        for each in book.name_obj_list:
            scope = book.sheet_names()[each.scope] if each.scope >= 0 else None
            yield DefinedName(each.name, scope, getattr(each.result, "text", None) or "")
