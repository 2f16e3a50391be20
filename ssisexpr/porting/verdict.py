"""What `verify` found."""

import datetime as dt
import math
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from ..checker.explanation import Explanation
from ..connectors.names import counted
from ..dataclass import dataclass
from ..dtypes import SsisType
from ..dtypes.types import T
from ..errors import EvaluationError, clip
from ..syntax.display import display
from ..syntax.lexer import reference
from ..syntax.literals import to_single

Kind = Literal["value", "only-sql-fails", "only-ssis-fails"]
HEADINGS: dict[Kind, str] = {
    "value": "Another value",
    "only-sql-fails": "Only the SQL fails",
    "only-ssis-fails": "Only SSIS fails",
}
_LONGEST_VALUE = 100


@dataclass(frozen=True)
class Difference:
    """The simplest row that shows one kind of difference.

    - `kind` says whether the values differ or only one side fails.
    - `row` has the input values.
    - `ssis` and `sql` are the two results. A side that failed has its exception.
    - `explanation` shows how SSIS arrives at its result.
    - `count` is the number of rows that differ in this way, and `own_count` is how many of them you
      supplied.
    """

    kind: Kind
    row: dict[str, Any]
    ssis: Any
    sql: Any
    explanation: Explanation
    count: int
    own_count: int

    def __str__(self) -> str:
        own = f", {self.own_count:,} of them yours" if self.own_count else ""
        cells = ", ".join(f"{reference(name)} = {_shown(cell)}" for name, cell in self.row.items())
        lines = [
            f"{HEADINGS[self.kind]}, in {counted(self.count, 'row')}{own}",
            *([f"  row:  {cells}"] if cells else []),
            f"  SSIS: {_shown(self.ssis, self.explanation.parts[0].type)}",
            f"  SQL:  {_shown(self.sql)}",
            "",
            *(f"  {line}" for line in str(self.explanation).splitlines()),
        ]
        return "\n".join(lines)


@dataclass(frozen=True)
class Verdict:
    """The result of `verify`. Printing it gives the command's report.

    - `differences` has one entry for each kind of difference, and is empty if none was found.
    - `rows` is the number of rows that were compared.
    - `values` is the number of those rows for which SSIS gave a value other than NULL.
    - `database` names the database that ran the SQL.
    - `notes` says what limited the comparison.
    """

    differences: list[Difference]
    rows: int
    values: int
    database: str
    notes: list[str]

    def __str__(self) -> str:
        differing = sum(each.count for each in self.differences)
        verb = "differs" if differing == 1 else "differ"
        found = f"{differing:,} of {counted(self.rows, 'row')} {verb}"
        summary = found if differing else f"no difference in {counted(self.rows, 'row')}"
        closing = [f"{summary} on {self.database}", *(f"note: {note}" for note in self.notes)]
        return "\n\n".join([*map(str, self.differences), "\n".join(closing)])


def _shown(outcome: Any, of: SsisType | None = None) -> str:
    if isinstance(outcome, Exception):
        cause = outcome.message if isinstance(outcome, EvaluationError) else str(outcome)
        return f"fails: {clip(cause, 2 * _LONGEST_VALUE)}"
    return display(outcome, of, _LONGEST_VALUE)


def kind_of_difference(ssis: Any, sql: Any, of: SsisType) -> Kind | None:
    ssis_fails, sql_fails = isinstance(ssis, Exception), isinstance(sql, Exception)
    if ssis_fails != sql_fails:
        return "only-ssis-fails" if ssis_fails else "only-sql-fails"
    return None if ssis_fails or same_value(ssis, sql, of) else "value"


def same_value(ssis: Any, sql: Any, of: SsisType) -> bool:
    """Whether the two are one value. A number's or a date's type may differ, but not its kind."""
    if ssis is None or sql is None:
        return ssis is sql
    if isinstance(ssis, float) and isinstance(sql, int | float | Decimal):
        number = to_single(float(sql)) if of.id is T.R4 else float(sql)
        return number == ssis or (math.isnan(number) and math.isnan(ssis))
    if isinstance(sql, float) and isinstance(ssis, int | Decimal):
        return Decimal(repr(sql)) == ssis
    if isinstance(ssis, dt.date) and isinstance(sql, dt.date):
        return _instant(ssis) == _instant(sql)
    if isinstance(ssis, UUID):
        return str(ssis) == str(sql).lower()
    return bool(ssis == sql)


def _instant(value: dt.date) -> dt.datetime:
    if not isinstance(value, dt.datetime):
        value = dt.datetime.combine(value, dt.time())
    return value if value.tzinfo else value.replace(tzinfo=dt.UTC)
