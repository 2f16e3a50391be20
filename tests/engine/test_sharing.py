"""A result that is its input, with the same NULLs or more, keeps the input's buffers."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr.transforms import DerivedColumn

ROWS = 3000
DAY = dt.date(2024, 1, 1)


def addresses(array):
    return {buffer.address for buffer in array.buffers()[1:]}


@pytest.mark.parametrize(
    ("source", "declared", "values", "arrow_type"),
    [
        ('x == "" ? NULL(DT_WSTR,9) : x', "DT_WSTR,9", ["Zoë", "", None], pa.string()),
        ('(DT_STR,9,1252)(x == "" ? NULL(DT_WSTR,9) : x)', "DT_STR,9,1252", ["é", ""], pa.string()),
        ("LEFT(x, 9)", "DT_WSTR,50", ["Ada", None], pa.string()),
        ('REPLACE(x, "no", "yes")', "DT_WSTR,50", ["Ada", None], pa.string()),
        ('REPLACENULL(x, "?")', "DT_WSTR,50", ["Ada"], pa.string()),
        ("x == 0 ? NULL(DT_I4) : x", "DT_I4", [7, 0, None], pa.int32()),
        ("x", "DT_I2", [7, None], pa.int16()),
        ("x < 0 ? NULL(DT_R8) : x", "DT_R8", [1.5, -1], pa.float64()),
        ("(DT_NUMERIC,12,2)x", "DT_NUMERIC,9,2", [Decimal("1.25"), None], pa.decimal128(9, 2)),
        ("(DT_DATE)x", "DT_DBTIMESTAMP", [dt.datetime(2024, 1, 1, 9)], pa.timestamp("us")),
        ("YEAR(x) > 2000 ? x : NULL(DT_DBDATE)", "DT_DBDATE", [DAY, None], pa.date32()),
    ],
)
def test_buffers_are_shared(source, declared, values, arrow_type):
    expression = ssisexpr.compile(source, {"x": declared})
    column = pa.array(values * ROWS, arrow_type)
    expected = [expression({"x": value}) for value in values] * ROWS
    for threads in (1, 3):
        result = expression.evaluate({"x": column}, threads, block_size=64)
        assert (addresses(result), result.to_pylist()) == (addresses(column), expected)
    part = expression.evaluate({"x": column[5:-7]})
    part.validate(full=True)
    assert part.to_pylist() == expected[5:-7]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("changed", [0, 700, ROWS - 1])
@pytest.mark.parametrize(
    ("value", "fallback", "of"),
    [("Zoë", '"?"', "DT_WSTR,9"), ("Ada", '"?"', "DT_NTEXT"), (7, "-1", "DT_I4")],
)
def test_a_late_change_copies_the_rows_before_it(value, fallback, of, changed, threads):
    values = [None if row == changed else value * (1 + row % 2) for row in range(-3, ROWS)]
    expression = ssisexpr.compile(f"ISNULL(x) ? ({of}){fallback} : x", {"x": of})
    column = pa.array(values, expression.evaluate({"x": [None]}).type)[3:]
    result = expression.evaluate({"x": column}, threads, block_size=64)
    assert result.to_pylist() == [expression({"x": value}) for value in values[3:]]


def test_a_row_that_fails_is_null_in_a_shared_result():
    column = pa.array(["Ada", "Adelheid", "Bo"] * 50)
    outcome = ssisexpr.compile("x", {"x": "DT_WSTR,3"}).try_evaluate({"x": column})
    assert (outcome.values.to_pylist(), outcome.failed) == (["Ada", None, "Bo"] * 50, 50)


def test_memory_that_its_owner_can_change_is_not_shared():
    numbers = np.arange(ROWS, dtype=np.int64)
    frame = pd.DataFrame({"x": numbers}, copy=False)
    expression = ssisexpr.compile("x", {"x": "DT_I8"})
    results = [expression.evaluate({"x": numbers}), expression.evaluate(frame)]
    derived = DerivedColumn({"y": "x"})(frame).output
    numbers[0] = 99
    assert [result[0].as_py() for result in results] + [derived["y"][0]] == [0, 0, 0]
