"""Compares a destination's rows with those that SSIS once wrote there, in any order."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...connectors import Address, Sink, Source, as_text, open_input
from ...dtypes import SsisType
from ...dtypes.locales import find_locale
from ...dtypes.types import FLOATS
from ...frames.arrow import whole
from ...transforms.multisets import MultisetComparison, Surplus
from ..dataflow.components.base.conversion import TEXT, TEXTS, cast, supplied
from ..dataflow.components.base.description import Write
from ..dataflow.components.base.reading import column_for
from ..resources.datasets.memory import FrameSource
from ..resources.environment import Environment

SHOWN_ROWS = 20
_CANDIDATES = 20_000  # the rows of ours among which a near match is sought

Cells = dict[str, str | None]
Spelling = Callable[[pa.RecordBatch], pa.Table]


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

    @property
    def differs(self) -> bool:
        return bool(self.missing or self.extra)


class Expectation(Sink):
    """Takes a destination's rows. Both sides are compared as text, with one spelling a value."""

    def __init__(self, write: Write, given: Any, environment: Environment) -> None:
        """`given` is an address or a frame."""
        super().__init__(write.component.name, write.schema)
        types = {column.name: column.type for column in write.columns}
        is_file = isinstance(given, Address) and given.kind in ("text", "excel")
        source: Source
        locale: str | int | None
        if is_file and (written := write.dataset.written_file(given, environment)):
            source, locale = written, written.locale
            fields = {name: (name, types.get(name, TEXT)) for name in written.schema.names}
            self._theirs = _spelling(written.schema, fields, locale, has_nulls=True)
            self._ours: Spelling = lambda batch: self._theirs(written.fields_of(batch))
        else:
            if isinstance(given, Address):
                source = open_input(given, environment.given_reading, environment.note)
            else:
                source = FrameSource("the expected rows", given, list(types), environment.note)
            environment.cleanup.enter_context(source)
            fields = {n: (column_for([n], source, self.name), of) for n, of in types.items()}
            locale = environment.package.locale
            self._theirs = _spelling(source.schema, fields, locale, has_nulls=not is_file)
            own = {name: (name, of) for name, of in types.items()}
            self._ours = _spelling(write.schema, own, None, has_nulls=not is_file)
        self._source = source
        rows = MultisetComparison(pa.schema((name, pa.string()) for name in fields))
        self._rows = environment.cleanup.enter_context(closing(rows))

    def _write(self, batch: pa.RecordBatch) -> None:
        self._rows.add_right(self._ours(batch))

    def compare(self) -> Comparison:
        """Call it once, after the last row."""
        for batch in self._source.batches():
            self._rows.add_left(self._theirs(batch))
        equal, missing, extra = self._rows.result(_CANDIDATES)
        first = _differences(missing, extra)
        return Comparison(self.name, self._source.name, equal, missing.total, extra.total, first)


def compare_sources(
    ours: Source,
    theirs: Source,
    types: dict[str, SsisType],
    locales: tuple[str | int | None, str | int | None],
    *,
    has_nulls: bool,
) -> Comparison:
    """Compare the columns that `types` names. Each side's text is read in its own locale."""
    with closing(MultisetComparison(pa.schema((name, pa.string()) for name in types))) as rows:
        for source, locale, add in zip(
            (ours, theirs), locales, (rows.add_right, rows.add_left), strict=True
        ):
            fields = {n: (column_for([n], source, ours.name), of) for n, of in types.items()}
            spell = _spelling(source.schema, fields, locale, has_nulls=has_nulls)
            for batch in source.batches():
                add(spell(batch))
        equal, missing, extra = rows.result(_CANDIDATES)
        first = _differences(missing, extra)
    return Comparison(ours.name, theirs.name, equal, missing.total, extra.total, first)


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


def _differences(missing: Surplus, extra: Surplus) -> list[Difference]:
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
            found.append(Difference(number, expected, *cells(extra, best)))
        else:
            found.append(Difference(number, expected, None, None))
    for row in np.flatnonzero(is_free)[: max(SHOWN_ROWS - len(found), 5)].tolist():
        found.append(Difference(None, None, *cells(extra, row)))
    return found
