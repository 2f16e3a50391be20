"""How many real expressions translate, and whether any translates wrongly.

    python -m tools.translation_coverage CASES.jsonl duckdb|spark|tsql|URL ROWS [guarded]

Each line of CASES has `expr`, and `columns` and `variables` by name, each with its `type`.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import ssisexpr
from ssisexpr.dialects import Translation
from ssisexpr.dialects.writer import Assumption
from ssisexpr.dtypes import SsisType
from ssisexpr.expression.settings import Setting
from ssisexpr.porting.databases import Backend, open_database
from ssisexpr.porting.verdict import Difference
from ssisexpr.porting.verifying import verify_on


def expressions_that_read_a_column(path: Path) -> Iterator[ssisexpr.Expression]:
    for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        columns = {name: each["type"] for name, each in case["columns"].items()}
        if columns:
            variables = {name: _variable(name, each) for name, each in case["variables"].items()}
            expression = ssisexpr.compile(case["expr"], columns, variables)
            if expression.columns:
                yield expression


def _variable(name: str, saved: dict[str, object]) -> ssisexpr.Variable:
    of = SsisType.parse(saved["type"])
    return ssisexpr.Variable(Setting(name, of, str(saved["value"])).read("en-US"), of)


def allowed_differences(sql: Translation, guarded: bool) -> set[str]:
    """The kinds of difference from SSIS that a translation is documented to have."""
    allowed = set() if guarded else {"only-ssis-fails"}
    if {Assumption.NUMBER_TEXT, Assumption.DATE_TEXT} & set(sql.assumptions):
        allowed.add("only-sql-fails")
    return allowed


def judge(
    database: Backend, expression: ssisexpr.Expression, guarded: bool, most: int, rows=None
) -> tuple[str, list[Difference]]:
    """What became of a translation, and the differences that it had no right to."""
    try:
        sql = expression.to_sql(database.dialect.name, guarded=guarded)
    except ssisexpr.UnsupportedError:
        return "refused", []
    allowed = allowed_differences(sql, guarded)
    found = verify_on(database, expression, sql, rows, most).differences
    if wrong := [each for each in found if each.kind not in allowed]:
        return "WRONG", wrong
    fails = any(each.kind == "only-sql-fails" for each in found)
    return "fails on unusual text" if fails else "no difference", []


def main(cases: str, on: str, most: str, form: str = "plain") -> None:
    expressions = list(expressions_that_read_a_column(Path(cases)))
    counts: Counter[str] = Counter()
    with open_database(on) as database:
        for expression in expressions:
            try:
                outcome, wrong = judge(database, expression, form == "guarded", int(most))
            except ssisexpr.InputError as error:
                outcome, wrong = "could not be run", [error]
            counts[outcome] += 1
            if wrong:
                print(expression.source, *wrong, sep="\n")
    print(", ".join(f"{what} {n} ({n / len(expressions):.1%})" for what, n in counts.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
