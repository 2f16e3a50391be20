"""A project never gives a reader other rows than SSIS would without saying so."""

from itertools import pairwise
from xml.etree.ElementTree import SubElement

import duckdb
import pytest
import yaml
from click.testing import CliRunner

import ssisexpr
from ssisexpr.cli import main

from .test_dbt import SECRET, SHOP, Folder, declared, rows_of, text_of


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "Shop")


def query(sql):
    return {"AccessMode": 2, "SqlCommand": sql}


def chain(package, *tasks):
    for before, after in pairwise(tasks):
        package.constraint(before, after)


def stamped(package, expression, of="DT_I4"):
    flow = package.flow("Out")
    rows = flow.source("Rows", package.shop, Id="DT_I4")
    flow.destination("Out", flow.derive("D", rows, R=(expression, of)), package.shop)
    return flow


def said(project, model):
    return " ".join(text_of(project, model).replace("--", "").split())


def needs(project):
    return {each.place: each.need for each in project.left}


def plain(folder, name="P", dialect="duckdb", flow="Out"):
    folder.translate()
    return ssisexpr.translate_flow(
        ssisexpr.load_package(folder.path / f"{name}.dtsx"), dialect, flow
    )


@pytest.mark.parametrize(
    ("sql", "does"),
    [
        ("TRUNCATE TABLE Stage", "empties"),
        ("IF OBJECT_ID('Stage') IS NOT NULL DELETE FROM dbo.Stage", "empties"),
        ("IF DAY(GETDATE()) = 1 TRUNCATE TABLE Stage", "may empty"),
        ("DELETE Stage WHERE Id = 1", "deletes from"),
        ("DELETE Stage WHERE Id = 1; TRUNCATE TABLE Old.dbo.Stage", "deletes from"),
        ("SET ROWCOUNT 1 DELETE Stage", "deletes from"),
        ("MERGE Stage t USING Bad s ON t.Id = s.Id WHEN MATCHED THEN DELETE;", "deletes from"),
        ("INSERT Stage DEFAULT VALUES", "changes"),
    ],
)
def test_sql_between_two_loads_gives_the_reader_a_source(folder, sql, does):
    package = folder.package()
    first, second = folder.copy("P", "Aa", "Stage"), folder.copy("P", "Bb", "Stage")
    between = package.sql("X", sql, package.shop)
    chain(package, first, between, second, folder.copy("P", "Stage", "Out"))
    project = folder.translate()
    assert "from a source, since" in said(project, "out")
    assert [(f" {does} Shop" in e.reason, e.need) for e in project.left] == [(True, "a task")]


def test_two_packages_that_reuse_a_staging_table(folder):
    for name in ("North", "South"):
        package = folder.package(name)
        empty = package.sql("Empty", "TRUNCATE TABLE Stage", package.shop)
        chain(
            package, empty, folder.copy(name, name, "Stage"), folder.copy(name, "Stage", name * 2)
        )
    folder.copy("Report", "Stage", "Out")
    project = folder.translate()
    assert "first removes rows" in said(project, "north_north")
    assert "ref('stage')" in said(project, "out")
    assert "may remove rows first" in said(project, "out")


@pytest.mark.parametrize(
    ("order", "words"), [("ELR", "ref('stage')"), ("ERL", "runs before"), ("LER", "removes rows")]
)
def test_a_master_sets_the_order(folder, order, words):
    folder.copy("R", "Stage", "Out"), folder.copy("L", "Rows", "Stage")
    folder.package("E").sql("Empty", "TRUNCATE TABLE Stage", folder.package("E").shop)
    master = folder.package("Main")
    chain(master, *(master.call(name, f"{name}.dtsx") for name in order))
    text = said(folder.translate(), "out")
    assert words in text
    assert ", but" not in text


def test_a_reader_is_told_of_unread_code_and_earlier_rows(folder):
    package = folder.package()
    fix = package.sql("Fix", "EXEC Fix", package.shop)
    chain(package, folder.copy("P", "Rows", "Stage"), fix, folder.copy("P", "Stage", "Out"))
    text = said(folder.translate(), "out")
    assert all(words in text for words in ("ref(", '"Fix" of P.dtsx may change', "earlier rows,"))


def as_raw(flow, role, write_option=0):
    component = flow.element.find(".//component[@name='Held']")
    component.set("componentClassID", f"Microsoft.Raw{role}")
    (properties := component.find("properties")).clear()
    for name, value in {
        "AccessMode": 0,
        "FileName": "held.raw",
        "WriteOption": write_option,
    }.items():
        SubElement(properties, "property", name=name).text = str(value)


