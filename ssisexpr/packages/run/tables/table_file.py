"""A file that the user gives for a table: its NULLs, its rows of data, and its untyped columns."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ....connectors import Address, Notify, ReadOptions, Source, as_text, open_each, open_input
from ....connectors.text.table_file import NULL_WORD, QuotingSource
from ....dtypes import SsisType
from ....dtypes.locales import find_locale
from ....dtypes.types import T
from ....errors import EvaluationError, InputError, UsageError, show
from ....expression import text_reader
from ....frames.arrow import whole
from ....options import Option
from ....tsql import Field
from ....tsql.types import Family

ColumnOf = Callable[[str], Field | None]
"""The table's column of a name, if its type is known."""

FIGURE = r"^\s*[-+($€£]*\s*\.?\d[\d.,' ]*([eE][-+]?\d+)?\s*[%)€]?\s*$"
_TOTALS = re.compile(r"(?i)\s*((grand|sub)[- ]?)?(totals?|sum|summe|gesamt)\s*(:|\(.*\))?\s*")
_LABEL = r"^\s*((grand|sub)[- ]?)?(totals?|sum|summe|gesamt|average|mean|count)\b"
_UNIT = re.compile(r"\D{1,16}([23]|'?000s?)?\)?")  # such as kg, (EUR), m2 or EUR 000s


def open_table_rows(
    given: Address, column_of: ColumnOf, reading: ReadOptions, note: Notify
) -> Source:
    def open_one(address: Address) -> Source:
        if address.kind == "excel":
            return _TableFile(open_input(address, reading, note), address, column_of, reading.nulls)
        if address.kind != "text":
            return open_input(address, reading, note)
        address.refuse_bare_database()
        return _TableFile(QuotingSource(address, reading, note), address, column_of, reading.nulls)

    return open_each(given, open_one)


