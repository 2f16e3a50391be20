"""Slowly Changing Dimension, Pivot and Unpivot, and what Lookup and Sort say of their rows."""

import sqlite3
from contextlib import closing

import pytest

from .builder import DISPOSITIONS

OUTPUTS = ["Same", "New", "Fixed", "Changing", "Historical", "Inferred"]
CUSTOMERS = {"Code": "DT_WSTR,5", "Born": "DT_DBDATE", "Phone": "DT_I4", "City": "DT_WSTR,9"}
CURRENT = "Code,Born,Phone,Town\na,2000-01-01,1,Ely\nb,2000-01-01,1,Ely\nc,NULL,NULL,NULL\n"


def dimension(package, **settings):
    flow = package.flow()
    settings = {
        "SqlCommand": "SELECT [Code], [Born], [Phone], [Town] FROM [dbo].[Customer]",
        "CurrentRowWhere": "[Ended] IS NULL",
        "IncomingRowChangeType": 1,
    } | settings
    rows = flow.source("In", **CUSTOMERS)
    compare = flow.component("Dim", "SCD", rows, package.connection("Db"), **settings)
    if package.old:
        compare.element.set("componentClassID", "{25BBB0C5-369B-4303-B3DF-D0DC741DEE58}")
    outside = {"Born": ("Born", "DT_DBTIMESTAMP"), "City": ("Town", "DT_STR,20,1252")}
    for (name, own), role in zip(CUSTOMERS.items(), (1, 4, 2, 3), strict=True):
        link = compare.external(compare.port, compare.port_id, *outside.get(name, (name, own)))
        compare.use(name, link, ColumnType=role)
    for name in OUTPUTS:
        flow.destination(name, compare.output(f"Sortie {name}"), Code="Code")
    return package


def routed(here, package, rows, *options, **sources):
    result = here.run(
        package, "--null=NULL", *options, In="Code,Born,Phone,City\n" + rows, **sources
    )
    return {name: codes for name in OUTPUTS if (codes := here.lines(name)[1:])}, result.stderr


def test_a_dimension_routes_rows_by_the_position_of_its_outputs(here, package):
    dimension(package, EnableInferredMember=True, UpdateChangingAttributeHistory=True)
    rows = "A ,2000-01-01,1,Ely\nz,2000-01-01,1,Ely\na,1999-01-01,1,Ely\n"
    rows += "b,2000-01-01,2,Hull\nc,2000-01-01,1,Ely\n"
    found, _ = routed(here, package, rows, Dim=CURRENT)
    assert [*found.values()] == [["A "], ["z"], ["a"], ["b"], ["b"], ["c"]]


def test_a_dimension_asks_its_database_for_the_current_rows(here, package):
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript(
            "CREATE TABLE Customer (Code, Born, Phone, Town, Ended);"
            "INSERT INTO Customer VALUES ('a', '2000-01-01', 1, 'Old', 1),"
            "('a', '2000-01-01', 1, 'Ely', NULL), ('b', '2000-01-01', 1, 'Ely', 1)"
        )
    options = "--connection=Db=sqlite:///shop.db", *(f"--dest={n}=out/{n}.csv" for n in OUTPUTS)
    here.write("out/keep", "")
    rows = "a,2000-01-01,1,Ely\nb,2000-01-01,1,Ely\n"
    found, said = routed(here, dimension(package), rows, *options)
    assert found == {"Same": ["a"], "New": ["b"]}
    assert "expired" not in said


def test_a_dimension_with_two_rows_of_a_key_is_noted(here, package):
    _, said = routed(here, dimension(package), "", Dim=CURRENT + "A,2000-01-01,1,Old\n")
    assert "skipped 1 other" in said


def test_a_dimension_may_take_every_row_for_new(here, package):
    found, _ = routed(here, dimension(package, IncomingRowChangeType=0), "a,2000-01-01,1,Ely\n")
    assert found == {"New": ["a"]}


@pytest.mark.parametrize(
    ("setting", "code", "message"),
    [
        ("FailOnFixedAttributeChange", "a", "a fixed attribute has changed"),
        ("FailOnLookupFailure", "z", "no row with this key"),
    ],
)
def test_a_dimension_fails_on_the_row_that_its_settings_forbid(
    here, package, setting, code, message
):
    rows = f"Code,Born,Phone,City\n{code},1999-01-01,1,Ely\n"
    package = dimension(package, **{setting: True})
    said = here.run(package, "--null=NULL", In=rows, Dim=CURRENT, status=1).stderr
    assert message in said
    assert f'In.csv, line 2, where Code is "{code}"' in said