@pytest.mark.parametrize(("option", "is_linked"), [(0, False), (2, True)])
def test_a_raw_file_that_is_written_twice(folder, option, is_linked):
    package, flows = folder.package(), []
    for name, own in (("Aa", 0), ("Bb", option)):
        flows.append(flow := package.flow(name))
        rows = flow.source(name, package.shop, Id="DT_I4")
        flow.destination("Held", rows)
        as_raw(flow, "Destination", own)
    flow = package.flow("Read")
    flow.destination("Out", flow.source("Held", Id="DT_I4"), package.shop)
    as_raw(flow, "Source")
    chain(package, *flows, flow)
    assert ("ref('held')" if is_linked else "replaces the rows") in said(folder.translate(), "out")


@pytest.mark.parametrize("how", ["twice", "disabled", "condition", "handler"])
def test_a_child_that_does_not_run_just_once(folder, how):
    folder.copy("Old", "Legacy", "Sale"), folder.copy("New", "Rows", "Sale")
    master = folder.package("Main")
    new = master.call("new", "New.dtsx")
    old = (master.handler("OnError") if how == "handler" else master).call("old", "Old.dtsx")
    if how == "twice":
        master.call("again", "Old.dtsx")
    elif how == "disabled":
        old.set(Disabled=True)
    elif how == "condition":
        master.constraint(new, old, "1 == 0", 1)
    project = folder.translate()
    assert "call" in said(project, "sale__old")
    assert "call" not in said(project, "sale__new")
    assert 'rows of "sale__old" exactly once' in said(project, "sale")
    assert ("a task" in needs(project).values()) == (how != "disabled")


@pytest.mark.parametrize("how", ["server", "sometimes"])
def test_a_truncate_that_dbt_does_not_replace(folder, how):
    package = folder.package()
    other = package.connection("Two", SHOP.replace("one", "two"))
    empty = package.sql("Empty", "TRUNCATE TABLE Stage", other if how == "server" else package.shop)
    if how == "sometimes":
        empty.computed("Disable", "DAY(GETDATE()) > 1")
    chain(package, empty, folder.copy("P", "Rows", "Stage"))
    assert needs(folder.translate()) == {"Empty": "a task"}


@pytest.mark.parametrize("by", ["child", "value", "count"])
def test_a_variable_that_is_set_from_afar_is_not_frozen(folder, by):
    package, child = folder.package(), folder.package("Child")
    package.variable("N", 777)
    if by == "child":
        child.sql("Get", "SELECT 5", child.shop, results=["User::N"])
        package.call("Set", "Child.dtsx")
    elif by == "value":
        package.sql("Set", "DELETE X", package.shop).set(ExecValueVariable="User::N")
    else:
        flow = package.flow("Set")
        rows = flow.source("Rows", package.shop, Id="DT_I4")
        flow.passing("Count", "RowCount", rows, VariableName="User::N")
    stamped(package, "@[User::N]")
    assert list(plain(folder)["Out"].parameters) == ["User::N"]
    assert by == "child" or needs(folder.translate())["Set"] != "nothing"
    if by == "value":
        done = CliRunner().invoke(main, ["exec", str(folder.path / "P.dtsx")])
        assert (done.exit_code > 0, "ExecutionValue" in done.output) == (True, True)


def test_a_package_alone_knows_its_caller_and_its_missing_child(folder):
    package, master = folder.package(), folder.package("Main")
    package.parameter("Region", 777), package.variable("N", 1), package.call("Go", "Lost.dtsx")
    master.variable("A", 1), master.call("Call", "P.dtsx", Region="User::A")
    stamped(package, "@[$Package::Region] + @[User::N]")
    made = plain(folder)
    assert list(made["Out"].parameters) == ["$Package::Region"]
    assert any('"Go" calls may set it' in note for note in made.notes)


def test_a_database_that_a_task_chooses(folder):
    package = folder.package()
    package.variable("Db", "Shop")
    package.sql("Pick", "SELECT 'Other'", package.shop, results=["User::Db"])
    moving = package.connection("Any", SHOP).computed("InitialCatalog", "@[User::Db]")
    flow = package.flow("Out")
    flow.destination("Out", flow.source("Stage", moving, Id="DT_I4"), package.shop)
    folder.copy("P", "Rows", "Stage")
    assert "source('shop', 'stage')" in text_of(folder.translate(), "out")
    assert any("chooses the database" in note for note in plain(folder).notes)


def test_columns_stay_apart(folder):
    folder.copy("P", "Rows", "Out", Maße="DT_I4", Masse="DT_I4")
    assert rows_of(folder.translate(), "out", rows=[[1, 2]]) == [(1, 2)]
    folder.copy("P", "Cased", "Both", a="DT_I4", A="DT_I4")
    assert "differ only in case" in folder.translate("postgres").left[0].reason


