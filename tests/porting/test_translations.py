"""Translations, run on real databases and compared with the engine.

HYPOTHESIS_PROFILE=thorough takes every case in place of a sample.
"""

import datetime as dt
import math
from contextlib import suppress
from decimal import Decimal
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ssisexpr
from ssisexpr.dialects.walk import write
from ssisexpr.dialects.writer import Writer
from ssisexpr.dtypes.locales import EN_US
from ssisexpr.porting.edge_rows import edge_rows
from tests.language.generator import draw_case
from tools.translation_coverage import expressions_that_read_a_column

from . import matrix
from .checks import IS_THOROUGH, SAMPLES, only_if_thorough, translates


def sample(database, every):
    return every if IS_THOROUGH else Random(0).sample(every, SAMPLES[database.dialect.name])


def test_generated_expressions(database):
    only_if_thorough(database, "spark")

    def is_plain(cell):
        if isinstance(cell, float) and database.dialect.is_tsql:
            return math.isfinite(cell)
        if isinstance(cell, dt.datetime) and database.dialect.is_tsql:
            return cell.microsecond % 1000 == 0
        return not isinstance(cell, str) or all("\0" < c <= "\uffff" for c in cell)

    @given(st.randoms(use_true_random=True), st.booleans())
    @settings(max_examples=2000 if IS_THOROUGH else SAMPLES[database.dialect.name])
    def check(rng, guarded):
        case = draw_case(rng)
        expression = case.compiled()
        rows = [row for row in case.rows if all(map(is_plain, row.values()))]
        rows = [row for row in rows if not is_misfit(expression, row)]
        own = {name: [row[name] for row in rows] for name in expression.columns}
        translates(database, expression, guarded, None if "REPLICATE" in case.source else own)

    check()


def is_misfit(expression, row):
    try:
        expression(row)
    except ssisexpr.Error as error:
        return error.code == "misfit"
    return False


def test_real_expressions(database, outside):
    only_if_thorough(database, "spark")
    every = list(expressions_that_read_a_column(outside / "conformance/packages.jsonl"))
    written = 0
    for expression in every[::5]:
        with suppress(ssisexpr.UnsupportedError):
            written += bool(expression.to_sql(database.dialect.name))
    assert written / len(every[::5]) > 0.9
    for expression in sample(database, every):
        translates(database, expression)


def test_usual_text_is_read(database):
    """Other tests let the SQL fail on text, so one that always failed would pass them."""
    source = (
        '(DT_WSTR,9)(DT_I4)i + "|" + (DT_WSTR,9)(DT_NUMERIC,6,2)n + "|" + (DT_WSTR,5)((DT_R8)n > 1)'
        ' + "|" + (DT_WSTR,30)(DT_DBTIMESTAMP)d + "|" + (DT_WSTR,5)(DT_BOOL)b'
    )
    rows = {
        "i": ["12", " -7 ", "+007"],
        "n": ["2.759", "-.5", "12"],
        "d": ["2024-01-31", "1/2/2024 9:30", "2024-02-29 13:45:30.5000000"],
        "b": ["true", "0", "False"],
    }
    expression = ssisexpr.compile(source, dict.fromkeys(rows, "DT_WSTR,40"))
    database.load_rows(
        expression._program.inputs,
        [dict(zip(rows, r, strict=True)) for r in zip(*rows.values(), strict=True)],
    )
    assert database.values(expression.to_sql(database.dialect.name), range(3)) == [
        "12|2.75|True|2024-01-31 00:00:00|True",
        "-7|-.50|False|2024-01-02 09:30:00|False",
        "7|12.00|True|2024-02-29 13:45:30.500000000|False",
    ]


def test_every_character_changes_case_as_in_ssis(database):
    only_if_thorough(database, "spark")
    if database.dialect.is_tsql:
        pytest.skip("the embedded database does not have SQL Server's tables of letter case")
    every = "".join(chr(code) for code in range(1, 0x10000) if not 0xD800 <= code < 0xE000)
    cased = "".join(c for c in every if c.upper() != c.lower() or "\ua700" < c < "\ua800")
    expression = ssisexpr.compile("UPPER(a) + LOWER(a)", {"a": "DT_WSTR"})
    assert translates(database, expression, rows={"a": [every if IS_THOROUGH else cased]}, most=1)


