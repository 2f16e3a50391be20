"""A load changes only the tables that it names, and only its own faults are its failures."""

import errno
import gc
import os
import sqlite3
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr import LimitError, ResourceError, UnsupportedError, UsageError
from ssisexpr.packages.resources.events import Listener

from ..databases import execute
from .builder import Package
from .loads import (
    COLUMNS,
    DATA,
    ORDERS,
    ROWS,
    SQLITE,
    column,
    file_by_file,
    inbox,
    load,
    saved,
    schema,
    shop,
    sqlite,
)
from .task_builder import call, chain, command, file_task, link, script, sql, table, trace

# Two tables never become one


def copying(source, target, *, database="Shop", into="Customer"):
    package = Package()
    live = package.connection("Live", f"Data Source={source};Initial Catalog=Shop")
    copy = package.connection("Copy", f"Data Source={target};Initial Catalog={database}")
    flow = package.flow()
    table(flow, "Write", flow.source("Customer", live, **COLUMNS), copy, into)
    return package


@pytest.mark.parametrize(
    ("source", "target", "same", "is_one"),
    [
        ("live", "localhost", {}, False),
        ("live", ".", {"LIVE": "(local)"}, True),
        (".", "tcp:127.0.0.1,1433", {}, True),
        (r".\A", r"localhost\a", {}, True),
        (r".\A", r".\B", {}, False),
    ],
)
def test_one_table_on_two_servers_is_refused(here, source, target, same, is_one):
    options = {"tables": {"Customer": here.write("c.csv", ROWS)}, "same_server": same}
    if is_one:
        assert here.execute(copying(source, target), **options).tables[0].rows == 6
        return
    with pytest.raises(UsageError, match=r"(?s)nothing was run.*same_server"):
        here.execute(copying(source, target), **options)


def test_two_servers_are_a_need_of_a_dry_run_and_matter_only_for_one_table(here):
    [record] = here.json("exec", copying("live", "."), "--dry-run")
    assert record["runnable"]
    assert "--same-server live=." in str(record["needs"])
    given = {"Customer": here.write("c.csv", ROWS)}
    assert here.execute(copying("live", ".", into="Other"), tables=given).succeeded


def test_two_servers_that_only_computed_sql_reaches_are_refused_too(here):
    package = Package()
    live = package.connection("Live", "Data Source=live;Initial Catalog=Shop")
    copy = package.connection("Copy", "Data Source=copy;Initial Catalog=Shop")
    text = "DECLARE @s varchar(99) = '{} Orders' EXEC (@s)".format
    chain(
        package,
        sql(package, "A", live, text("SELECT * FROM")),
        sql(package, "B", copy, text("TRUNCATE TABLE")),
    )
    with pytest.raises(UsageError, match="share one embedded table") as raised:
        here.execute(package, **schema(here, ORDERS, "INSERT Orders (Id) VALUES (1)"))
    assert column(raised.value.done.database, "SELECT Id FROM Orders") == [1]


@pytest.mark.parametrize("how", [["exec"], ["run", "--append"]])
def test_two_databases_do_not_share_a_table_of_one_url(here, how):
    sqlite("CREATE TABLE Customer (Id, Name)", "INSERT INTO Customer VALUES (1, 'Ada')")
    urls = [f"--connection={name}=sqlite:///shop.db" for name in ("Live", "Copy")]
    file = here.write("P.dtsx", copying(".", ".", database="Archive"))
    assert "would be the same table" in here.call(*how, file, *urls, status=2).stderr


def test_sql_does_not_merge_two_databases_of_one_url(here):
    package = shop()
    sql(package, "Keep", package.shop, "INSERT INTO Archive.dbo.Orders SELECT * FROM Orders")
    with pytest.raises(UsageError, match="would be the same table"):
        here.execute(package, **SQLITE)


@pytest.mark.parametrize("how", [["exec"], ["run", "--append"]])
def test_a_staging_table_never_lands_in_its_namesake(here, how):
    package = shop()
    load(package, into="[stg].[Orders]")
    here.write("in.csv", ROWS)
    sqlite("CREATE TABLE Orders (Id, Name)")
    flags = [*how, here.write("P.dtsx", package), "--connection=Shop=sqlite:///shop.db"]
    assert 'RENAME TO "stg.Orders"' in here.call(*flags, status=2).stderr
    sqlite('CREATE TABLE "stg.Orders" (Id, Name)')
    here.call(*flags)
    assert sqlite('SELECT count(*), (SELECT count(*) FROM Orders) FROM "stg.Orders"') == [(3, 0)]


