"""Compares a destination's rows with those that SSIS once wrote there."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...connectors import Address, Source, as_text, open_input
from ...dtypes import SsisType
from ...dtypes.types import FLOATS
from ...expression import Expression
from ...frames.arrow import whole
from ...transforms.keys import group_numbers, stable_order
from ..components.base.conversion import TEXT, TEXTS, Values, cast, supplied
from ..components.base.description import Write, Written
from ..components.base.reading import column_for
from ..datasets.flat_file import TextFile, open_laid_out
from ..datasets.memory import FrameSource, MemorySink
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
        self.sink = MemorySink("", write.schema)

    def compare(self) -> Comparison:
        ours, theirs = self.sink.table, self._source.read_all()
        columns = []
        for at, column in enumerate(self._write.columns):
            sides = self._as_compared(column, theirs[self._found[at]], ours.column(at))
            both = pa.concat_arrays([whole(side).cast(pa.large_string()) for side in sides])
            columns.append(both if self._has_nulls else both.fill_null(""))
        missing, extra = _unmatched(group_numbers(self._keys(columns)), len(theirs))
        table = pa.table(columns, ours.column_names)
        return Comparison(
            self._write.component.name,
            self._source.name,
            len(theirs) - len(missing),
            len(missing),
            len(extra),
            _differences(table, missing, extra, len(theirs)),
        )

    def _keys(self, columns: list[pa.Array]) -> list[pa.Array]:
        """With no qualifier, a delimiter inside a value shifts the fields when it is read back."""
        layout = self._layout
        if not layout or layout.qualifier or len(layout.columns) != len(columns):
            return columns
        delimiter = pa.scalar(layout.columns[0].delimiter.decode(), pa.large_string())
        return [pc.binary_join_element_wise(*columns, delimiter)] if delimiter.as_py() else columns

    def _as_compared(self, column: Written, theirs: Values, ours: Values) -> tuple[Values, Values]:
        """Both sides as text, with one spelling for each value. What is no value stays as it is."""
        layout, target = self._layout, column.type
        if target.id in TEXTS:
            widths = {c.name: c.width for c in layout.columns if not c.delimiter} if layout else {}
            if width := widths.get(column.name):
                ours = pc.utf8_rpad(pc.utf8_slice_codeunits(ours.fill_null(""), 0, width), width)
            return as_text(whole(theirs)), ours
        ours = _spelt(cast("value", target, target, "en-US"), ours, target)
        if layout:
            theirs = pc.utf8_trim(theirs, " ")
            theirs = pc.if_else(pc.equal(theirs, ""), None, theirs)
            return _spelt(cast("value", TEXT, target, self._file_locale), theirs, target), ours
        prepare, reader = supplied("value", theirs.type, target, self._locale)
        return _spelt(reader, prepare(theirs), target), ours


def _spelt(reader: Expression, values: Values, target: SsisType) -> Values:
    read = reader.try_evaluate({"value": values}).values
    if target.id in FLOATS:  # to the digits that survive being written as text
        read = cast("value", target, TEXT, "en-US").try_evaluate({"value": read}).values
    return pc.coalesce(as_text(whole(read)), as_text(whole(values)))


def _unmatched(groups: np.ndarray, expected: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each side that the other has no equal for. The first `expected` are SSIS's."""
    count = int(groups.max(initial=0)) + 1
    found = []
    for own, other, first in (
        (groups[:expected], groups[expected:], 0),
        (groups[expected:], groups[:expected], expected),
    ):
        order = stable_order(own)
        repeat = np.arange(len(own)) - np.searchsorted(own[order], own[order])
        spare = order[repeat >= np.bincount(other, minlength=count)[own[order]]]
        found.append(np.sort(spare) + first)
    return found[0], found[1]


def _differences(
    table: pa.Table, missing: np.ndarray, extra: np.ndarray, expected: int
) -> list[Difference]:
    """The first rows that differ, each paired with one that shares at least half of its cells."""

    def cells(row: int) -> Cells:
        found: Cells = table.slice(row, 1).to_pylist()[0]
        return found

    extra = extra[:_CANDIDATES]
    candidates = table.take(extra)
    is_free = np.ones(len(extra), bool)
    found = []
    for row in missing[:SHOWN_ROWS].tolist():
        shared = np.zeros(len(extra), int)
        for column, value in zip(candidates.columns, cells(row).values(), strict=True):
            same = column.is_null() if value is None else pc.equal(column, value).fill_null(False)
            shared += np.asarray(same)
        shared *= is_free
        if len(extra) and 2 * shared.max() >= table.num_columns:
            is_free[best := int(shared.argmax())] = False
            ours = int(extra[best])
            found.append(Difference(row + 1, cells(row), ours - expected + 1, cells(ours)))
        else:
            found.append(Difference(row + 1, cells(row), None, None))
    for row in extra[is_free][: max(SHOWN_ROWS - len(found), 5)].tolist():
        found.append(Difference(None, None, row - expected + 1, cells(row)))
    return found
