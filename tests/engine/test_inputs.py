"""What a row or a table may hold, and what it may not."""

import datetime as dt
import enum
import uuid
from collections import ChainMap
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ssisexpr

GUID = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
NOON = dt.datetime(2024, 2, 29, 12)
INDIA = dt.timezone(dt.timedelta(hours=5, minutes=30))


class Colour(enum.StrEnum):
    RED = "red"


class Money(Decimal):
    pass


def reader(declared):
    return ssisexpr.compile("x", {"x": declared})


@pytest.mark.parametrize(
    ("declared", "given", "read"),
    [
        ("DT_I4", np.int64(7), 7),
        ("DT_I4", 7.0, 7),
        ("DT_I4", Decimal("7.00"), 7),
        ("DT_I4", Decimal("7E+2"), 700),
        ("DT_I4", pd.NA, None),
        ("DT_UI8", 2**64 - 1, 2**64 - 1),
        ("DT_R8", 10**30, 1e30),
        ("DT_R8", Decimal("0.1"), 0.1),
        ("DT_R8", Fraction(1, 4), 0.25),
        ("DT_R4", 0.1, float(np.float32(0.1))),
        ("DT_NUMERIC,5,2", 0.1, Decimal("0.10")),
        ("DT_NUMERIC,5,2", Money("-1.5"), Decimal("-1.50")),
        ("DT_NUMERIC,38,1", Decimal("9" * 37 + ".90"), Decimal("9" * 37 + ".9")),
        ("DT_BOOL", np.True_, True),
        ("DT_WSTR", Colour.RED, "red"),
        ("DT_WSTR", np.str_("é"), "é"),
        ("DT_WSTR,2", "ab\0\0\0", "ab"),
        ("DT_WSTR", "\ud83d", "\ufffd"),
        ("DT_NTEXT", "a\0b", "a\0b"),
        ("DT_BYTES", bytearray(b"ab"), b"ab"),
        ("DT_GUID", GUID, GUID),
        ("DT_DBDATE", NOON.replace(hour=0), NOON.date()),
        ("DT_DBTIMESTAMP", NOON.date(), NOON.replace(hour=0)),
        ("DT_DBTIMESTAMP", pd.Timestamp(NOON), NOON),
        ("DT_DBTIMESTAMP", np.datetime64(NOON, "ns"), NOON),
        ("DT_DBTIMESTAMP", pd.NaT, None),
        ("DT_DBTIMESTAMPOFFSET,0", NOON.replace(tzinfo=INDIA), NOON.replace(tzinfo=INDIA)),
    ],
)
def test_an_object_that_fits(declared, given, read):
    got = reader(declared)({"x": given})
    assert (got, type(got)) == (read, type(read))
    assert reader(declared).evaluate({"x": [given, None]}).to_pylist() == [read, None]


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        ("DT_I4", 2**31),
        ("DT_I4", 7.5),
        ("DT_I4", True),
        ("DT_I4", "7"),
        ("DT_I4", float("nan")),
        ("DT_I8", 10**5000),
        ("DT_UI1", -1),
        ("DT_R4", 1e39),
        ("DT_R8", Decimal("sNaN")),
        ("DT_NUMERIC,5,2", Decimal("1.005")),
        ("DT_NUMERIC,5,2", Decimal("1000")),
        ("DT_NUMERIC,5,2", Decimal("Infinity")),
        ("DT_BOOL", 1),
        ("DT_WSTR", 5),
        ("DT_STR,9,1252", "Ł"),
        ("DT_STR,3,932", "日本"),
        ("DT_GUID", str(GUID)),
        ("DT_DBDATE", NOON),
        ("DT_FILETIME", dt.datetime(1600, 1, 1)),
        ("DT_DBTIME", dt.time(1, 2, 3, 4)),
        ("DT_DBTIME", dt.time(1, tzinfo=dt.UTC)),
        ("DT_DBTIMESTAMP", NOON.replace(tzinfo=dt.UTC)),
        ("DT_DBTIMESTAMP", pd.Timestamp(NOON) + pd.Timedelta(1, "ns")),
        ("DT_DBTIMESTAMPOFFSET,0", NOON.replace(tzinfo=dt.timezone(dt.timedelta(hours=15)))),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_an_object_that_does_not_fit(declared, given):
    with pytest.raises(ssisexpr.EvaluationError) as by_row:
        reader(declared)({"x": given})
    with pytest.raises(ssisexpr.EvaluationError) as by_column:
        reader(declared).evaluate({"x": [None, given]})
    assert (by_row.value.code, by_column.value.code, by_column.value.row) == ("misfit", "misfit", 1)
    assert "where x is" in str(by_row.value)


