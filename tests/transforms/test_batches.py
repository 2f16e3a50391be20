"""Sort and Aggregate on batches, in memory and past it, and the comparison that rests on them."""

import datetime as dt
import os
import subprocess
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from unittest.mock import patch
from uuid import UUID

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ssisexpr
from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes.times import from_ticks
from ssisexpr.transforms import (
    Aggregate,
    Aggregation,
    Comparison,
    Sort,
    disk_sort,
    external_sort,
)
from ssisexpr.transforms.multisets import MultisetComparison

from .conftest import rows_of
from .twins import key_kinds, keyed_tables, keys_for

IN_MEMORY, ON_DISK = 1 << 30, 0
either = pytest.mark.parametrize("memory", [IN_MEMORY, ON_DISK], ids=["in-memory", "on-disk"])
few = settings(max_examples=25)


def fed(run, table, size):
    for start in range(0, len(table) + 1, size):
        run.add(table[start : start + size])
    return run


def small_batches(rows=3):
    return patch.object(external_sort, "batch_rows", lambda _: rows)


@either
@few
@given(st.data(), key_kinds, st.booleans(), st.integers(1, 13))
def test_sorted_batches_are_the_sorted_frame(memory, data, kinds, unique, size):
    table, keys = data.draw(keyed_tables(kinds)), data.draw(keys_for(kinds))
    sort = Sort(keys, remove_duplicates=unique)
    with small_batches():
        result = pa.concat_tables(fed(sort.start(memory), table, size).batches())
    assert result.to_pylist() == sort(table).to_pylist()
    assert result.schema == table.schema


@either
def test_every_type_comes_through_a_sort_unchanged(memory):
    zoned = SsisType.parse("DT_DBTIMESTAMPOFFSET,7")
    table = pa.table(
        {
            "k": [3, 2, 1],
            "K": [None, None, None],
            "float": [-0.0, float("inf"), None],
            "half": pa.array(np.array([1, 2, 3], np.float16)),
            "text": pa.array(["a\0b", "", None], pa.string_view()),
            "category": pa.array(["x", None, "x"]).dictionary_encode(),
            "wide": pa.array([Decimal("9" * 70), None, 0], pa.decimal256(70)),
            "ns": pa.array([1, None, 2**63 - 1], pa.timestamp("ns", "Asia/Kolkata")),
            "clock": pa.array([1, 2, None], pa.time64("ns")),
            "span": pa.array([1, 2, None], pa.duration("s")),
            "guid": pa.array([UUID(int=1), None, UUID(int=2)], pa.uuid()),
            "exact": from_ticks(pa.array([10**17 + 1, None, 5]), zoned, pa.array([330, 0, 0])),
            "list": [[1, None], None, []],
            "struct": [{"a": "x", "d": dt.date.min}, None, {"a": None, "d": None}],
            '"; DROP': [True, None, False],
        }
    )
    [result] = fed(Sort("k").start(memory), table, 2).batches()
    assert result.drop_columns("category") == Sort("k")(table).drop_columns("category")
    assert result["category"].to_pylist() == ["x", None, "x"]
    assert result.schema == table.schema


@either
def test_batches_come_out_as_the_kind_that_went_in(make, memory):
    sorting = Sort("k").start(memory)
    sorting.add(make({"k": ["b", "C"], "n": [1, 2]}))
    sorting.add(make({"k": ["a"], "n": [3]}))
    [result] = sorting.batches()
    assert type(result) is type(make({"k": [1]}))
    assert rows_of(result) == [{"k": "a", "n": 3}, {"k": "b", "n": 1}, {"k": "C", "n": 2}]


@either
def test_batches_of_dicts_may_differ_in_types_and_keys(memory):
    sorting = Sort("k").start(memory)
    for batch in ([], [{"k": None}], [{"k": 2**40, "a": "x"}], [{"k": 1}]):
        sorting.add(batch)
    assert [*sorting.batches()] == [
        [{"k": None, "a": None}, {"k": 1, "a": None}, {"k": 2**40, "a": "x"}]
    ]


def test_tables_must_have_the_same_columns():
    sorting = Sort("k").start()
    sorting.add({"k": [1], "a": [1]})
    with pytest.raises(ssisexpr.InputError, match='only some of the batches have a column "a"'):
        sorting.add({"k": [1]})


@either
def test_dropped_duplicates_that_differ_are_counted(memory):
    rows = [(1, "a", [1])] * 5 + [(1, "A", [1]), (2, None, []), (2, None, []), (2, None, [0])]
    table = pa.table([*map(list, zip(*rows, strict=True))], ["k", "text", "list"])
    sorting = fed(Sort("k", remove_duplicates=True).start(memory), table, 4)
    with small_batches(2):
        assert sum(map(len, sorting.batches())) == 2
    assert (sorting.dropped, sorting.differing) == (7, 2)


def test_large_rows_go_round_duckdb():
    texts = [None, "b" * 9000, "a", "b" * 9000, "b" * 8999 + "c", "a"] * 2
    table = pa.table({"k": range(12, 0, -1), "text": pa.array(texts, pa.string_view())})
    aggregate = Aggregate({"text": "group_by", "k": "sum"})
    with patch.object(external_sort, "BATCH_BYTES", 10_000):
        for transform in Sort("k"), aggregate:
            batches = fed(transform.start(ON_DISK), table, 1).batches()
            assert pa.concat_tables(batches) == transform(table)


