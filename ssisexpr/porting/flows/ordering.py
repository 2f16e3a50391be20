"""Keys, and the order of rows, where a component's result depends on it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...dialects.dialect import TEXTS
from ...dialects.fragments import Fragment
from ...dialects.logic import exact_key
from ...dtypes.types import NUMBERS, TEMPORALS
from ...errors import UnsupportedError
from ...packages.dataflow.components.base.algebra import ColumnValues, SortKey
from ...packages.dataflow.components.base.rows import type_of
from .query import LOST, Cte, Query, UniqueNames

ORDERED_ALIKE = NUMBERS | TEMPORALS  # the types that SQL puts in SSIS's order


def key_of(query: Query, part: Fragment, flags: int = 0) -> Fragment:
    """What rows share if SSIS takes their values for the same."""
    if part.type.id not in TEXTS:
        return part
    if flags:
        query.writer.refuse("comparing text under ComparisonFlags, such as to ignore case,")
    return exact_key(query.writer, part).of(part.type)


def sort_term(query: Query, sql: str, *, descends: bool) -> str:
    """In SSIS, as in T-SQL, NULL is below every value."""
    if query.dialect.is_tsql:
        return f"{sql} DESC" if descends else sql
    return f"{sql} DESC NULLS LAST" if descends else f"{sql} NULLS FIRST"


def sort_terms(query: Query, rows: Cte, keys: Iterable[SortKey]) -> list[str]:
    """Those of the keys that SQL orders as SSIS does. The others are `unsure_keys`."""
    return [
        sort_term(query, query.column(rows, key.column).text, descends=key.descending)
        for key in keys
        if type_of(key.column).id in ORDERED_ALIKE
    ]


def unsure_keys(keys: Iterable[SortKey]) -> frozenset[str]:
    return frozenset(k.column.lineage for k in keys if type_of(k.column).id not in ORDERED_ALIKE)


def carried(unsure: Iterable[str], values: ColumnValues) -> frozenset[str]:
    """The same columns, as the lineage ids of their copies in an output that starts anew."""
    copies = {
        source.lineage: column.lineage
        for column, value in values.items()
        for source in value.columns.values()
        if type_of(source).id is type_of(column).id
    }
    return frozenset(copies.get(each, LOST) for each in unsure)


def numbered_by(terms: Sequence[str]) -> Fragment:
    return Fragment(f"ROW_NUMBER() OVER (ORDER BY {', '.join(terms)})")


def position_of(query: Query, rows: Cte, alias: str = "") -> str:
    assert rows.position
    return (f"{alias}." if alias else "") + query.quote(rows.position)


def position_name(query: Query, columns: Mapping[str, str]) -> str:
    return UniqueNames(query.dialect, columns.values()).new("row")


def require_order(rows: Cte, keys: Iterable[str]) -> None:
    """The first row of a key is known only if SQL has those of one key in the flow's order."""
    if not rows.unsure <= set(keys):
        message = "the first row of a key depends on an earlier order that SQL cannot reproduce"
        raise UnsupportedError(f"{message}, such as SSIS's order of text", code="no-sql-form")


def first_of_each(
    query: Query, title: str, rows: Cte, keys: Sequence[Fragment], *, are_alike: bool = False
) -> tuple[Cte, str]:
    """The rows, with a helper that numbers those of each key from 1.

    They need a position, unless those of one key `are_alike` in all that is read of them.
    """
    by = ", ".join(key.text for key in keys)
    turn = position_of(query, rows) if rows.position else by
    number = Fragment(f"ROW_NUMBER() OVER (PARTITION BY {by} ORDER BY {turn})")
    items = ["*", query.item(number, rank := UniqueNames(query.dialect, rows.names).new("repeat"))]
    table = query.add(f"{title} numbered", query.select(items, query.quote(rows.name)))
    if not are_alike:
        query.assume(
            f'"{title}" takes the first of the rows that share a key, '
            "as the database reads them; if they differ, SSIS may take a different one"
        )
    return replace(rows, name=table, helpers=(*rows.helpers, rank)), rank
