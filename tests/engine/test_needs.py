"""A column is read only as far as its expression needs, and no result changes by that."""

import datetime as dt
import math
import random
import struct
from decimal import Decimal

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr.engine.needs import Need, columns_read
from ssisexpr.expression.group import ExpressionGroup
from ssisexpr.frames.kinds import as_frame
from tests.memory_safety import guarded, overwrite
from tests.safety.layouts import TEXT_LAYOUTS, unchecked_text

TYPES = {
    "s": "DT_STR,4,1252",
    "w": "DT_WSTR,9",
    "n": "DT_I4",
    "d": "DT_DBTIMESTAMP",
    "fine": "DT_DBTIMESTAMP2,7",
    "date": "DT_DBDATE",
}


def compiled(source):
    return ssisexpr.compile(source, TYPES)


def answers(source, **columns):
    """Each row's value, or the code of its error."""
    outcome = compiled(source).try_evaluate(columns)
    found = outcome.values.to_pylist()
    for error in map(outcome.error, range(outcome.failed)):
        found[error.row] = error.code
    return found


@pytest.mark.parametrize(
    ("source", "needs"),
    [
        ("s", [Need.VALUES]),
        ("ISNULL(s) ? n : 0", [Need.NULLS, Need.VALUES]),
        ('ISNULL(s) || s == "a" || s != w', [Need.COMPARISON] * 2),
        ('s == "é"', [Need.VALUES]),
        ('s < "a"', [Need.VALUES]),
        ('s == "a" ? s : ""', [Need.VALUES]),
        ("ISNULL((DT_WSTR,2)s)", [Need.VALUES]),
        ("d < fine || date == fine", [Need.COMPARISON] * 3),
        ("d < fine && YEAR(d) > n", [Need.VALUES, Need.COMPARISON, Need.VALUES]),
    ],
)
def test_what_is_needed(source, needs):
    assert [use.need for use in columns_read(compiled(source).checked.tree).values()] == needs


@pytest.mark.parametrize("layout", TEXT_LAYOUTS)
def test_a_null_test_judges_no_value(layout):
    texts = ["too long", None, "日本", "a\0b"]
    wanted = [False, True, False, False]
    assert answers("ISNULL(s)", s=unchecked_text(texts, TEXT_LAYOUTS[layout])) == wanted
    assert answers("ISNULL(s)", s=texts) == wanted
    assert [compiled("ISNULL(s)")({"s": text}) for text in texts] == wanted


def test_a_null_test_follows_no_offset():
    texts = guarded(pa.array(["a", None, "b"]))
    overwrite(texts.buffers()[1], 4, struct.pack("<i", 2**31 - 1))
    assert answers("ISNULL(w)", w=texts) == [False, True, False]


def test_a_nan_that_may_stand_for_null_is_still_an_error():
    assert answers("ISNULL(n)", n=pa.array([1.0, math.nan, None])) == [False, "misfit", True]
    assert answers("ISNULL(w)", w=["a", math.nan]) == [False, "misfit"]


def test_a_null_test_keeps_its_answer_beside_a_result_that_fails():
    group = ExpressionGroup({"value": compiled("ISNULL(s) ? s : s"), "test": compiled("ISNULL(s)")})
    outcomes = group.try_evaluate(as_frame(pa.table({"s": ["too long", None]})), {}, 1, ())
    assert (outcomes["value"].failed, outcomes["test"].failed) == (1, 0)
    assert outcomes["test"].values.to_pylist() == [False, True]


@pytest.mark.parametrize("layout", TEXT_LAYOUTS)
@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("ab\0\0", True),
        ("ab\0c", "truncation"),
        ("abcde", "misfit"),
        ("éééé", False),
        ("日", False),
    ],
)
def test_compared_text(layout, others, text, wanted):
    texts = unchecked_text([text, *["ab"] * others], TEXT_LAYOUTS[layout])
    assert answers('s == "ab"', s=texts) == [wanted, *[True] * others]
    try:
        assert compiled('s == "ab"')({"s": text}) == wanted
    except ssisexpr.EvaluationError as error:
        assert error.code == wanted  # noqa: PT017


def test_text_past_the_basic_plane_equals_itself_however_it_was_loaded():
    texts = pa.array(["😀", "é"] * 200)
    assert answers("w == TRIM(s)", w=texts, s=pa.array(["é"] * 400)) == [False, True] * 200
    same = ssisexpr.compile("a == TRIM(b)", {"a": "DT_WSTR", "b": "DT_WSTR"})
    assert same.evaluate({"a": texts, "b": texts}).to_pylist() == [True] * 400


def test_bytes_that_may_be_the_constant_in_another_encoding_are_an_error():
    texts = unchecked_text([b"caf\xe9", "café".encode()], pa.string())
    assert answers('w == "café"', w=texts) == ["invalid-utf8", True]
    assert answers('w == "cafe"', w=texts) == [False, False]


@pytest.mark.parametrize("count", [-(2**63), -(2**62), 2**62, 2**63 - 1])
def test_a_time_outside_the_calendar_keeps_its_order_or_fails(count):
    times = pa.array([count, *[0] * 19], pa.timestamp("us"))
    later = pa.array([5] * 20, pa.timestamp("us"))
    days = pa.array([1] * 20, pa.date32())
    assert answers("d < fine", d=times, fine=later) == [count < 0, *[True] * 19]
    assert answers("d < date", d=times, date=days) == ["misfit", *[True] * 19]
    packed = 'n == 0 && (UPPER(w) == "A" && d < date)'
    rest = {"n": pa.array(range(20), pa.int32()), "w": pa.array(["a"] * 20)}
    assert answers(packed, d=times, date=days, **rest) == ["misfit", *[False] * 19]


def test_a_date_outside_the_calendar_fails_beside_a_timestamp():
    days = pa.array([2**31 - 1, -(2**31), -719_162, 2_932_896], pa.date32())
    times = pa.array([dt.datetime(2000, 1, 1)] * 4)
    assert answers("date < d", date=days, d=times) == ["misfit", "misfit", True, False]


@pytest.mark.parametrize("under_nulls", [0, 7])
def test_a_result_shares_its_column_only_where_that_has_the_values(under_nulls):
    rng = random.Random(under_nulls)
    valid = [rng.random() > 0.03 for _ in range(5000)]
    stored = [k + 1 if ok else under_nulls * (k > 3000) for k, ok in enumerate(valid)]
    buffers = [pa.array(valid).buffers()[1], pa.array(stored, pa.int32()).buffers()[1]]
    result = compiled("REPLACENULL(n, 0)").evaluate(
        {"n": pa.Array.from_buffers(pa.int32(), 5000, buffers)}
    )
    assert result.to_pylist() == [(k + 1) * ok for k, ok in enumerate(valid)]
    assert (result.buffers()[1].address == buffers[1].address) == (under_nulls == 0)


@pytest.mark.parametrize("odd", ["100.0", "-100.0", "102.3"])
def test_a_decimal_just_past_its_precision_among_some_that_fill_it(odd):
    values = pa.array(map(Decimal, [odd, *["99.9", "-99.9"] * 50]), pa.decimal128(4, 1))
    outcome = ssisexpr.compile("x", {"x": "DT_NUMERIC,3,1"}).try_evaluate({"x": values})
    assert (outcome.failed, outcome.error(0).row, outcome.error(0).code) == (1, 0, "misfit")
