"""Nothing that the caller gives is ignored."""

import pytest

import ssisexpr
from ssisexpr import ConditionalSplit, DerivedColumn, union_all
from ssisexpr.transforms import (
    Aggregate,
    Comparison,
    CopyColumn,
    DataConversion,
    Key,
    Lookup,
    Merge,
    MergeJoin,
    Pivot,
    SlowlyChangingDimension,
    Sort,
    Unpivot,
)

from .conftest import column_of

HALF = {"Total": "Total / 2"}
MISSPELT = {
    "columns": lambda rows: DerivedColumn(HALF, columns={"Totl": "DT_R8"})(rows),
    "split-columns": lambda rows: ConditionalSplit({"A": "TRUE"}, columns={"Totl": "DT_R8"})(rows),
    "types": lambda rows: DerivedColumn(HALF, types={"Totl": "DT_R8"}),
    "on_error": lambda rows: DerivedColumn(HALF, on_error={"Totl": "ignore"}),
    "lineage_ids": lambda rows: DerivedColumn(HALF, lineage_ids={"Totl": 1}),
    "output": lambda rows: ConditionalSplit({"Total": "TRUE"})(rows)["Totl"],
    "input_rows": lambda rows: ConditionalSplit({"Total": "TRUE"})(rows).input_rows("Totl"),
    "conversion": lambda rows: DataConversion({"Totl": "DT_I4"})(rows),
    "copy": lambda rows: CopyColumn({"Copy": "Totl"})(rows),
    "rename": lambda rows: union_all([rows], rename={"Totl": "Sum"}),
    "on": lambda rows: Lookup(rows, {"Totl": "Total"})(rows),
    "reference": lambda rows: Lookup(rows, {"Total": "Totl"}),
    "add": lambda rows: Lookup(rows, "Total", "Totl"),
    "sort": lambda rows: Sort("Totl")(rows),
    "sum": lambda rows: Aggregate({"Totl": "sum"})(rows),
    "count_all": lambda rows: Aggregate({"Rows": ("count_all", "Totl")})(rows),
    "aggregate-types": lambda rows: Aggregate({"Total": "sum"}, types={"Totl": "DT_I4"}),
    "batches": lambda rows: Sort("Totl").start().add(rows),
    "attribute": lambda rows: SlowlyChangingDimension(rows, "Total", changing="Totl"),
    "inferred": lambda rows: SlowlyChangingDimension(rows, "Total", inferred="Totl"),
    "set_keys": lambda rows: Pivot("Totl", "Total", {7: "Total"})(rows),
    "pivoted": lambda rows: Pivot([], "Total", {7: "Totl"})(rows),
    "unpivoted": lambda rows: Unpivot("Key", {1: "Totl"})(rows),
    "passed": lambda rows: Unpivot("Key", {1: "Total"}, passed="Totl")(rows),
    "merge": lambda rows: Merge("Totl")(rows, rows),
    "right_keys": lambda rows: MergeJoin("Total", right_keys="Totl")(rows, rows),
    "left_columns": lambda rows: MergeJoin("Total", left_columns="Totl")(rows, rows),
}


@pytest.mark.parametrize("call", MISSPELT.values(), ids=MISSPELT)
def test_a_misspelt_name_is_an_error_with_a_hint(make, call):
    with pytest.raises(ssisexpr.Error, match="Totl") as caught:
        call(make({"Total": [7]}))
    assert "Total" in caught.value.hint


def test_a_name_like_no_other_gets_the_list():
    with pytest.raises(ssisexpr.InputError, match='the names are "a", "b"'):
        Sort("Zebra")({"a": [1], "b": [2]})


def test_outputs_are_still_a_mapping():
    parts = ConditionalSplit({"All": "TRUE"})([{"a": 1}])
    assert "Al" not in parts
    assert parts.get("Al") is None


def test_types_cannot_change_a_compiled_expression():
    with pytest.raises(ssisexpr.UsageError, match="result_type"):
        DerivedColumn({"a": ssisexpr.compile("1")}, types={"a": "DT_R8"})


@pytest.mark.parametrize(
    "call",
    [
        DerivedColumn({"c": "b"}),
        Sort("b"),
        union_all,
        lambda result: union_all([result]),
        lambda result: Lookup(result, "b"),
        lambda result: ssisexpr.compile("b", {"b": "DT_I4"}).evaluate(result),
        lambda result: ssisexpr.compile("b", result),
    ],
)
def test_a_result_in_place_of_a_frame_names_output(call):
    with pytest.raises(ssisexpr.UsageError, match=r"\.output"):
        call(DerivedColumn({"b": "a"})([{"a": 1}]))


@pytest.mark.parametrize("flags", [Comparison.NONE, Comparison.IGNORE_CASE])
def test_keys_that_differ_after_a_nul_stay_apart(flags):
    rows, key = {"k": ["a\0b", "a\0c"]}, Key("k", flags=flags)
    for result in (
        Sort(key, remove_duplicates=True)({"k": rows["k"][::-1]}),
        MergeJoin(key)(rows, rows),
        Aggregate({"k": ("group_by", "k", flags)})(rows),
        Lookup(rows, "k", "k", flags=flags)(rows).output,
    ):
        assert column_of(result, "k") == rows["k"]
