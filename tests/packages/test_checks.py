import json

import pytest

from ssisexpr.packages.variables import analyser as analysis

from .builder import Package
from .test_listing import project_params


def found(here, package, *arguments, status=0):
    findings = here.json("check", package, *arguments, status=status)
    return [(each["severity"], each["code"], each["place"]) for each in findings]


def test_compile_errors_are_located(here, package):
    package.variable("Limit", 1)
    package.variable("V", 0, "@[User::Limt] + 1")
    flow = package.flow()
    rows = flow.source("In", Id="DT_I4")
    flow.split("S", flow.derive("D", rows, Label=('"No " + {Id}', "DT_WSTR,20")), A="{Id} + 1")
    assert found(here, package, status=1) == [
        ("error", "unknown-variable", "User::V"),
        ("error", "operand-types", "Flow/D/Label"),
        ("error", "condition-type", "Flow/S/A"),
    ]
    text = here.call("check", "P.dtsx", status=1).stdout
    assert "User::Limit" in text
    assert '"No " + Id' in text
    sarif = json.loads(here.call("check", "P.dtsx", "--format=sarif", status=1).stdout)
    result = sarif["runs"][0]["results"][1]
    line = result["locations"][0]["physicalLocation"]["region"]["startLine"]
    assert (result["ruleId"], result["level"]) == ("operand-types", "error")
    assert '"No " + Id' in (here.folder / "P.dtsx").read_text().splitlines()[line - 1]


def test_risks_are_warnings(here, package):
    flow = package.flow()
    rows = flow.source("In", Name="DT_WSTR,20")
    flow.split("S", flow.derive("D", rows, Name='{Name} + "!"'), A='{Name} == "x"')
    assert [(severity, place) for severity, _, place in found(here, package)] == [
        ("warning", "Flow/D/Name"),
        ("warning", "Flow/S/A"),
    ]


def test_a_cycle_is_one_error(here, package):
    for name, other in ("AB", "BC", "CA"):
        package.variable(name, 0, f"@{other} + 1")
    package.computed("Name", "@A")
    (finding,) = here.json("check", package, status=1)
    assert finding["code"] == "variable-cycle"
    assert "User::A -> User::B -> User::C -> User::A" in finding["message"]
    assert found(here, package, "--var=B=1") == []


def test_ssis_accepts_a_variable_that_reads_or_sets_itself(here):
    package = Package()
    package.variable("Sets", 1, "@[User::Sets] = @[User::Sets] + 1")
    package.variable("Reads", 1, "@[User::Reads] + 1")
    assert found(here, package) == [("warning", "reads-itself", "User::Reads")]


def test_results_must_fit_where_they_are_stored(here):
    package = Package()
    package.parameter("P", 1)
    package.variable("Text", "abc")
    package.variable("Number", 0, "@Text")
    package.variable("Small", 0, "100000", code=2)
    package.variable("Fits", "", "GETDATE()")
    package.variable("Rows", "", code=13)
    package.assignment("Missing", "@Nope = 1")
    package.assignment("Fixed", "@[$Package::P] = 1")
    package.computed("Object", "@Rows")
    flow = package.flow()
    flow.derive("D", flow.source("In", Id="DT_GUID"), N=("{Id}", "DT_I4"))
    assert {
        place: (severity, code) for severity, code, place in found(here, package, status=1)
    } == {
        "User::Number": ("error", "cast-failed"),
        "User::Small": ("error", "cast-overflow"),
        "Missing": ("error", "unknown-variable"),
        "Fixed": ("error", "read-only-variable"),
        "Object": ("error", "variable-type"),
        "Flow/D/N": ("error", "result-type"),
    }


def test_a_failure_that_running_could_fix_is_a_warning(here, package):
    package.variable("File", "")
    package.each_file("Loop", "*.csv", "User::File")
    package.variable("Stem", "", "LEFT(@File, LEN(@File) - 4)")
    package.variable("Year", 0, "@File")
    assert [severity for severity, *_ in found(here, package)] == ["warning", "warning"]


def test_ssis_does_not_validate_a_disabled_task(here, package):
    package.task("Old", "STOCK:SEQUENCE", Disabled=True).task("Inner").computed("A", "@Gone")
    assert found(here, package) == [("warning", "unknown-variable", "Old/Inner/A")]


def test_a_missing_project_hides_only_what_depends_on_it(here):
    package = Package()
    package.computed("Any", '@[$Project::On] && @[$Project::Name] + "x" == ""')
    assert found(here, package) == [("warning", "unknown-value", "Any")] * 2
    assert found(here, package, "--var=$Project::On:DT_BOOL=true", "--var=$Project::Name=n") == []
    assert len(found(here, package, "--var=$Project::Name=n")) == 1
    package.computed("Broken", "LEEN(@[$Project::Name])")
    assert ("error", "unknown-function", "Broken") in found(here, package, status=1)
    here.write("Project.params", project_params(Name="n"))
    assert ("error", "unknown-variable", "Any") in found(here, package, status=1)


