"""Writing sheets of an .xlsx workbook. Text stays text, and no value is changed to fit."""

import datetime as dt
import io
import math
import os
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from pyarrow import types
from xlsxwriter.exceptions import FileCreateError, XlsxWriterException
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from ...dtypes.times import is_exact, is_zoned
from ...errors import InputError, LimitError, RefusalError, UsageError, show
from ...limits import MAX_CELL_CHARACTERS, MAX_CELL_DIGITS, MAX_SHEET_COLUMNS, MAX_SHEET_ROWS
from ..address import Address
from ..formatting import as_text, is_number, plain_values
from ..names import is_blank, listed
from ..oserrors import naming_os_errors
from ..outputs import Outputs
from ..sink import Sink
from .workbook import open_workbook
from .xlsx import WRITTEN_ROWS

_DAY = dt.timedelta(days=1)
_DAY_ZERO = dt.datetime(1899, 12, 30)
_ESCAPED = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def open_sheet(address: Address, schema: pa.Schema, outputs: Outputs) -> Sink:
    return SheetSink(str(address), schema, outputs.open_container(address, Workbook), address.part)


class _Worksheet(Worksheet):  # type: ignore[misc]
    @staticmethod
    def _escape_control_characters(text: Any) -> Any:
        """XlsxWriter's own misses escapes that share an underscore, as in `_x0041_x0042_`."""
        if not isinstance(text, str):
            return text
        return _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


class Workbook:
    """A workbook being written, which holds one sheet for each of a run's outputs to it."""

    def __init__(self, path: str, file: BinaryIO) -> None:
        self._path = path
        self._old_sheets: list[str] = []
        if os.path.isfile(path) and os.path.getsize(path):
            with open_workbook(path) as old:
                self._old_sheets = old.sheet_names
        self._scratch = TemporaryDirectory(ignore_cleanup_errors=True)
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": self._scratch.name}
        self._file = file
        # Zipped in memory: on a full disk XlsxWriter would leave its archive open on the file.
        self._zipped = io.BytesIO()
        self.book = xlsxwriter.Workbook(self._zipped, options)

    def add_sheet(self, name: str | None) -> Any:
        try:
            return self.book.add_worksheet(name or next(iter(self._old_sheets), None), _Worksheet)
        except XlsxWriterException as error:
            raise UsageError(f"cannot write {self._path}: {error}", code="bad-sheet") from None

    def finish(self) -> None:
        written = {sheet.name.casefold() for sheet in self.book.worksheets()}
        if others := [name for name in self._old_sheets if name.casefold() not in written]:
            raise RefusalError(
                f"{self._path} has other sheets, which writing it would destroy: {listed(others)}",
                code="other-sheets",
                hint="write to a new workbook",
            )
        with naming_os_errors("write", self._path):
            try:
                self.book.close()
            except FileCreateError as error:
                raise error.args[0] from None
            self._file.write(self._zipped.getbuffer())

    def release(self) -> None:
        for sheet in self.book.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()
        self._scratch.cleanup()


