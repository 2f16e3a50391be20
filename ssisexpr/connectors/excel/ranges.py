"""What a table's name means to Excel's OLE DB driver: a sheet, a range or a named range."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...errors import InputError, UnsupportedError, show
from ...options import Option
from ..names import listed
from .defined_names import defined_names
from .stored import column_number

_CORNER = r"\$?([A-Z]{1,3})\$?(\d{1,7})?"
_AREA = re.compile(rf"{_CORNER}(?::{_CORNER})?", re.IGNORECASE)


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
                raise UnsupportedError(f"{path}: the name {range_name} is not one range of cells")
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
