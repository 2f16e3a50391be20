"""Writing a flat file as SSIS does, byte for byte."""

from __future__ import annotations

import codecs
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from ...dtypes import SsisType
from ...dtypes.codepages import fitted
from ...dtypes.locales import find_locale
from ...dtypes.types import BLOBS, STRINGS, T
from ...errors import InputError
from ...expression import compile
from ...frames.arrow import whole
from ..formatting import as_text, text_buffers
from ..oserrors import naming_os_errors
from ..sink import Sink
from ..text.encoding import encoded_text
from .layout import UTF16, FlatColumn, FlatLayout

LINE_END = "\r\n"  # after a destination's Header
_SIGNIFICANT_DIGITS = {T.R4: 8, T.R8: 17}


class RowWriter:
    """Turns rows into text. `types` has each column that is mapped; the others are empty."""

    def __init__(
        self,
        layout: FlatLayout,
        types: Mapping[str, SsisType],
        locale: str | int,
        *,
        doubles_qualifier: bool = False,
    ) -> None:
        self.layout = layout
        self.locale = locale
        self.code_page = None if layout.code_page == UTF16 else layout.code_page
        self._writers = {name: text_writer(of, locale) for name, of in types.items()}
        self._doubles_qualifier = doubles_qualifier

    def names(self) -> str:
        """The row of column names, with its delimiter."""
        row: str = self._joined([pa.array([c.name]) for c in self.layout.columns])[0].as_py()
        return row

    def rows(self, batch: pa.RecordBatch) -> pa.Array:
        """The text of each row, with its delimiter."""
        return self._joined(
            [
                self._writers[column.name](batch[column.name]).fill_null("")
                if column.name in self._writers
                else pa.repeat("", len(batch))
                for column in self.layout.columns
            ]
        )

    def _joined(self, fields: list[pa.Array]) -> pa.Array:
        qualifier, parts = self.layout.qualifier.decode(), []
        for column, texts in zip(self.layout.columns, fields, strict=True):
            if not column.delimiter:
                parts.append(self._padded(texts, column))
                continue
            around = qualifier if column.qualified else ""
            if around and self._doubles_qualifier:
                texts = pc.replace_substring(texts, around, around * 2)
            parts += [around, texts, around + column.delimiter.decode()]
        return pc.binary_join_element_wise(*parts, "")

    def _padded(self, texts: pa.Array, column: FlatColumn) -> pa.Array:
        width = column.width
        if pc.all(pc.string_is_ascii(texts)).as_py():
            return pc.utf8_rpad(pc.utf8_slice_codeunits(texts, 0, width), width)
        codec, unit = ("utf-8", 1) if self.layout.counts_bytes else ("utf-16-le", 2)
        cut = (
            text.encode(codec)[: width * unit].decode(codec, "ignore") for text in texts.to_pylist()
        )
        return pa.array([text + " " * (width - len(text.encode(codec)) // unit) for text in cut])


class FlatFileSink(Sink):
    """The header and the names are written at every append too, but a byte-order mark is not."""

    def __init__(
        self,
        name: str,
        schema: pa.Schema,
        file: BinaryIO,
        writer: RowWriter,
        header: str,
        *,
        appends: bool = False,
    ) -> None:
        super().__init__(name, schema)
        self._file, self._writer = file, writer
        bom = codecs.BOM_UTF16_LE if writer.code_page is None and not appends else b""
        top = header + LINE_END if header else ""
        if writer.layout.has_header:
            top += writer.names()
        # Nothing is written before the first row, since standard output cannot take it back.
        self._pending = bom + encoded_text(top, writer.code_page, name)

    def _write(self, batch: pa.RecordBatch) -> None:
        rows = self._writer.rows(batch)
        try:
            encoded = encoded_text(
                str(text_buffers(rows)[1], "utf-8"), self._writer.code_page, self.name
            )
        except InputError as error:
            row = self._first_unwritable(rows) + self.rows_written + 1
            raise error.amended(message=f"{error.message} (row {row} of the output)") from None
        self.finish()
        self._file.write(encoded)

    def _first_unwritable(self, rows: pa.Array) -> int:
        code_page = self._writer.code_page
        return next(
            at for at, text in enumerate(rows.to_pylist()) if fitted(text, None, code_page) != text
        )

    def finish(self) -> None:
        with naming_os_errors("write", self.name):
            self._file.write(self._pending)
        self._pending = b""


def text_writer(of: SsisType, locale: str | int) -> Callable[[pa.Array], pa.Array]:
    """It is a cast to text, but that floats have more digits. NULL stays NULL."""
    if of.id in STRINGS | BLOBS | {T.BYTES}:
        return as_text
    cast = compile("value", {"value": of}, None, locale, result_type=SsisType(T.WSTR))
    if of.id not in _SIGNIFICANT_DIGITS:
        return lambda values: whole(cast.evaluate({"value": values}))
    digits, point = _SIGNIFICANT_DIGITS[of.id], getattr(find_locale(locale), "decimal", ".")

    def floats(values: pa.Array) -> pa.Array:
        texts = [
            None if value is None else float_text(value, digits).replace(".", point)
            for value in values.to_pylist()
        ]
        return pa.array(texts, pa.string())

    return floats


def float_text(value: float, digits: int) -> str:
    """So many significant digits, less trailing zeros; with an exponent where that needs more
    than so many places."""
    text = f"{value + 0.0:.{digits}G}"
    if not math.isfinite(value) or ("E" not in text and len(text.partition(".")[2]) <= digits):
        return text
    number = Decimal(text).normalize()
    is_plain = number.adjusted() < digits and len(f"{number:f}".partition(".")[2]) <= digits
    return f"{number:f}" if is_plain else f"{number:E}"
