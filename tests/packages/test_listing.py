import csv
import datetime as dt
import io
import zipfile
from decimal import Decimal

import pytest

import ssisexpr
from ssisexpr.packages.dtsx import project as project_module

from .builder import Package


def project_params(**parameters):
    def saved(name, value):
        code = {str: 18, int: 9, bool: 3}[type(value)]
        properties = {"Value": value, "DataType": code, "Sensitive": int(name == "Hidden")}
        inner = "".join(f'<S:Property S:Name="{k}">{v}</S:Property>' for k, v in properties.items())
        return f'<S:Parameter S:Name="{name}"><S:Properties>{inner}</S:Properties></S:Parameter>'

    body = "".join(saved(*pair) for pair in parameters.items())
    return f'<S:Parameters xmlns:S="www.microsoft.com/SqlServer/SSIS">{body}</S:Parameters>'


SHARED_CONNECTION = """<D:ConnectionManager xmlns:D="www.microsoft.com/SqlServer/Dts"
  D:ObjectName="Shop" D:CreationName="OLEDB">
  <D:PropertyExpression D:Name="ServerName">@[$Project::Server]</D:PropertyExpression>
</D:ConnectionManager>"""


def values(records):
    return {record["place"]: record["value"] for record in records}


def test_every_expression_in_force_is_found(here, package):
    package.variable("N", 2)
    package.variable("Twice", 0, "@N * 2")
    package.variable("Unused", 0, "1 / 0", EvaluateAsExpression=False)
    package.connection("Db").computed("ServerName", '"db" + (DT_WSTR,5)@[User::Twice]')
    steps = {"InitExpression": "@N = 0", "EvalExpression": "@N < 3", "AssignExpression": "@N=@N+1"}
    loop = package.task("Loop", "STOCK:FORLOOP", **steps)
    first, second = loop.assignment("Set", "@[User::N] := 7"), loop.task("Sql", Disabled=True)
    second.computed("SqlStatementSource", "@[System::TaskName]")
    loop.constraint(first, second, "@N == 2", 3)
    loop.constraint(second, first, "ignored", 2)
    each = package.task("Each", "STOCK:FOREACHLOOP")
    each.node("ForEachEnumerator", "{0}").computed("Directory", '"C:\\\\in"')
    package.handler("OnError").task("Mail").computed("Subject", "@[System::ErrorDescription]")
    flow = package.flow().computed("[In].[SqlCommand]", '"select 1"')
    rows = flow.source("In", Name="DT_STR,9,1252")
    flow.split(
        "Split", flow.derive("D", rows, Name="UPPER({Name})", One=("1", "DT_I2")), A="{One}>0"
    )

    found = here.json("list", package)
    assert {r["place"]: (r["kind"], r["type"], r["value"]) for r in found} == {
        "User::Twice": ("variable", "DT_I4", 4),
        "Connections/Db/ServerName": ("property", "DT_WSTR,7", "db4"),
        "Loop/InitExpression": ("for-loop-assignment", "DT_I4", 0),
        "Loop/EvalExpression": ("for-loop-test", "DT_BOOL", True),
        "Loop/AssignExpression": ("for-loop-assignment", "DT_I4", 3),
        "Loop/Set": ("expression-task", "DT_I4", 7),
        "Loop/Sql/SqlStatementSource": ("property", "DT_WSTR,3", "Sql"),
        "Loop/Set -> Sql": ("precedence-constraint", "DT_BOOL", True),
        "Each/Enumerator/Directory": ("property", "DT_WSTR,5", "C:\\in"),
        "OnError/Mail/Subject": ("property", "DT_WSTR,0", None),
        "Flow/[In].[SqlCommand]": ("property", "DT_WSTR,8", "select 1"),
        "Flow/D/Name": ("derived-column", "DT_STR,9,1252", None),
        "Flow/D/One": ("derived-column", "DT_I2", 1),
        "Flow/Split/A": ("conditional-split", "DT_BOOL", None),
    }
    lines = (here.folder / "P.dtsx").read_text().splitlines()
    for record in found:
        escaped = record["expression"].replace("<", "&lt;").replace(">", "&gt;")
        assert escaped in lines[record["line"] - 1]
    assert [r["place"] for r in found if r["disabled"]] == ["Loop/Sql/SqlStatementSource"]


def test_an_attribute_on_a_line_of_its_own_is_located(here):
    package = Package()
    package.variable("A", 0, "1 + 1")
    path = here.write("P.dtsx", package)
    text = path.read_text().replace(" DTS:Expression=", "\n\n DTS:Expression=")
    (record,) = here.json("list", here.write("P.dtsx", text))
    assert "1 + 1" in text.splitlines()[record["line"] - 1]


