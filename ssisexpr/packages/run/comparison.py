"""Compares a destination's rows with those that SSIS once wrote there, in any order."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...connectors import Sink, Source, as_text
from ...connectors.flatfile.written import WrittenFile
from ...dataclass import dataclass
from ...dtypes import SsisType
from ...dtypes.locales import find_locale
from ...dtypes.types import FLOATS
from ...frames.arrow import whole
from ...transforms.multisets import MultisetComparison, Surplus
from ..dataflow.components.base.casts import TEXT, TEXTS, cast, supplied
from ..dataflow.components.base.sources import column_for

SHOWN_ROWS = 20
_CANDIDATES = 20_000  # the rows of ours among which a near match is sought

Cells = dict[str, str | None]
Spelling = Callable[[pa.RecordBatch], pa.Table]


@dataclass(frozen=True)
class RowDifference:
    """A row that only one side has, or a pair of rows that nearly match.

    `expected_row` and `expected` are the number and values of the expected row. `row` and `got` are
    those of this run's row. Rows count from 1, and a side that has no row is `None`.
    """

    expected_row: int | None
    expected: Cells | None
    row: int | None
    got: Cells | None


@dataclass(frozen=True)
class RowComparison:
    """How a run's rows compare with the expected rows.

    - `component` names the destination, table or file, and `against` names the expected rows.
    - `equal` counts the rows that both sides have.
    - `missing` counts the rows that were only expected, and `extra` the rows that only this run
      has.
    - `first` has the first few differences.
    - `has_nulls` is false if the expected rows cannot tell NULL from empty text, as in a CSV file.
      A NULL of this run then counts as empty text.
    """

    component: str
    against: str
    equal: int
    missing: int
    extra: int
    first: list[RowDifference]
    has_nulls: bool = True

    @property
    def differs(self) -> bool:
        """Whether any row is missing or extra."""
        return bool(self.missing or self.extra)


class Expectation(Sink):
    """Takes a run's rows, and compares them as text, with one spelling for each value."""

    def __init__(
        self,
        name: str,
        schema: pa.Schema,
        expected: Source,
        types: Mapping[str, SsisType],  # of the columns to compare
        locales: tuple[str | int | None, str | int | None],  # of our text, and of the expected
        *,
        has_nulls: bool,  # or else NULL equals empty text
        as_written: WrittenFile | None = None,  # our rows are first written as this file's were
    ) -> None:
        super().__init__(name, schema)
        self._expected, self._as_written, self._has_nulls = expected, as_written, has_nulls
        columns = {n: (column_for([n], expected, name), of) for n, of in types.items()}
        self._spell_expected = _spelling(expected.schema, columns, locales[1], has_nulls=has_nulls)
        own = {n: (n, of) for n, of in types.items()}
        own_schema = as_written.schema if as_written else schema
        self._spell_own = _spelling(own_schema, own, locales[0], has_nulls=has_nulls)
        self._rows = MultisetComparison(pa.schema((name, pa.string()) for name in types))

    def _write(self, batch: pa.RecordBatch) -> None:
        written = self._as_written.fields_of(batch) if self._as_written else batch
        self._rows.add_right(self._spell_own(written))

    def compare(self) -> RowComparison:
        """Call it once, after the last row."""
        for batch in self._expected.batches():
            self._rows.add_left(self._spell_expected(batch))
        equal, missing, extra = self._rows.result(_CANDIDATES)
        first = _differences(missing, extra)
        return RowComparison(
            self.name,
            self._expected.name,
            equal,
            missing.total,
            extra.total,
            first,
            self._has_nulls,
        )

    def close(self) -> None:
        self._rows.close()


def _spelling(
    schema: pa.Schema,
    fields: dict[str, tuple[str, SsisType]],
    locale: str | int | None,
    *,
    has_nulls: bool,
) -> Spelling:
    """`fields` gives each result its column and its type. Without NULLs, NULL is empty text."""
    known = locale if locale and find_locale(locale) else None
    spellers = {
        name: (column, _speller(schema.field(column).type, of, known))
        for name, (column, of) in fields.items()
    }

    def spell(batch: pa.RecordBatch) -> pa.Table:
        texts = {name: speller(batch[column]) for name, (column, speller) in spellers.items()}
        return pa.table(texts if has_nulls else {n: t.fill_null("") for n, t in texts.items()})

    return spell


def _speller(
    found: pa.DataType, of: SsisType, locale: str | int | None
) -> Callable[[pa.Array], pa.Array]:
    """What is no value of the type stays as it is written."""
    if of.id in TEXTS:
        return as_text
    prepare, reader = supplied("value", found, of, locale)

    def spell(values: pa.Array) -> pa.Array:
        read = reader.try_evaluate({"value": prepare(values)}).values
        if of.id in FLOATS:  # to the digits that survive being written as text
            read = cast("value", of, TEXT, "en-US").try_evaluate({"value": read}).values
        texts = as_text(whole(read))
        return pc.coalesce(texts, as_text(values)) if texts.null_count else texts

    return spell


def _differences(missing: Surplus, extra: Surplus) -> list[RowDifference]:
    """The first rows that differ, each paired with one that shares at least half of its cells."""

    def cells(side: Surplus, row: int) -> tuple[int, Cells]:
        return int(side.places[row]) + 1, side.rows.slice(row, 1).to_pylist()[0]

    is_free = np.ones(len(extra.rows), bool)
    found = []
    for row in range(min(len(missing.rows), SHOWN_ROWS)):
        number, expected = cells(missing, row)
        shared = np.zeros(len(is_free), int)
        for column, value in zip(extra.rows.columns, expected.values(), strict=True):
            same = column.is_null() if value is None else pc.equal(column, value).fill_null(False)
            shared += np.asarray(same)
        shared *= is_free
        if len(shared) and 2 * shared.max() >= len(expected):
            is_free[best := int(shared.argmax())] = False
            found.append(RowDifference(number, expected, *cells(extra, best)))
        else:
            found.append(RowDifference(number, expected, None, None))
    for row in np.flatnonzero(is_free)[: max(SHOWN_ROWS - len(found), 5)].tolist():
        found.append(RowDifference(None, None, *cells(extra, row)))
    return found
