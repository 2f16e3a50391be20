"""Compares a destination's rows with those that SSIS once wrote there."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...connectors import Address, Sink, Source, as_text, open_input
from ...dtypes import SsisType
from ...dtypes.types import FLOATS
from ...expression import Expression
from ...frames.arrow import whole
from ...transforms.multisets import MultisetComparison, Surplus
from ..components.base.conversion import TEXT, TEXTS, Preparation, Values, cast, supplied
from ..components.base.description import Write, Written
from ..components.base.reading import column_for
from ..datasets.flat_file import TextFile, open_laid_out
from ..datasets.memory import FrameSource
from ..environment.environment import Environment

SHOWN_ROWS = 20
_CANDIDATES = 20_000  # the rows of ours among which a near match is sought

Cells = dict[str, str | None]


@dataclass(frozen=True)
class Difference:
    """A row that only one side has, or a pair of rows that nearly match. Rows count from 1."""

    expected_row: int | None
    expected: Cells | None
    row: int | None
    got: Cells | None


@dataclass(frozen=True)
class Comparison:
    component: str
    against: str
    equal: int
    missing: int  # rows that only SSIS wrote
    extra: int
    first: list[Difference]


class Expectation:
    """Rows are compared as values of the destination's types, and in any order."""

    def __init__(self, write: Write, given: Any, environment: Environment) -> None:
        """`given` is an address or a frame."""
        self._write = write
        self._locale = environment.package.locale
        self._layout, names, file = None, write.schema.names, write.dataset
        source: Source | None = None
        if not isinstance(given, Address):
            source = FrameSource("the expected rows", given, names, environment.note)
        elif isinstance(file, TextFile) and given.kind == "text":
            layout = file.layout(environment)
            order = [column.name for column in layout.columns] if layout else []
            if layout and set(names) <= set(order):
                # The destination's own Header stands above the names of the columns.
                titles = environment.use(file.header).count("\n") if file.header else 0
                written = replace(layout, title_rows=titles, title_delimiter=b"\n", skipped_rows=0)
                wanted = {name: order.index(name) for name in names}
                source = open_laid_out(given, written, wanted, environment)
                self._layout = source and layout
                own = layout.locale if layout.locale > 0 else file.locale
                self._file_locale = self._locale or own
        source = source or open_input(given, environment.reading, environment.note)
        self._source = environment.cleanup.enter_context(source)
        self._found = [column_for([name], source, write.component.name) for name in names]
        self._has_nulls = not isinstance(given, Address) or given.kind not in ("text", "excel")
        self._rows = MultisetComparison(pa.schema(dict.fromkeys(names, pa.string())))
        environment.cleanup.callback(self._rows.close)
        self.sink = _Handing(write.schema, self._add_ours)

    def compare(self) -> Comparison:
        schema = self._source.schema
        spellers = [
            self._speller(column, schema.field(found).type)
            for column, found in zip(self._write.columns, self._found, strict=True)
        ]
        for batch in self._source.batches():
            pairs = zip(spellers, self._found, strict=True)
            self._rows.add_left(self._cells([spell(batch[found]) for spell, found in pairs]))
        equal, missing, extra = self._rows.result(_CANDIDATES)
        name, first = self._write.component.name, _differences(missing, extra)
        return Comparison(name, self._source.name, equal, missing.total, extra.total, first)

    def _add_ours(self, batch: pa.RecordBatch) -> None:
        pairs = zip(self._write.columns, batch.columns, strict=True)
        self._rows.add_right(self._cells([self._ours(column, values) for column, values in pairs]))

    def _cells(self, texts: list[Values]) -> pa.Table:
        columns = [text.cast(pa.string()) for text in texts]
        columns = columns if self._has_nulls else [column.fill_null("") for column in columns]
        layout = self._layout
        # With no qualifier, a delimiter inside a value shifts the fields when it is read back.
        if layout and not layout.qualifier and len(layout.columns) == len(columns):
            delimiter = layout.columns[0].delimiter.decode()
            if delimiter and len(columns) > 1:
                lines = pc.binary_join_element_wise(*columns, delimiter)
                fields = pc.split_pattern(lines, delimiter, max_splits=len(columns) - 1)
                columns = [pc.list_element(fields, at) for at in range(len(columns))]
        return pa.table(columns, self._write.schema.names)

    def _ours(self, column: Written, values: Values) -> Values:
        """A column as text, with one spelling for each value."""
        layout, target = self._layout, column.type
        if target.id not in TEXTS:
            return _spelt(cast("value", target, target, "en-US"), values, target)
        widths = {c.name: c.width for c in layout.columns if not c.delimiter} if layout else {}
        if width := widths.get(column.name):
            return pc.utf8_rpad(pc.utf8_slice_codeunits(values.fill_null(""), 0, width), width)
        return values

    def _speller(self, column: Written, found: pa.DataType) -> Preparation:
        """Spells an expected column as `_ours` is. What is no value stays as it is."""
        target = column.type
        if target.id in TEXTS:
            return as_text
        prepare: Preparation
        if self._layout:
            prepare, reader = _without_blanks, cast("value", TEXT, target, self._file_locale)
        else:
            prepare, reader = supplied("value", found, target, self._locale)
        return lambda values: _spelt(reader, prepare(values), target)


class _Handing(Sink):
    def __init__(self, schema: pa.Schema, take: Callable[[pa.RecordBatch], None]) -> None:
        super().__init__("", schema)
        self._take = take

    def _write(self, batch: pa.RecordBatch) -> None:
        self._take(batch)


def _without_blanks(values: Values) -> Values:
    trimmed = pc.utf8_trim(values, " ")
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _spelt(reader: Expression, values: Values, target: SsisType) -> Values:
    read = reader.try_evaluate({"value": values}).values
    if target.id in FLOATS:  # to the digits that survive being written as text
        read = cast("value", target, TEXT, "en-US").try_evaluate({"value": read}).values
    return pc.coalesce(as_text(whole(read)), as_text(whole(values)))


def _differences(missing: Surplus, extra: Surplus) -> list[Difference]:
    """The first rows that differ, each paired with one that shares at least half of its cells."""

    def ours(at: int) -> tuple[int, Cells]:
        return int(extra.places[at]) + 1, extra.rows.slice(at, 1).to_pylist()[0]

    is_free = np.ones(len(extra.rows), bool)
    found = []
    for row, cells in zip(missing.places + 1, missing.rows[:SHOWN_ROWS].to_pylist(), strict=False):
        shared = np.zeros(len(is_free), int)
        for column, value in zip(extra.rows.columns, cells.values(), strict=True):
            same = column.is_null() if value is None else pc.equal(column, value).fill_null(False)
            shared += np.asarray(same, bool)
        shared *= is_free
        if len(shared) and 2 * shared.max() >= len(cells):
            is_free[best := int(shared.argmax())] = False
            found.append(Difference(int(row), cells, *ours(best)))
        else:
            found.append(Difference(int(row), cells, None, None))
    for at in np.flatnonzero(is_free)[: max(SHOWN_ROWS - len(found), 5)].tolist():
        found.append(Difference(None, None, *ours(at)))
    return found