def test_columns_are_bound_by_lineage_not_by_the_friendly_text(here, package):
    flow = package.flow()
    rows = flow.convert("Convert", flow.source("In", City="DT_WSTR,9"), City=("City", "DT_I4"))
    flow.derive("D", rows, Both=("LEN({City}) + {Convert.City}", "DT_I4"))
    listed = ssisexpr.load_package(here.write("P.dtsx", package)).expression("D/Both")
    assert listed.text == "LEN(City) + [Convert.City]"
    assert listed.columns == ("In.City", "Convert.City")
    assert listed({"In.City": "123", "Convert.City": 123}) == 126


def test_a_column_whose_name_has_brackets_can_be_read(here, package):
    flow = package.flow()
    flow.derive("D", flow.source("In", **{"Size [cm]": "DT_I4"}), X=("{Size [cm]} * 2", "DT_I4"))
    listed = ssisexpr.load_package(here.write("P.dtsx", package)).expression("X")
    assert listed({listed.columns[0]: 4}) == 8


def test_a_place_must_name_one_expression(here):
    package = Package()
    for name in ("A", "B"):
        package.task(name).computed("Name", '"x"')
    loaded = ssisexpr.load_package(here.write("P.dtsx", package))
    assert loaded.expression("B/Name")() == "x"
    with pytest.raises(ssisexpr.Error, match=r"(?s)2 expressions.*A/Name or B/Name"):
        loaded.expression("Name")
    with pytest.raises(ssisexpr.Error, match="no expressions"):
        loaded.expression("C/Name")


def test_the_innermost_variable_wins(here, package):
    package.variable("X", "outer")
    package.variable("Echo", "", "@X")
    inner = package.task("Inner", "STOCK:SEQUENCE")
    inner.variable("X", "inner")
    inner.task("Task").computed("Name", '@[User::X] + "," + @[User::Echo]')
    assert values(here.json("list", package))["Inner/Task/Name"] == "inner,outer"


@pytest.mark.parametrize(
    ("code", "saved", "value"),
    [
        (11, "-1", True),
        (5, "0.", 0.0),
        (14, "1.50", Decimal("1.50")),
        (20, "5000000000", 5_000_000_000),
        (7, "2/28/2014 12:29:00 PM", dt.datetime(2014, 2, 28, 12, 29)),
        (7, "1/2/2023", dt.datetime(2023, 1, 2)),
        (7, "12:00:00 AM", dt.datetime(1899, 12, 30)),
    ],
)
def test_saved_values_do_not_follow_the_locale(here, code, saved, value):
    package = Package(LocaleID=1031)
    package.variable("V", saved, code=code)
    package.computed("Name", "@V")
    assert ssisexpr.load_package(here.write("P.dtsx", package)).expression("Name")() == value


def test_the_locale_is_inherited_and_can_be_replaced(here, package):
    package.set(LocaleID=1055)
    package.task("Inherits", LocaleID=-1).computed("A", "(DT_WSTR,9)1.5")
    package.task("Own", LocaleID=1033).computed("A", "(DT_WSTR,9)1.5")
    assert list(values(here.json("list", package)).values()) == ["1,5", "1.5"]
    assert list(values(here.json("list", package, "--locale=de-DE")).values()) == ["1,5", "1,5"]


def test_a_long_chain_of_variables_needs_no_recursion(here):
    package = Package()
    for number in range(1200):
        package.variable(f"V{number}", 0, f"@V{number + 1} + 1")
    package.variable("V1200", 0)
    assert ssisexpr.load_package(here.write("P.dtsx", package)).expression("V0")() == 1200


def test_overrides_take_the_type_of_their_variable(here):
    package = Package()
    package.parameter("Size", 1)
    package.variable("Code", "x")
    package.variable("Day", "", "(DT_WSTR,10)(DT_DBDATE)@[System::StartTime]")
    package.computed("A", "@Code + (DT_WSTR,9)(@[$Package::Size] * 2) + @Day")
    given = ["--var=$Package::Size=21", "--var=Code=007", "--now=2024-02-29T10:00"]
    assert values(here.json("list", package, *given))["A"] == "007422024-02-29"
    here.write("v.json", '{"User::Code": "j", "$Package::Size": 3, "Day": "!"}')
    assert values(here.json("list", package, "--var-file=v.json"))["A"] == "j6!"
    here.write("v.env", "# test\r\nUser::Code=e=1\r\nDay=\r\n", "utf-16")
    assert values(here.json("list", package, "--var-file=v.env", "--var=Size=2"))["A"] == "e=14"
    assert (
        "did you mean User::Code"
        in here.call("list", "P.dtsx", "--var=User::Cod=1", status=2).stderr
    )
    assert "is DT_I4" in here.call("list", "P.dtsx", "--var=Size=1.5", status=2).stderr