class SheetSink(Sink):
    def __init__(self, name: str, schema: pa.Schema, workbook: Workbook, sheet: str | None) -> None:
        super().__init__(name, schema)
        if len(schema) > MAX_SHEET_COLUMNS:
            raise self._too_many(MAX_SHEET_COLUMNS, "columns")
        self.refuse_names(is_blank, "it would read back as a column with no name")
        self._sheet = workbook.add_sheet(sheet)
        self._book = workbook.book
        self._has_null_row = False
        bold = self._book.add_format({"bold": True})
        self._sheet.freeze_panes(1, 0)
        for at, field in enumerate(schema):
            if self._sheet.write_string(0, at, field.name, bold):
                raise InputError(
                    f"{name}: the name {show(field.name)} is too long", code="cannot-hold"
                )
        self._styles = [self._style(field.type) for field in schema]

    def _style(self, kind: pa.DataType) -> Any:
        if types.is_timestamp(kind) or is_exact(kind):
            pattern = "yyyy-mm-dd hh:mm:ss"
        elif types.is_date(kind):
            pattern = "yyyy-mm-dd"
        elif types.is_time(kind) or types.is_duration(kind):
            pattern = "hh:mm:ss" if types.is_time(kind) else "[h]:mm:ss"
        elif types.is_decimal(kind) and 0 < kind.scale <= 30:
            pattern = "0." + "0" * kind.scale
        elif types.is_integer(kind) or types.is_decimal(kind):
            pattern = "0"  # the general format shows twelve digits with an exponent
        else:
            return None
        return self._book.add_format({"num_format": pattern})

    def _too_many(self, most: int, what: str) -> LimitError:
        message = f"{self.name} cannot hold more than Excel's {most:,} {what}"
        return LimitError(message, code="cannot-hold", hint="write CSV, Parquet or a table")

    def _write(self, batch: pa.RecordBatch) -> None:
        if self.rows_written + batch.num_rows >= MAX_SHEET_ROWS:
            raise self._too_many(MAX_SHEET_ROWS, "rows, the header included")
        if not self.rows_written:
            self._fit_widths(batch)
        columns = [self._cells(name, plain_values(batch[name])) for name in self.schema.names]
        for row in range(batch.num_rows):
            is_null = True
            for at, (write, cells) in enumerate(columns):
                if cells[row] is not None:
                    write(self.rows_written + row + 1, at, cells[row], self._styles[at])
                    is_null = False
            self._has_null_row |= is_null

    def finish(self) -> None:
        """A row of NULLs has no cell. A name for the range tells it from a gap or the end."""
        if self._has_null_row:
            sheet = self._sheet.name.replace("'", "''")
            corner = xl_rowcol_to_cell(self.rows_written, len(self.schema) - 1, True, True)
            name = f"{WRITTEN_ROWS}_{self._sheet.index + 1}"
            self._book.define_name(name, f"='{sheet}'!$A$1:{corner}")

    def _fit_widths(self, batch: pa.RecordBatch) -> None:
        """Excel shows a date or number that is wider than its column as ####."""
        for at, name in enumerate(self.schema.names):
            longest = pc.max(pc.utf8_length(as_text(batch[name]))).as_py() or 0
            self._sheet.set_column(at, at, min(max(longest, len(name), 8) + 2, 60))

    def _cells(self, name: str, column: pa.Array) -> tuple[Callable[..., int], list[Any]]:
        kind = column.type
        write = self._sheet.write_number
        convert: Callable[[str, pa.DataType], object] = _number
        is_temporal = is_exact(kind) or (types.is_temporal(kind) and not types.is_interval(kind))
        if types.is_boolean(kind):
            return self._sheet.write_boolean, column.to_pylist()
        if is_temporal and not is_zoned(kind):
            convert = _duration if types.is_duration(kind) else _serial
        elif not is_number(kind):
            write, convert = self._sheet.write_string, _text
        cells = as_text(column).to_pylist()
        for row, text in enumerate(cells):
            try:
                cells[row] = text if text is None else convert(text, kind)
            except ValueError as error:
                hint = None if convert is _text else "cast the column to DT_WSTR to keep it as text"
                raise self.cannot_hold(row, name, text, str(error), hint) from None
        return write, cells


class _Exact(float):
    """XlsxWriter formats a number with 16 digits, where a double can need 17."""

    def __format__(self, specification: str) -> str:
        return repr(self).removesuffix(".0").upper()


def _text(text: str, kind: pa.DataType) -> str:
    if (
        len(text) > MAX_CELL_CHARACTERS // 2
        and len(text.encode("utf-16-le")) > MAX_CELL_CHARACTERS * 2
    ):
        raise ValueError(f"a cell holds at most {MAX_CELL_CHARACTERS:,} characters")
    return text


def _number(text: str, kind: pa.DataType) -> float:
    if not math.isfinite(number := _Exact(text)):
        raise ValueError("Excel cannot store this number")
    if len(text.replace(".", "").strip("-0")) > MAX_CELL_DIGITS and not types.is_floating(kind):
        raise ValueError(f"Excel keeps only {MAX_CELL_DIGITS} digits of a number")
    return number


def _duration(text: str, kind: pa.DataType) -> float:
    hours, minutes, seconds = text.split(":")
    if text.startswith("-") or len(seconds) > len("00.000"):
        raise ValueError("Excel has no negative times, and none finer than a millisecond")
    return _Exact((int(hours) * 3600 + int(minutes) * 60 + Decimal(seconds)) / 86400)


def _serial(text: str, kind: pa.DataType) -> float:
    if types.is_time(kind):
        return _duration(text, kind)
    if len(text.partition(".")[2]) > 3:
        raise ValueError("Excel has no times finer than a millisecond")
    if not 1900 <= int(text[0] + text[1:].partition("-")[0]) <= 9999:
        raise ValueError("Excel has no dates before 1900 or after 9999")
    moment = dt.datetime.fromisoformat(text)
    days = (moment - _DAY_ZERO) / _DAY
    return _Exact(days if days >= 61 else days - 1)  # Excel counts a 29 February in 1900