@pytest.mark.parametrize(("database", "name"), [("Other", "Shop.dbo.Orders"), ("Shop", "Orders")])
def test_embedded_sql_does_not_stand_in_for_a_database_with_a_connection(here, database, name):
    package = shop()
    other = package.connection("Twin", f"Data Source=sql.invalid;Initial Catalog={database}")
    sql(package, "Ask", other, f"SELECT * FROM {name}")
    with pytest.raises(UsageError, match='maps "Shop"'):
        here.execute(package, **SQLITE)


# Rejects, and rows that go nowhere


@pytest.mark.parametrize("kept_in", ["file", "table"])
def test_rejects_stay_with_a_load_that_stays(here, kept_in):
    package = shop()
    flow = package.flow()
    first, second = flow.multicast(
        "Both", flow.source("Read", package.flat_file("in.csv", list(COLUMNS)), **COLUMNS)
    )
    errors = table(flow, "Orders", first, package.shop, "Orders", "redirect")
    errors, copies = flow.multicast("Twice", errors)
    table(flow, "Audit", flow.union("After Orders", second, copies), package.shop, "Audit")
    rejects = package.flat_file("rejects.csv", ["Name"]) if kept_in == "file" else package.shop
    flow.destination("Rejects", errors, rejects, Name="Name")
    here.write("data/in.csv", "Id,Name\r\n1,Ada\r\n1,Bo\r\n")
    tables = schema(here, ORDERS, ORDERS.replace("Orders", "Audit"))
    assert not here.execute(package, output="out", **DATA, **tables).succeeded
    file = "data/rejects.csv" if kept_in == "file" else "out/tables/Shop.dbo.Rejects.csv"
    assert (saved(), Path(file).read_text().split()) == ([["1", "Ada"]], ["Name", "Bo"])


def test_a_flow_that_fails_writes_no_copy_of_the_rows_that_it_was_loading(here):
    package = shop()
    flow = package.flow()
    first, second = flow.multicast(
        "Both", flow.source("Read", package.flat_file("in.csv", list(COLUMNS)), **COLUMNS)
    )
    flow.destination("Copy", first, package.flat_file("all.csv", ["Name"]), Name="Name")
    table(flow, "Orders", second, package.shop, "Orders", AccessMode=0)
    here.write("data/in.csv", "Id,Name\r\n1,Ada\r\n1,Bo\r\n")
    assert not here.execute(package, output="out", **DATA, **schema(here, ORDERS)).succeeded
    assert (saved(), Path("data/all.csv").exists()) == ([["1", "Ada"]], False)


@pytest.mark.parametrize(
    ("fate", "words"), [("ignore", "ignores failures"), ("redirect", "is not connected")]
)
def test_rows_that_go_nowhere_are_counted_apart(here, fate, words):
    package = shop()
    load(package, fate=fate)
    here.write("data/in.csv", "Id,Name\r\n1,Ada\r\n1,Bo\r\n1,Cy\r\n")
    done = here.execute(package, **DATA, **schema(here, ORDERS))
    [note] = (each for each in done.notes if words in each)
    assert (done.tasks[0].rows, note[:16]) == (1, '2 rows of "Load"')


# A fault outside the package


def discarding(task, package):
    """Deletes the input if `task` fails."""
    link(package, task, file_task(package, "Discard", "DeleteFile", r"C:\Data\in.csv"), "failure")
    return package


def test_a_full_disk_ends_the_run(here):
    package = shop()
    flow = package.flow()
    rows = flow.source("Read", package.flat_file("in.csv", list(COLUMNS)), **COLUMNS)
    flow.destination("Write", rows, package.flat_file("all.csv", list(COLUMNS)))
    file = here.write("data/in.csv", ROWS)
    full = OSError(errno.ENOSPC, "No space left on device")
    with patch("os.replace", side_effect=full), pytest.raises(ResourceError, match="No space"):
        here.execute(discarding(flow, package), **DATA)
    assert file.exists()


def test_a_full_disk_in_a_function_ends_the_run(here):
    def fill(context):
        raise OSError(errno.ENOSPC, "No space left on device")

    package, file = shop(), here.write("data/in.csv", ROWS)
    with pytest.raises(ResourceError):
        here.execute(discarding(script(package, "Fill"), package), scripts={"Fill": fill}, **DATA)
    assert file.exists()


def test_a_locked_database_is_no_rows_failure(here):
    package, file = shop(), here.write("data/in.csv", ROWS)
    sqlite("CREATE TABLE Orders (Id, Name)")
    other = sqlite3.connect("shop.db")
    other.execute("BEGIN IMMEDIATE")
    connections = {"Shop": "sqlite:///shop.db?timeout=0.01"}
    with pytest.raises(ResourceError, match="locked"):
        here.execute(
            discarding(load(package, fate="ignore"), package), connections=connections, **DATA
        )
    other.close()
    assert file.exists()


