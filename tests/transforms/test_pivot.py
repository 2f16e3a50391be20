from itertools import groupby

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssisexpr
from ssisexpr.transforms import Pivot, Unpivot

from .conftest import column_of, rows_of

SALES = {
    "Shop": ["Leeds", "Leeds", "York", "Leeds"],
    "Clerk": ["Ada", "Bob", "Cy", "Di"],
    "Product": ["jam", "tea", "tea", "jam"],
    "Qty": [2, 2**62 + 1, 3, 4],
}
PRODUCTS = {"tea": {"Tea": "Qty"}, "jam": {"Jam": "Qty"}}


def test_a_row_is_sent_whenever_the_set_key_changes(make):
    result = Pivot("Shop", "Product", PRODUCTS)(rows := make(SALES)).output
    assert type(result) is type(rows)
    assert rows_of(result) == [
        {"Shop": "Leeds", "Clerk": "Ada", "Tea": 2**62 + 1, "Jam": 2},
        {"Shop": "York", "Clerk": "Cy", "Tea": 3, "Jam": None},
        {"Shop": "Leeds", "Clerk": "Di", "Tea": None, "Jam": 4},
    ]


sales = st.lists(st.tuples(st.sampled_from([None, "a", "A"]), st.sampled_from([None, 1, 2, 3])))


@given(sales, st.integers(1, 6), st.booleans())
def test_pivot_agrees_with_python_whatever_the_batches(pairs, size, ignore_unknown):
    rows = [{"set": name, "key": key, "n": n} for n, (name, key) in enumerate(pairs)]
    expected, failed = [], []
    for _, group in groupby(rows, lambda row: row["set"]):
        members, cells = list(group), {}
        for row in members:
            if row["key"] in (1, 2) and row["key"] not in cells:
                cells[row["key"]] = row["n"]
            elif row["key"] in cells or not ignore_unknown:
                failed.append(row["n"])
        expected.append({"n": members[0]["n"], "one": cells.get(1), "two": cells.get(2)})
    columns = {1: {"one": "n"}, 2: {"two": "n"}}
    pivot = Pivot(
        "set", "key", columns, passed="n", ignore_unknown=ignore_unknown, on_error="redirect"
    )

    run = pivot.start()
    parts = [run.add(rows[start : start + size]) for start in range(0, len(rows) + 1, size)]

    for results in [pivot(rows)], [*parts, run.finish()]:
        assert [row for result in results for row in result.output] == expected
        assert [row["n"] for result in results for row in result.errors] == failed


@pytest.mark.parametrize(
    ("product", "code"), [("tea", "duplicate-pivot-key"), ("Jam", "unknown-pivot-key")]
)
def test_a_repeated_or_unknown_pivot_key_fails(product, code):
    run = Pivot("Shop", "Product", PRODUCTS).start()
    run.add([{"Shop": "York", "Product": "tea", "Qty": 1}])
    with pytest.raises(ssisexpr.EvaluationError, match=f'Product is "{product}"') as caught:
        run.add([{"Shop": "York", "Product": product, "Qty": 2}])
    assert (caught.value.code, caught.value.row) == (code, 0)


def test_output_columns_have_different_names():
    with pytest.raises(ssisexpr.UsageError, match='called "Clerk"'):
        Pivot("Shop", "Product", {"tea": {"Clerk": "Qty"}}, ignore_unknown=True)(SALES)
    with pytest.raises(ssisexpr.UsageError, match='called "Product"'):
        Unpivot("Product", {"all": "Qty"})(SALES)


def test_unpivot_gives_a_row_for_each_key_that_has_a_value(make):
    rows = make({"Shop": ["Leeds", "York", "Ely"], "Tea": [1, None, None], "Jam": [2, 0, None]})
    result = Unpivot("Product", {"tea": {"Qty": "Tea"}, "jam": {"Qty": "Jam"}})(rows)
    assert type(result) is type(rows)
    assert [tuple(row.values()) for row in rows_of(result)] == [
        ("Leeds", "tea", 1),
        ("Leeds", "jam", 2),
        ("York", "jam", 0),
        ("Ely", "tea", None),
    ]


def test_unpivot_fills_several_columns_of_which_a_key_may_lack_some(make):
    rows = make({"a": pa.array([None, 1], pa.int8()), "b": [2**40, None], "note": ["x", None]})
    columns = {2023: {"n": "a", "text": "note"}, 2024: {"n": "b"}}
    assert rows_of(Unpivot("Year", columns, passed=[])(rows)) == [
        {"Year": 2023, "n": None, "text": "x"},
        {"Year": 2024, "n": 2**40, "text": None},
        {"Year": 2023, "n": 1, "text": None},
    ]


def test_text_is_not_unpivoted_with_numbers():
    with pytest.raises(ssisexpr.InputError, match='column "v" is DT_WSTR'):
        Unpivot("k", {1: {"v": "Shop"}, 2: {"v": "Qty"}})(SALES)


def test_no_rows_give_no_rows(make):
    rows = make({name: pa.array(values)[:0] for name, values in SALES.items()})
    assert column_of(Pivot("Shop", "Product", PRODUCTS)(rows).output, "Tea") == []
    assert column_of(Unpivot("Key", {"all": "Qty"})(rows), "Key") == []