def test_wide_rows_pass_through_less_memory_than_they_fill():
    sorting = Sort("k").start(ON_DISK)
    for _ in range(30):
        sorting.add({"k": np.arange(4000) % 7, "wide": pa.repeat(b"x" * 1000, 4000)})
    with patch.object(ssisexpr.limits, "DUCKDB_SORT_BYTES", 80 << 20):
        keys = np.concatenate([batch["k"] for batch in sorting.batches()])
    assert keys.tolist() == sorted([*np.arange(4000) % 7] * 30)


def test_a_batch_may_be_changed_once_it_is_added():
    numbers = np.array([2, 1])
    runs = Sort("k").start(), Aggregate({"k": "maximum"}).start()
    for run in runs:
        run.add({"k": numbers})
    numbers[:] = 0
    assert [next(run.batches())["k"].to_pylist() for run in runs] == [[1, 2], [2]]


def test_a_result_is_given_once():
    sorting = Sort("k").start()
    with pytest.raises(ssisexpr.UsageError, match="add a batch first"):
        sorting.batches()
    sorting.add([])
    assert [*sorting.batches()] == [[]]
    with pytest.raises(ssisexpr.UsageError, match="start"):
        sorting.add([{"k": 1}])


@few
@given(st.data(), key_kinds, st.sampled_from([0, 600, 2000]), st.integers(1, 4))
def test_groups_past_memory_are_those_in_memory(data, kinds, memory, size):
    table = data.draw(keyed_tables(kinds))
    *keys, measured = table.column_names[:-1]
    flags = data.draw(st.sampled_from([0, Comparison.IGNORE_CASE]))
    outputs = {key: Aggregation("group_by", flags=flags) for key in keys}
    outputs |= {name: (name, measured, flags) for name in ("count", "count_distinct", "maximum")}
    aggregate = Aggregate(outputs | {"sum": ("sum", "row"), "average": ("average", "row")})
    with small_batches():
        result = pa.concat_tables(fed(aggregate.start(memory), table, size).batches())
    assert result.to_pylist() == aggregate(table).to_pylist()


def test_groups_whose_hashes_collide_stay_apart():
    table = pa.table({"k": [*"abcabcdab"], "n": range(9)})
    aggregate = Aggregate({"k": "group_by", "n": "sum"})
    with patch.object(external_sort, "KeyTable") as hasher, small_batches(2):
        hasher().hashes = lambda keys: pa.array([0] * len(keys))
        assert fed(aggregate.start(ON_DISK), table, 1).result() == aggregate(table)


@either
def test_groups_of_dicts_may_need_ever_wider_types(memory):
    groups = Aggregate({"k": "group_by", "n": ("count_distinct", "x"), "x": "sum"}).start(memory)
    for k, x in [(1, "1.5"), (None, "2"), (2**40, "1"), (1, "1.50"), (None, "0.125")]:
        groups.add([{"k": k, "x": Decimal(x)}])
    assert [[*row.values()] for row in groups.result()] == [
        [1, 1, 3],
        [None, 2, Decimal("2.125")],
        [2**40, 1, 1],
    ]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def test_temporary_files_are_private_and_go_when_the_run_is_closed(folder):
    with fed(Sort("k").start(ON_DISK), pa.table({"k": range(9)}), 4) as sorting, small_batches():
        batches = sorting.batches()
        next(batches)
        [made] = folder.iterdir()
        assert os.name == "nt" or made.stat().st_mode & 0o777 == 0o700
    assert not list(folder.iterdir())


def test_a_failure_while_duckdb_reads_stays_our_own(folder):
    sorting = Sort("k").start(ON_DISK)
    sorting.add({"k": [-1]})
    sorting.add({"k": pa.array([2**63], pa.uint64())})
    with pytest.raises(ssisexpr.InputError, match=r"^no single type can hold"):
        list(sorting.batches())
    assert not list(folder.iterdir())


def test_a_missing_temporary_folder_is_a_clear_error(folder):
    folder.rmdir()
    with pytest.raises(ssisexpr.InputError, match="TMPDIR"):
        Sort("k").start(ON_DISK).add({"k": [1]})


@pytest.mark.parametrize("sql", ["FROM read_text('{}')", "SET enable_external_access = true"])
def test_duckdb_is_locked_down(tmp_path, sql):
    with disk_sort._connect(str(tmp_path)) as connection, pytest.raises(duckdb.Error):
        connection.execute(sql.format(__file__))


def test_duckdb_is_not_loaded_for_rows_that_fit():
    program = (
        "import sys; from ssisexpr.transforms import Sort; sorting = Sort('k').start();"
        "sorting.add({'k': [1]}); list(sorting.batches()); sys.exit('duckdb' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


cells = st.tuples(st.sampled_from([None, "", "a", "A"]), st.sampled_from([None, 0]))


@either
@few
@given(st.lists(cells, max_size=12), st.lists(cells, max_size=12))
def test_multisets_are_compared_as_by_counters(memory, left, right):
    schema = pa.schema({"balance": pa.string(), "left": pa.int8()})
    comparison = MultisetComparison(schema, memory)
    for rows, add in (left, comparison.add_left), (right, comparison.add_right):
        table = pa.table([[row[at] for row in rows] for at in (0, 1)], schema=schema)
        add(table[:5])
        add(table[5:])

    found = comparison.result(most=2)

    assert found.equal == (Counter(left) & Counter(right)).total()
    for surplus, ours, theirs in (found.left, left, right), (found.right, right, left):
        odd = Counter(ours) - Counter(theirs)
        places = sorted(
            place for row, place in {r: n for n, r in enumerate(ours)}.items() if odd[row]
        )
        assert surplus.total == odd.total()
        assert surplus.places.tolist() == places[:2]
        assert [tuple(row.values()) for row in surplus.rows.to_pylist()] == [
            ours[n] for n in places[:2]
        ]
