import json
import re

import pytest

import ssisexpr

from ..builder import Package, child
from ..loads import shop
from ..task_builder import sql
from ..test_listing import project_params
from .projects import SECRET, database, orders, shuffled, with_new_ids, with_secrets

ORDERS = r"""Package "Load"
  locale: 1033
  reads Shop.dbo.Items
  reads orders.csv
  writes Shop.dbo.Sales
  Variable User::Least (DT_I4): 5
  Connection "Shop" (OLEDB)
    ConnectionString: Data Source=here;Initial Catalog=Shop;Provider=SQLNCLI11.1;
"""


def described(here, package, *arguments):
    return here.call("describe", here.write("P.dtsx", package), *arguments).stdout


def test_tasks_and_components_stand_in_order_with_their_settings(here, package):
    text = described(here, orders(package.old))
    assert text.startswith(ORDERS)
    wanted = [
        'Execute SQL Task "Empty"',
        "SQL: TRUNCATE TABLE dbo.Sales",
        'Data Flow Task "Fill"',
        'after "Empty" succeeds, if @Least > 0',
        "table: dbo.Items",
        r"file: C:\Data\orders.csv",
        'Merge Join "Orders"',
        'from "Read", as "Left"',
        "join type: inner",
        "keys: Item = Id",
        "on truncation: fail",
        "column Total (DT_I4) = Qty * Price",
        "writes Amount (DT_I4) ← Total",
    ]
    lines = iter(line.strip() for line in text.splitlines())
    assert [line for line in wanted if line not in lines] == []


def test_the_text_depends_on_no_id_order_file_name_or_clock(here):
    def made(first):
        package = orders(first=first)
        name = '"C:\\\\" + (DT_WSTR,30)GETDATE() + @[System::ExecutionInstanceGUID]'
        package.connection("Log", "x", "FILE").computed("ConnectionString", name)
        return package

    text = described(here, made(1))
    assert here.call("describe", here.write("b/Other.dtsx", shuffled(made(500)))).stdout == text
    assert not re.search("[0-9A-F]{8}-", text)


def test_alone_gives_a_copy_the_text_of_its_original(here):
    package = Package()
    package.sql("Q", "", database(package)).computed("SqlStatementSource", "@[$Project::Sql]")
    here.write("Project.params", project_params(Sql="DELETE T"))
    assert "writes Shop.dbo.T" in described(here, package)
    copy = here.call("describe", "--alone", here.write("tmp/x_P.dtsx", package)).stdout
    assert described(here, package, "--alone") == copy


def test_loops_handlers_and_calls(here):
    package = Package(name="Master")
    package.variable("File", "")
    package.each_file("Each", "*.csv", "User::File").call("Child", "load.dtsx", Path="User::File")
    package.handler("OnError").sql("Log", "EXEC dbo.Log", database(package))
    here.write("Master.dtsx", package)
    here.write("Load.dtsx", orders())
    here.write("Broken.dtsx", "<")
    found = here.json("describe", ".", status=1)
    master = found["packages"][1]
    assert [(t["place"], t["kind"]) for t in master["tasks"]] == [
        ("Each", "Foreach Loop"),
        ("Each/Child", "Execute Package Task"),
        ("OnError", "Event Handler"),
        ("OnError/Log", "Execute SQL Task"),
    ]
    assert master["tasks"][0]["settings"]["pattern"] == "*.csv"
    assert master["calls"][0]["file"] == "Load.dtsx"
    assert master["not_followed"] == ["the procedure dbo.Log"]
    assert [each["file"] for each in found["unreadable"]] == ["Broken.dtsx"]
    assert ssisexpr.describe_packages(".").to_json() == found


def test_a_component_that_cannot_be_read_or_reached_says_so(here):
    package = Package()
    flow = package.flow()
    rows = flow.source("In", by=["Id"], Id="DT_I4")
    flow.join("Join", *flow.multicast("Two", rows), 7, Id=(0, "Id"))
    flow.component("Loose", "Multicast", rows)
    flow.pipeline.find("paths")[-1].clear()
    components = {
        c["name"]: c
        for c in here.json("describe", package)["packages"][0]["tasks"][0]["components"]
    }
    assert components["Join"]["problems"] == ["it has JoinType 7"]
    assert components["Join"]["settings"]["JoinType"] == "7"
    assert components["Loose"]["problems"] == ["no path leads to it from a source"]


