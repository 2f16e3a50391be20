"""The native routines on keys, and keys that are exact times."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisexpr._native import keys, storage
from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes.times import from_ticks, time_text
from ssisexpr.transforms import (
    Aggregate,
    Lookup,
    Merge,
    MergeJoin,
    Pivot,
    SlowlyChangingDimension,
    Sort,
    Unpivot,
)

from ..memory_safety import fail_each_allocation
from .conftest import column_of

texts = st.lists(st.sampled_from([b"\0", b"\1", b"\xff", b"a" * 6]), max_size=5).map(b"".join)


def large(values):
    return pa.array(values, pa.large_binary())


@given(st.lists(texts, max_size=30), st.integers(1, 9))
def test_bytes_sort_as_in_python(values, copies):
    values = values * copies
    order, starts = keys.sort(large([b"skipped", *values])[1:])
    assert order.tolist() == sorted(range(len(values)), key=values.__getitem__)
    assert [values[row] for row in order[starts]] == sorted(set(values))


@given(st.lists(st.tuples(st.none() | texts, st.none() | st.integers(-300, 300))), st.booleans())
def test_packed_rows_compare_as_rows_do(rows, descending):
    columns = [large([row[0] for row in rows]), pa.array([row[1] for row in rows], pa.int16())]
    packed = keys.pack(columns, [0, 1] if descending else []).to_pylist()
    by_value = sorted(rows, key=lambda row: [(v is not None, v) for v in row], reverse=descending)
    assert [rows[at] for at in sorted(range(len(rows)), key=packed.__getitem__)] == by_value


def test_a_table_numbers_keys_in_order_of_arrival_as_it_grows():
    values = np.random.default_rng(1).integers(0, 3000, 9000)
    seen = {}
    packed, table = keys.pack([pa.array(values)] * 3), keys.KeyTable()
    assert set(table.numbers(packed, adding=False)) == {-1}
    numbers = table.numbers(packed, adding=True).tolist()
    assert numbers == [seen.setdefault(value, len(seen)) for value in values]


def test_offsets_that_leave_their_buffer_are_refused():
    buffers = [None, pa.py_buffer(np.array([0, 99, 2])), pa.py_buffer(b"ab")]
    with pytest.raises(pa.ArrowInvalid):
        keys.pack([pa.Array.from_buffers(pa.large_binary(), 2, buffers)])


def test_each_allocation_may_fail():
    packed = keys.pack([pa.array(range(200))])
    assert fail_each_allocation(storage, lambda: keys.KeyTable().numbers(packed, True).tolist())
    assert fail_each_allocation(storage, lambda: keys.sort(packed)[0].tolist())


MIDNIGHT = 638_396_640_000_000_000  # 2024-01-01 00:00, in ticks
TIMES = pa.table(
    {
        "at": from_ticks(
            pa.array([MIDNIGHT + 2, MIDNIGHT + 1, MIDNIGHT + 2]),
            SsisType.parse("DT_DBTIMESTAMPOFFSET,7"),
            pa.array([-60, 330, 0]),
        ),
        "n": [0, 1, 2],
    }
)
WEST, EAST, UTC = (
    "2023-12-31 23:00:00.0000002-01:00",
    "2024-01-01 05:30:00.0000001+05:30",
    "2024-01-01 00:00:00.0000002+00:00",
)


def spelt(table, name="at"):
    return time_text(table[name]).to_pylist()


def test_an_exact_time_is_a_key_by_its_instant_and_keeps_its_offset():
    ordered = Sort("at")(TIMES)
    assert spelt(ordered) == [EAST, WEST, UTC]
    assert spelt(Sort("at", remove_duplicates=True)(TIMES)) == [EAST, WEST]
    assert spelt(Merge("at")(ordered[1:], ordered[:1])) == [EAST, WEST, UTC]
    assert spelt(MergeJoin("at")(ordered, ordered[2:]), "at (1)") == [UTC, UTC]
    assert spelt(Lookup(TIMES, "at", {"first": "at"})(TIMES).output, "first") == [WEST, EAST, WEST]
    assert spelt(Aggregate({"at": "group_by"})(TIMES)) == [WEST, EAST]
    summary = Aggregate({"at": "maximum", "n": ("count_distinct", "at")})(TIMES)
    assert (spelt(summary), summary["n"].to_pylist()) == ([WEST], [2])


@pytest.mark.parametrize("kind", [list, lambda rows: pd.DataFrame(rows, dtype=object)])
def test_pythons_own_values_keep_their_offsets_and_seventh_digits(kind):
    rows = kind(TIMES.to_pylist())
    west, east, utc = column_of(rows, "at")
    sorting = Sort("at", remove_duplicates=True).start()
    sorting.add(rows)
    for result, expected in [
        (next(sorting.batches()), [east, west]),
        (Aggregate({"at": "group_by"})(rows), [west, east]),
        (Unpivot("key", {1: "at"})(rows), [west, east, utc]),
    ]:
        assert [*map(str, column_of(result, "at"))] == [*map(str, expected)]


def test_an_exact_time_is_a_key_in_polars():
    assert Sort("at")(pl.DataFrame(TIMES))["n"].to_list() == [1, 0, 2]


def test_an_exact_time_matches_a_timestamp():
    plain = pa.table({"at": pa.array([1_704_067_200 * 10**9 + 100], pa.timestamp("ns", "UTC"))})
    assert Lookup(TIMES, "at")(plain).output["n"].to_pylist() == [1]


def test_an_exact_time_comes_through_the_other_transformations():
    assert spelt(Unpivot("key", {"a": "at"})(TIMES)) == [WEST, EAST, UTC]
    assert spelt(Pivot([], "n", {1: "at"}, ignore_unknown=True)(TIMES).output) == [EAST]
    rows = TIMES.set_column(1, "n", [[1, 1, 0]])
    changed = SlowlyChangingDimension(TIMES, "n", changing="at")(rows)["Changing Attribute Updates"]
    assert spelt(changed) == [WEST]
