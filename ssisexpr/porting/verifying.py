"""Runs an expression and its port on the same rows, and finds where they differ."""

import datetime as dt
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..checker.tree import post_order
from ..connectors.names import counted
from ..dialects import Dialect
from ..dialects.writer import Assumption
from ..dtypes import SsisType
from ..errors import Error, EvaluationError, InputError, UnsupportedError, show
from ..expression import Expression
from ..expression.arguments import require
from ..options import Option
from .databases import Backend, SqlFailure, open_database
from .edge_rows import Row, edge_rows
from .own_rows import typed_rows
from .user_sql import require_one_expression, with_clock_at
from .verdict import HEADINGS, Difference, Kind, Verdict, kind_of_difference

_EDGE_ROWS = 2000


def verify(expression: Expression, sql: str, *, on: Any = None, rows: Any = None) -> Verdict:
    """Run a compiled expression and your SQL on the same rows, and report where they differ.

    - `sql` is one SQL expression that reads no table.
    - `on` says where the SQL runs. The default is DuckDB in memory. You can also give a
      `postgresql://` URL, `"spark"` for a local session, your own `SparkSession`, or `"tsql"` for
      the embedded database.
    - `rows` is a frame of your own rows, which are tried as well as up to 2,000 generated edge
      cases.

    It raises `InputError` if the database cannot run the SQL at all, and `UnsupportedError` if the
    database has no type for a column.
    """
    require(isinstance(expression, Expression), "verify takes a compiled expression", expression)
    require(isinstance(sql, str), "the SQL must be text", sql)
    with open_database(on) as database:
        return verify_on(database, expression, sql, rows)


def verify_on(
    database: Backend, expression: Expression, sql: str, rows: Any = None, most: int = _EDGE_ROWS
) -> Verdict:
    dialect, notes = database.dialect, [database.caveat] if database.caveat else []
    types = _column_types(expression, dialect)
    ours = _our_assumptions(expression, sql, dialect)
    if ours is None:
        require_one_expression(sql, dialect)
    now = expression._for_sql().now or dt.datetime.now().replace(microsecond=0)
    stopped = with_clock_at(sql, dialect, now)
    if stopped != sql:
        notes.append(f"the clock was fixed at {now} on both sides")
    database.check(stopped)
    comparison = _RowComparison(database, expression._at(now), stopped, types)
    edges = edge_rows(comparison.expression, types, most)
    if ours and Assumption.UNITS in ours:
        edges = [row for row in edges if not has_wide_text(row)]
        notes.append(f"{Assumption.UNITS}; no generated row has such a character")
    comparison.compare(edges, are_own=False)
    for batch in typed_rows(expression, types, rows) if rows is not None else ():
        comparison.compare(batch, are_own=True)
    if comparison.untried:
        cause = (
            "too many rows fail to test each one separately, "
            "or the database does not support their values"
        )
        notes.append(f"{counted(comparison.untried, 'more row')} could not be compared: {cause}")
    if not comparison.values:
        notes.append(
            "the expression gave no value on any row, "
            f"so this proves little; add your own rows with {Option('rows')}"
        )
    return Verdict(
        comparison.differences(), comparison.rows, comparison.values, dialect.title, notes
    )


def _column_types(expression: Expression, dialect: Dialect) -> dict[str, SsisType]:
    types = {n.name: n.type for n in post_order(expression.checked.tree) if n.op == "column"}
    keys = Counter(map(dialect.name_key, types))
    for name, of in types.items():
        if dialect.type_name(of) is None:
            raise UnsupportedError(f"{dialect.title} has no type for {show(name)}, a {of}")
        if keys[dialect.name_key(name)] > 1 or not dialect.can_name(name):
            raise UnsupportedError(
                f"{dialect.title} cannot give {show(name)} a distinct column name"
            )
    return types


def _our_assumptions(expression: Expression, sql: str, dialect: Dialect) -> list[str] | None:
    """What the SQL assumes, if it is a translation of ours."""
    for guarded in (False, True):
        with suppress(Error):
            if (ours := expression.to_sql(dialect.name, guarded=guarded)) == sql.strip():
                return ours.assumptions
    return None


def has_wide_text(row: Row) -> bool:
    return any(isinstance(cell, str) and max(cell, default="") > "\uffff" for cell in row.values())


class _RowComparison:
    """The comparison so far."""

    def __init__(
        self, database: Backend, expression: Expression, sql: str, types: Mapping[str, SsisType]
    ) -> None:
        self.expression = expression
        self.rows = self.values = self.untried = 0
        self._database, self._sql, self._types = database, sql, types
        self._plainest: dict[Kind, tuple[Row, Any, Any]] = {}
        self._counts: Counter[tuple[Kind, bool]] = Counter()

    def compare(self, rows: Sequence[Row], *, are_own: bool) -> None:
        pairs = [(row, self._ssis(row)) for row in rows]
        pairs.sort(key=lambda pair: isinstance(pair[1], Exception))
        succeeding = sum(not isinstance(ssis, Exception) for _, ssis in pairs)
        self._database.load_rows(self._types, [row for row, _ in pairs])
        try:
            self._database.values(self._sql, range(0))
        except SqlFailure as failure:
            title = self._database.dialect.title
            hint = f"the columns are {', '.join(map(self._database.dialect.quote, self._types))}"
            raise InputError(
                f"{title} cannot run the SQL: {failure}",
                code="bad-sql",
                hint=hint if self._types else None,
            ) from None
        outcomes = self._database.outcomes(
            self._sql, range(succeeding), range(succeeding, len(pairs))
        )
        self.rows += len(outcomes)
        self.untried += len(pairs) - len(outcomes)
        for number, sql in sorted(outcomes.items(), key=lambda item: item[0]):
            row, ssis = pairs[number]
            if number < succeeding and ssis is not None:
                self.values += 1
            if kind := kind_of_difference(ssis, sql, self.expression.type):
                self._counts[kind, are_own] += 1
                if kind not in self._plainest:
                    self._plainest[kind] = row, ssis, self._with_message(sql, number)

    def _ssis(self, row: Row) -> Any:
        try:
            return self.expression(row)
        except EvaluationError as error:
            return error

    def _with_message(self, outcome: Any, number: int) -> Any:
        """An error that was caught by row has lost its message, which running the row finds."""
        if isinstance(outcome, SqlFailure) and not outcome.has_message:
            try:
                self._database.values(self._sql, range(number, number + 1))
            except SqlFailure as failure:
                return failure
        return outcome

    def differences(self) -> list[Difference]:
        found = []
        for kind in filter(self._plainest.__contains__, HEADINGS):
            (row, ssis, sql), own = self._plainest[kind], self._counts[kind, True]
            count = own + self._counts[kind, False]
            found.append(Difference(kind, row, ssis, sql, self.expression.explain(row), count, own))
        return found
