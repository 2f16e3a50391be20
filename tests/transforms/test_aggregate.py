import datetime as dt
from decimal import Decimal
from fractions import Fraction
from unittest.mock import patch

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssisexpr
from ssisexpr.transforms import Aggregate, Aggregation, Comparison, accumulators

from .conftest import column_of, rows_of
from .twins import key_kinds, keyed_tables, weight


def in_batches(outputs, table, size, **options):
    """The result when the rows come, and are folded in, a few at a time."""
    groups = Aggregate(outputs).start(**options)
    with patch.object(accumulators, "_FOLD_ROWS", 1):
        for start in range(0, len(table) + 1, size):
            groups.add(table[start : start + size])
    return groups.result()


@given(st.data(), key_kinds, st.sampled_from([0, Comparison.IGNORE_CASE]), st.integers(3, 13))
def test_groups_counts_and_extremes_agree_with_python(data, kinds, flags, size):
    table = data.draw(keyed_tables(kinds))
    *keys, measured = table.column_names[:-1]
    groups = {} if keys else {(): []}
    for row in table.to_pylist():
        groups.setdefault(tuple(weight(row[key], flags) for key in keys), []).append(row)
    expected = []
    for rows in groups.values():
        values = [row[measured] for row in rows if row[measured] is not None]
        expected.append(
            {key: rows[0][key] for key in keys}
            | {
                "count": len(values),
                "count_all": len(rows),
                "count_distinct": len({weight(value, flags) for value in values}),
                "minimum": min(values, key=lambda value: weight(value, flags), default=None),
                "maximum": max(values, key=lambda value: weight(value, flags), default=None),
            }
        )
    outputs = {key: Aggregation("group_by", flags=flags) for key in keys} | {
        name: Aggregation(name, measured, flags)
        for name in ("count", "count_all", "count_distinct", "minimum", "maximum")
    }
    assert in_batches(outputs, table, size).to_pylist() == expected


@given(
    st.lists(st.tuples(st.booleans(), st.none() | st.integers(-(10**36), 10**36)), max_size=9),
    st.integers(1, 10),
)
def test_decimals_are_summed_exactly_and_averages_are_cut(rows, size):
    amounts = [None if n is None else Decimal(f"{n}E-2") for _, n in rows]
    keys = pa.array([key for key, _ in rows], pa.bool_())
    table = pa.table({"k": keys, "x": pa.array(amounts, pa.decimal128(38, 2))})
    outputs = {"k": "group_by", "sum": ("sum", "x"), "average": ("average", "x")}
    expected = []
    for key in dict.fromkeys(key for key, _ in rows):
        cents = [n for k, n in rows if k == key and n is not None]
        total = Decimal(f"{sum(cents)}E-2") if cents else None
        mean = Decimal(f"{int(Fraction(sum(cents), len(cents)))}E-2") if cents else None
        expected.append({"k": key, "sum": total, "average": mean})
    assert in_batches(outputs, table, size).to_pylist() == expected


@given(st.lists(st.floats(-1e20, 1e20), min_size=1, max_size=20), st.integers(1, 21))
def test_floats_are_added_in_row_order_whatever_the_batches(values, size):
    total = 0.0
    for value in values:
        total += value
    assert in_batches({"x": "sum"}, pa.table({"x": values}), size).to_pylist() == [{"x": total}]


def test_the_kind_that_goes_in_comes_out(make):
    frame = make({"City": ["b", None, "b", None], "Sales": [1, 2, 4, None]})
    result = Aggregate({"City": "group_by", "Sales": "sum", "Mean": ("average", "Sales")})(frame)
    assert type(result) is type(frame)
    assert rows_of(result) == [
        {"City": "b", "Sales": 5, "Mean": 2.5},
        {"City": None, "Sales": 2, "Mean": 2.0},
    ]


