"""`package.run()`, profiles, the JSON report and folder scans."""

import json
from dataclasses import FrozenInstanceError
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr.packages.dataflow.components.registry import KINDS

from .builder import Package

PEOPLE = {"Name": "DT_WSTR,10", "Age": "DT_I4"}
COLUMNS = {"Name": ["ann", "Bob"], "Age": [30, None]}


def counting():
    package = Package()
    package.variable("Rows", 0)
    package.variable("Password", "hunter22")
    flow = package.flow()
    rows = flow.passing("Count", "RowCount", flow.source("In", **PEOPLE), VariableName="User::Rows")
    rows = flow.derive("D", rows, Seen=("@Rows", "DT_I4"))
    flow.destination("Out", flow.lookup("Towns", rows, "Name", fate="ignore", Town="DT_WSTR,9"))
    return package


@pytest.fixture
def loaded(here):
    return ssisexpr.load_package(here.write("P.dtsx", counting()))


TOWNS = {"Name": ["ann"], "Town": ["Hull"]}


@pytest.mark.parametrize(
    "frame",
    [
        COLUMNS,
        pa.table(COLUMNS),
        pl.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS | {"Unread": [object(), object()]}),
        pa.table(COLUMNS).to_pylist(),
    ],
    ids=["mapping", "pyarrow", "polars", "pandas", "records"],
)
def test_frames_go_in_and_tables_come_out(loaded, frame):
    flow = loaded.run(sources={"In": frame, "Towns": TOWNS})
    assert flow["Out"].to_pydict() == COLUMNS | {"Seen": [0, 0], "Town": ["Hull", None]}
    assert flow.variables["User::Rows"] == 2
    assert list(Path().iterdir()) == [Path("P.dtsx")]


def test_a_run_leaves_the_package_as_it_was(loaded):
    for _ in range(2):
        assert loaded.run(sources={"In": COLUMNS, "Towns": TOWNS})["Out"]["Seen"][0].as_py() == 0
    task = loaded.saved.flows[0]
    with pytest.raises(FrozenInstanceError):
        task.name = "Other"
    with pytest.raises(TypeError):
        task.flow.components[0].properties["sqlcommand"] = "DROP TABLE t"


def test_no_rows_give_an_empty_table_of_the_saved_types(loaded):
    rows = loaded.run(sources={"In": [], "Towns": []})["Out"]
    assert (len(rows), rows.schema.field("Age").type) == (0, pa.int32())


def test_python_is_told_of_parameters_and_not_of_flags(loaded):
    with pytest.raises(ssisexpr.UsageError, match=r'`sources=\{"Towns": INPUT\}`'):
        loaded.run(sources={"In": COLUMNS})
    with pytest.raises(ssisexpr.UsageError, match="did you mean expect"):
        loaded.run(sources={"In": COLUMNS, "Towns": TOWNS}, expected={})
    with pytest.raises(ssisexpr.UsageError, match="takes a mapping"):
        loaded.run(sources=pa.table(COLUMNS))


def test_a_bad_value_in_a_frame_is_placed(loaded):
    with pytest.raises(ssisexpr.EvaluationError, match='given for "In", row 1'):
        loaded.run(sources={"In": {"Name": ["a", "b"], "Age": [1, 1.5]}, "Towns": TOWNS})


def test_files_and_frames_mix(here, loaded):
    here.write("in.csv", "title\nName,Age\nann,30\n")
    was = {"Name": ["ann"], "Age": [30], "Seen": [0], "Town": ["Hull"]}
    sources = {"In": Path("in.csv"), "Towns": TOWNS}
    flow = loaded.run(
        None, sources, destinations={"Out": "o.csv"}, expect={"Out": was}, skip_rows=1
    )
    assert (flow.matches, dict(flow)) == (True, {})
    assert Path("o.csv").read_text() == "Name,Age,Seen,Town\nann,30,0,Hull\n"
    assert not loaded.run(None, sources, expect={"Out": was | {"Age": [31]}}, skip_rows=1).matches


def test_the_json_report(here):
    here.write("towns.csv", "Name,Town\nann,Hull\n")
    given = ("--source=Towns=towns.csv", "--format=json")
    report = json.loads(here.run(counting(), *given, In="Name,Age\nann,1\nBo,2\n").stdout)
    assert report["variables"] == {"User::Rows": 2, "User::Password": "***"}
    first, *_, last = report["components"]
    assert (first["outputs"]["Output"], last["wrote"]) == (2, str(Path("out/Out.csv")))
    refused = json.loads(here.run(counting(), *given, status=2).stdout)
    assert (refused["succeeded"], refused["error"]["code"]) == (False, "not-supplied")
    assert "--source In=INPUT" in refused["error"]["message"]


def test_a_dry_run_gives_the_columns_to_supply(here):
    [flow] = here.json("run", counting(), "--dry-run")
    assert flow["sources"][0]["columns"] == [{"name": n, "type": t} for n, t in PEOPLE.items()]
    assert "columns: Name DT_WSTR,10; Age DT_I4" in here.call("run", "P.dtsx", "--dry-run").stdout


