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
from tests.safety.test_corrupt_arrays import NOT_UTF8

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
@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        *((text, True) for text in ("ab", "ab\0\0")),
        *((text, False) for text in ("éééé", "€", "¢")),
        ("ab\0c", "truncation"),
        *((text, "misfit") for text in ("abcde", "ééééé", "āb", "日")),
        *((text, "invalid-utf8") for text in (b"\xe9", b"\xc3", b"\xa9", b"\xc3\xa9\xa9")),
    ],
)
def test_compared_text_is_judged_wherever_it_stands(layout, text, wanted):
    for before, after in [(0, 0), (0, 90), (31, 90), (32, 90), (150, 0)]:
        rows = ["ab"] * before + [text] + ["ab"] * after
        texts = unchecked_text(rows, TEXT_LAYOUTS[layout])
        assert answers('s == "ab"', s=texts) == [*[True] * before, wanted, *[True] * after]


@pytest.mark.parametrize("flaw", NOT_UTF8)
@pytest.mark.parametrize("before", [0, 61, 62, 63, 64])
def test_bytes_that_may_be_the_other_text_in_another_encoding_are_an_error(flaw, before):
    rows = ["a"] * before + [NOT_UTF8[flaw], "ā", *["a"] * 99]
    texts = unchecked_text(rows, pa.string())
    outcome = ssisexpr.compile("a == b", {"a": "DT_WSTR", "b": "DT_WSTR"}).try_evaluate(
        {"a": texts, "b": pa.array(["ā"] * len(rows))}
    )
    assert (outcome.failed, outcome.error(0).row) == (1, before)
    assert outcome.values.true_count == 1


def test_text_past_the_basic_plane_equals_itself_however_it_was_loaded():
    texts = pa.array(["😀", "é"] * 200)
    assert answers("w == TRIM(s)", w=texts, s=pa.array(["é"] * 400)) == [False, True] * 200
    same = ssisexpr.compile("a == TRIM(b)", {"a": "DT_WSTR", "b": "DT_WSTR"})
    assert same.evaluate({"a": texts, "b": texts}).to_pylist() == [True] * 400


@pytest.mark.parametrize("count", [-(2**63), -(2**62), 2**62, 2**63 - 1])
def test_a_time_outside_the_calendar_keeps_its_order(count):
    times = pa.array([count, *[0] * 19], pa.timestamp("us"))
    later = pa.array([5] * 20, pa.timestamp("us"))
    days = pa.array([1] * 20, pa.date32())
    assert answers("d < fine", d=times, fine=later) == [count < 0, *[True] * 19]
    assert answers("d < date", d=times, date=days) == [count < 0, *[True] * 19]
    packed = 'n == 0 && (UPPER(w) == "A" && d < date)'
    rest = {"n": pa.array(range(20), pa.int32()), "w": pa.array(["a"] * 20)}
    assert answers(packed, d=times, date=days, **rest) == [count < 0, *[False] * 19]


def test_a_date_outside_the_calendar_keeps_its_order_beside_a_timestamp():
    days = pa.array([2**31 - 1, -(2**31), -719_162, 2_932_896], pa.date32())
    times = pa.array([dt.datetime(2000, 1, 1)] * 4)
    assert answers("date < fine", date=days, fine=times) == [False, True, True, False]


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


def test_a_value_that_only_the_machine_replaced_is_not_taken_from_the_column():
    numbers = pa.array([1] * 99 + [100_000], pa.int32())
    source = "n > 32767 ? 0 : (DT_I2)REPLACENULL(n, 0)"
    assert answers(source, n=numbers) == [1] * 99 + [0]

    stored = pa.array([1] * 99 + [123_456], pa.decimal128(9, 2))
    buffers = [pa.array([True] * 99 + [False]).buffers()[1], stored.buffers()[1]]
    column = pa.Array.from_buffers(pa.decimal128(5, 2), 100, buffers)
    for source in ("REPLACENULL(x, 0)", "ISNULL(x) ? (DT_NUMERIC,5,2)0 : x"):
        result = ssisexpr.compile(source, {"x": "DT_NUMERIC,5,2"}).evaluate({"x": column})
        assert result.to_pylist() == [1] * 99 + [0]


def test_a_message_follows_no_offset_that_was_not_checked():
    texts = guarded(pa.array(["a", "b", "c", "d"]))
    overwrite(texts.buffers()[1], 8, struct.pack("<ii", 2**30, 2**30 + 500))
    outcome = compiled("(ISNULL(w) ? 1 : 2) / n").try_evaluate({"w": texts, "n": [0, 1, 0, 1]})
    assert [outcome.error(k).values["w"] for k in (0, 1)] == ["a", "(not valid Arrow data)"]


def test_operands_that_are_used_twice_are_visited_once():
    nested = "REPLACENULL(" * 40 + "TRIM(w)" + ", w)" * 40
    source = f'(n > 0 ? {nested} : "") + (n > 1 ? {nested} : "")'
    assert answers(source, n=[1, 2], w=[" a", "b "]) == ["a", "bb"]
