"""The cells of a sheet in Excel's two binary formats."""

import io
import struct
from collections.abc import Iterator
from typing import IO
from zipfile import ZipFile

from .stored import StoredSheet
from .xlsx import open_related

# The kinds of record in [MS-XLSB]
_ROW, _SHORT_NUMBER, _SHEET = 0, 2, 156
_NUMBERS = (5, 9)
_VALUES = range(2, 12)


class XlsbSheet(StoredSheet):
    def cells(self) -> Iterator[tuple[int, int, float | None]]:
        row = 0
        with ZipFile(self.path) as archive, self._open(archive) as part:
            for kind, record in records(part):
                if kind == _ROW:
                    row = int.from_bytes(record[:4], "little")
                elif kind in _VALUES:
                    yield row, int.from_bytes(record[:4], "little"), _number(kind, record[8:])

    def _open(self, archive: ZipFile) -> IO[bytes]:
        ids = []
        for kind, record in records(io.BytesIO(archive.read("xl/workbook.bin"))):
            if kind == _SHEET:
                end = 12 + 2 * int.from_bytes(record[8:12], "little")
                if record[end + 4 :].decode("utf-16-le", "replace") == self.name:
                    ids.append(record[12:end].decode("utf-16-le", "replace"))
        return io.BufferedReader(open_related(archive, "workbook.bin", ids))  # type: ignore[type-var]


def records(part: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    while (kind := _seven_bit_number(part)) is not None:
        yield kind, part.read(_seven_bit_number(part) or 0)


def _seven_bit_number(part: IO[bytes]) -> int | None:
    number = 0
    for shift in range(0, 28, 7):
        if not (byte := part.read(1)):
            return None
        number |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            break
    return number


def _number(kind: int, stored: bytes) -> float | None:
    if kind in _NUMBERS:
        return float(struct.unpack_from("<d", stored)[0])
    if kind != _SHORT_NUMBER:
        return None
    # Thirty bits of an integer or of a double's high half, and a flag for hundredths.
    [bits] = struct.unpack_from("<i", stored)
    is_integer, in_hundredths = bits & 2, bits & 1
    number = bits >> 2 if is_integer else struct.unpack("<d", struct.pack("<ii", 0, bits & ~3))[0]
    return float(number / 100 if in_hundredths else number)


class XlsSheet(StoredSheet):
    def cells(self) -> Iterator[tuple[int, int, float | None]]:
        import xlrd

        options = {"on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
        try:
            with xlrd.open_workbook(self.path, logfile=io.StringIO(), **options) as book:
                sheet = book.sheet_by_name(self.name)
        except Exception:  # xlrd has no one error for a file that only calamine can read
            return
        for row in range(sheet.nrows):
            for column, value in enumerate(sheet.row_values(row)):
                if value != "":
                    yield row, column, value if isinstance(value, float) else None
