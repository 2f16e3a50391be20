"""`exec` and `dtexec`: their reports, settings and comparisons."""

import runpy
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from ssisexpr import Error, UsageError

from .builder import Package
from .task_builder import (
    call,
    chain,
    configuration,
    failing,
    for_loop,
    script,
    sequence,
    server,
    sql,
    table,
    trace,
)

REGION = r"\Package.Variables[User::Region].Properties[Value]"


@pytest.fixture
def package():
    package = Package()
    package.variable("Trace", "")
    package.variable("N", 0)
    package.variable("Region", "saved")
    package.shop = server(package)
    return package


def run(here, package, *arguments, status=0, command="exec"):
    here.write("P.dtsx", package)
    named = ["P.dtsx"] if command == "exec" else ["/F", "P.dtsx"]
    return here.call(command, *named, *arguments, status=status)


def settings_file(here, name, path, value):
    entry = (
        f'<Configuration Path="{path}"><ConfiguredValue>{value}</ConfiguredValue></Configuration>'
    )
    here.write(name, f"<DTSConfiguration>{entry}</DTSConfiguration>")


def test_the_report_folds_loops_and_says_what_stays_done(here, package):
    loop = for_loop(package, "Loop", "@N = 0", "@N < 3", "@N = @N + 1")
    sql(loop, "Add", package.shop, "INSERT Seen VALUES (6 / (2 - ?))", [(0, "User::N", 3)])
    chain(package, sql(package, "Make", package.shop, "CREATE TABLE Seen (n int)"), loop)
    result = run(here, package, "-o", "out", "--junit", "ci/report.xml", status=1)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[1].endswith("s 3 passes, failed")
    assert lines[2].endswith("s 3 runs, 1 failed")
    assert f"table Shop.dbo.Seen: 2 rows, in {Path('out/tables/Shop.dbo.Seen.csv')}" in lines
    assert "error[sql]: Loop/Add: line 1: Divide by zero" in result.stderr
    suite = ET.parse("ci/report.xml").find("testsuite")
    assert [case.get("name") for case in suite if len(case)] == ["Loop/Add", "the package"]
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")


def test_a_run_that_is_refused_on_the_way_still_reports_and_writes_its_tables(here, package):
    later = sql(package, "Later", package.shop, "").computed("SqlStatementSource", "@Trace")
    make = sql(package, "Make", package.shop, "SELECT 1 AS n INTO Seen")
    chain(package, make, package.assignment("Set", '@Trace = "SELECT * FROM Lost"'), later)
    report = here.json("exec", package, "-o", "out", status=2)
    assert [task["result"] for task in report["tasks"]] == ["success", "success", "stopped"]
    assert "--table Shop.dbo.Lost=INPUT" in report["error"]["hint"]
    assert Path("out/tables/Shop.dbo.Seen.csv").read_text().split() == ["n", "1"]


def test_a_load_that_would_vanish_is_refused(here, package):
    sql(package, "Make", package.shop, "SELECT 1 AS n INTO Seen")
    assert "--database FILE" in run(here, package, status=2).stderr


def test_what_a_function_prints_stays_out_of_the_json(here, package):
    script(package, "Talk")
    here.write("mine.py", "scripts = {'Talk': lambda context: print('hello')}")
    assert here.json("exec", package, "--scripts", "mine.py")["succeeded"]


def test_a_secret_stays_masked_through_a_child_and_a_handler(here, package):
    child = Package(name="Child")
    child.parameter("Word", "")
    given = [(0, "$Package::Word", 130)]
    sql(child, "Convert", server(child), "SELECT CAST(? AS int)", given)
    here.write("Child.dtsx", child)
    package.variable("Password", "hunter2!")
    trace(package.handler("OnError"), "Log", "@[System::ErrorDescription]")
    call(package, "Call", "Child.dtsx", Word="User::Password")
    for form in ("text", "json"):
        said = run(here, package, "--format", form, "--junit", "r.xml", status=1).output
        assert "Conversion failed" in said
        assert "hunter2" not in said + Path("r.xml").read_text()


