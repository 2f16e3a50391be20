import pickle

import pytest

import ssisexpr
from ssisexpr.transforms import SlowlyChangingDimension

from .conftest import column_of

DIMENSION = {
    "Id": ["a", "b", "c", "d", "e", "f", "g", None],
    "Born": [1, 1, 1, 1, 1, None, 1, 1],
    "Phone": [None, "p", "p", "p", "p", None, "p", "p"],
    "Town": ["t", "t", "t", "t", "t", None, "t", "t"],
    "Guessed": [False, None, False, False, False, False, True, False],
}
ROWS = {
    "Code": ["A ", "new", "b", "c", "d", "e", "f", "g", None],
    "Born": [1, 1, 2, 1, 1, 1, 1, 1, 1],
    "Phone": [None, "p", "x", "P", "p", "x", "p", "p", "p"],
    "City": ["t", "t", "x", "t", "t ", None, "t", "t", "t"],
}


def routed(make, **options):
    options = {"on_fixed_change": "output"} | options
    roles = {"fixed": "Born", "changing": ["Phone"], "historical": {"City": "Town"}}
    compare = SlowlyChangingDimension(make(DIMENSION), {"Code": "Id"}, **roles, **options)
    parts = compare(rows := make(ROWS))
    assert {type(part) for part in parts.values()} == {type(rows)}
    return [column_of(part, "Code") for part in parts.values()]


def test_each_row_takes_the_first_output_that_fits(make):
    assert routed(make) == [["A ", "g"], ["new", None], ["b", "f"], ["c"], ["d", "e"], []]


def test_a_row_with_both_kinds_of_change_also_updates_the_history(make):
    assert routed(make, update_history=True)[3:5] == [["c", "e"], ["d", "e"]]


@pytest.mark.parametrize(("inferred", "expected"), [(True, ["f"]), ("Guessed", ["g"])])
def test_a_placeholder_is_marked_by_nulls_or_by_a_column(make, inferred, expected):
    assert routed(make, inferred=inferred)[5] == expected


def test_a_changed_fixed_attribute_fails_by_default():
    compare = SlowlyChangingDimension([{"k": 1, "a": 1, "b": 1}], "k", fixed=["a", "b"])
    with pytest.raises(ssisexpr.EvaluationError, match="row 1, where k is 1, b is 2") as caught:
        compare([{"k": 2, "a": 0, "b": 0}, {"k": 1, "a": 1, "b": 2}])
    assert caught.value.ssis_code == 0xC020803C


def test_a_new_key_may_fail(make):
    with pytest.raises(ssisexpr.EvaluationError, match='Code is "new"'):
        routed(make, on_new="fail")


def test_flags_say_how_keys_compare(make):
    assert routed(make, flags=0)[1] == ["A ", "new", None]


def test_a_new_key_that_comes_twice_is_new_twice_to_an_empty_dimension():
    compare = SlowlyChangingDimension([], "k", changing="a", inferred=True)
    assert compare([{"k": 1, "a": 1}] * 2)["New"] == [{"k": 1, "a": 1}] * 2
    assert pickle.loads(pickle.dumps(compare))([])["New"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": "a", "changing": "a"}, "more than one role"),
        ({"inferred": "a"}, "must be Boolean"),
        ({"changing": {"text": "a"}}, "DT_WSTR in one input and DT_I4"),
    ],
)
def test_what_cannot_be_compared_is_refused(options, message):
    with pytest.raises(ssisexpr.Error, match=message):
        SlowlyChangingDimension({"k": [1], "a": [1]}, "k", **options)({"k": [1], "text": ["1"]})
