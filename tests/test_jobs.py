"""The row commands' work, called from Python. tests/cli has most of its behaviour."""

from pathlib import Path

import pytest

import ssisexpr
from ssisexpr import jobs
from ssisexpr.connectors import ReadOptions


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("Item;Price\nLamp;1000,50\nPen;-\n")


def test_a_job_takes_paths_and_reports_through_functions():
    notes, warnings, read = [], [], []
    summary = jobs.filter(
        Path("in.csv"),
        "!ISNULL(Price) && Price > @Least / 2",
        Path("out.csv"),
        types={"price": "DT_CY"},
        locale="de-DE",
        variables={"Least": 9, "Most": 1},
        reading=ReadOptions(nulls=("-",)),
        notify=notes.append,
        warn=warnings.append,
        progress=lambda source: read.append(source.rows_read),
    )
    assert summary == jobs.Summary(2, {"out.csv": 1}, {}, dropped=1)
    assert Path("out.csv").read_text().split() == ["Item,Price", "Lamp,1000.5000"]
    assert notes == ['no expression reads the variable "Most"']
    assert [text.partition(":")[0] for text in warnings] == ["warning[integer-division]"]
    assert read[-1] == 2


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: jobs.derive("in.csv", {"A": "Price * 2"}, "o.csv"), '`types={"Price": "DT_'),
        (lambda: jobs.union(["in.csv"], "o.csv", types={"Price": "DT_CY"}), "`locale=`"),
        (lambda: jobs.union(["in.csv"], "o.csv", type={}), 'did you mean "types"'),
        (lambda: jobs.union(["in.csv"], "o.csv", variables={}), 'no option "variables"'),
        (lambda: jobs.union(["in.csv"], "o.csv", on_error="skip"), "on_error cannot be"),
        (lambda: jobs.union(["in.csv"], "o.csv", locale="xx"), "locale xx is not known"),
        (lambda: jobs.union("in.csv", "o.csv"), "a list of one or more"),
        (lambda: jobs.split("in.csv", {"A": "TRUE"}), "`output=FOLDER`"),
    ],
)
def test_an_error_names_a_parameter_and_nothing_is_written(call, said):
    with pytest.raises(ssisexpr.Error) as caught:
        call()
    assert said in str(caught.value)
    assert not Path("o.csv").exists()


def test_a_list_of_terms_is_lines_or_a_column():
    Path("terms.txt").write_text('pump, big\n\n"valve"\n')
    assert jobs.read_term_list("terms.txt") == ["pump, big", '"valve"']
    assert jobs.read_term_list("in.csv", "item") == ["Lamp", "Pen"]
    Path("more.txt").write_text("tap\n")
    assert jobs.read_term_list("*.txt") == ["tap", "pump, big", '"valve"']