@pytest.mark.parametrize(
    ("declared", "array", "read"),
    [
        ("DT_I2", pa.array([1, -5, 40_000]), [1, -5, None]),
        ("DT_I8", pa.array([1, 2**63], pa.uint64()), [1, None]),
        ("DT_I4", pa.array([1.0, 1.5, float("inf")]), [1, None, None]),
        ("DT_R8", pa.array([-3], pa.int8()), [-3.0]),
        ("DT_R8", pa.array([1.5], pa.float16()), [1.5]),
        ("DT_CY", pa.array([0.1, 1e-5], pa.float32()), [Decimal("0.1"), None]),
        ("DT_NUMERIC,3,1", pa.array([Decimal("1.20"), Decimal("1.25")]), [Decimal("1.2"), None]),
        ("DT_NUMERIC,3,1", pa.array([Decimal("-1.2")], pa.decimal32(3, 1)), [Decimal("-1.2")]),
        ("DT_NUMERIC,3,1", pa.array([Decimal("1.2")], pa.decimal256(9, 1)), [Decimal("1.2")]),
        ("DT_DBDATE", pa.array([0, 3_000_000], pa.date32()), [dt.date(1970, 1, 1), None]),
        (
            "DT_DATE",
            pa.array([1000, 1], pa.timestamp("ns")),
            [dt.datetime(1970, 1, 1, 0, 0, 0, 1), None],
        ),
        ("DT_DBTIMESTAMP", pa.array([2**62, -(2**62)], pa.timestamp("us")), [None, None]),
        ("DT_GUID", pa.array([GUID.bytes, b"short"]), [GUID, None]),
        ("DT_BOOL", pa.array([True, False, True]).dictionary_encode()[1:], [False, True]),
        ("DT_WSTR", pa.array(["a", None], pa.string()).dictionary_encode("encode"), ["a", None]),
        ("DT_I4", pa.array([None], pa.string()), [None]),
    ],
)
def test_another_arrow_type_is_read_where_its_values_fit(declared, array, read):
    outcome = reader(declared).try_evaluate({"x": array})
    assert outcome.values.to_pylist() == read
    assert outcome.failed == read.count(None) - array.is_null().to_pylist().count(True)
    assert all("does not fit" in str(outcome.error(k)) for k in range(outcome.failed))


@pytest.mark.parametrize(
    ("declared", "array"),
    [
        ("DT_I4", pa.array(["1"])),
        ("DT_WSTR", pa.array([b"a"])),
        ("DT_DBTIME", pa.array([NOON])),
        ("DT_DBTIMESTAMP", pa.array([NOON.replace(tzinfo=dt.UTC)])),
        ("DT_I4", pa.array([[1]])),
        ("DT_I4", np.zeros((1, 1))),
    ],
)
def test_an_arrow_type_of_another_kind_is_refused(declared, array):
    with pytest.raises(ssisexpr.InputError, match='column "x"'):
        reader(declared).evaluate({"x": array})