def of_old_class(component, start):
    if component.old:
        component.element.set("componentClassID", f"{{{start}-0000-0000-0000-000000000000}}")
    return component


def pivot(package, fate="fail", second="2024", **settings):
    flow = package.flow()
    rows = flow.source("In", Shop="DT_WSTR,9", Year="DT_I2", Qty="DT_I4", Unused="DT_I4")
    made = of_old_class(flow.component("Pivot", "Pivot", rows, **settings), "AEB2AFAE")
    made.use("Shop", PivotUsage=1)
    made.use("Year", {"errorRowDisposition": DISPOSITIONS[fate]}, PivotUsage=2)
    made.use("Qty", PivotUsage=3)
    output = made.output(same_rows=False)
    made.make(output, "Shop", "DT_WSTR,9", SourceColumn=made.lineage("Shop"), PivotKeyValue="")
    for name, value in ("Old", "2023"), ("New", second):
        made.make(output, name, "DT_CY", SourceColumn=made.lineage("Qty"), PivotKeyValue=value)
    flow.destination("Out", made.with_errors(output))
    flow.destination("Bad", output.errors, Unused="Unused", Code="ErrorCode")
    return package


SALES = "Shop,Year,Qty,Unused\nEly,2024,1,0\nEly,2023,2,0\nHull,2024,3,0\nHull,1999,4,7\n"


def test_pivot_reads_its_keys_as_the_columns_type(here, package):
    here.run(pivot(package, PassThroughUnmatchedPivotKeys=True), In=SALES)
    assert here.lines() == ["Shop,Old,New", "Ely,2.0000,1.0000", "Hull,,3.0000"]


def test_pivot_redirects_whole_rows(here, package):
    here.run(pivot(package, "redirect"), In=SALES + "Hull,2024,5,8\n")
    assert here.lines("Bad")[1:] == ["7,-1071636336", "8,-1071636272"]


def test_pivot_names_the_row_with_an_unknown_key(here, package):
    said = here.run(pivot(package), In=SALES, status=1).stderr
    assert 'line 5, where Shop is "Hull", Year is 1999' in said


def test_a_pivot_key_that_its_column_cannot_hold_is_not_runnable(here, package):
    [flow] = here.json("run", pivot(package, second="next"), "--dry-run", status=None)
    assert 'cannot be "next"' in str(flow["blockers"])


def test_unpivot_converts_its_key_and_values(here, package):
    flow = package.flow()
    rows = flow.source("In", Shop="DT_WSTR,9", A="DT_I2", B="DT_I4", Why="DT_WSTR,9")
    made = of_old_class(flow.component("Unpivot", "UnPivot", rows), "B8B094A9")
    output = made.output(same_rows=False)
    columns = {"Day": "DT_DBDATE", "Qty": "DT_I8", "Note": "DT_WSTR,9", "Store": "DT_WSTR,9"}
    for name, spelling in (columns | {"Never": "DT_I4"}).items():
        made.make(output, name, spelling, PivotKey=name == "Day")
    uses = [("B", "Qty", "2/1/2024"), ("Shop", "Store", ""), ("A", "Qty", "1/1/2024")]
    for name, target, value in [*uses, ("Why", "Note", "1/1/2024")]:
        destination = made.reference(output.columns[target].lineage)
        made.use(name, DestinationColumn=destination, PivotKeyValue=value)
    flow.destination("Out", output)
    here.run(package, "--null=NULL", In="Shop,A,B,Why\nEly,1,2,x\nHull,NULL,3,NULL\n")
    assert here.lines()[1:] == ["2024-02-01,2,,Ely,", "2024-01-01,1,x,Ely,", "2024-02-01,3,,Hull,"]


def test_a_lookup_that_ignores_failures_counts_them(here, package):
    flow = package.flow()
    found = flow.lookup("Find", flow.source("In", Id="DT_I4"), "Id", fate="ignore", Who="DT_I4")
    flow.destination("Out", found)
    said = here.run(package, In="Id\n1\n2\n3\n", Find="Id,Who\n2,0\n").stderr
    assert "matched = 1, unmatched = 2" in said


@pytest.mark.parametrize(("name", "is_noted"), [("Ada", False), ("Bo", True)])
def test_dropping_a_duplicate_that_differs_is_noted(here, package, name, is_noted):
    flow = package.flow()
    rows = flow.source("In", Id="DT_I4", Name="DT_WSTR,9")
    flow.destination("Out", flow.sort("Sort", rows, unique=True, Id=1))
    said = here.run(package, In=f"Id,Name\n1,Ada\n1,{name}\n").stderr
    assert ("dropped 1 duplicate that differed" in said) == is_noted
