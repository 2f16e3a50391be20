"""A schema's files, folders and projects, sqlcmd's directives, and the commands that read them."""

import json
import os
from pathlib import Path

import pytest

from ssisexpr import Database, Error, UnsupportedError, limits
from ssisexpr.packages.schema.sources import read_schema

from .loads import shop
from .task_builder import sql

EGG = "CREATE TABLE dbo.Egg (A int)"


def project(here, *items, head="", root="", before=""):
    text = f"{head}<Project {root}>{before}<ItemGroup>{''.join(items)}</ItemGroup></Project>"
    return here.write("db/Shop.sqlproj", text)


def eggs(schema):
    with Database() as server:
        server.session().deploy(read_schema(schema))
        return sorted(server.query("SELECT A FROM Shop.dbo.Egg")["A"].to_pylist())


def loading(text="INSERT dbo.Egg VALUES (1)"):
    package = shop()
    sql(package, "Step", package.shop, text)
    return package


@pytest.mark.parametrize("given", ["db", "db/*/*.sql", "db/*"])
def test_a_folder_or_a_glob_runs_each_file_once(here, given):
    here.write("db/a/all.sql", ":setvar Count 7\n:r ..\\B\\ROWS.sql\n")
    here.write("db/b/rows.sql", "INSERT dbo.Egg VALUES ($(count))")
    here.write("db/b/egg.sql", EGG, "utf-16")
    assert eggs(f"Shop={given}") == [7]


@pytest.mark.parametrize("given", ["db", "db/Shop.sqlproj"])
def test_a_project_gives_its_files_variables_and_deployment_scripts(here, given):
    here.write("db/Tables/Egg.sql", EGG)
    here.write("db/Tables/Old.sql", "CREATE TABLE dbo.Egg (Unlisted date)")
    here.write(
        "db/Before.sql", "CREATE TABLE B (A int) IF OBJECT_ID('Egg') IS NULL INSERT B VALUES (1)"
    )
    here.write("db/After.sql", '/*\n:r gone.sql\nGO\n$(No)\n*/\n:r "Seed rows\\Eggs.sql"\n')
    here.write("db/Seed rows/Eggs.sql", "INSERT Egg SELECT A + $(Dozen) FROM [$(DatabaseName)]..B")
    project(
        here,
        r'<PostDeploy Include="After.sql"/><Build Include="tables\egg.sql"/>',
        '<PreDeploy Include="Before.sql"/>',
        '<SqlCmdVariable Include="Dozen"><DefaultValue>1%32</DefaultValue></SqlCmdVariable>',
    )
    assert eggs(given) == [13]


def test_a_project_in_the_sdks_style_builds_its_folder(here):
    here.write("db/a/Egg.sql", EGG)
    here.write("db/After.sql", "INSERT Egg VALUES (1)")
    for name in "obj/Copy.sql", "Old.sql", "Trials/One.sql":
        here.write(f"db/{name}", "CREATE TABLE Egg (B int)")
    items = '<Build Remove="Old.sql"/><None Include="Trials/*"/><PostDeploy Include="After.sql"/>'
    assert eggs(project(here, items, root='Sdk="Microsoft.Build.Sql"')) == [1]


@pytest.mark.parametrize(
    ("item", "head"),
    [('<Build Include="..\\egg.sql"/>', ""), ("", '<!DOCTYPE Project [<!ENTITY e "e">]>')],
)
def test_a_project_that_leads_out_or_has_a_dtd_is_refused(here, item, head):
    here.write("egg.sql", EGG)
    with pytest.raises(Error, match=r"Shop\.sqlproj"):
        read_schema(project(here, item, head=head))


BUILD = '<Build Include="Egg.sql"/>'
DEBUG = "Condition=\"'$(Configuration)' == 'Debug'\""


def properties(**given):
    inside = "".join(f"<{name}>{value}</{name}>" for name, value in given.items())
    return f"<PropertyGroup>{inside}</PropertyGroup>"


