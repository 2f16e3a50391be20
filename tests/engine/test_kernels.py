"""Every kernel at the edges: each operator on each type's extremes, and with no room for text."""

import datetime as dt
import math
import random
from decimal import Decimal
from itertools import product

import pytest

import ssisexpr
from ssisexpr import engine
from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes.casts import CAST_TARGETS
from ssisexpr.dtypes.locales import EN_US
from ssisexpr.dtypes.types import FLOATS, INTEGERS, SIGNED, T, TypeId
from ssisexpr.engine.columns import Pace, run
from ssisexpr.engine.tables import read_table
from tests.language import samples
from tests.language.evaluators import Case
from tests.language.test_differential import disagreements

NUMBERS = [
    *sorted(INTEGERS | FLOATS),
    "DT_CY",
    "DT_DECIMAL,0",
    "DT_NUMERIC,38,0",
    "DT_NUMERIC,38,37",
]
ARITHMETIC = [f"a {symbol} b" for symbol in ("+", "-", "*", "/", "<", ">=", "==")]
FUNCTIONS = ["ABS(a)", "SIGN(a)", "FLOOR(a)", "CEILING(a)", "a * b + a", "SQRT(a)", "POWER(a, b)"]
BITS = ["a % b", "a & b", "a | b", "a ^ b", "~a", "HEX(a)", "ROUND(a, b)", 'LEFT("abc", a)']


def extremes(of):
    if of.id in FLOATS:
        return [0.0, -0.0, 0.5, -2.0, 3.0, 2.0**127, 2.0**-140, math.inf, math.nan]
    least, most = of.bounds
    units = {least, least + 1, -1, 0, 1, 3, 2**32, 2**63, 2**64, most - 1, most}
    units = sorted(unit for unit in units if least <= unit <= most)
    return units if of.id in INTEGERS else [Decimal(f"{u}E-{of.fraction_digits}") for u in units]


@pytest.mark.parametrize("spelling", NUMBERS)
def test_every_operator_on_the_extremes_of_a_type(spelling):
    of = SsisType.parse(spelling)
    rows = [{"a": a, "b": b} for a, b in product([None, *extremes(of)], repeat=2)]
    sources = ARITHMETIC + FUNCTIONS + (BITS if of.id in INTEGERS else ["ROUND(a, 1)"])
    sources += ["-a"] if of.id in SIGNED or of.id not in INTEGERS else []
    for source in sources:
        assert disagreements(Case(source, {"a": of, "b": of}, rows)) == [], source


@pytest.mark.parametrize("part", ["yy", "qq", "mm", "dy", "dd", "wk", "dw", "hh", "mi", "ss", "ms"])
def test_dates_at_the_ends_of_time(part):
    moments = [dt.datetime.min, dt.datetime(2024, 1, 31, 23, 59, 59, 999_000), dt.datetime.max]
    counts = [0, 1, -1, 13, -40_000, 10**7, -(10**14), 2**63 - 1]
    rows = [{"a": a, "b": b, "n": n} for a, b, n in product(moments, moments, counts)]
    columns = {"a": SsisType(T.DBTIMESTAMP), "b": SsisType(T.DBTIMESTAMP), "n": SsisType(T.I8)}
    for source in ('DATEPART("{}", a)', 'DATEADD("{}", n, a)', 'DATEDIFF("{}", a, b)'):
        assert disagreements(Case(source.format(part), columns, rows)) == [], source


def check_with_little_room(case, limit):
    """Counts refusals, of the row call and the column call. One that answers must be right."""
    tree = engine.optimise(case.checked().tree, engine.Settings())
    tight, roomy = (
        engine.Program(tree, engine.Settings(now=case.now), value_limit=n) for n in (limit, None)
    )

    def by_row(program):
        try:
            return repr(engine.RowProgram(program)(case.rows[0]))
        except ssisexpr.EvaluationError as error:
            return error.code

    def by_column(program):
        return run(program, read_table(case.table(), program.inputs), Pace(1, 9)).values.to_string()

    refusals = 0
    for call in (by_row, by_column):
        try:
            got = call(tight)
        except ssisexpr.LimitError:
            refusals += 1
        else:
            assert got == call(roomy)
    return refusals


@pytest.mark.parametrize("source_id", TypeId)
def test_a_cast_with_no_room_is_right_or_refused(source_id):
    rng = random.Random(source_id.value)
    for target_id in sorted(CAST_TARGETS[source_id] - {T.STR}):
        source, target = samples.any_type(rng, source_id), samples.any_type(rng, target_id)
        if (source_id, target_id) != (T.STR, T.TEXT):
            rows = [{"x": samples.any_value(rng, source, EN_US)} for _ in range(3)]
            check_with_little_room(Case(f"({target})x", {"x": source}, rows), 1)


@pytest.mark.parametrize(
    "source",
    [
        "UPPER(s)",
        "REVERSE(s)",
        "s + s",
        "REPLICATE(s, 2)",
        'REPLACE(s, "é", s)',
        "REPLACE(s, LEFT(s, 900), s)",
        "FINDSTRING(s, s, 1)",
        'FINDSTRING(UPPER(s), "IS", 1) > 0',
        "(DT_IMAGE)(DT_NTEXT)s",
        "(DT_WSTR,9)(DT_BYTES,8000)(DT_IMAGE)(DT_NTEXT)s",
    ],
)
def test_text_past_the_limit_is_refused(source):
    case = Case(source, {"s": SsisType(T.WSTR)}, [{"s": "é" * 2000 + "is"}] * 2)
    assert check_with_little_room(case, 5000) == 2


def test_a_row_that_has_failed_or_is_null_cannot_pass_the_limit():
    expression = ssisexpr.compile(
        '1 / n + LEN(REPLICATE("x", big))', {"n": "DT_I4", "big": "DT_I8"}
    )
    outcome = expression.try_evaluate({"n": [0, 1, 1], "big": [2**40, None, 3]})
    assert (outcome.values.to_pylist(), outcome.error(0).code) == (
        [None, None, 4],
        "divide-by-zero",
    )
    with pytest.raises(ssisexpr.EvaluationError, match="divisor"):
        expression({"n": 0, "big": 2**40})
