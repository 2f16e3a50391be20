"""The queries that a package may send to Excel's driver, as far as we can run them."""

from __future__ import annotations

from typing import Any

from ...dataclass import dataclass
from ...errors import UnsupportedError, clip
from ...options import Option


@dataclass(frozen=True)
class Selection:
    """Some columns of a sheet or range, in the rows where some are NULL and others are not."""

    table: str
    columns: tuple[tuple[str, str], ...] = (("*", "*"),)  # each name in the sheet, and its new one
    conditions: tuple[tuple[str, bool], ...] = ()  # each column, and whether it must be NULL


def read_selection(sql: str) -> Selection:
    """Raises UnsupportedError for any other query."""
    import sqlglot
    from sqlglot import exp

    def refusal(part: Any) -> UnsupportedError:
        text = part if isinstance(part, str) else part.sql("sqlite")
        return UnsupportedError(
            f"its Excel query cannot be run: {clip(text)}",
            hint="only a list of columns from one sheet or range, with IS [NOT] NULL tests, is "
            f"supported; give the query's rows with {Option('sources')}, as a CSV file or as "
            "book.xlsx#SHEET",
        )

    def name_of(column: Any) -> str:
        if not isinstance(column, exp.Column | exp.Star):
            raise refusal(column)
        return str(column.name)

    if not sql.lstrip().lower().startswith("select"):
        raise refusal(sql)
    try:
        # SQLite's dialect takes the driver's three ways to quote a name.
        [query] = filter(None, sqlglot.parse(sql, "sqlite"))
    except (sqlglot.errors.SqlglotError, RecursionError, ValueError):
        raise refusal(sql) from None
    clauses = {name for name, value in query.args.items() if value}
    if not isinstance(query, exp.Select) or clauses - {"where"} != {"expressions", "from_"}:
        raise refusal(sql)
    table = query.args["from_"].this
    if not isinstance(table, exp.Table) or table.db or not isinstance(table.this, exp.Identifier):
        raise refusal(table)
    columns = tuple((name_of(each.unalias()), each.alias_or_name) for each in query.expressions)
    conditions, tests = [], [query.args["where"].this] if "where" in clauses else []
    while tests:
        if isinstance(test := tests.pop().unnest(), exp.And):
            tests += [test.this, test.expression]
            continue
        inner = test.this.unnest() if isinstance(test, exp.Not) else test
        if not isinstance(inner, exp.Is) or not isinstance(inner.expression, exp.Null):
            raise refusal(test)
        conditions.append((name_of(inner.this), (inner is test) != bool(inner.args.get("negate"))))
    return Selection(table.name, columns, tuple(conditions))