@pytest.mark.parametrize(
    ("before", "words"),
    [
        (f"<ItemGroup {DEBUG}>{BUILD}</ItemGroup>", "Build under a condition"),
        (f'<ItemGroup><PostDeploy {DEBUG} Include="a.sql"/></ItemGroup>', "under a condition"),
        (f"<PropertyGroup {DEBUG}><DefaultCollation/></PropertyGroup>", "under a condition"),
        (f"<Choose><When {DEBUG}><ItemGroup>{BUILD}</ItemGroup></When></Choose>", "<Choose>"),
        ('<Import Project="$(SolutionDir)Shared.props"/>', r"import of .*Shared\.props"),
        ('<ItemGroup><Build Include="$(Shared)\\*.sql"/></ItemGroup>', "computed value of Build"),
        (r'<Import Project="Packages\Seed.props"/>', r"import of .*Seed\.props"),
        ("<ItemDefinitionGroup><Build/></ItemDefinitionGroup>", "ItemDefinitionGroup"),
        (properties(recursivetriggersenabled="$(Deep)"), "computed value of recursive"),
        (properties(DefaultSchema="farm"), r"Egg\.sql, line 1: .*DefaultSchema"),
        (properties(NumericRoundAbort=True), "NUMERIC_ROUNDABORT"),
        (properties(Containment="Partial", TwoDigitYearCutoff=2030), "TwoDigitYearCutoff"),
    ],
)
def test_a_projects_setting_that_is_not_followed_is_refused(here, before, words):
    here.write("db/Egg.sql", "CREATE TABLE Egg (A int)")
    with pytest.raises(UnsupportedError, match=words):
        eggs(project(here, BUILD, before=before))


@pytest.mark.parametrize(
    "before",
    [
        f"<PropertyGroup {DEBUG}><OutputPath>bin</OutputPath></PropertyGroup>",
        f'<ItemGroup {DEBUG}><None Include="Debug.sql"/></ItemGroup>',
        r'<Import Project="$(SQLDBExtensionsRefPath)\Microsoft.Data.Tools.Schema.targets"/>',
        r'<Import Project="..\packages\Lint.1.0\build\Lint.targets"/>',
        properties(DefaultSchema="farm", Containment="None", TwoDigitYearCutoff=2030),
    ],
)
def test_a_projects_setting_that_changes_no_row_is_passed_over(here, before):
    lay = "CREATE PROC dbo.Lay AS CREATE TABLE Nest (A int)"
    here.write("db/Egg.sql", f"{EGG}\nGRANT CREATE TABLE TO hen\nGO\n{lay}")
    assert eggs(project(here, BUILD, before=before)) == []


@pytest.mark.parametrize(
    ("whole", "own", "is_off"),
    [("True", "", False), ("False", "", True), ("False", "On", False), ("True", "Off", True)],
)
def test_a_file_has_its_own_ansi_nulls_or_else_the_projects(here, whole, own, is_off):
    here.write("db/Egg.sql", f"{EGG}\nGO\nCREATE PROC Lay AS IF NULL = NULL INSERT Egg VALUES (1)")
    here.write("db/After.sql", "EXEC Lay")
    build = f'<Build Include="Egg.sql"><AnsiNulls>{own}</AnsiNulls></Build>'
    file = project(
        here, build, '<PostDeploy Include="After.sql"/>', before=properties(AnsiNulls=whole)
    )
    if is_off:
        with pytest.raises(UnsupportedError, match="ANSI_NULLS OFF"):
            eggs(file)
    else:
        assert eggs(file) == []


def test_a_reference_to_a_project_of_the_same_database_gets_a_note(here):
    other = "<DatabaseSqlCmdVariable>Farm</DatabaseSqlCmdVariable>"
    file = project(
        here,
        '<ProjectReference Include="Clr.csproj" Condition="false"/>',
        r'<ProjectReference Include="..\Base\Base.sqlproj"/>',
        f'<ProjectReference Include="Farm.sqlproj">{other}</ProjectReference>',
    )
    [note] = read_schema(file)[0].notes
    assert "../Base/Base.sqlproj" in note


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (":r ..\\private.sql", "leads out"),
        (":r {}/private.sql", "leads out"),
        (":r link.sql", "leads out"),
        (":r all.sql", "cycle"),
        (":r gone.sql", "no file"),
        ("!! echo", "refused"),
        (":out made", "refused"),
        (":connect sql.invalid", "refused"),
        ("PRINT $(Unset)", "Unset"),
    ],
)
def test_a_directive_that_cannot_be_followed_is_named(here, line, words):
    here.write("private.sql", "PRINT 1")
    here.write("db/all.sql", f"{EGG}\nGO\n{line.format(Path.cwd())}\n")
    os.symlink("../private.sql", "db/link.sql")
    with pytest.raises(Error, match=rf"all\.sql, line 3: .*{words}"):
        read_schema("db/all.sql")


@pytest.mark.parametrize("limit", ["MAX_SCRIPT_BYTES", "MAX_SCRIPT_INCLUDES"])
def test_includes_that_multiply_meet_a_limit(here, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 200)
    for n in range(30):
        here.write(f"{n}.sql", f":r {n + 1}.sql\n" * 2)
    here.write("30.sql", "--")
    with pytest.raises(Error, match=r"0\.sql.* than 200 "):
        read_schema("0.sql")


