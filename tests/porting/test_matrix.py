"""Every case of the matrix is either pinned as refused, or translates to SQL that is right."""

from collections import defaultdict
from random import Random

import pytest

import ssisexpr
from ssisexpr.dialects.writer import Assumption
from ssisexpr.porting.databases import open_database
from ssisexpr.porting.databases.base import NUMBER, TABLE, python_values, unboxed
from ssisexpr.porting.edge_rows import edge_rows
from ssisexpr.porting.verdict import kind_of_difference
from ssisexpr.porting.verifying import has_wide_text
from tools.translation_coverage import allowed_differences

from . import matrix, refusals
from .checks import IS_THOROUGH, SAMPLES, translates


def test_refusals_are_the_pinned_ones():
    pinned = refusals.PINNED.read_text(encoding="utf-8")
    assert refusals.listing() == pinned, "if that is meant, run: python -m tests.porting.refusals"


def test_cases_through_verify(database):
    """A sample, unless HYPOTHESIS_PROFILE=thorough."""
    dialect = database.dialect.name
    forms = [
        (expression, guarded)
        for expression in matrix.expressions().values()
        for guarded in (False, True)
        if matrix.translation(expression, dialect, guarded)
    ]
    for expression, guarded in forms if IS_THOROUGH else Random(0).sample(forms, SAMPLES[dialect]):
        assert translates(database, expression, guarded)


@pytest.mark.parametrize("a", matrix.EVERY)
def test_every_case_on_duckdb(a):
    """Cases with the same rows share a table and a query, which `verify` cannot do."""
    groups = defaultdict(list)
    tables = {}
    for case, expression in matrix.expressions().items():
        if case.a == a and matrix.translation(expression, "duckdb", guarded=False):
            types = expression._program.inputs
            rows = edge_rows(expression, types, 150)
            key = repr((types, rows))
            tables[key] = types, rows
            groups[key].append((case, expression))
    assert groups
    wrong = []
    with open_database("duckdb") as database:
        for key, group in groups.items():
            types, rows = tables[key]
            database.load_rows(types, rows)
            wrong += differences(database, group, rows)
    assert wrong == []


def differences(database, group, rows):
    """The first wrong row of each translation, guarded or not, of the cases in `group`."""
    forms = {
        (case, guarded): expression.to_sql("duckdb", guarded=guarded)
        for case, expression in group
        for guarded in (False, True)
    }
    found = outcomes(database, list(dict.fromkeys(forms.values())))
    for case, expression in group:
        expected = [ssis_outcome(expression, row) for row in rows]
        for guarded in (False, True):
            sql = forms[case, guarded]
            allowed = {None, *allowed_differences(sql, guarded)}
            for row, ssis, outcome in zip(rows, expected, found[sql], strict=True):
                kind = kind_of_difference(ssis, outcome, expression.type)
                if kind not in allowed and not is_assumed_away(row, sql):
                    yield f"{case}, guarded={guarded}, on {row}: {ssis!r}, but {outcome!r} by {sql}"
                    break


def is_assumed_away(row, sql):
    return Assumption.UNITS in sql.assumptions and has_wide_text(row)


def ssis_outcome(expression, row):
    try:
        return expression(row)
    except ssisexpr.EvaluationError as error:
        return error


def outcomes(database, every_sql):
    """For each SQL expression, the value or the SqlFailure of each row."""
    run = database._connection.sql
    tried = ", ".join(f"TRY([({sql})])" for sql in every_sql)
    boxes = run(f"SELECT {tried} FROM {TABLE} ORDER BY {NUMBER}").to_arrow_table().columns
    found = {}
    for sql, column in zip(every_sql, boxes, strict=True):
        found[sql] = unboxed(column)
        # TRY changes the plan, so the values that count are those of the SQL as it stands.
        numbers = [at for at, ran in enumerate(column.is_valid().to_pylist()) if ran]
        query = f"SELECT {sql} FROM {TABLE} WHERE LIST_CONTAINS({numbers}, {NUMBER})"
        values = run(f"{query} ORDER BY {NUMBER}").to_arrow_table()[0]
        for at, value in zip(numbers, python_values(values), strict=True):
            found[sql][at] = value
    return found
