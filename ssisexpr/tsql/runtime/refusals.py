"""Finding which of many rows a table would refuse, with one query for each of its rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...dataclass import dataclass
from ...errors import SqlError
from ..binder import constraints, drafts
from ..binder.casts import convert
from ..binder.constraints import Check
from ..binder.context import Context
from ..binder.values import TypedSql
from ..schema import Column, Table
from ..storage.engine import INCOMING
from . import incoming, variables
from .frame import Frame
from .state import Held

# A row that fails with one of these has had its IDENTITY value already.
AFTER_NUMBERING = frozenset({515, 547, 1946, 2601, 2627, 8152})
_SIFTED = "sifted"


class Refusal(NamedTuple):
    """A row that SQL Server would reject: its position `row`, counted from 0, and the `error`."""

    row: int
    error: SqlError


@dataclass(frozen=True)
class Offer:
    """Rows for some columns of a table. `values` read the columns `i0`, `i1` and so on."""

    context: Context
    table: Table
    columns: Sequence[Column]
    values: Sequence[TypedSql]
    rows: pa.Table
    defaulted: frozenset[Column] = frozenset()  # in which a NULL takes the default

    def given(self, values: Sequence[TypedSql], number: str) -> list[TypedSql]:
        """`values`, which stand for its own, with the defaults in place of their NULLs."""
        context, found = replace(self.context, row_number=number), []
        for column, value in zip(self.columns, values, strict=True):
            if column in self.defaulted:
                own = drafts.stored(value, self.table, replace(column, nullable=True))
                default = convert(drafts.default_of(context, self.table, column), column.type)
                value = TypedSql(f"coalesce({own}, {default.sql})", column.type)
            found.append(value)
        return found


def numbers(count: int, refused: Sequence[Refusal]) -> np.ndarray:
    """How many rows have had an IDENTITY value, up to and including each."""
    is_numbered = np.ones(count, np.int64)
    is_numbered[[row for row, error in refused if error.number not in AFTER_NUMBERING]] = 0
    return np.cumsum(is_numbered)


def with_numbers(rows: pa.Table, refused: Sequence[Refusal]) -> pa.Table:
    """The rows that are not refused, each with its `place` and its `number`."""
    is_kept = np.ones(len(rows), bool)
    is_kept[[each.row for each in refused]] = False
    rows = rows.append_column("place", pa.array(np.arange(len(rows))))
    return rows.append_column("number", pa.array(numbers(len(rows), refused))).filter(is_kept)


def sift(frame: Frame, offer: Offer) -> list[Refusal] | None:
    """The rows that would fail if each were inserted in its turn, or None if we cannot tell."""
    if not constraints.can_check_apart(offer.table):
        return None
    try:
        misfits = _misfits(frame, offer)
        return sorted([*misfits, *_violations(frame, offer, misfits)], key=lambda each: each.row)
    except SqlError:  # from a default or a check, on some row or other
        return None
    finally:
        frame.session.server.drawn.clear()


def _misfits(frame: Frame, offer: Offer) -> list[Refusal]:
    """The rows with a value that its column cannot hold."""
    tests = ["false"]
    for column, value in zip(offer.columns, offer.values, strict=True):
        held = convert(value, column.type, forgiving=True, column=column.name)
        takes_null = column.nullable or column in offer.defaulted
        tests.append(f"({held.sql} IS NULL{f' AND {value.sql} IS NOT NULL' * takes_null})")
    with frame.store.engine.reading(with_numbers(offer.rows, ())):
        sql = f"SELECT place FROM {INCOMING} WHERE {' OR '.join(tests)} ORDER BY place"
        places = frame.store.engine.table(frame.filled(sql))["place"]
    types = [value.type for value in offer.values]
    alone = [variables.given(at, of) for at, of in enumerate(types)]
    pairs = sorted(zip(offer.columns, offer.given(alone, "1"), strict=True), key=lambda e: e[0].id)
    sql = f"SELECT {', '.join(drafts.stored(v, offer.table, column) for column, v in pairs)}"
    found = []
    rows = incoming.python_rows(offer.rows.take(places), types)
    for place, row in zip(places.to_pylist(), rows, strict=True):
        frame.given = list(map(Held, row, types))
        try:
            frame.rows(sql)
        except SqlError as error:
            found.append(Refusal(place, error.with_traceback(None)))
    return found


def _violations(frame: Frame, offer: Offer, misfits: Sequence[Refusal]) -> list[Refusal]:
    context, table, engine = offer.context, offer.table, frame.store.engine
    given = dict(zip(offer.columns, offer.given(offer.values, "number"), strict=True))
    row = drafts.new_row(context, table, given, "number")
    listed = ", ".join(f"{sql} AS {column.storage}" for column, sql in row.items())
    with engine.reading(with_numbers(offer.rows, misfits)):
        frame.run(f"CREATE TEMP TABLE {_SIFTED} AS SELECT place, {listed} FROM {INCOMING}")
    try:
        errors: dict[int, SqlError] = {}
        for check in constraints.checks_apart(context, table, f"FROM {_SIFTED}"):
            for place, shown in engine.rows(frame.filled(check.sql)):
                errors.setdefault(place, _error(check, shown))
        shared = defaultdict(list)
        for check in constraints.rivals(context, table, f"FROM {_SIFTED}"):
            for place, shown, first in engine.rows(frame.filled(check.sql)):
                shared[place].append(((check.constraint.id, first), check, shown))
    finally:
        engine.run(f"DROP TABLE {_SIFTED}")
    taken: set[tuple[int, int]] = set()  # a key goes to the first row that nothing else refuses
    for place in sorted(shared.keys() - errors.keys()):
        if lost := [_error(check, shown) for key, check, shown in shared[place] if key in taken]:
            errors[place] = lost[0]
        else:
            taken.update(key for key, _, _ in shared[place])
    return list(map(Refusal, errors, errors.values()))


def _error(check: Check, shown: str) -> SqlError:
    if not isinstance(error := check.error(shown), SqlError):
        raise error
    return error
