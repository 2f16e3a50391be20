"""Finding a formula with no saved value, which calamine would read as an empty cell.

Excel saves a value with every formula. Libraries that write workbooks often do not.
"""

import re
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from ...limits import MIB

_FORMULA_TAG = re.compile(rb"[<:]f[ >/]")
_RELATIONS = "xl/_rels/workbook.xml.rels"


def find_unsaved_formula(path: str, sheet: str) -> str | None:
    """The first such cell of an .xlsx sheet, as in `C2`."""
    if not is_zipfile(path):
        return None
    with ZipFile(path) as archive:
        part = _part_of(archive, sheet)
        if part is None or not _has_formulas(archive, part):
            return None
        with archive.open(part) as xml:
            for _, row in ElementTree.iterparse(xml):
                if row.tag.endswith("}row"):
                    if cell := next(filter(None, map(_unsaved, row)), None):
                        return cell
                    row.clear()
    return None


def _unsaved(cell: ElementTree.Element) -> str | None:
    parts = {part.tag.rpartition("}")[2]: part.text for part in cell}
    is_saved = parts.get("v") or "is" in parts or ("v" in parts and cell.get("t") == "str")
    return cell.get("r", "?") if "f" in parts and not is_saved else None


def _part_of(archive: ZipFile, sheet: str) -> str | None:
    parts = archive.namelist()
    if _RELATIONS not in parts:
        return None
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = [
        value
        for each in sheets
        for key, value in each.items()
        if each.get("name") == sheet and key.endswith("}id")
    ]
    for relation in ElementTree.fromstring(archive.read(_RELATIONS)):
        target = relation.get("Target", "")
        part = target[1:] if target.startswith("/") else f"xl/{target}"
        if relation.get("Id") in ids and part in parts:
            return part
    return None


def _has_formulas(archive: ZipFile, part: str) -> bool:
    """A quick look that spares most sheets a second parse."""
    with archive.open(part) as xml:
        edge = b""
        while block := xml.read(MIB):
            if _FORMULA_TAG.search(edge + block):
                return True
            edge = block[-2:]
    return False