def test_a_project_is_the_same_in_a_folder_and_in_an_archive(here):
    package = Package()
    package.computed("A", "@[$Project::Flag] ? @[$Project::Count] + 1 : 0")
    files = {
        "My One.dtsx": here.write("src/My One.dtsx", package),
        "Two.dtsx": here.write("src/Two.dtsx", package),
        "Project.params": here.write(
            "src/Project.params", project_params(Flag=True, Count=4, Server="s")
        ),
        "Shop.conmgr": here.write("src/Shop.conmgr", SHARED_CONNECTION),
    }
    with zipfile.ZipFile("All.ispac", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, path in files.items():
            archive.write(path, name.replace(" ", "%20"))
    for path in ("src", "All.ispac"):
        assert [record["value"] for record in here.json("list", path)] == [5, "s", 5]
    assert ssisexpr.load_package("All.ispac#My One.dtsx").expression("A")() == 5
    with pytest.raises(ssisexpr.Error, match="holds 2 packages"):
        ssisexpr.load_package("All.ispac")


def test_text_and_csv_show_the_same_expression(here):
    package = Package()
    package.variable("N", 2)
    package.computed("A", '"a,\\x001b" +\n(DT_WSTR,1)@N')
    here.write("P.dtsx", package)
    text = here.call("list", "P.dtsx").stdout
    assert "reads User::N" in text
    assert '= "a,\\x1b2"' in text
    (row,) = csv.DictReader(io.StringIO(here.call("list", "P.dtsx", "--format=csv").stdout))
    assert (row["place"], row["variables"], row["value"]) == ("A", "User::N", "a,\x1b2")


ROOT = '<D:Executable xmlns:D="www.microsoft.com/SqlServer/Dts"'
BAD_FILES = {
    "has a DTD": '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>',
    "is cut off": ROOT + "><D:Variables",
    "is empty": "",
    "not well-formed": "PK\x03\x04",
    "its root is <html>": "<html/>",
    "with a password": '<EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#" Salt="1"/>',
    "Windows account": ROOT + ' Encrypted="1">AQAAANCM</D:Executable>',
    "1,000 levels": "<a>" * 5000,
    "encoding": '<?xml version="1.0" encoding="nonesuch"?><a/>',
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_and_does_not_stop_the_rest(here, cause):
    here.write("all/a bad.dtsx", BAD_FILES[cause])
    here.write("all/good.dtsx", Package().computed("A", "1 + 1"))
    listed = here.call("list", "all", status=1)
    assert "1 + 1" in listed.stdout
    for text in (listed.stderr, here.call("check", "all", status=1).stdout):
        assert "a bad.dtsx" in text
        assert cause in text


def test_files_past_the_limits_are_refused_unread(here, monkeypatch):
    with open("big.dtsx", "wb") as file:
        file.truncate(257 << 20)
    assert "larger than 256 MiB" in here.call("list", "big.dtsx", status=1).stderr
    monkeypatch.setattr(project_module, "MAX_ARCHIVE_BYTES", 1 << 20)
    with zipfile.ZipFile("bomb.ispac", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("P.dtsx", bytes(2 << 20))
    assert "unpacks to more than" in here.call("list", "bomb.ispac", status=1).stderr


@pytest.mark.parametrize(
    ("path", "cause"), [("none.dtsx", "No such file"), ("cut.ispac", "zip"), ("empty", "holds no")]
)
def test_a_path_with_no_package_says_so(here, path, cause):
    here.write("cut.ispac", "PK")
    here.write("empty/readme.txt", "")
    assert cause in here.call("list", path, status=1).stderr


def test_tasks_can_nest_as_deep_as_the_limit_allows(here):
    nested = "<D:Executable>" * 990 + '<D:PropertyExpression D:Name="A">1</D:PropertyExpression>'
    path = here.write("P.dtsx", f"{ROOT}>{nested}" + "</D:Executable>" * 991)
    assert [record["value"] for record in here.json("list", path)] == [1]


def test_columns_are_named_where_no_friendly_text_was_saved(here, package):
    flow = package.flow()
    rows = flow.derive("D", flow.source("In", Age="DT_I4"), Next=("ABS({Age}) + 1", "DT_I4"))
    rows.element.find(".//property[@name='FriendlyExpression']").text = ""
    assert here.json("list", package)[0]["expression"] == "ABS(Age) + 1"