def test_an_encrypted_value_is_a_warning(here):
    package = Package()
    value = package.parameter("Word", "AQAAANCMnd8BFdERjHoAwE", Sensitive=True)
    value.attrib |= {"Sensitive": "1", "Encrypted": "1"}
    package.computed("A", "@[$Package::Word]")
    assert found(here, package) == [("warning", "unknown-value", "A")]
    assert not here.json("list", package)[0]["has_value"]


def test_an_unknown_locale_matters_only_where_a_value_depends_on_it(here):
    package = Package(LocaleID=999)
    package.computed("Whole", "(DT_WSTR,9)15").computed("Fraction", "(DT_WSTR,9)1.5")
    assert found(here, package) == [("warning", "unknown-value", "Fraction")]
    assert [record["value"] for record in here.json("list", package)] == ["15", None]


def test_a_column_that_is_gone_is_an_error(here):
    package = Package()
    flow = package.flow()
    flow.derive("D", flow.source("In", Id="DT_I4"), N=("{Id} + 1", "DT_I4"))
    text = here.write("P.dtsx", package).read_text()
    text = text.replace("Columns[Id]} + 1", "Columns[Old]:invalid} + 1")
    assert found(here, here.write("P.dtsx", text), status=1)[0][1] == "unknown-lineage-id"
    flow.pipeline.remove(flow.pipeline.find("paths"))
    assert found(here, package, status=1) == [("error", "broken-reference", "Flow/D/N")]


def test_a_disposition_answers_its_warning(here, package):
    flow = package.flow()
    rows = flow.derive("D", flow.source("In", Name="DT_WSTR,20"), "ignore", Name='{Name} + "!"')
    flow.split("S", rows, "redirect", A='{Name} == "x"')
    assert found(here, package) == []


def test_values_that_double_and_double_are_stopped(here, monkeypatch):
    monkeypatch.setattr(analysis, "MAX_PACKAGE_VALUE_CHARACTERS", 10_000)
    package = Package()
    package.variable("V0", "x" * 1000)
    for number in range(1, 60):
        package.variable(f"V{number}", "", f"@V{number - 1} + @V{number - 1}")
    assert ("warning", "values-too-large", "User::V3") in found(here, package)


SECRET = "Tr0ub4dor"


@pytest.mark.parametrize(
    "expression",
    [
        f'"Server=x;Password={SECRET};User=y"',
        f'"Server=x;Pwd=" + "{SECRET}"',
        f'"sftp://me:{SECRET}@host/x"',
        f'"sqlcmd -U me -P {SECRET}"',
        f'"{{\\"api_key\\": \\"{SECRET}\\"}}"',
        f'"https://x/y?sig={SECRET}"',
        '"a" + @[$Project::Hidden]',
        "UPPER(@[$Project::Hidden])",
        "SUBSTRING(@DbPassword, 2, 7)",
        "REVERSE(REVERSE(@Indirect))",
        "RIGHT(@Connection, 8)",
        "(DT_I4)@DbPassword",
        "(DT_WSTR,3)@Indirect",
        f'"Password={SECRET}" + 1',
        f'"Password={SECRET};" + (DT_WSTR,2)"long"',
    ],
)
def test_secrets_are_masked_in_every_output(here, expression):
    package = Package()
    if "@" in expression.replace("@host", ""):
        here.write("Project.params", project_params(Hidden=SECRET))
        package.variable("DbPassword", "", f'"{SECRET}"')
        package.variable("Indirect", "", '"x" + @DbPassword')
        package.variable("Connection", f"Server=x;Password={SECRET}")
    flow = package.flow().computed("[In].[SqlCommand]", expression)
    flow.destination("Out", flow.source("In", settings={"AccessMode": 2}, Id="DT_I4"))
    here.write("P.dtsx", package)
    calls = [("list", "--format", form) for form in ("text", "json", "csv")]
    calls += [("check", "--format", form) for form in ("text", "json", "sarif")]
    calls += [("run", "--dry-run"), ("run", "--dry-run", "--format=json")]
    for call in calls:
        output = here.call(*call, "P.dtsx", status=None).output
        assert "Flow" in output or call[0] == "check"
        assert SECRET[2:-1].lower() not in output.lower()


def test_masking_leaves_the_rest_readable(here):
    package = Package()
    package.variable("DateKey", "20240131")
    package.variable("Password", SECRET)
    package.computed("A", '"Server=x;Password=" + @Password + ";Key=" + @DateKey')
    (record,) = here.json("list", package)
    assert record["expression"] == '"Server=x;Password=" + @Password + ";Key=" + @DateKey'
    assert record["value"] == "Server=x;Password=***;Key=20240131"


def test_a_sensitive_number_is_masked(here):
    package = Package()
    package.parameter("Pin", 48151, Sensitive=True)
    package.computed("A", "@[$Package::Pin] + 1").computed("B", '"p" + (DT_WSTR,9)@[$Package::Pin]')
    assert [record["value"] for record in here.json("list", package)] == ["***", "***"]


def test_a_short_key_is_masked(here):
    package = Package()
    package.parameter("AzureKey", "k3y!abcd")
    package.variable("SortKey", "LastName")
    package.computed("A", '@[$Package::AzureKey] + " " + @SortKey')
    assert here.json("list", package)[0]["value"] == "*** LastName"
