"""Appending rows that are in Arrow's columns: a caller's, and the results of a procedure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ...dataclass import dataclass
from ...errors import SqlError
from ..binder import drafts, plans, targets
from ..binder.casts import convert
from ..binder.plans import Change
from ..binder.values import TypedSql
from ..physical import failure
from ..schema import Column, Rule, Table
from ..storage import arrow
from ..syntax import definitions as ddl
from ..syntax import statements as s
from ..syntax import tree
from ..types import MAX, Family, SqlType
from . import failures, incoming, planning, refusals, writing
from .frame import Frame
from .refusals import Offer, Refusal
from .state import Result


@dataclass(frozen=True)
class Loading:
    """`Session.load` says what each of these means."""

    keep_nulls: bool = True
    keep_identity: bool = False
    keep_versions: bool = False
    check_constraints: bool = True
    fire_triggers: bool = True
    commit_rows: int = 0
    skip_refused: bool = False


def _measured(value: TypedSql, column: pa.ChunkedArray, target: SqlType) -> TypedSql:
    """Text that Arrow shows to fit needs no check of each row."""
    if value.family is not Family.TEXT or target.family is not Family.TEXT:
        return value
    name = "varchar" if arrow.highest_byte(column) < 0x80 else "nvarchar"
    longest = MAX if target.length == MAX else pc.max(pc.binary_length(column)).as_py() or 1
    return replace(value, type=SqlType(name, longest, collation=target.collation))


def in_parts(
    count: int, attempt: Callable[[int, int], object], at_once: bool = True
) -> Iterator[Refusal]:
    """Attempts rows from a start up to an end. A part that fails is halved, down to single rows."""
    pending = [(0, count)] if count and at_once else [(at, at + 1) for at in range(count)][::-1]
    while pending:
        start, end = pending.pop()
        try:
            attempt(start, end)
        except SqlError as error:
            if end - start == 1:
                yield Refusal(start, error)
            else:
                middle = (start + end) // 2
                pending += [(middle, end), (start, middle)]


def offer_of(frame: Frame, name: tree.Name, rows: pa.Table, how: Loading) -> Offer:
    context = replace(
        frame.context(),
        fires_triggers=how.fire_triggers,
        keeps_versions=how.keep_versions,
        unchecked=frozenset(() if how.check_constraints else (Rule.CHECK, Rule.FOREIGN_KEY)),
    )
    table, names = targets.for_insert(context, name, rows.column_names)
    rows = rows.rename_columns(names) if rows.num_columns else rows
    identity = [name for name in rows.column_names if getattr(table.column(name), "identity", ())]
    rows = rows if how.keep_identity else rows.drop_columns(identity)
    with _identity_insert(frame, table, how.keep_identity and bool(identity)):
        columns = drafts.insert_columns(context, table, rows.column_names, rows.num_columns)
    stored, values = incoming.stored_rows(rows)
    values = list(map(_measured, values, stored.columns, (column.type for column in columns)))
    pairs = zip(columns, values, strict=True)
    return Offer(
        context,
        table,
        columns,
        values,
        stored if values else pa.table({"i0": pa.nulls(rows.num_rows, pa.int8())}),
        frozenset(c for c, v in pairs if not how.keep_nulls and v.nullable and table.default(c)),
    )


@contextmanager
def _identity_insert(frame: Frame, table: Table, is_on: bool) -> Iterator[None]:
    before = frame.session.identity_insert
    frame.session.identity_insert = table.id if is_on else None
    try:
        yield
    finally:
        frame.session.identity_insert = before


def change_of(offer: Offer, is_numbered: bool = False) -> Change:
    """If the rows `is_numbered`, they have the column `number`."""
    number = "number" if is_numbered else offer.context.row_number
    relation = incoming.relation_of(offer.given(offer.values, number), "number" * is_numbered)
    return plans.insertion(offer.context, offer.table, offer.columns, relation, number=number)


def _apply(frame: Frame, change: Change, rows: pa.Table, numbered: int = 0) -> None:
    frame.start_statement()
    with failures.calling(frame.session), frame.store.engine.reading(rows):
        writing.apply(frame, change, is_trial=True, numbered=numbered)


def load(frame: Frame, name: tree.Name, rows: pa.Table, how: Loading) -> list[Refusal]:
    offer = offer_of(frame, name, rows, how)
    change = change_of(offer)
    if not change.fires and all(each.id != offer.table.id for each in offer.context.reads):
        return _load(frame, offer, change, how)
    refused, size = [], how.commit_rows or len(rows) or 1
    for start in range(0, len(rows), size):  # each is a statement, which sees those before it
        try:
            found = _load(frame, replace(offer, rows=offer.rows.slice(start, size)), change, how)
        except SqlError as error:
            error.row = None if error.row is None else start + error.row
            raise
        refused += [Refusal(start + row, error) for row, error in found]
    return refused


def _load(frame: Frame, offer: Offer, change: Change, how: Loading) -> list[Refusal]:
    journal, count = frame.session.journal, len(offer.rows)
    try:
        _apply(frame, change, offer.rows)
    except SqlError as error:
        is_of_trigger = bool(error.procedure) or error.number in failures.OF_TRIGGERS
        error.row = 0 if count == 1 else None
        if frame.store.is_atomic or (journal and not journal.is_open):
            raise  # nothing can be tried again
        if count == 1:
            is_numbered = not is_of_trigger and error.number in refusals.AFTER_NUMBERING
            writing.use_up(frame, change, int(is_numbered))
            if how.skip_refused:
                return [Refusal(0, error)]
        if count == 1 or (is_of_trigger and change.fires):
            raise
        refused = refusals.sift(frame, offer)
        if not how.skip_refused:
            first = refused[0] if refused else _first_refusal(frame, change, offer.rows, error)
            raise _after_commits(frame, change, offer.rows, first, how.commit_rows) from None
        return _all_but(frame, offer, change, refused or [])
    return []


def _all_but(frame: Frame, offer: Offer, change: Change, refused: list[Refusal]) -> list[Refusal]:
    """Appends the rows that can be. Those at fault are found by halves if no query found them."""
    rows = refusals.with_numbers(offer.rows, refused)
    numbered = int(refusals.numbers(len(offer.rows), refused)[-1])
    try:
        if refused and len(rows):
            _apply(frame, change_of(offer, is_numbered=True), rows, numbered)
        elif refused:
            writing.use_up(frame, change, numbered)
    except SqlError:
        if change.fires:
            raise
        refused = []
    if refused:
        return refused

    def attempt(start: int, end: int) -> None:
        try:
            _apply(frame, change, offer.rows.slice(start, end - start))
        except SqlError as error:
            is_numbered = end - start == 1 and error.number in refusals.AFTER_NUMBERING
            writing.use_up(frame, change, int(is_numbered))
            raise

    return list(in_parts(len(offer.rows), attempt))


def _after_commits(
    frame: Frame, change: Change, rows: pa.Table, first: Refusal, commit_rows: int
) -> SqlError:
    """Appends the rows that were committed before the first that is refused."""
    kept = first.row - first.row % commit_rows if commit_rows else 0
    if kept:
        _apply(frame, change, rows.slice(0, kept))
    writing.use_up(
        frame, change, first.row - kept + (first.error.number in refusals.AFTER_NUMBERING)
    )
    first.error.row = first.row
    return first.error


def _first_refusal(frame: Frame, change: Change, rows: pa.Table, error: SqlError) -> Refusal:
    """The end of the shortest start of the rows that fails. No trial adds a row."""
    passing, failing = 0, len(rows)
    quiet = replace(change, triggers=())
    while failing - passing > 1:
        middle = (passing + failing) // 2
        try:
            with frame.store.trial():
                _apply(frame, quiet, rows.slice(0, middle))
            passing = middle
        except SqlError as found:
            failing, error = middle, found
    return Refusal(failing - 1, error)


def planned_target(frame: Frame, node: s.Insert) -> Table:
    """The table of an INSERT ... EXEC."""
    try:
        table, names = targets.for_insert(frame.context(), node.target, node.columns)
        planning.require_own(frame, table)
        for name in names:
            drafts.writable(table, name)
    except SqlError:
        frame.failed_to_compile = True
        raise
    return table


def insert_results(frame: Frame, node: s.Insert, results: Sequence[Result]) -> int:
    """All the results are one statement's rows, and there may be none."""
    context = frame.context()
    table, names = targets.for_insert(context, node.target, node.columns)
    columns: Sequence[Column] = ()
    rows, parts = pa.table({"i0": pa.nulls(0, pa.int8())}), []
    for result, fields in results:
        columns = drafts.insert_columns(context, table, names, len(fields))
        read = zip(incoming.read_as([each.type for each in fields]), columns, strict=True)
        held = [
            TypedSql(drafts.stored(v, table, replace(c, nullable=True)), c.type) for v, c in read
        ]
        with frame.store.engine.reading(incoming.numbered(result)):
            parts.append(incoming.numbered(writing.fetch(frame, incoming.relation_of(held)).table))
    rows = pa.concat_tables(parts) if parts else rows
    relation = incoming.relation_of(incoming.read_as([column.type for column in columns]))
    with frame.store.engine.reading(rows):
        return writing.apply(frame, plans.insertion(context, table, columns, relation))


def as_declared(
    frame: Frame, results: Sequence[Result], declared: Sequence[Sequence[ddl.ColumnSpec]]
) -> list[Result]:
    """WITH RESULT SETS: the results under the names and in the types that it gives."""
    if [len(each.columns) for each in results] != list(map(len, declared)):
        raise SqlError(11537, "The results are not those that WITH RESULT SETS specifies.")
    context, converted = frame.context(), []
    for (rows, fields), specs in zip(results, declared, strict=True):
        values = []
        for value, spec in zip(incoming.read_as([f.type for f in fields]), specs, strict=True):
            value = convert(value, context.type_of(spec.type) if spec.type else value.type)
            if spec.nullable is False:
                is_null = failure(11553, f"WITH RESULT SETS says that {spec.name} is NOT NULL.")
                value = TypedSql(f"coalesce({value.sql}, {is_null})", value.type, nullable=False)
            values.append(value)
        with frame.store.engine.reading(incoming.numbered(rows)):
            table, fields = writing.fetch(frame, incoming.relation_of(values))
        named = [field._replace(name=spec.name) for field, spec in zip(fields, specs, strict=True)]
        converted.append(Result(table, named))
    return converted