def test_stubs_run_once_they_are_filled_in(here, package):
    source = "void Main() {\r\n  x(); }\rimport os"
    script(package, "1st: script", source, ReadWriteVariables="User::N")
    flow = package.flow()
    rows = flow.source("Product", package.shop, Id="DT_I4")
    check = flow.component("Check", "ScriptComponentHost", rows)
    check.make(check.output(), "IsValid", "DT_BOOL")
    run(here, package, "--dry-run", "--stubs", "mine.py")
    text = Path("mine.py").read_text()
    for remark in ("context.variables['User::N'], DT_I4", "IsValid  DT_BOOL", "# import os"):
        assert remark in text
    assert list(runpy.run_path("mine.py")["scripts"]) == ["1st: script", "Check"]
    [record] = here.json("exec", package, "--dry-run", "--scripts", "mine.py")
    assert (record["runnable"], [need["kind"] for need in record["needs"]]) == (True, ["table"])
    assert (
        "may contain your edits"
        in run(here, package, "--dry-run", "--stubs=mine.py", status=2).stderr
    )


def loading(here, package):
    here.write("in.csv", "Id,Price\r\n1,2.5\r\n2,3\r\n")
    flow, columns = package.flow(), {"Id": "DT_I4", "Price": "DT_NUMERIC,9,2"}
    one, two = flow.multicast(
        "Both", flow.source("In", package.flat_file("in.csv", columns), **columns)
    )
    table(flow, "Table", one, package.shop, "[dbo].[Price]")
    flow.destination("File", two, package.flat_file("prices.txt", columns, "|"))


@pytest.mark.parametrize(
    ("name", "mark"), [("Price", ","), ("shop.dbo.price", ","), ("Prices.txt", "|")]
)
def test_expect_compares_a_table_or_a_file(here, package, name, mark):
    loading(here, package)
    options = "-o", "out", "--expect", f"{name}=theirs.txt"
    here.write("theirs.txt", "Id,Price\r\n2,3.00\r\n1,2.50\r\n".replace(",", mark))
    assert "matches theirs.txt: 2 rows" in run(here, package, *options).stdout
    here.write("theirs.txt", "Id,Price\r\n2,3.00\r\n1,9.50\r\n".replace(",", mark))
    assert 'Price: expected "9.50", got "2.50"' in run(here, package, *options, status=1).stdout
    run(here, package, *options, "--unchecked", "price")


@pytest.mark.parametrize(
    "options",
    [
        ["--expect", "Prize=in.csv"],
        ["--table", "Prize=in.csv"],
        ["--skip", "Flo"],
        ["--connection", "Shp=sqlite:///a.db"],
        ["--set", r"\Package\None.Disable=1"],
        ["--unchecked", "Id"],
    ],
)
def test_a_name_that_means_nothing_is_refused_before_any_work(here, package, options):
    loading(here, package)
    run(here, package, "-o", "out", *options, status=2)
    assert not Path("out").exists()


