"""The XML of a sheet in an .xlsx workbook."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import IO, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from ...limits import MAX_SHEET_ROWS, MIB
from .stored import Extent, StoredSheet, cell_name, column_number

# The start of a defined name for the range that we wrote. Excel keeps it true as rows are edited.
WRITTEN_ROWS = "ssisexpr_rows"

_FILLED_CELL = re.compile(rb"""c (?:[^<>]*? )??r=["']([A-Z]{1,3})(\d{1,7})["'][^<>/]*+>\s*<[^/]""")
_FORMULA = re.compile(rb"f(?<=[<:]f)[ >/]")  # a pattern that starts with a letter is quick
_CELL_NAME = re.compile(r"([A-Z]{1,3})(\d{1,7})")
_RANGE = re.compile(r"(.*)!\$[A-Z]+\$(\d{1,7}):\$[A-Z]+\$(\d{1,7})", re.DOTALL)
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[ />]")
_SHARING_CELL = re.compile(rb"""t=["']s["'][^<>]*+>\s*<(?:\w+:)?v>(\d{1,9})<""")
_LONG_TEXT = 1024  # bytes; a shorter one costs a cell at most some tens of times its XML
_OVERLAP = 256  # bytes, so that no cell's tag is lost between two blocks


class _Prescan(NamedTuple):
    extent: Extent
    may_have_formula: bool
    may_have_negative: bool


class XlsxSheet(StoredSheet):
    """A quick pass over the bytes spares most sheets a second parse."""

    @cached_property
    def _workbook(self) -> ElementTree.Element:
        with ZipFile(self.path) as archive:
            return ElementTree.fromstring(archive.read("xl/workbook.xml"))

    def _open(self) -> IO[bytes]:
        sheets = self._workbook.iterfind(".//{*}sheet")
        ids = [
            value
            for each in sheets
            for key, value in each.items()
            if each.get("name") == self.name and key.endswith("}id")
        ]
        with ZipFile(self.path) as archive:
            return open_related(archive, "workbook.xml", ids)

    @cached_property
    def _prescan(self) -> _Prescan:
        found = Extent()
        has_formula = has_negative = False
        with self._open() as xml:
            block = b""
            while more := xml.read(MIB):
                block = block[-_OVERLAP:] + more
                has_formula = has_formula or bool(_FORMULA.search(block))
                has_negative = has_negative or b"v>-" in block
                if cells := _FILLED_CELL.findall(block):
                    columns, rows = {cell[0] for cell in cells}, {cell[1] for cell in cells}
                    found.rows.update(int(row) - 1 for row in rows)
                    found.columns.update(column_number(letters.decode()) for letters in columns)
                    found.values += len(cells)
        return _Prescan(found, has_formula, has_negative)

    def extent(self) -> Extent:
        found = self._prescan.extent
        return found if found.values else super().extent()  # cells need not give their places

    def repeated_bytes(self) -> int:
        with ZipFile(self.path) as archive:
            parts = (name for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml")
            texts = _SHARED_TEXT.split(b"".join(map(archive.read, parts)))[1:]
        sizes = {at: len(text) for at, text in enumerate(texts) if len(text) > _LONG_TEXT}
        total = -sum(sizes.values())
        with self._open() as xml:
            while sizes and (block := xml.read(MIB)):
                total += sum(sizes.get(int(at), 0) for at in _SHARING_CELL.findall(block))
        return total

    def negative_numbers(self) -> dict[tuple[int, int], float]:
        return super().negative_numbers() if self._prescan.may_have_negative else {}

    def cells(self) -> Iterator[tuple[int, int, float | None]]:
        for row, column, cell in self._elements():
            if len(cell):
                text = cell.findtext("{*}v") if cell.get("t", "n") == "n" else None
                yield row, column, float(text) if text and text.startswith("-") else None

    def _elements(self) -> Iterator[tuple[int, int, ElementTree.Element]]:
        row = -1
        with self._open() as xml:
            for _, element in ElementTree.iterparse(xml):
                if element.tag.endswith("}row"):
                    row, column = int(element.get("r", row + 2)) - 1, -1
                    for cell in element:
                        column += 1
                        if place := _CELL_NAME.fullmatch(cell.get("r", "")):
                            row, column = int(place[2]) - 1, column_number(place[1])
                        yield row, column, cell
                    element.clear()

    def unsaved_formula(self) -> str | None:
        """Excel saves a value with every formula. Libraries that write workbooks often do not."""
        for row, column, cell in self._elements() if self._prescan.may_have_formula else ():
            parts = {part.tag.rpartition("}")[2]: part.text for part in cell}
            is_saved = parts.get("v") or "is" in parts or ("v" in parts and cell.get("t") == "str")
            if "f" in parts and not is_saved:
                return cell_name(row, column)
        return None

    def written_rows(self) -> range:
        spellings = (self.name, "'" + self.name.replace("'", "''") + "'")
        for each in self._workbook.iterfind(".//{*}definedName"):
            found = _RANGE.fullmatch(each.text or "")
            if found and found[1] in spellings and each.get("name", "").startswith(WRITTEN_ROWS):
                return range(int(found[2]) - 1, min(int(found[3]), MAX_SHEET_ROWS))
        return range(0)


def open_related(archive: ZipFile, workbook: str, ids: list[str]) -> IO[bytes]:
    """The part to which the workbook's own part refers by one of `ids`."""
    parts = {name.casefold(): name for name in archive.namelist()}
    for relation in ElementTree.fromstring(archive.read(f"xl/_rels/{workbook}.rels")):
        if relation.get("Id") in ids:
            target = relation.get("Target", "")
            part = target.removeprefix("/") if target.startswith(("/", "xl/")) else f"xl/{target}"
            return archive.open(parts.get(part.casefold(), part))
    raise KeyError("a sheet's XML part is missing")