def test_deep_nesting(here):
    text = '<D:Executable xmlns:D="www.microsoft.com/SqlServer/Dts" D:ObjectName="P">'
    text += '<D:Executable D:ExecutableType="STOCK:SEQUENCE" D:ObjectName="S">' * 350
    here.write("P.dtsx", text + "</D:Executable>" * 351)
    here.write("Q.dtsx", (text + "</D:Executable>" * 351).replace('"P"', '"Q"'))
    assert here.call("describe", "P.dtsx").stdout.count('"S"') == 350
    here.call("describe", "P.dtsx", "--format=html")
    assert len(here.json("diff", "P.dtsx", "Q.dtsx", status=1)) == 1


def test_a_package_is_never_overwritten(here):
    before = here.write("P.dtsx", orders()).read_bytes()
    here.call("describe", "P.dtsx", "-o", "P.dtsx", status=2)
    here.call("describe", "P.dtsx", "--format=json", "-o", "p.json")
    assert (here.folder / "P.dtsx").read_bytes() == before
    assert json.loads((here.folder / "p.json").read_text())["packages"][0]["name"] == "Load"


@pytest.mark.parametrize(
    "call",
    [
        *(f"describe P.dtsx --format={form}" for form in ("text", "json", "html")),
        *(f"lineage P.dtsx --column=Out.Url --format={form}" for form in ("text", "openlineage")),
        "lineage P.dtsx --impact=U.b",
        *(f"diff P.dtsx {other}.dtsx --format=json" for other in ("Other", "Empty")),
        "diff Empty.dtsx P.dtsx",
    ],
)
def test_secrets_are_masked_unless_revealed(here, call):
    here.write("P.dtsx", with_secrets())
    here.write("Other.dtsx", with_secrets("C0rrect"))
    here.write("Empty.dtsx", Package())
    assert not re.search(f"{SECRET}|C0rrect", here.call(*call.split(), status=None).output, re.I)
    assert SECRET in here.call(*call.split(), "--reveal", status=None).output


@pytest.mark.parametrize("call", ["list", "check", "describe", "describe --format=html"])
def test_a_known_secret_is_masked_in_refusals_and_names(here, call):
    package = Package()
    package.variable("Password", "Zq7plover")
    flow = package.flow()
    rest = flow.split("Sift", flow.source("In", Id="DT_I4"), default="Zq7plover", Big="Id > 1")
    counted = flow.passing("Count", "RowCount", rest, VariableName="Zq7plover")
    flow.destination("Out", counted)
    package.task("Zq7plover", "STOCK:SEQUENCE").computed("Name", "1 +")
    arguments = [*call.split(), here.write("P.dtsx", package)]
    assert "Zq7plover" not in here.call(*arguments, status=None).output
    assert "Zq7plover" in here.call(*arguments, "--reveal", status=None).output


def test_what_one_package_shows_to_be_secret_is_masked_for_the_project(here):
    for folder, secret in (("old", SECRET), ("new", "C0rrect")):
        here.write(f"{folder}/Project.params", project_params(Word=secret))
        here.write(f"{folder}/A.dtsx", Package())
        here.write(f"{folder}/B.dtsx", Package().computed("Name", '"Pwd=" + @[$Project::Word]'))
        here.write(f"{folder}/C.dtsx", Package())
    assert "$Project::Word (DT_WSTR): ***" in here.call("describe", "old").stdout
    assert "value changed (a secret)" in here.call("diff", "old", "new", status=1).stdout


def test_real_packages_keep_their_text_under_new_ids(here, outside):
    for name in ("crime-statistics/MasterPackage", "orders/DataTransformations"):
        saved = (outside / "packages" / f"{name}.dtsx").read_text("utf-8")
        texts = {described(here, text) for text in (saved, with_new_ids(saved))}
        assert len(texts) == 1


def test_bindings_that_share_a_name_are_all_shown(here):
    package = shop()
    for name in "ABC":
        package.variable(name, "")
    given = [("NewParameterName", f"User::{name}", 130) for name in "ABC"]
    task = sql(package, "Audit", package.shop, "SELECT ?, ?, ?", given, {"0": "User::A"})
    task.data[1].set("ParameterSize", "20")
    child(task.data, "ResultBinding", ResultName="0", DtsVariableName="User::B")
    [task] = here.json("describe", package)["packages"][0]["tasks"]
    assert task["settings"] == {
        "connection": "Shop",
        "parameter 0": "User::A",
        "parameter 1": "User::B, size 20",
        "parameter 2": "User::C",
        "result": "the first row",
        "result 0": "to User::A",
        "result 0 (2)": "to User::B",
    }