@pytest.mark.parametrize("how", ["parameter", "literal", "query"])
def test_the_secret_of_another_package(folder, how):
    folder.package("A").connection("X", f"Data Source=a;User ID=u;Password={SECRET};")
    package = folder.package()
    package.parameter("Note", SECRET)
    if how == "query":
        folder.copy("P", "S", "Out", query(f"SELECT Id FROM T WHERE k = '{SECRET}'"))
        assert "k = '***'" in text_of(folder.translate(), "out")
    else:
        expression = "@[$Package::Note]" if how == "parameter" else f'UPPER("{SECRET}")'
        stamped(package, expression, "DT_WSTR,20")
    assert SECRET.lower() not in "".join(folder.translate("tsql").files.values()).lower()


def test_sources_can_be_told_apart(folder):
    package = folder.package()
    for name, path, between in (("A", "North", ","), ("B", "South", ","), ("C", "South", "|")):
        file = package.flat_file(f"{name}.csv", ["Id", "More"], between)
        file.set(file.data, ConnectionString=f"C:\\{path}\\sales.csv")
        flow = package.flow(name)
        flow.destination(name, flow.source("In", file, Id="DT_STR,9,1252"), package.shop)
    folder.copy("P", "Rows", "Out")
    about = [table["description"] for _, table in declared(folder.translate()).values()]
    assert len(set(about)) == 4
    assert all(words in "".join(about) for words in ("C:\\North\\sales.csv", "the server one"))


@pytest.mark.parametrize(
    ("columns", "is_held"),
    [
        ("TOP (5) Id, COUNT(*) n, m = 1, 2 'o', 3 AS p, CASE WHEN Id = 1 THEN 1 END q", True),
        ("Id, COUNT(*)", False),
        ("Id, Id + Id", False),
        ("Id, T.id", False),
    ],
)
def test_tsql_holds_a_query_only_if_its_columns_have_names(folder, columns, is_held):
    folder.copy("P", "S", "Out", query(f"SELECT {columns} FROM T GROUP BY Id"))
    assert ("FROM [S query]" not in plain(folder, "P", "tsql", None)["Out"]) == is_held


def test_tsql_models_have_a_schema_of_their_own(folder):
    folder.copy("P", "Rows", "Out")
    assert yaml.safe_load(folder.translate("tsql").files["dbt_project.yml"])["models"]["+schema"]


@pytest.mark.parametrize(
    ("sql", "is_whole"),
    [
        ("SELECT * FROM Stage s", True),
        ("SELECT s.* FROM dbo.Stage AS s (NOLOCK)", True),
        ("SELECT Id FROM Stage WITH (NOLOCK) ORDER BY Id", True),
        ("SELECT * FROM Stage WITH (READPAST)", False),
        ("SELECT * FROM Stage WITH (NOLOCK) WHERE Id = 1", False),
        ("SELECT * FROM Stage()", False),
        ("SELECT TOP 1 * FROM Stage", False),
        ("SELECT DISTINCT s.* FROM Stage s", False),
    ],
)
def test_all_of_one_table_is_that_table(folder, sql, is_whole):
    folder.copy("A", "Rows", "Stage"), folder.copy("B", "S", "Out", query(sql))
    assert ("ref('stage')" in text_of(folder.translate(), "out")) == is_whole


def test_no_file_is_lost_without_a_word(folder, tmp_path):
    def translate(path, *more):
        return CliRunner().invoke(main, ["translate", f"--package={path}", "--to=duckdb", *more])

    folder.copy("P", "Rows", "Out"), folder.copy("Z", "Aa", "Bb")
    folder.translate().write(project := tmp_path / "project")
    (file,) = plain(folder, flow=None).write(tmp_path / "sql")
    assert "Shop" not in file.read_text()
    file.write_text(edited := "-- mine\n" + file.read_text())
    assert translate(folder.path / "P.dtsx", f"--output={file.parent}").exit_code == 2
    assert file.read_text() == edited
    (folder.path / "P.dtsx").write_text("<<<<<<< HEAD")
    done = translate(folder.path, "--dbt", f"--output={project}")
    assert f"removed {project / 'models/p/out.sql'}" in done.output


def test_the_average_of_money_is_a_macro(folder):
    flow = folder.package().flow()
    rows = flow.aggregate("A", flow.source("Rows", Price="DT_CY"), Mean=(5, "Price", "DT_CY"))
    flow.destination("Out", rows)
    project = folder.translate()
    assert "ssis_average_money" in text_of(project, "out")
    assert str(rows_of(project, "out", rows=[[1], [1], [0]])[0][0]) == "0.6667"


@pytest.mark.parametrize("guarded", [False, True])
@pytest.mark.parametrize(("of", "value"), [("DT_WSTR,9", "1e60"), ("DT_R8", -1e60)])
def test_a_conversion_to_r4_names_its_column(folder, of, value, guarded):
    flow = folder.package().flow()
    flow.destination("Out", flow.convert("C", flow.source("Rows", A=of), Height=("A", "DT_R4")))
    with pytest.raises(duckdb.Error, match=r"^[^\n]*Height"):
        rows_of(folder.translate(guarded=guarded), "out", rows=[[value]])
