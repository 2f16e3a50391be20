import heapq
from unittest.mock import patch

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssisexpr
from ssisexpr.transforms import Merge, MergeJoin, Sort, merge_join

from .conftest import column_of, rows_of
from .twins import key_kinds, keyed_tables, keys_for, row_key


@st.composite
def sorted_pairs(draw):
    kinds = draw(key_kinds)
    keys = draw(keys_for(kinds))
    return keys, *(Sort(keys)(draw(keyed_tables(kinds))) for _ in range(2))


@given(sorted_pairs())
def test_merge_agrees_with_python(case):
    keys, left, right = case
    expected = sorted(left.to_pylist() + right.to_pylist(), key=row_key(keys))
    assert Merge(keys)(left, right).to_pylist() == expected


@given(sorted_pairs(), st.sampled_from(["inner", "left", "full"]), st.booleans())
def test_merge_join_agrees_with_nested_loops(case, how, nulls_equal):
    keys, left, right = case
    order = row_key(keys)

    def match(a, b):
        return order(a) == order(b) and (nulls_equal or None not in [a[k.column] for k in keys])

    pairs = []
    for a in left.to_pylist():
        partners = [b["row"] for b in right.to_pylist() if match(a, b)]
        pairs += [(a, a["row"], b) for b in partners or [None] * (how != "inner")]
    for b in right.to_pylist() if how == "full" else ():
        if not any(match(a, b) for a in left.to_pylist()):
            pairs.append((b, None, b["row"]))
    expected = [pair[1:] for pair in sorted(pairs, key=lambda pair: order(pair[0]))]

    result = MergeJoin(keys, how, nulls_equal=nulls_equal)(left, right)

    assert [(row["row"], row["row (1)"]) for row in result.to_pylist()] == expected


def in_batches(table, size):
    return [table[start : start + size] for start in range(0, len(table) + 1, size)]


sizes = st.integers(1, 5)


@given(sorted_pairs(), sizes, sizes, st.sampled_from(["inner", "left", "full"]), st.booleans())
def test_batches_join_as_whole_frames_do(case, left_size, right_size, how, nulls_equal):
    keys, left, right = case
    join = MergeJoin(keys, how, nulls_equal=nulls_equal)
    with patch.object(merge_join, "batch_rows", lambda _: right_size):
        streamed = [*join.stream(in_batches(left, left_size), in_batches(right, right_size))]
    assert pa.concat_tables(streamed).to_pylist() == join(left, right).to_pylist()


@given(st.data(), key_kinds, sizes, sizes)
def test_merge_takes_the_lesser_next_row_of_unsorted_inputs(data, kinds, left_size, right_size):
    keys = data.draw(keys_for(kinds))
    left, right = (data.draw(keyed_tables(kinds)) for _ in range(2))
    expected = list(heapq.merge(left.to_pylist(), right.to_pylist(), key=row_key(keys)))
    streamed = Merge(keys).stream(in_batches(left, left_size), in_batches(right, right_size))
    assert Merge(keys)(left, right).to_pylist() == expected
    assert pa.concat_tables(streamed).to_pylist() == expected


def test_a_repeated_keys_product_comes_in_batches():
    side = pa.table({"k": [1] * 600, "v": range(600)})
    batches = list(MergeJoin("k").stream([side], [side]))
    assert max(map(len, batches)) < 100_000
    assert pa.concat_tables(batches) == MergeJoin("k")(side, side)


def test_the_left_rows_of_one_key_are_not_held():
    left = iter([{"k": [1] * 10}] * 100)
    next(MergeJoin("k").stream(left, [{"k": [1, 2]}]))
    assert len(list(left)) > 90


def test_batches_of_dicts_may_need_ever_wider_types():
    left = [[{"k": None}], [{"k": 1}], [{"k": 2**40}]]
    right = [[{"k": 1}], [], [{"k": 2**40}]]
    joined = [row["k"] for rows in MergeJoin("k").stream(left, right) for row in rows]
    assert joined == [1, 2**40]


def test_a_stream_reads_little_ahead_and_checks_order_across_batches():
    read = []

    def batches():
        for number in [*range(40), 0]:
            read.append(number)
            yield {"k": [number]}

    stream = MergeJoin("k").stream(batches(), batches())
    assert column_of(next(stream), "k")[0] == 0
    assert len(read) < 12
    with pytest.raises(ssisexpr.InputError, match="0 comes after 39"):
        list(stream)


def test_a_full_join_with_an_input_of_no_rows(make):
    left = make({"k": pa.array([], pa.int64())})
    result = MergeJoin("k", "full", left_columns=["k"])(left, make({"k": [2]}))
    assert rows_of(result) == [{"k": None, "k (1)": 2}]


def test_a_full_join_keeps_large_integers_beside_its_nulls(make):
    left = make({"id": [1, 2], "big": [2**62 + 1, 7]})
    right = make({"ref": pa.array([1, 3], pa.int8()), "name": ["one", "three"]})
    join = MergeJoin("id", "full", right_keys="ref", right_columns={"Name": "name"})
    result = join(left, right)
    assert type(result) is type(left)
    assert rows_of(result) == [
        {"id": 1, "big": 2**62 + 1, "Name": "one"},
        {"id": 2, "big": 7, "Name": None},
        {"id": None, "big": None, "Name": "three"},
    ]


def test_merge_returns_the_kind_that_it_was_given(make):
    left, right = make({"k": ["a", "C"]}), make({"k": ["b"]})
    result = Merge("k")(left, right)
    assert type(result) is type(left)
    assert column_of(result, "k") == ["a", "b", "C"]


def test_an_input_in_byte_order_is_not_joined():
    with pytest.raises(
        ssisexpr.InputError, match=r'right input is not sorted: "a" comes after "B"'
    ):
        MergeJoin("k")({"k": ["a"]}, {"k": ["B", "a"]})


def test_text_does_not_join_a_number():
    with pytest.raises(ssisexpr.InputError, match='key "k" is DT_WSTR in one input and DT_I4'):
        MergeJoin("k")({"k": ["1"]}, {"k": [1]})


def test_both_inputs_cannot_give_one_output_name():
    with pytest.raises(ssisexpr.Error, match="both inputs"):
        MergeJoin("k", right_columns={"k": "k"})({"k": [1]}, {"k": [1]})


def test_an_empty_list_joins_and_merges():
    assert MergeJoin("k", "left")([{"k": 1}], []) == [{"k": 1}]
    assert Merge("k")([], [{"k": 1}]) == [{"k": 1}]
