"""The `run` command: what it is given, what it refuses, and what it says."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from .builder import Package

PEOPLE = {"Name": "DT_WSTR,10", "Age": "DT_I4"}
ROWS = "Name,Age\nann,30\nBob,0\n"
URL = "--connection=Db=sqlite:///shop.db"
EXAMPLES = Path(__file__).parents[2] / "examples"


def copying(name="Out", **settings):
    package = Package()
    database, flow = package.connection("Db"), package.flow()
    flow.destination(name, flow.source("In", database, settings=settings, **PEOPLE), database)
    return package


def sql(script="", query="select 1"):
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript(script)
        return database.execute(query).fetchall()


@pytest.fixture
def shop(here):
    sql("create table [In] (Name text, Age int); insert into [In] values ('ann', 30), ('b:x?', 7)")


def test_the_example(here):
    result = here.call("run", EXAMPLES / "finalists.dtsx", "-o", "out")
    mentors = [row[3] for row in here.rows("Finalists")[1:]]
    assert (len(mentors), mentors.count("Cheryl Wakefield")) == (104, 18)
    *picture, note = result.stderr.splitlines()
    assert "finalists.csv, which is beside the package, is read" in note
    assert picture[1:] == [
        "│ 109 rows",
        "● By mentor (Conditional Split)",
        "├─ Cheryl: 18 rows",
        "│  ● Rename (Derived Column)",
        "│  └─ 18 rows → Rejoin",
        "├─ Tulisa: 5 rows, not connected",
        "└─ Others: 86 rows → Rejoin",
        "",
        "● Rejoin (Union All)",
        "│ 104 rows",
        f"● Finalists (OLE DB Destination) → {Path('out/Finalists.csv')}",
    ]


def test_all_that_is_not_supplied_is_named_at_once(here):
    here.write("P.dtsx", copying())
    message = here.call("run", "P.dtsx", status=2).stderr
    assert "--source In=INPUT, or --connection Db=URL" in message
    assert "--dest Out=OUTPUT" in message
    assert 'it has "In"' in here.call("run", "P.dtsx", "--source=On=x.csv", status=2).stderr


def test_unsupported_components_are_refused_by_name(here, package):
    flow = package.flow()
    rows = flow.passing("Update", "FuzzyLookup", flow.source("In", **PEOPLE))
    script = {"UserComponentTypeName": "Microsoft.ScriptComponentHost"}
    flow.destination("Out", flow.passing("Mine", "ManagedComponentHost", rows, **script))
    message = here.run(package, In=ROWS, status=1).stderr
    assert '"Update": it is a Fuzzy Lookup' in message
    assert '"Mine": this Script Component needs a Python replacement' in message
    assert not Path("out").exists()
    (record,) = here.json("run", package, "--dry-run")
    assert not record["runnable"]
    assert [blocker["component"] for blocker in record["blockers"]] == ["Update", "Mine"]


def test_a_dry_run_lists_what_the_flow_needs(here):
    package = copying(AccessMode=3, SqlCommandVariable="User::Query")
    package.variable("Query", "", '"select " + (DT_WSTR,1)1')
    other = package.flow("Other")
    other.derive("D", other.source("In", **PEOPLE), X=("@[$Project::Gone]", "DT_I4"))
    first, second = here.json("run", package, "--dry-run")
    assert (first["flow"], first["runnable"], first["connections"]) == ("Flow", True, ["Db"])
    assert (first["sources"][0]["query"], first["destinations"][0]["table"]) == (
        "select 1",
        "dbo.Out",
    )
    assert (second["runnable"], list(second["unknown"])) == (True, ["$Project::Gone"])
    assert "      select 1" in here.call("run", "P.dtsx", "--dry-run").stdout
    assert '"Flow", "Other"' in here.run(package, status=2).stderr
    assert (
        "--var '$Project::Gone=VALUE'"
        in here.run(package, "--flow=other", In=ROWS, status=1).stderr
    )


def test_a_run_says_what_it_left_out(here, package):
    package.variable("File", "saved")
    package.task("Empty the table")
    loop = package.each_file("Each", "*.csv", "User::File")
    flow = loop.flow()
    flow.destination("Out", flow.derive("D", flow.source("In", **PEOPLE), Name="@File"))
    notes = here.run(package, In=ROWS).stderr
    assert 'not run: "Empty the table" (Execute SQL Task)' in notes
    assert 'Foreach Loop "Each" was not run' in notes
    assert "User::File has its saved value" in notes
    assert "saved value" not in here.run(package, "--var=File=mine", In=ROWS).stderr


def test_paths_in_a_circle_are_refused(here):
    package = Package()
    flow = package.flow()
    rows = flow.passing("B", "RowCount", flow.passing("A", "RowCount", flow.source("In", **PEOPLE)))
    flow.pipeline.find("paths/path").set("startId", rows.id)
    assert "cycle" in here.run(package, In=ROWS, status=1).stderr


@pytest.mark.parametrize("name", ["../up", "..", "/tmp/x", "a\\..\\b", "NUL", "x" * 400])
def test_no_name_leads_out_of_the_folder(here, name):
    here.run(copying(name), In=ROWS)
    written = [path for path in here.folder.rglob("*.csv") if path.name != "In.csv"]
    assert [path.parent.name for path in written] == ["out"]


def test_a_destination_does_not_overwrite_an_input_of_its_name(here):
    result = here.run(copying(), "-o", ".", f"--source=In={here.write('Out.csv', ROWS)}", status=2)
    assert "which this run reads" in result.stderr
    assert Path("Out.csv").read_text() == ROWS


def test_nothing_outside_the_packages_folder_is_read(here):
    private = here.write("private.txt", "A\r\nsecret\r\n")
    package = Package()
    connection = package.flat_file("private.txt", ["A"])
    connection.set(connection.data, ConnectionString=private)
    flow = package.flow()
    flow.destination("Out", flow.source("In", connection, A="DT_WSTR,9"))
    path = here.write("project/P.dtsx", package)
    here.call("run", path, "-o", "out", status=2)
    (path.parent / "private.txt").symlink_to(private)
    here.call("run", path, "-o", "out", status=2)


def test_a_connection_sends_tables_to_the_users_database(here, shop):
    here.run(copying(), URL)
    assert sql(query="select * from Out") == [("ann", 30), ("b:x?", 7)]
    assert "--append" in here.run(copying(), URL, status=1).stderr
    here.run(copying(), URL, "--append")
    assert sql(query="select count(*) from Out") == [(4,)]
    here.run(copying(), URL, "--replace")
    assert sql(query="select count(*) from Out") == [(2,)]


def test_a_querys_parameters_are_bound(here, shop):
    query = "select * from [In] where Name in (?, 'b:x?') and Age > ? -- why?"
    package = copying(
        AccessMode=2, SqlCommand=query, ParameterMapping='"0",User::Who;"1:Input",{A};'
    )
    package.variable("Who", "x') or ('1' = '1")
    package.variable("Least", 5).set(DTSID="{A}")
    assert here.run(package, URL, "--dest=Out=-").stdout == "Name,Age\nb:x?,7\n"


def test_a_query_leaves_the_database_as_it_was(here, shop):
    package = copying(AccessMode=2, SqlCommand="delete from [In] returning Name, Age")
    assert "--trust-sql" in here.run(package, URL, "--dest=Out=-", status=1).stderr
    package = copying(AccessMode=2, SqlCommand="delete from [In]; commit; select 1")
    assert "DELETE" in here.run(package, URL, status=1).stderr
    assert sql(query="select count(*) from [In]") == [(2,)]


def test_any_format_stands_for_a_source_or_a_destination(here):
    here.run(copying(), "--to=parquet", In=ROWS)
    here.run(copying(), "--source=In=out/Out.parquet", "--dest=Out=book.xlsx#People")
    assert here.run(copying(), "--source=In=book.xlsx", "--dest=Out=-").stdout == ROWS
    assert "→ dropped" in here.run(copying(), "--drop=Out", In=ROWS).stderr


def test_supplied_values_are_never_rounded_to_fit(here):
    message = here.run(copying(), In="Name,Age\nann,1.5\n", status=1).stderr
    assert "line 2" in message
    assert "^" not in message  # the package has no expression to point at


def test_expect_compares_values_in_any_order(here):
    here.write("was.csv", "Id,age,Name\n2,0,Bob\n1,030,ann\n")
    result = here.run(copying(), "--expect=Out=was.csv", In=ROWS)
    assert result.stdout == '"Out" matches was.csv: 2 rows\n'


def test_expect_shows_the_rows_and_cells_that_differ(here):
    here.write("was.csv", "Name,Age\nann,31\nBob,0\nBob,0\n")
    here.write("P.dtsx", copying())
    here.write("in.csv", ROWS + "Cy,5\n")
    result = here.call("run", "P.dtsx", "--source=In=in.csv", "--expect=Out=was.csv", status=1)
    assert result.stdout.splitlines() == [
        '"Out" differs from was.csv: 1 row equal, 2 only expected, 2 only in this run',
        '  expected row 1 (Name="ann"), row 1 of this run:',
        '    Age: expected "31", got "30"',
        '  expected row 3 is missing: Name="Bob", Age="0"',
        '  row 3 of this run is not expected: Name="Cy", Age="5"',
    ]


def test_expect_reads_a_flat_file_as_ssis_wrote_it(here, package):
    columns = {"Name": "DT_WSTR,9", "Price": "DT_CY", "At": "DT_DBTIMESTAMP", "Share": "DT_R8"}
    flow = package.flow()
    written = package.flat_file("Was.txt", columns, ";", LocaleID=1031)
    flow.destination("Out", flow.source("In", **columns), written)
    was = "Name;Price;At;Share\r\n"
    was += "ü;1059,31;2014-02-08 10:01:36.827000000;0,10000000000000001\r\n;;;\r\n"
    here.write("Was.txt", was, "cp1252")
    rows = 'Name,Price,At,Share\nü,1059.3100,2014-02-08T10:01:36.827,0.1\n"",,,\n'
    assert "matches" in here.run(package, "--expect=Out=Was.txt", In=rows).stdout
    here.run(package, "--expect=Out=Was.txt", In=rows.replace(".827", ".83"), status=1)


def test_sqlite_keeps_a_schema_in_a_new_tables_name(here, shop):
    package = Package()
    database, flow = package.connection("Db"), package.flow()
    query = {"AccessMode": 2, "SqlCommand": "select * from [dbo].[In] where Name != 'dbo.x'"}
    rows = flow.source("In", database, settings=query, **PEOPLE)
    for at, table in enumerate(["[a].[Same]", "[b].[Same]", "[a].[Twice]", "a.Twice"]):
        rows, copy = flow.multicast(f"M{at}", rows)
        flow.destination(f"D{at}", copy, database)
        flow.computed(f"[D{at}].[OpenRowset]", f'"{table}"')
    here.run(package, URL)
    names = sql(query="select name from sqlite_master order by 1")
    assert names == [("In",), ("a.Same",), ("a.Twice",), ("b.Same",)]
    assert sql(query="select count(*) from [a.Twice]") == [(4,)]


EVERY_TYPE = {
    "DT_BOOL": "True",
    "DT_UI8": "18446744073709551615",
    "DT_R4": "0.1",
    "DT_R8": "0.30000000000000004",
    "DT_CY": "-1.2500",
    "DT_DECIMAL,2": "1.50",
    "DT_NUMERIC,38,9": "0.000000001",
    "DT_STR,3,1251": "яяя",
    "DT_TEXT,1252": "é",
    "DT_NTEXT": "😀",
    "DT_BYTES,2": "00FF",
    "DT_IMAGE": "00FF10",
    "DT_GUID": "{694215B7-08F7-4C0D-ACB1-D734BA44C0C8}",
    "DT_DBDATE": "2024-02-29",
    "DT_DBTIME": "23:59:59",
    "DT_DBTIME2,3": "23:59:59.125",
    "DT_DATE": "2024-02-29 10:00:01",
    "DT_FILETIME": "2024-02-29 10:00:01.5",
    "DT_DBTIMESTAMP": "2024-02-29 10:00:01.123",
    "DT_DBTIMESTAMP2,7": "2024-02-29 10:00:01.123456",
    "DT_DBTIMESTAMPOFFSET,3": "2024-02-29 10:00:01.123+00:00",
}


@pytest.mark.parametrize("through", ["via.csv", "via.parquet", "sqlite:///via.db#T"])
def test_every_type_survives_a_destination_and_a_source(here, through):
    columns = {f"C{at}": spelling for at, spelling in enumerate(EVERY_TYPE)}
    rows = f"{','.join(columns)}\n{','.join(EVERY_TYPE.values())}\n"
    package = Package()
    flow = package.flow()
    flow.destination("Out", flow.sort("Sort", flow.source("In", **columns), C0=1))
    here.run(package, f"--dest=Out={through}", In=rows)
    again = here.run(package, f"--source=In={through}", "--dest=Out=-", f"--expect=Out={through}")
    assert again.stdout == rows


def test_expect_never_loses_what_ssis_wrote(here, shop):
    sql("create table Out (Name text, Age int); insert into Out values ('was', 1)")
    table = "sqlite:///shop.db#Out"
    here.run(copying(), URL, f"--expect=Out={table}", "--replace", status=1)
    here.run(copying(), URL, f"--expect=Out={table}", f"--dest=Out={table}", "--replace", status=2)
    assert sql(query="select * from Out") == [("was", 1)]
    was = here.write("was.csv", "Name,Age\nwas,1\n")
    here.run(copying(), "--expect=Out=was.csv", "--dest=Out=./was.csv", In=ROWS, status=2)
    assert "was,1" in was.read_text()


def test_a_destination_that_maps_no_column_is_given_them_all(here):
    package = Package()
    flow = package.flow()
    flow.component("Out", "Trash", flow.source("In", **PEOPLE))
    assert here.run(package, "--dest=Out=-", In=ROWS).stdout == ROWS
    assert "→ dropped" in here.call("run", "P.dtsx", "--source=In=In.csv").stderr


@pytest.mark.parametrize("kind", ["FuzzyLookup", "FuzzyGrouping"])
def test_a_transformation_with_no_output_is_no_destination(here, kind):
    package = Package()
    flow = package.flow()
    flow.component("Last", kind, flow.source("In", **PEOPLE))
    flow.component("Alone", "Mystery")
    (record,) = here.json("run", package, "--dry-run")
    assert {blocker["component"] for blocker in record["blockers"]} == {"Last", "Alone"}


@pytest.mark.parametrize("table", ['"dbo"."In"', "Shop.dbo.[In]", "[My Shop].[dbo].[In]"])
def test_dbo_is_dropped_however_it_is_written(here, shop, table):
    package = copying(AccessMode=2, SqlCommand=f"select Name, Age -- it's\nfrom {table}")
    assert here.run(package, URL, "--dest=Out=-").stdout.count("\n") == 3


@pytest.mark.parametrize("query", ["EXEC('COMMIT')", "select 1 /* /* */ ' */ COMMIT --'"])
def test_a_commit_that_only_looks_like_a_string_is_refused(here, shop, query):
    package = copying(AccessMode=2, SqlCommand=query)
    assert "unsafe-query" in here.run(package, URL, status=1).stderr


def test_the_dry_run_shows_a_query_of_a_whole_table(here):
    (record,) = here.json("run", copying(AccessMode=2, SqlCommand="select * from T"), "--dry-run")
    assert record["sources"][0]["query"] == "select * from T"


@pytest.mark.parametrize(
    ("value", "result"),
    [("1.1 + 2.2", "3.30"), ("12345678901234.56", "12345678901234.56"), ("3.309", "3.30")],
)
def test_a_floats_noise_is_no_digit_of_a_decimal(here, shop, value, result):
    package = Package()
    database, flow = package.connection("Db"), package.flow()
    query = {"AccessMode": 2, "SqlCommand": f"select {value} as Sum"}
    flow.destination("Out", flow.source("In", database, settings=query, Sum="DT_NUMERIC,18,2"))
    assert ("truncated Sum" in here.run(package, URL).stderr) == (value == "3.309")
    assert here.lines() == ["Sum", result]


def test_a_run_says_that_an_expression_disables_its_flow(here):
    package = copying()
    package.variable("Off", True)
    package.computed("Disable", "@Off")
    assert "would not run" in here.run(package, In=ROWS).stderr
    assert "would not run" not in here.run(package, "--var=User::Off=false", In=ROWS).stderr


def test_a_dry_run_follows_its_options(here, package):
    flow, database = package.flow(), package.connection("Db", "OLEDB", "x")
    query = {"AccessMode": 2, "SqlCommand": "DELETE FROM T; SELECT 1"}
    flow.destination("Out", flow.source("In", database, settings=query, **PEOPLE))

    def hints(*options):
        (record,) = here.json("run", package, "--dry-run", *options)
        return [need["hint"] for need in record["needs"]]

    assert hints() == ["give --source In=INPUT, or --connection Db=URL"]
    assert hints("--source=In=in.csv") == []
    assert hints("--connection=Db=sqlite:///a.db") == [
        "review the SQL first, then give --trust-sql to send it"
    ]
    assert hints("--connection=Db=sqlite:///a.db", "--trust-sql") == []
    assert not Path("a.db").exists()


def test_one_flow_can_leave_a_column_unchecked(here, package):
    flow = package.flow()
    flow.destination("Out", flow.source("In", A="DT_I4", B="DT_I4"))
    given = "--expect=Out=" + str(here.write("was.csv", "A,B\n1,9\n"))
    here.run(package, given, In="A,B\n1,2\n", status=1)
    assert "matches" in here.run(package, given, "--unchecked=B", In="A,B\n1,2\n").stdout


def test_an_empty_path_does_not_mean_the_current_folder(here, package):
    here.write("P.dtsx", package)
    assert "it is empty" in here.call("run", "", "--dry-run", status=2).stderr