def test_a_package_sees_only_the_environment_that_is_passed(here, package, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    configuration(package, 2, "Region", REGION)
    assert here.execute(package).variables["User::Region"] == "saved"
    assert here.json("exec", package, "--env", "REGION")["variables"]["User::Region"] == "north"


def test_a_configuration_beats_set_and_says_so_but_not_var(here, package):
    configuration(package, 5, "Where")
    settings_file(here, "own.dtsConfig", REGION, "configured")
    options = ("--env", r"Where=D:\own.dtsConfig")
    report = here.json("exec", package, *options, "--set", f"{REGION}=set")
    assert report["variables"]["User::Region"] == "configured"
    assert "overrode the value given" in report["notes"][0]
    assert (
        here.json("exec", package, *options, "--var=Region=x")["variables"]["User::Region"] == "x"
    )


def test_a_table_configures_a_connection(here, package):
    configuration(package, 7, '"Shop";"[dbo].[SSIS Configurations]";"Load";')
    other = server(package, "Other")
    sql(package, "Ask", other, "SELECT DB_NAME()", into={"0": "User::Trace"})
    with pytest.raises(UsageError, match="SSIS Configurations"):
        here.execute(package)
    rows = {
        "ConfigurationFilter": ["Load", "Another"],
        "PackagePath": [r"\Package.Connections[Other].Properties[InitialCatalog]"] * 2,
        "ConfiguredValue": ["Live", "Test"],
    }
    done = here.execute(package, tables={"SSIS Configurations": rows})
    assert done.variables["User::Trace"] == "Live"


def test_a_child_is_configured_by_its_callers_variable(here, package):
    child = Package(name="Child")
    child.variable("Region", "")
    configuration(child, 0, "User::Trace", REGION)
    child.assignment("Check", '1 / (@Region == "Set;" ? 1 : 0)')
    here.write("Child.dtsx", child)
    chain(package, trace(package, "Set"), call(package, "Call", "Child.dtsx"))
    assert here.execute(package).succeeded


def test_a_parameter_is_set_by_its_bare_path_and_an_expression_by_none(here, package):
    package.parameter("Year", 2000)
    loop = for_loop(package, "Loop", "", "FALSE", "")
    given = {r"\Package.Variables[$Package::Year]": 2024, rf"\{loop.path}.EvalExpression": "FALSE"}
    assert here.execute(package, set=given).variables["$Package::Year"] == 2024
    with pytest.raises(Error, match="changes an expression of Loop"):
        here.execute(package, set={rf"\{loop.path}.Properties[EvalExpression]": "TRUE"})


def test_checkpoints_must_be_switched_off(here, package):
    package.set(SaveCheckpoints=True)
    assert "--no-checkpoints" in run(here, package, status=2).stderr
    run(here, package, command="dtexec", status=6)
    run(here, package, "/CheckP", "OFF", command="dtexec")


def test_dtexec_takes_a_schedulers_quotes_a_command_file_and_a_profile(here, package):
    sql(package, "Log", package.shop, "SELECT ? AS Region INTO Log", [(0, "User::Region", 130)])
    here.write("job/nightly.toml", 'output = "out"')
    here.write("more.txt", '/CONN "Shop";"Data Source=x;Initial Catalog=Live" /REPORTING N')
    options = "/SET", f'"{REGION}";"a;b"', "/Com", "more.txt", "--profile", "job/nightly.toml"
    assert run(here, package, *options, command="dtexec").output == ""
    assert Path("job/out/tables/Live.dbo.Log.csv").read_text().split() == ["Region", '"a;b"']


@pytest.mark.parametrize(
    ("add", "options", "status"),
    [
        (failing, [], 1),
        (lambda p: for_loop(p, "Loop", "", "TRUE", ""), ["--timeout", "0.01"], 3),
        (lambda p: sql(p, "Save", p.shop, "BACKUP DATABASE a TO DISK = 'a'"), [], 5),
        (lambda p: script(p, "Script"), [], 6),
        (failing, ["/Set", "no semicolon"], 6),
        (failing, ["/SQL", "Load"], 5),
    ],
)
def test_dtexecs_exit_codes(here, package, add, options, status):
    add(package)
    run(here, package, *options, command="dtexec", status=status)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        (r"\Package\A.Properties[Disable]", 0),
        (r"\Package\A.Properties[Description]", 0),
        (r"\Package\A.Properties[Disabled]", 2),
        (r"\Package.Variables[User::N].Properties[Valu]", 2),
    ],
)
def test_a_setting_that_nothing_would_read_is_refused(here, package, path, status):
    trace(package, "A")
    run(here, package, "--set", f"{path}=1", status=status)


@pytest.mark.parametrize(("command", "option"), [("exec", "--config"), ("dtexec", "/Conf")])
def test_a_given_file_may_set_what_only_other_packages_have(here, package, command, option):
    settings_file(here, "All.dtsConfig", r"\Package.Connections[Other].ConnectionString", "x")
    result = run(here, package, option, "All.dtsConfig", command=command)
    assert "which does not exist in the package" in result.stderr


def test_a_connection_with_a_computed_string_takes_its_other_settings(here, package):
    package.shop.computed("ConnectionString", '"Initial Catalog=Shop;Provider=SQLOLEDB"')
    make = sql(package, "Make", package.shop, "SELECT 1 AS n INTO #t")
    chain(package, make, sql(package, "Read", package.shop, "SELECT n FROM #t"))
    run(here, package, "--set", r"\Package.Connections[Shop].RetainSameConnection=True")


@pytest.mark.parametrize("file", ["P.dtsx", "."])
def test_a_report_that_has_no_place_is_refused_before_any_work(here, package, file):
    trace(package, "A")
    assert not run(here, package, "--junit", file, status=2).stdout
    assert "DTS:Executable" in Path("P.dtsx").read_text()


def test_a_stub_does_not_stand_in_for_its_scripts_namesake(here, package):
    script(sequence(package, "Box"), "Log")
    trace(package, "Log")
    run(here, package, "--dry-run", "--stubs", "stubs.py")
    assert list(runpy.run_path("stubs.py")["scripts"]) == ["P.dtsx/Box/Log"]