@pytest.mark.parametrize(
    ("operation", "given_type", "result_type"),
    [
        ("count", pa.int8(), pa.uint64()),
        ("count_distinct", pa.int8(), pa.uint32()),
        ("sum", pa.int32(), pa.int64()),
        ("sum", pa.uint8(), pa.uint64()),
        ("sum", pa.float32(), pa.float64()),
        ("sum", pa.decimal128(5, 2), pa.decimal128(38, 2)),
        ("average", pa.int32(), pa.float64()),
        ("minimum", pa.int16(), pa.int16()),
        ("maximum", pa.float32(), pa.float32()),
    ],
)
@pytest.mark.parametrize("values", [[], [None], [1]])
def test_result_types(operation, given_type, result_type, values):
    result = Aggregate({"x": operation})({"x": pa.array(values, given_type)})
    assert result.schema.types == [result_type]
    assert column_of(result, "x") == [1 if values == [1] else 0 if "count" in operation else None]


@pytest.mark.parametrize(
    ("values", "types"),
    [
        ([2**63 - 1, 1], {}),
        (pa.array([2**64 - 1, 1], pa.uint64()), {}),
        ([Decimal("9" * 38)] * 4, {}),
        ([1.7e308, 1.7e308], {}),
        ([3e38, 3e38], {"x": "DT_R4"}),
        ([2**31 - 1, 1], {"x": "DT_I4"}),
        ([Decimal("999.99"), Decimal("0.01")], {"x": "DT_NUMERIC,5,2"}),
        ([Decimal("922337203685477.5807"), Decimal("0.0001")], {"x": "DT_CY"}),
    ],
)
def test_overflow_is_an_error(values, types):
    with pytest.raises(ssisexpr.InputError, match='the sum "x" is outside the range'):
        Aggregate({"x": "sum"}, types=types)({"x": values})


def test_a_sum_may_pass_its_range_on_the_way():
    assert column_of(Aggregate({"x": "sum"})({"x": [2**63 - 1, 5, -6]}), "x") == [2**63 - 2]


@pytest.mark.parametrize(
    ("declared", "expected"),
    [("DT_CY", Decimal("0.6667")), ("DT_NUMERIC,9,4", Decimal("0.6666")), ("DT_I4", 0)],
)
def test_an_average_takes_its_declared_type(declared, expected):
    result = Aggregate({"x": "average"}, types={"x": declared})({"x": [0, 1, 1]})
    assert column_of(result, "x") == [expected]


def test_a_decimal_total_declared_as_a_float_is_the_nearest_float():
    result = Aggregate({"x": "sum"}, types={"x": "DT_R8"})({"x": [Decimal("0.1"), Decimal("0.2")]})
    assert column_of(result, "x") == [0.3]


@pytest.mark.parametrize("values", [["1"], [dt.date.min], [True]])
def test_only_numbers_are_summed(values):
    with pytest.raises(ssisexpr.InputError, match="needs numbers"):
        Aggregate({"x": "sum"})({"x": values})


def test_an_empty_list():
    assert Aggregate({"k": "group_by", "x": "sum"})([]) == []
    assert Aggregate({"n": "count_all", "x": "maximum"})([]) == [{"n": 0, "x": None}]


def test_an_unknown_operation_lists_the_known():
    with pytest.raises(ssisexpr.Error, match='"average"'):
        Aggregate({"x": "avg"})


def test_a_float_total_is_stored_as_a_cast_would_store_it():
    result = Aggregate({"x": "sum"}, types={"x": "DT_NUMERIC,9,2"})({"x": [0.7, 0.1]})
    assert column_of(result, "x") == [Decimal("0.80")]


def test_batches_of_dicts_may_need_ever_wider_types():
    groups = Aggregate({"x": "sum", "most": ("maximum", "x")}).start()
    with patch.object(accumulators, "_FOLD_ROWS", 1):
        for value in (None, 1, 2**40, None):
            groups.add([{"x": value}])
    assert groups.result() == [{"x": 2**40 + 1, "most": 2**40}]


@pytest.mark.parametrize("operation", ["sum", "average"])
def test_digits_are_cut_exactly_where_pyarrows_rounding_goes_wrong(operation):
    values = pa.array([Decimal("184467440714848456.09")], pa.decimal128(38, 20))
    result = Aggregate({"x": operation}, types={"x": "DT_NUMERIC,38,2"})({"x": values})
    assert column_of(result, "x") == [Decimal("184467440714848456.09")]


def test_an_average_too_large_for_its_declared_scale_is_an_error():
    with pytest.raises(ssisexpr.InputError, match="outside the range"):
        Aggregate({"x": "average"}, types={"x": "DT_NUMERIC,38,38"})({"x": [Decimal("9" * 38)]})
