"""A file that the user gives for a table: which of its fields are NULL, and which rows are data."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ...connectors import Address, Notify, ReadOptions, Source, as_text, open_each, open_input
from ...connectors.text.table_file import NULL_WORD, QuotingSource
from ...errors import InputError, UsageError, show
from ...tsql import Field
from ...tsql.types import Family

ColumnOf = Callable[[str], Field | None]
"""The table's column of a name, if its type is known."""

FIGURE = r"^\s*[-+($€£]*\s*\.?\d[\d.,' ]*([eE][-+]?\d+)?\s*[%)€]?\s*$"
_TOTALS = re.compile(r"(?i)\s*((grand|sub)[- ]?)?(totals?|sum|summe|gesamt)\s*(:|\(.*\))?\s*")
_UNIT = re.compile(r"\D{1,16}[23]?\)?")  # such as kg, (EUR) or m2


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
            message = f"{place}: {NULL_WORD} in the column {show(name)} may be no value, or a word"
            hint = f'give `nulls=["{NULL_WORD}"]` for no value, or `nulls=[""]` to keep the word'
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

    def _refuse_units(self, batch: pa.RecordBatch) -> None:
        """The first row is one of units if no column of numbers has a number there."""
        cells = []
        for at, values in enumerate(map(as_text, batch.columns)):
            below = values[1:].filter(pc.not_equal(values[1:], ""))
            if not self._is_text(at) and pc.all(pc.match_substring_regex(below, FIGURE)).as_py():
                cells.append((values[0].as_py() or "").strip())
        units = [cell for cell in cells if cell not in ("", NULL_WORD, *self._nulls)]
        if units and all(map(_UNIT.fullmatch, units)) and not any(map(_is_figure, units)):
            place, unit = self.place(0), show(units[0])
            message = f"{place} looks like a row of units, since it has {unit} above numbers"
            hint = "delete that row; if it is data, give `nulls=` for it, or its types with `init=`"
            raise InputError(message, code="not-data", hint=hint)

    def _totals(self, batch: pa.RecordBatch) -> InputError | None:
        """The refusal of the last row, if it starts with a label such as Total."""
        cells = (as_text(values[-1:])[0].as_py() or "" for values in batch.columns)
        at, label = next(((at, cell) for at, cell in enumerate(cells) if cell.strip()), (0, ""))
        is_bare = self._is_bare(at)
        if not _TOTALS.fullmatch(label) or not (is_bare is None or is_bare[-1].as_py()):
            return None
        if not any(_is_figure(as_text(values[-1:])[0].as_py() or "") for values in batch.columns):
            return None
        message = f"{self.place(len(batch) - 1)} looks like a row of totals"
        hint = f"delete that row, or if it is data, save it in CSV with {label.strip()} in quotes"
        return InputError(message, code="not-data", hint=hint)

    def place(self, row: int) -> str:
        return self._source.place(row)

    @property
    def fraction_read(self) -> float | None:
        return self._source.fraction_read

    def close(self) -> None:
        self._source.close()


def _is_figure(text: str) -> bool:
    return bool(re.fullmatch(FIGURE, text))
