"""The System variables that configurations and events set, and sensitive parameters of children."""

import pytest

import ssisexpr

from .builder import Package
from .task_builder import call, failing, trace

TRACE = r"\Package.Variables[User::Trace].Value"


@pytest.fixture
def package():
    package = Package()
    package.variable("Trace", "")
    return package


def test_failed_configurations_names_those_that_were_not_applied(here, package):
    package.set(EnableConfig=True)
    for name, kind, source, target in (
        ("No file", 1, "C:\\Data\\lost.dtsConfig", ""),
        ("Applied", 2, "START", TRACE),
        ("No variable", 2, "LOST", TRACE),
        ("No target", 2, "START", r"\Package.Variables[Lost].Value"),
    ):
        settings = {"ConfigurationString": source, "ConfigurationVariable": target}
        package.node("Configuration", name, ConfigurationType=kind, **settings)
    trace(package, "Show", "@[System::FailedConfigurations]")
    done = here.execute(package, paths={"C:\\Data": "."}, env={"START": ">"})
    assert done.variables["User::Trace"] == ">No file; No variable; No target;"


def test_the_execution_value_of_a_failed_task_is_null(here, package):
    handler = failing(package).handler("OnTaskFailed")
    trace(handler, "Log", '(ISNULL(@[System::ExecutionValue]) ? "NULL" : "a value")')
    assert here.execute(package).variables["User::Trace"] == "NULL;"
    assert "unknown-variable" not in [f.code for f in ssisexpr.check_packages("P.dtsx").findings]


@pytest.mark.parametrize("is_sensitive", [False, True])
def test_a_sensitive_parameter_fills_only_a_sensitive_one(here, package, is_sensitive):
    child = Package()
    child.parameter("Key", "x", Sensitive=is_sensitive)
    here.write("Child.dtsx", child)
    package.parameter("Hidden", "", Sensitive=True)
    call(package, "Call", "Child.dtsx", Key="$Package::Hidden")
    given = "--var", "$Package::Hidden=made-up"
    report = here.json("exec", package, *given, status=0 if is_sensitive else 1)
    assert report["tasks"][0]["result"] == ("success" if is_sensitive else "failure")
    assert "made-up" not in str(report)