@pytest.mark.parametrize(
    "text", ["UPDATE t SET nope = ?", "UPDATE t SET name = ?, id = LEN(GETDATE(1))"]
)
@pytest.mark.parametrize("fate", ["fail", "ignore"])
@pytest.mark.parametrize("server", ["embedded", "sqlite", "postgres", "mariadb"])
def test_a_command_that_cannot_be_prepared_ends_the_run(here, request, server, fate, text):
    package, file = shop(), here.write("data/in.csv", ROWS)
    flow = package.flow()
    rows = flow.source("Read", package.flat_file("in.csv", list(COLUMNS)), **COLUMNS)
    command(flow, "Change", rows, package.shop, text, "Name", fate=fate)
    definition = "CREATE TABLE t (id int, name varchar(9))"
    if server == "embedded":
        options = schema(here, definition)
    else:
        execute(url := request.getfixturevalue(server), definition)
        options = {"connections": {"Shop": url}, "trust_sql": True}
    with pytest.raises(UnsupportedError, match=r"(?i)nope|getdate|len"):
        here.execute(discarding(flow, package), **DATA, **options)
    assert file.exists()


@pytest.mark.parametrize(("text", "fails"), [("TRUNCATE TABLE T", False), ("DROP TABLE T", True)])
def test_sql_that_only_the_users_server_lacks_is_no_failure_of_its_task(here, text, fails):
    package, file = shop(), here.write("data/in.csv", ROWS)
    task = sql(package, "Empty", package.shop, text)
    flags = ["--path", r"C:\Data=data", "--connection=Shop=sqlite:///shop.db"]
    here.call("exec", here.write("P.dtsx", discarding(task, package)), *flags, status=1)
    assert file.exists() != fails


@pytest.mark.parametrize(
    "options", [{"database": "missing/shop.db"}, {"output": "P.dtsx/out"}, {"output": "taken"}]
)
def test_every_output_is_tried_before_the_first_task(here, options):
    file = inbox(here)
    os.makedirs("taken/tables/Shop.dbo.Orders.csv")
    with pytest.raises(ssisexpr.Error) as raised:
        here.execute(file_by_file(), **DATA, **options)
    assert (file.exists(), raised.value.done.tasks) == (True, ())


# An option changes only what it names

FAMILY = (
    ORDERS,
    "CREATE TABLE Line (Id int IDENTITY, Owner int REFERENCES Orders ON DELETE CASCADE)",
    "INSERT Orders VALUES (1, 'Old') INSERT Line VALUES (1)",
)


@pytest.fixture(params=["file", "open"])
def kept(request, here):
    """A database with FAMILY, as an option and as an object."""
    with ssisexpr.Database("kept.db" if request.param == "file" else None) as database:
        database.execute("CREATE DATABASE Shop\nGO\nUSE Shop\n" + "\n".join(FAMILY))
        yield {"database": database.path or database}, database


def test_rows_given_for_a_table_delete_none_of_another(here, kept):
    option, database = kept
    here.execute(shop(), tables={"Orders": here.write("o.csv", ROWS)}, **option)
    with pytest.raises(UsageError, match=r"some rows of Shop\.dbo\.Line"):
        here.execute(shop(), tables={"Orders": [{"Id": 9}]}, **option)
    assert column(database, "SELECT Owner FROM Line") == [1]
    assert column(database, "SELECT Id FROM Orders") == [1, 2, 3]


def test_replacing_an_embedded_table_deletes_no_row_of_another(here):
    with ssisexpr.Database("kept.db") as database:
        database.execute("\n".join(FAMILY))
    flags = ["union", here.write("o.csv", ROWS), "-o", "tsql:///kept.db#Orders", "--replace"]
    assert "could change another table" in here.call(*flags, status=1).stderr


def test_a_refused_run_undoes_its_scripts(here, kept):
    (option, database), package = kept, shop()
    load(package)
    init = schema(
        here,
        "INSERT Line VALUES (1) BEGIN TRAN DELETE Line ROLLBACK DROP TABLE Line",
        "UPDATE Orders SET Name = 'New' CREATE TABLE Extra (n int) CREATE DATABASE More",
    )
    with pytest.raises(UsageError, match="not mapped"):
        here.execute(package, **option, **init)
    database.execute("INSERT Line VALUES (1)")
    assert column(database, "SELECT Id FROM Line") == [1, 2]
    assert column(database, "SELECT Name FROM Orders") == ["Old"]
    assert (len(database.tables()), "More" in database.databases()) == (2, False)


