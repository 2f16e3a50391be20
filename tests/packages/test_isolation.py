"""What goes wrong with one package of a folder ends no command for the others."""

import json
import zipfile

import pytest

import ssisexpr
from ssisexpr.analysis.lineage import building, tracing
from ssisexpr.packages.dataflow import plan
from ssisexpr.packages.dtsx import project
from ssisexpr.packages.variables import loaded_package as loaded

from .builder import Package
from .task_builder import server, sql, table

COMMANDS = [
    "check",
    "describe",
    "describe --format json",
    "describe --format html",
    "lineage",
    "run --dry-run",
    "exec --dry-run",
    "exec --dry-run --format json",
]


def loading(name, database="Shop"):
    package = Package(name=name)
    package.variable(name, 0, "1 + 1")
    shop, flow = server(package, database), package.flow(name)
    query = {"AccessMode": 2, "SqlCommand": f"SELECT Id FROM {name}_in"}
    table(flow, "Write", flow.source("Read", shop, settings=query, Id="DT_I4"), shop, name)
    sql(package, "Copy", shop, f"INSERT {name}_copy (Id) SELECT Id FROM {name}")
    return package


@pytest.fixture(autouse=True)
def jobs(here):
    for name in ("Early", "Faulty", "Later"):
        here.write(f"jobs/{name}.dtsx", loading(name))


@pytest.fixture
def break_in(monkeypatch):
    """Makes a function raise what nothing expects, when it is given the faulty package."""

    def patch(module, name):
        real = getattr(module, name)

        def faulty(*arguments):
            if "Faulty" in repr(arguments):
                raise KeyError("Password=Swordfish")
            return real(*arguments)

        monkeypatch.setattr(module, name, faulty)

    return patch


def assert_isolated(result):
    assert "error[internal-error]" in result.output
    assert "Faulty.dtsx met an internal error: KeyError in ssisexpr/" in result.output
    assert "Swordfish" not in result.output


@pytest.mark.parametrize("command", ["list", *COMMANDS])
def test_a_fault_in_loading(here, break_in, command):
    break_in(loaded, "read_package")
    result = here.call(*command.split(), "jobs", status=1)
    assert_isolated(result)
    assert "in 2 packages" in result.stderr or (
        "Early" in result.stdout and "Later" in result.stdout
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_a_fault_in_analysing(here, break_in, command):
    break_in(plan, "Plan")
    result = here.call(*command.split(), "jobs", status=1)
    assert_isolated(result)
    assert "in 2 packages" in result.stderr or (
        "Early" in result.stdout and "Later" in result.stdout
    )


@pytest.mark.parametrize(("module", "name"), [(building, "FlowTracer"), (tracing, "follow")])
def test_a_package_that_fails_halfway_leaves_nothing_of_itself(break_in, module, name):
    without = ssisexpr.trace_lineage("jobs", exclude=["Faulty.dtsx"]).columns()
    break_in(module, name)
    lineage = ssisexpr.trace_lineage("jobs")
    assert lineage.columns() == without
    for result in (lineage, ssisexpr.describe_packages("jobs"), ssisexpr.draw_packages("jobs")):
        [left_out] = result.unreadable
        assert left_out.file.endswith("Faulty.dtsx")
        assert isinstance(left_out.error.__cause__, KeyError)


def test_a_fault_in_opening_an_archive(here, break_in):
    zipfile.ZipFile("jobs/Faulty.ispac", "w").close()
    break_in(project, "Archive")
    report = ssisexpr.check_packages("jobs")
    assert (report.packages, report.passed) == (3, False)
    assert [finding.code for finding in report.findings] == ["internal-error"]


def test_a_fault_in_a_diff(here, break_in):
    for name in ("Early", "Faulty", "Later"):
        here.write(f"new/{name}.dtsx", loading(name, "Other"))
    break_in(loaded, "read_package")
    result = here.call("diff", "jobs", "new", "--format", "json", status=1)
    assert_isolated(result)
    changes = json.loads(result.stdout)
    assert {change["file"] for change in changes} == {"Early.dtsx", "Faulty.dtsx", "Later.dtsx"}


def test_a_script_that_fails_for_one_package_does_not_end_a_dry_run(here):
    here.write("other/Faulty.dtsx", loading("Faulty", "Other"))
    here.write("schema.sql", "USE Shop")
    records = here.json("exec", "other", "jobs", "--dry-run", "--init", "schema.sql", status=1)
    assert [record["runnable"] for record in records] == [False, True, True, True]


@pytest.mark.parametrize("option", ["--var=Lost=1", "--var=Early=x", r"--set=\Package.Lost=1"])
def test_a_call_that_is_wrong_still_ends_the_command(here, option):
    here.call("exec", "jobs", "--dry-run", option, status=2)