def test_a_flow_that_ssis_would_not_validate_is_not_runnable(here, package):
    flow = package.flow()
    rows = flow.derive("D", flow.source("In", **PEOPLE), Next=("{Age} + 1", "DT_I4"))
    flow.passing("Count", "RowCount", rows, VariableName="User::Gone")
    paths = flow.pipeline.find("paths")
    paths.remove(paths[0])
    [record] = here.json("run", package, "--dry-run")
    assert [each["reason"] for each in record["blockers"]] == [
        "it uses a column, Age, that no upstream component supplies",
        "its variable, User::Gone, does not exist",
    ]


@pytest.mark.parametrize("is_flat", [False, True])
def test_a_wildcard_gives_several_files(here, is_flat):
    package = Package()
    flow = package.flow()
    file = package.flat_file("in.csv", PEOPLE) if is_flat else None
    flow.destination("Out", flow.source("In", file, **PEOPLE))
    here.write("a1.csv", "Name,Age\nann,1\n")
    here.write("a2.csv", "Name,Age\nBo,2\n")
    here.run(package, "--source=In=a*.csv")
    assert here.lines() == ["Name,Age", "ann,1", "Bo,2"]


def test_a_profiles_paths_are_its_own_and_the_command_line_comes_first(here):
    here.write("P.dtsx", counting())
    here.write("trial/in.csv", "Name,Age\nann,1\n")
    here.write("trial/towns.csv", "Name,Town\nann,Hull\n")
    here.write("mine.csv", "Name,Town\nann,Ely\n")
    here.write("trial/p.toml", 'output = "out"\nsource = ["In=in.csv", "Towns=towns.csv"]\n')
    here.call("run", "P.dtsx", "--profile=trial/p.toml")
    assert Path("trial/out/Out.csv").read_text().endswith("Hull\n")
    here.call("run", "P.dtsx", "--profile=trial/p.toml", "--source=Towns=mine.csv", "-o", "out")
    assert here.lines()[1] == "ann,1,0,Ely"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('ouput = "x"', "did you mean output?"),
        ('dry-run = "yes"', "true or false"),
        ("[source]\nIn = 'x'", "an array"),
        ('path = ["C:\\Data=data"]', "single quotes"),
    ],
)
def test_a_faulty_profile_is_refused(here, text, said):
    here.write("P.dtsx", counting())
    here.write("p.toml", text)
    assert said in here.call("run", "P.dtsx", "--profile=p.toml", status=2).stderr


def test_a_scan_leaves_out_build_copies_and_what_is_excluded(here):
    for folder in ("p", "p/obj/Development", "p/Bin", "p/old", "p/older"):
        here.write(f"{folder}/P.dtsx", counting())
    found = here.json("run", "p", "--dry-run", "--exclude=old")
    assert [Path(each["file"]).parent.name for each in found] == ["p", "older"]
    assert len(here.json("run", "p/obj", "--dry-run")) == 1


def test_every_registered_kind_loads():
    assert all(
        resolve_name(f"ssisexpr.packages.dataflow.components.{entry}").__name__
        == entry.partition(":")[2]
        for entry in KINDS.values()
    )


def test_an_output_that_claims_columns_which_it_does_not_carry_is_refused(here):
    package = Package()
    flow = package.flow()
    sort = flow.component("Sort", "Sort", flow.source("In", **PEOPLE))
    sort.use("Name", NewSortKeyPosition=1)
    flow.destination("Out", sort.output(same_rows=True))
    assert (
        "no upstream component supplies the column Name"
        in here.run(package, In="Name,Age\na,1\n", status=1).stderr
    )


@pytest.mark.parametrize("options", [["--profile=p.toml"], ["--dry-run", "--flow=Other"]])
def test_an_early_refusal_is_a_json_document_too(here, options):
    here.write("p.toml", "outpt = 1")
    assert here.json("run", counting(), *options, status=2)["error"]["message"]


@pytest.mark.parametrize(
    ("method", "keywords", "said"),
    [
        ("run", {"skip_rows": "2"}, "`skip_rows=` takes a whole number"),
        ("run", {"append": "no"}, "`append=` takes True or False"),
        ("run", {"excel_mixed": "drop"}, '"error" or "null"'),
        ("run", {"timeout": 5}, "there is no option timeout"),
        ("execute", {"timeout": "5"}, "`timeout=` takes a number"),
        ("execute", {"database": 7}, "`database=` takes text or a path or a Database"),
        ("execute", {"paths": {"C:": 7}}, "`paths=` takes a mapping"),
        ("execute", {"same_server": ["A=B"]}, "a pair"),
        ("execute", {"skip": [1]}, "a list, whose items are each text"),
        ("execute", {"outptu": "out"}, "did you mean output"),
    ],
)
def test_a_wrong_keyword_is_a_usage_error(here, package, method, keywords, said):
    loaded = ssisexpr.load_package(here.write("P.dtsx", package))
    with pytest.raises(ssisexpr.UsageError, match=said):
        getattr(loaded, method)(**keywords)


def test_a_keyword_takes_an_iterator_and_numpys_numbers(here, package):
    here.write("a.sql", "CREATE TABLE T (A int)")
    loaded = ssisexpr.load_package(here.write("P.dtsx", package))
    done = loaded.execute(init=Path().glob("*.sql"), timeout=np.int64(30), best_fit=np.True_)
    assert [name.name for name in done.database.tables()] == ["T"]
