"""Between components a value keeps all that SSIS keeps, and a cut is never silent."""

import datetime as dt
from pathlib import Path

import pandas as pd
import pytest

import ssisexpr

from .builder import Package

TIMES = {"At": "DT_DBTIMESTAMP2,7", "Zoned": "DT_DBTIMESTAMPOFFSET,7"}
LINES = [
    "0001-01-01 00:00:00.0000001,2024-01-01 10:00:00.0000001+05:30",
    "9999-12-31 23:59:59.9999998,2024-01-01 10:00:00.0000002-14:00",
    "9999-12-31 23:59:59.9999999,9999-12-31 23:59:59.9999999+14:00",
]
ROWS = "\n".join(["At,Zoned", *LINES, ""])


def sorted_after(step, **settings):
    package = Package()
    flow = package.flow()
    rows = step(flow, flow.source("In", **settings, **TIMES))
    flow.destination("Out", flow.sort("Sort", rows, unique=True, At=1), At="At", Zoned="Zoned")
    return package


@pytest.mark.parametrize(
    "step",
    [
        lambda flow, rows: flow.derive("Derive", rows, At="At", Zoned="ISNULL(At) ? Zoned : Zoned"),
        lambda flow, rows: flow.split("Split", rows, Never="At > At"),
        lambda flow, rows: flow.union("Union", *flow.multicast("Twice", rows)),
        lambda flow, rows: flow.aggregate(
            "Group", rows, At=(0, "At", TIMES["At"]), Zoned=(7, "Zoned", TIMES["Zoned"])
        ),
        lambda flow, rows: (
            flow.derive("Fail", rows, "redirect", N=("1 / (DAY(Zoned) / 99)", "DT_I4")).errors
        ),
    ],
    ids=["derive", "split", "union", "aggregate", "error-output"],
)
def test_a_component_keeps_a_seventh_digit_and_an_offset(here, step):
    here.run(sorted_after(step), In=ROWS)
    assert here.lines()[1:] == LINES


def test_a_flat_file_and_a_conversion_keep_them(here):
    package = Package()
    flow, columns = package.flow(), {"At": TIMES["At"], "Text": "DT_WSTR,40"}
    rows = flow.source("In", package.flat_file("In.txt", columns), **columns)
    rows = flow.convert("Convert", rows, Zoned=("Text", TIMES["Zoned"]))
    flow.destination("Out", rows, At="At", Zoned="Zoned")
    here.write("In.txt", ROWS)
    here.run(package)
    assert here.lines()[1:] == LINES


@pytest.mark.parametrize(
    "frame", [dict, pd.DataFrame, lambda c: pd.DataFrame(c).to_dict("records")]
)
def test_python_gives_and_gets_them(here, frame):
    zones = [dt.timezone(dt.timedelta(hours=hours)) for hours in (1, -2)]
    columns = {
        "At": [pd.Timestamp(f"2024-01-01 00:00:00.000000{digit}") for digit in (1, 2)],
        "Zoned": [dt.datetime(2024, 1, 1, tzinfo=zone) for zone in zones],
    }
    package = ssisexpr.load_package(here.write("P.dtsx", sorted_after(lambda flow, rows: rows)))
    first = package.run(sources={"In": frame(columns)})["Out"]
    for rows in first, package.run(sources={"In": first})["Out"]:
        assert rows["At"].to_pylist() == columns["At"]
        assert list(map(str, rows["Zoned"].to_pylist())) == list(map(str, columns["Zoned"]))


@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize("of", ["DT_WSTR,9", "DT_STR,9,1252", "DT_I4"])
def test_a_source_takes_text_after_a_nul_for_a_truncation(here, is_flat, of):
    def reading(fate):
        package = Package()
        connection = package.flat_file("In.txt", {"A": of}) if is_flat else None
        flow = package.flow()
        flow.destination("Out", flow.source("In", connection, fate, A=of))
        return package

    here.write("In.txt", "A\r\n7\0\0\r\n12\x0099\r\n")
    here.write("in.jsonl", '{"A": "7\\u0000"}\n{"A": "12\\u000099"}\n')
    given = [] if is_flat else ["--source=In=in.jsonl"]
    assert "U+0000" in here.run(reading("fail"), *given, status=1).stderr
    assert not Path("out").exists()
    here.run(reading("ignore"), *given)
    assert here.lines()[1:] == ["7", "12"]


def test_a_cast_of_a_variable_is_cut_with_a_note_in_a_flow_alone(here):
    package = Package()
    package.variable("File", "orders.csv")
    package.variable("Short", "", "(DT_WSTR,6)@File")
    flow = package.flow()
    rows = flow.derive(
        "Name", flow.source("In", A="DT_WSTR,9"), B=("(DT_WSTR,3)@File", "DT_WSTR,3")
    )
    flow.destination("Out", flow.split("Pick", rows, Other="A != (DT_WSTR,6)@File"))
    notes = here.run(package, In="A\norders\nx\n").stderr.partition("note:")[2]
    assert here.lines() == ["A,B", "orders,ord"]
    assert all(word in notes for word in ("Name", "DT_WSTR,3", "Pick", "DT_WSTR,6"))
    short = next(r for r in here.json("list", "P.dtsx") if r["place"] == "User::Short")
    assert "cut short" in short["problem"]


def test_a_conversion_that_ignores_truncation_gives_the_best_fit(here):
    package = Package()
    flow = package.flow()
    rows = flow.convert("To", flow.source("In", A="DT_WSTR,9"), "ignore", B=("A", "DT_STR,9,1252"))
    flow.destination("Out", rows, B="B")
    here.run(package, In="A\nŁuk\na東\n")
    assert here.lines() == ["B", "Luk", "a?"]


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--dest=Out=-", "--to=xlsx"], 2, "--to has no effect without a folder"),
        (["--dest=Out=-", "--delimiter=;"], 2, "--delimiter has no effect on JSON Lines"),
        (["--dest=Out=-", "--query=SELECT 1"], 2, "--query needs a database URL"),
        (["--dry-run", "--dest=Owt=-"], 2, '--dest names "Owt"'),
    ],
)
def test_no_option_of_a_run_is_ignored(here, arguments, status, said):
    here.write("P.dtsx", sorted_after(lambda flow, rows: rows))
    call = "run", "P.dtsx", "--source=In=in.jsonl", *arguments
    assert said in here.call(*call, status=status).stderr