def test_nan_and_tiny_floats(database):
    only_if_thorough(database, "spark")
    edges = [0.5, 1e-170, None]
    if not database.dialect.is_tsql:
        edges += [math.nan, math.inf, 5e-324]
    rows = {"a": [a for a in edges for _ in edges], "b": edges * len(edges)}
    for source in (
        '(a > b ? "1" : "0") + (a <= b ? "1" : "0") + (a != b ? "1" : "0")',
        "a * b / 3",
    ):
        expression = ssisexpr.compile(source, {"a": "DT_R8", "b": "DT_R8"})
        assert translates(database, expression, guarded=True, rows=rows, most=1)


def test_a_guard_holds_beside_a_null(database):
    types = {"a": "DT_I4", "b": "DT_I4", "c": "DT_I4"}
    expression = ssisexpr.compile("(a > 0 ? a : 0) + 10 / b - c", types)
    rows = {"a": [None, 1], "b": [0, 0], "c": [1, None]}
    assert translates(database, expression, guarded=True, rows=rows, most=1)
    long = ssisexpr.compile(" + ".join("abc" * 20), types)
    assert len(long.to_sql(database.dialect.name, guarded=True)) < 2000


def test_names_and_literals_stay_what_they_are(database):
    name = "a\"b`c'd\\e%s:f? --$1"
    text = "x'; DROP TABLE t; --\\' \"%s :a ? ${java.version} {{ y }} {% z %}\n\t\\"
    expression = ssisexpr.compile(f"[{name}] + @v", {name: "DT_WSTR,9"}, {"v": text})
    sql = expression.to_sql(database.dialect.name)
    assert not any(mark in sql for mark in ("{{", "{%", "${", "\n"))
    database.load_rows(expression._program.inputs, [{name: "a"}])
    assert database.values(sql, range(1)) == ["a" + text]


def test_the_longest_and_deepest_run(database):
    only_if_thorough(database, "duckdb", "spark", "tsql")
    for source in (" + ".join(["t"] * 5000), " + ".join(["n"] * 199)):
        expression = ssisexpr.compile(source, {"t": "DT_WSTR,1", "n": "DT_I4"})
        assert translates(database, expression, most=2)


def test_what_is_said_not_to_fail_does_not():
    """A flow's translation ignores the disposition of an expression that cannot fail."""
    sure = 0
    for expression in Random(1).sample(list(matrix.expressions().values()), 300):
        writer = Writer(ssisexpr.dialects.DIALECTS["postgres"], EN_US, None)
        with suppress(ssisexpr.UnsupportedError):
            write(expression._for_sql(), writer)
            sure += not writer.can_fail
            for row in edge_rows(expression, expression._program.inputs, 100):
                try:
                    expression(row)
                except ssisexpr.TruncationError:
                    assert writer.can_truncate, (expression, row)
                except ssisexpr.EvaluationError:
                    assert writer.can_fail, (expression, row)
    assert sure > 50


def test_parameters_are_bound_by_duckdb():
    import duckdb

    variables = {"User::Rate": Decimal("1.5"), "$Package::Rate": dt.datetime(2024, 1, 2)}
    source = "@[User::Rate] * n + YEAR(@[$Package::Rate])"
    sql = ssisexpr.compile(source, {"n": "DT_I4"}, variables).to_sql("duckdb", parameters=True)
    assert sql.parameters == {"User::Rate": "$Rate", "$Package::Rate": "$Rate_"}
    values = {"Rate": Decimal("2.5"), "Rate_": dt.datetime(1999, 1, 1)}
    found = duckdb.connect().execute(f"SELECT {sql} FROM (SELECT 2 AS n)", values).fetchall()
    assert found == [(Decimal("2004.0"),)]