def test_validating_leaves_no_database(here):
    here.write("schema.sql", ORDERS)
    flags = ["/Validate", "--init=schema.sql", "--database=new.db"]
    here.call("dtexec", "/File", here.write("P.dtsx", shop()), *flags)
    assert not Path("new.db").exists()


def test_a_trial_works_on_a_copy(here, kept):
    (option, database), file = kept, inbox(here, text="Id,Name\r\n2,Bo\r\n")
    done = here.execute(file_by_file(), keep_inputs=True, output="out", **DATA, **option)
    assert column(done.database, "INSERT Line VALUES (2) SELECT Id FROM Line") == [1, 2]
    assert (len(saved()), column(database, "SELECT Id FROM Orders"), file.exists()) == (
        2,
        [1],
        True,
    )


@pytest.mark.parametrize("url", ["sqlite:///shop.db", "tsql:///shop.db"])
def test_a_trial_writes_to_no_connection(here, url):
    inbox(here)
    with pytest.raises(UsageError, match='would write to "Shop"'):
        here.execute(
            file_by_file(), keep_inputs=True, output="out", connections={"Shop": url}, **DATA
        )
    assert not Path("shop.db").exists()


def test_options_for_reading_reach_the_packages_files_only_if_no_input_is_given(here):
    package = shop()
    load(package)
    here.write("data/in.csv", ROWS)
    for tables, first in [({"Shop..Other": here.write("o.csv", "A\nAda\n")}, "Ada"), ({}, "")]:
        here.execute(package, output="out", nulls=("Ada",), tables=tables, **DATA)
        assert saved()[0] == ["1", first]


@pytest.mark.parametrize("how", ["exec", "run"])
def test_an_idle_mapping_and_a_sample_that_stands_in_are_named(here, how):
    package = shop()
    load(package)
    sample = here.write("in.csv", ROWS)
    notes = str(here.json(how, package, "-o", "out", "--path", r"C:\Dta=.")["notes"])
    assert "Dta, but the package used no path" in notes
    assert f"{sample}, which is beside the package" in notes


def test_the_timeout_covers_the_users_scripts(here):
    with pytest.raises(LimitError, match="timeout"):
        here.execute(shop(), timeout=0.2, **schema(here, "WAITFOR DELAY '00:01'"))


# Events, and memory


def test_a_parent_hears_of_the_tasks_in_its_childs_handlers(here):
    parent, child = Package(), Package(name="Child")
    parent.variable("Trace", ""), child.variable("Trace", "")
    trace(child.handler("OnPreExecute"), "Child log")
    trace(parent.handler("OnPreExecute"), "Log", "@[System::SourceName]")
    call(parent, "Call", here.write("Child.dtsx", child).name)
    assert here.execute(parent).variables["User::Trace"] == "Package;Call;Child log;Child;"


def test_a_disable_that_an_earlier_task_decides_gets_a_note(here):
    package = Package()
    package.variable("Off", False), package.variable("Trace", "")
    (work := trace(package, "Work")).computed("Disable", "@Off")
    chain(package, package.assignment("Switch", "@Off = TRUE"), work)
    assert "Disable property of Work changed" in here.execute(package).notes[0]


def test_no_flow_keeps_its_rows_after_it_has_ended(here):
    held = []

    class Measuring(Listener):
        def ended(self, run):
            held.append(pa.total_allocated_bytes())

    for number in range(4):
        inbox(here, f"{number}.csv", "Id,Name\r\n" + "1,a name\r\n" * 10_000)
    gc.collect()
    with patch("gc.collect"):
        gc.disable()
        try:
            here.execute(file_by_file(), database="kept.db", listener=Measuring(), **DATA)
        finally:
            gc.enable()
    assert held[-1] - held[0] < 10_000


@pytest.mark.parametrize("elsewhere", ["--dest=Write=out.csv", "--drop=Write"])
def test_one_flow_never_reads_the_table_of_another_schema(here, elsewhere):
    package = shop()
    flow, named = package.flow(), {"AccessMode": 0, "OpenRowset": "[stg].[Orders]"}
    table(
        flow,
        "Write",
        flow.source("Read", package.shop, settings=named, **COLUMNS),
        package.shop,
        "Orders",
    )
    sqlite(ORDERS)
    flags = "--connection=Shop=sqlite:///shop.db", elsewhere
    assert (
        "missing-table" in here.call("run", here.write("P.dtsx", package), *flags, status=1).stderr
    )
