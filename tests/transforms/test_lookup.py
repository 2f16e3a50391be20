from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssisexpr
from ssisexpr.transforms import Comparison, Lookup

from .conftest import column_of, rows_of
from .twins import key_kinds, keyed_tables

CITIES = pa.table({"Code": ["NO", "SE", "NO", None], "City": ["Oslo", "Lund", "Bergen", "Nowhere"]})


@given(st.data(), key_kinds, st.sampled_from(["full", "none"]))
def test_lookup_agrees_with_a_scan(data, kinds, cache):
    reference, table = data.draw(keyed_tables(kinds)), data.draw(keyed_tables(kinds))
    names = [f"k{i}" for i in range(len(kinds))]

    def equal(a, b):
        if cache == "full":
            return a == b
        if isinstance(a, str) and isinstance(b, str):
            return a.lower().rstrip(" ") == b.lower().rstrip(" ")
        return a is not None and a == b

    expected = [
        next(
            (r["row"] for r in reference.to_pylist() if all(equal(row[k], r[k]) for k in names)),
            None,
        )
        for row in table.to_pylist()
    ]
    lookup = Lookup(reference, names, {"found": "row"}, on_no_match="ignore", cache=cache)
    assert column_of(lookup(table).output, "found") == expected


@given(st.lists(st.none() | st.integers(-5, 300), max_size=8), st.integers(65, 100))
def test_a_reference_far_longer_than_the_batch(numbers, size):
    reference = pa.table({"k": [str(n * 3) for n in range(size)], "n": range(0, size * 3, 3)})
    keys = pa.array([None if n is None else str(n) for n in numbers], pa.string())
    found = Lookup(reference, "k", on_no_match="ignore")({"k": keys}).output
    assert column_of(found, "n") == [n if n in range(0, size * 3, 3) else None for n in numbers]


def test_the_first_match_wins_and_null_matches_null(make):
    frame = make({"Code": ["SE", None, "NO"]})
    result = Lookup(CITIES, "Code")(frame)
    assert type(result.output) is type(frame)
    assert column_of(result["Match"], "City") == ["Lund", "Nowhere", "Oslo"]


def test_no_match_fails_by_default_and_names_the_key():
    with pytest.raises(ssisexpr.EvaluationError, match='Code is "no"') as caught:
        Lookup(CITIES, "Code")({"Code": ["NO", "no", "x"]})
    assert (caught.value.row, caught.value.ssis_code) == (1, 0xC020901E)


def test_rows_without_a_match_take_their_own_output(make):
    result = Lookup(CITIES, {"c": "Code"}, on_no_match="output")(make({"c": ["NO ", "SE"]}))
    assert rows_of(result["Match"]) == [{"c": "SE", "City": "Lund"}]
    assert rows_of(result["No Match"]) == [{"c": "NO "}]
    assert rows_of(result.errors) == []


def test_rows_without_a_match_are_redirected():
    result = Lookup(CITIES, "Code", on_no_match="redirect")({"Code": ["DK", "SE"]})
    assert column_of(result.output, "Code") == ["SE"]
    assert rows_of(result.errors) == [
        {
            "Code": "DK",
            "ErrorCode": -1071607778,
            "ErrorColumn": 0,
            "ErrorDescription": "the reference has no row with this key",
        }
    ]


def test_flags_override_the_servers_collation():
    lookup = Lookup(CITIES, "Code", on_no_match="ignore", cache="partial", flags=Comparison.NONE)
    assert column_of(lookup({"Code": ["no", "NO "]}).output, "City") == [None, "Oslo"]


def test_a_column_is_replaced_only_when_named():
    frame = {"Code": ["SE"], "City": ["?"]}
    assert column_of(Lookup(CITIES, "Code", "City")(frame).output, "City") == ["Lund"]
    with pytest.raises(
        ssisexpr.Error, match='both the input and the reference have a column "City"'
    ):
        Lookup(CITIES, "Code")(frame)


def test_numbers_match_by_value_as_the_input_type_changes():
    lookup = Lookup({"k": [2, -1], "v": ["two", "minus"]}, "k", on_no_match="ignore")
    for keys in [
        pa.array([2, 2**64 - 1], pa.uint64()),
        [2.0, 2.5],
        [Decimal("2.0"), Decimal("2.1")],
    ]:
        assert column_of(lookup({"k": keys}).output, "v") == ["two", None]


def test_a_key_is_never_rounded_to_make_it_match():
    with pytest.raises(ssisexpr.InputError, match="no single type can hold"):
        Lookup({"k": [2**53 + 1]}, "k")({"k": [float(2**53)]})


def test_empty_lists():
    assert Lookup(CITIES, "Code")([]).output == []
    assert Lookup([], "k", "v", on_no_match="ignore")([{"k": 1}]).output == [{"k": 1, "v": None}]


@pytest.mark.parametrize("on_no_match", ["ignore", "redirect", "output"])
def test_matched_and_unmatched_rows_are_counted_whatever_becomes_of_them(on_no_match):
    found = Lookup({"k": [1, 2]}, "k", on_no_match=on_no_match)({"k": [1, 3, 1, 4, 5]})
    assert (found.matched, found.unmatched) == (2, 3)
    assert len(found.input_rows("Match")) == (5 if on_no_match == "ignore" else 2)