class _TableFile(Source):
    """Delimited text or a sheet, which a person or Management Studio may have saved."""

    def __init__(
        self, source: Source, address: Address, column_of: ColumnOf, nulls: tuple[str, ...]
    ) -> None:
        super().__init__(source.name, replace(source.options, nulls=()), source.notify)
        self._source, self._nulls, self.schema = source, nulls, source.schema
        self._columns = list(map(column_of, source.schema.names))
        self._text = source if isinstance(source, QuotingSource) else None
        path = Path(address.location)
        is_named_so = path.parent.name == "tables" and path.stem.count(".") >= 2
        # A file that an earlier run wrote has one spelling of numbers, and nothing but data.
        self.is_invariant = bool(is_named_so and self._text and self._text.has_plain_line_ends)

    def batches(self) -> Iterator[pa.RecordBatch]:
        for batch in self._batches():
            self.rows_read += len(batch)
            yield batch

    def _batches(self) -> Iterator[pa.RecordBatch]:
        totals = None
        for batch in self._source.batches():
            if not self.is_invariant:
                self._refuse_labels(batch)
                if not self.rows_read:
                    self._refuse_units(batch)
                totals = self._totals(batch)
            columns = [self._with_nulls(at, values) for at, values in enumerate(batch.columns)]
            yield pa.record_batch(columns, schema=self.schema)
        if totals:
            raise totals

    def _is_bare(self, column: int) -> pa.Array | None:
        """Which fields are in no quotes. None if that tells nothing."""
        if self._text is None or self._text.quotes_everything:
            return None
        return pc.invert(self._text.quoted(column))

    def _with_nulls(self, at: int, values: pa.Array) -> pa.Array:
        if values.type != pa.string():
            return values
        is_bare = self._is_bare(at)

        def spelt(*texts: str) -> pa.Array:
            found = pc.is_in(values, pa.array(texts, pa.string()))
            return found if is_bare is None else pc.and_(found, is_bare)

        if not self._nulls and (is_word := spelt(NULL_WORD)).true_count:
            place, name = self.place(pc.index(is_word, True).as_py()), self.schema.names[at]
            message = (
                f"{place}: "
                f"{NULL_WORD} in the column {show(name)} could be a missing value or literal text"
            )
            hint = (
                f"give {Option('nulls', [NULL_WORD])} to read it as a missing value, "
                f"or {Option('nulls', [''])} to keep it as text"
            )
            raise UsageError(message, code="ambiguous-null", hint=hint)
        if self._text is None:
            return values
        is_null, column = spelt(*filter(None, self._nulls)), self._columns[at]
        is_empty_null = not self._nulls or "" in self._nulls or self.is_invariant
        if is_empty_null and (column is None or column.nullable):
            is_empty = pc.equal(values, "")
            is_null = pc.or_(is_null, pc.and_not(is_empty, self._text.quoted(at)))
        return pc.if_else(is_null, None, values)

    def _is_text(self, at: int) -> bool:
        column = self._columns[at]
        return column is not None and column.type.family is Family.TEXT

    def _figures(self, batch: pa.RecordBatch, rows: slice) -> list[int]:
        """The columns that are not known to be text, and that hold only numbers in some rows."""
        blanks, found = pa.array(["", NULL_WORD, *self._nulls]), []
        for at, values in enumerate(batch.columns):
            texts = as_text(values[rows])
            filled = texts.filter(pc.invert(pc.is_in(texts, blanks)))
            if not self._is_text(at) and pc.all(pc.match_substring_regex(filled, FIGURE)).as_py():
                found.append(at)
        return found

    def _refuse_units(self, batch: pa.RecordBatch) -> None:
        """The first row is one of units if no column of numbers has a number there."""
        first = _cells(batch, 0)
        cells = (first[at] for at in self._figures(batch, slice(1, None)))
        units = [cell for cell in cells if cell not in ("", NULL_WORD, *self._nulls)]
        if units and all(map(_UNIT.fullmatch, units)) and not any(map(_is_figure, units)):
            place, unit = self.place(0), show(units[0])
            message = f"{place} looks like a row of units, since it has {unit} above numbers"
            hint = (
                f"delete that row; if it is data, give {Option('nulls')} for it, "
                f"or its types with {Option('schema')}"
            )
            raise InputError(message, code="not-data", hint=hint)

    def _refuse_labels(self, batch: pa.RecordBatch) -> None:
        """A label such as `Total amount`, in any row of a column that otherwise holds numbers."""
        for at, values in enumerate(batch.columns):
            if values.type != pa.string() or self._is_text(at):
                continue
            is_label = pc.match_substring_regex(values, _LABEL, ignore_case=True)
            if not is_label.true_count:
                continue
            others = batch.select([at]).filter(pc.invert(is_label.fill_null(False))).column(0)
            figures = pc.match_substring_regex(others.filter(pc.not_equal(others, "")), FIGURE)
            row = pc.index(is_label, True).as_py()
            if pc.all(figures).as_py() and (error := self._as_totals(batch, at, row)):
                raise error

    def _totals(self, batch: pa.RecordBatch) -> InputError | None:
        """The refusal of the last row, if it starts with a label such as Total, or has no label
        and holds the sums of the rows above it."""
        cells = _cells(batch, row := len(batch) - 1)
        at, label = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, ""))
        if _TOTALS.fullmatch(label):
            return self._as_totals(batch, at, row)
        is_whole = not self.rows_read and row > 1
        if at and is_whole and _are_sums(batch, cells):
            message = f"{self.place(row)} looks like a row of totals, since it sums those above it"
            hint = "delete that row, or if it is data, move it up"
            return InputError(message, code="not-data", hint=hint)
        return None

    def _as_totals(self, batch: pa.RecordBatch, at: int, row: int) -> InputError | None:
        cells, is_bare = _cells(batch, row), self._is_bare(at)
        if not (is_bare is None or is_bare[row].as_py()) or not any(map(_is_figure, cells)):
            return None
        message = f"{self.place(row)} looks like a row of totals"
        hint = f"delete that row, or if it is data, save it in CSV with {cells[at]} in quotes"
        return InputError(message, code="not-data", hint=hint)

    def place(self, row: int) -> str:
        return self._source.place(row)

    @property
    def fraction_read(self) -> float | None:
        return self._source.fraction_read

    def close(self) -> None:
        self._source.close()