@pytest.mark.parametrize(
    "table",
    [
        {"n": np.array([1, 2]), "s": np.array(["a", "b"]), "unread": [object(), object()]},
        {"n": pd.Series([1, 2]), "s": pl.Series(["a", "b"])},
        {"n": range(1, 3), "s": np.array(["a", "b"], object)},
        pd.DataFrame({"n": [1, 2], "s": ["a", "b"], "unread": [object(), 1]}),
        pl.DataFrame({"n": [1, 2], "s": pl.Series(["a", "b"], dtype=pl.Categorical)}),
        pa.record_batch({"n": [1, 2], "s": ["a", "b"]}),
        pa.array([{"n": 1, "s": "a"}, {"n": 2, "s": "b"}]),
    ],
)
def test_kinds_of_table(table):
    expression = ssisexpr.compile("REPLICATE(s, n)", {"s": "DT_WSTR", "n": "DT_I4"})
    assert expression.evaluate(table) == pa.array(["a", "bb"])


@pytest.mark.parametrize("threads", [1, 2, 5, None])
@pytest.mark.parametrize("source", ["s + (DT_WSTR,9)(9 / n)", "n > 0 && ISNULL(s)", "9 / n"])
def test_chunks_slices_and_threads_change_nothing(source, threads):
    rows = [{"n": k % 7 - 1, "s": None if k % 5 == 0 else "é" * (k % 40)} for k in range(999)]
    whole = pa.Table.from_pylist(rows)

    def chunked(name, step):
        return pa.chunked_array(
            [whole[name][at : at + step].combine_chunks() for at in range(0, 1200, step)]
        )

    table = pa.table({"n": chunked("n", 101), "s": chunked("s", 67)})[3:]
    expression = ssisexpr.compile(source, table)
    expected, got = expression.try_evaluate(whole), expression.try_evaluate(table, threads, 3)
    got.values.validate(full=True)
    assert got.values == expected.values[3:]
    assert got.errors["Row"].to_pylist() == [
        k - 3 for k in expected.errors["Row"].to_pylist() if k >= 3
    ]


@pytest.mark.parametrize("skipped", [0, 3, 8])
def test_long_bitmaps(skipped):
    flags = [None if k % 7 == 0 else k % 3 == 0 for k in range(1_000)]
    result = ssisexpr.compile("!x", {"x": "DT_BOOL"}).evaluate({"x": pa.array(flags)[skipped:]})
    assert result.to_pylist() == [None if flag is None else not flag for flag in flags[skipped:]]


def test_no_rows():
    assert reader("DT_WSTR").evaluate({"x": []}) == pa.array([], pa.string())
    assert reader("DT_I4").try_evaluate({"x": pa.chunked_array([], pa.int8())}).errors.num_rows == 0


def test_a_row_is_any_mapping():
    assert reader("DT_I4")(ChainMap({}, {"x": 1})) == reader("DT_I4")(row=pd.Series({"x": 1})) == 1


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda e: e(), "unknown-column"),
        (lambda e: e({"X": 1}), "unknown-column"),
        (lambda e: e([1]), "not-a-row"),
        (lambda e: e.evaluate({"X": [1]}), "unknown-column"),
        (lambda e: e.evaluate({"x": 1}), "not-a-table"),
        (lambda e: e.evaluate({"x": [1], "y": [1, 2]}), "not-a-table"),
        (lambda e: e.evaluate({"x": [1]}, threads=0), "bad-option"),
    ],
)
def test_a_wrong_call(call, code):
    with pytest.raises(ssisexpr.Error) as raised:
        call(reader("DT_I4"))
    assert raised.value.code == code


@pytest.mark.parametrize("threads", [1, 2])
def test_long_text_results_have_long_offsets(threads):
    texts = ["é" * (k % 50) or None for k in range(400)]
    result = ssisexpr.compile("(DT_NTEXT)x", {"x": "DT_WSTR"}).evaluate({"x": texts}, threads, 2)
    assert result == pa.array(texts, pa.large_string())