@pytest.mark.parametrize("name", ["Shop.bak", "Shop.mdf", "Shop.bacpac", "Shop.dacpac"])
def test_a_backup_or_an_archive_is_refused_as_what_it_is(here, name):
    with pytest.raises(Error, match=rf"(?is){name}.*script"):
        read_schema(here.write(name, b"TAPE\0\0"))


def test_init_follows_sqlcmd_and_names_the_included_file(here):
    here.write("parts/egg.sql", "CREATE TABLE $(Name) (A int)\nGO\nINSERT $(Name) VALUES ('x')")
    here.write("all.sql", ":setvar Name Egg\n:r parts\\egg.sql\n")
    with pytest.raises(Error, match=r"egg\.sql, line 3: .*error 245"):
        here.execute(loading(), init="Shop=all.sql")


def test_the_same_command_works_every_night(here):
    here.write("P.dtsx", loading("INSERT Egg SELECT MAX(A) + 1 FROM Egg"))
    command = "exec", "P.dtsx", "--schema", "Shop=db.sql", "--database", "shop.db"
    here.write("db.sql", f"{EGG} INSERT Egg VALUES (0)")
    here.call(*command)
    here.write("db.sql", f"{EGG}\nGO\n-- the first\nINSERT  Egg VALUES (0);")
    here.call(*command)
    here.write("db.sql", f"{EGG} INSERT Egg VALUES (9)")
    assert "--accept-schema" in here.call(*command, status=1).stderr
    here.call(*command, "--accept-schema")
    with Database("shop.db") as server:
        assert server.query("SELECT A FROM Shop.dbo.Egg")["A"].to_pylist() == [0, 1, 2, 3]


def test_a_table_that_could_not_be_made_is_refused_by_name(here):
    here.write("db.sql", "CREATE TABLE Egg (A int ENCRYPTED WITH (ENCRYPTION_TYPE = RANDOMIZED))")
    with pytest.raises(Error, match=r"Shop\.dbo\.Egg cannot be used: db\.sql"):
        here.execute(loading(), schema="Shop=db.sql")


def test_commands_that_run_nothing_follow_procedures_and_views(here):
    here.write("db/a.sql", "CREATE VIEW Found AS SELECT A FROM Nest")
    here.write("db/b.sql", "CREATE PROC Lay AS INSERT Egg SELECT A FROM Found")
    here.write("db/egg.sql", EGG)
    given = loading("EXEC Lay"), "--schema=Shop=db"
    assert "Nest" in json.dumps(here.json("lineage", *given))
    assert here.json("describe", *given)["packages"][0]["writes"] == ["Shop.dbo.Egg"]
    [finding] = here.json("check", *given)
    assert (finding["code"], "Nest" in finding["message"]) == ("not-in-schema", True)
    here.write("db/nest.sql", "CREATE TABLE Nest (A int)")
    assert here.json("check", *given) == []
    assert here.json("exec", *given, "--dry-run")[0]["needs"] == []


def test_translate_names_the_tables_behind_a_view_and_compares_on_their_seeds(here):
    here.write(
        "db.sql", f"{EGG} INSERT Egg VALUES (1), (2)\nGO\nCREATE VIEW V AS SELECT A FROM Egg"
    )
    package = shop()
    flow = package.flow("Copy")
    settings = {"AccessMode": 0, "OpenRowset": "[dbo].[V]"}
    flow.destination("Out", flow.source("In", package.shop, settings=settings, A="DT_I4"))
    given = "--package", here.write("P.dtsx", package), "--schema=Shop=db.sql", "--to=duckdb"
    said = here.call("translate", *given, "--compare").stderr
    assert '"In" reads Shop.dbo.Egg' in said
    assert "2 rows" in said


def test_a_dry_run_judges_the_schema_against_a_copy_of_the_database(here):
    here.write("P.dtsx", loading())
    command = "exec", "P.dtsx", "--schema", "Shop=db.sql", "--database", "shop.db"
    here.write("db.sql", EGG)
    here.call(*command)
    before = Path("shop.db").read_bytes()
    here.write("db.sql", f"{EGG} CREATE TABLE Hen (A int)")
    here.call(*command, "--dry-run")
    here.write("db.sql", "CREATE TABLE dbo.Egg (A date)")
    assert "differs from the one kept" in here.call(*command, "--dry-run", status=1).output
    assert Path("shop.db").read_bytes() == before


@pytest.mark.parametrize("option", ["--log", "--junit"])
def test_a_report_never_lands_on_a_script_of_the_schema(here, option):
    here.write("P.dtsx", loading())
    script = here.write("db/egg.sql", EGG)
    here.call("exec", "P.dtsx", "--schema", "Shop=db", "-o", "out", option, script, status=2)
    assert Path(script).read_text() == EGG