def _cells(batch: pa.RecordBatch, row: int) -> list[str]:
    return [(as_text(values[row : row + 1])[0].as_py() or "").strip() for values in batch.columns]


def _are_sums(batch: pa.RecordBatch, last: list[str]) -> bool:
    """Whether each filled cell of the last row is the sum of its column, whose first is full."""
    if not all(as_text(batch.column(0)[:-1]).to_pylist()):
        return False
    try:
        return all(
            sum(Decimal(text or 0) for text in as_text(values[:-1]).to_pylist())
            == Decimal(cell)
            != 0
            for values, cell in zip(batch.columns, last, strict=True)
            if cell
        )
    except InvalidOperation:
        return False


def _is_figure(text: str) -> bool:
    return bool(re.fullmatch(FIGURE, text))


_CODE = (  # such as 007, +44, 1.2.3, 12.11.2021 or 192.168.100.200
    r"^(0\d|\+)|\d[ '](\d{1,2}|\d{4,})(\D|$)|\..*\.(\d{1,2}|\d{4,})$"
    r"|\.\d{1,2}\.|^(\d{1,3}\.){3}\d+$"
)
_PLAIN = r"^-?(\d+(\.\d+)?|\.\d+)$"
_SCIENTIFIC = r"^-?(\d+(\.\d+)?|\.\d+)([eE][-+]?\d{1,2})?$"
_MOST_DIGITS = 38


def as_numbers(texts: pa.ChunkedArray, name: str, locale: str | int | None) -> pa.Array | None:
    """The column as numbers, or None if it is text. Numbers as text would sort wrongly."""
    trimmed = pc.utf8_trim_whitespace(whole(texts))
    values = trimmed.filter(pc.not_equal(trimmed, ""))
    if not len(values) or not _all(values, FIGURE):
        return None
    if _any(values, "^-"):  # a plus is then a sign, and not the start of a telephone number
        values = pc.utf8_ltrim(values, "+")
    if _any(values, _CODE):
        return None
    if _all(values, r"^\d+[eE]\d+$|^\d+$") and _any(values, "[eE]"):  # such as the code 12E4
        return None
    spelt = values
    if known := locale and find_locale(locale):
        digits = pc.replace_substring_regex(values, rf"[^-+eE\d{known.decimal}]", "")
        values = pc.replace_substring(digits, known.decimal, ".")
    is_odd = pc.invert(pc.match_substring_regex(values, _SCIENTIFIC))
    if is_odd.true_count:
        raise _undecided(name, spelt.filter(is_odd)[0].as_py())
    if (of := _type_for(values)) is None:
        return None
    try:
        reader = text_reader("value", of, locale or "en-US", exact=True)
        return whole(reader.evaluate({"value": trimmed}))
    except EvaluationError as error:
        raise _undecided(name, trimmed[error.row].as_py()) from None


def _type_for(values: pa.Array) -> SsisType | None:
    """None where the numbers have too many digits for any."""
    if not _all(values, _PLAIN):
        return SsisType(T.R8)
    whole_digits, places = (
        pc.max(pc.binary_length(pc.replace_substring_regex(values, rest, ""))).as_py()
        for rest in (r"^-|\..*", r"^[^.]*\.?")
    )
    if whole_digits + places > _MOST_DIGITS:
        return None
    if places or whole_digits > 18:
        return SsisType(T.NUMERIC, precision=max(whole_digits + places, 18), scale=places)
    return SsisType(T.I4 if whole_digits < 10 else T.I8)


def _all(values: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(values, pattern)).as_py())


def _any(values: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(values, pattern)).as_py())


def _undecided(name: str, value: str) -> UsageError:
    message = f"the type of {name} is not known, and {show(value)} could be a number or text"
    hint = f"define the table with {Option('schema')}, or give the numbers' {Option('locale')}"
    return UsageError(message, code="untyped-column", hint=hint)
