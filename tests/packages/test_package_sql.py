"""A whole package on the embedded database."""

import datetime as dt
from decimal import Decimal

import pytest

import ssisexpr
from ssisexpr import UnsupportedError, UsageError

from .builder import Package
from .task_builder import chain, command, link, sequence, server, sql, table, trace, with_data

PRODUCTS = (
    "CREATE TABLE Product (Id int PRIMARY KEY, Name varchar(9) DEFAULT 'none', CHECK (Id < 99))"
)
ADO_NET = "ADO.NET:System.Data.SqlClient.SqlConnection, System.Data"


@pytest.fixture
def package():
    package = Package()
    package.variable("Trace", "")
    package.variable("N", 0)
    package.shop = server(package)
    return package


@pytest.fixture
def database():
    with ssisexpr.Database() as database:
        database.execute(f"CREATE DATABASE Shop\nGO\nUSE Shop\n{PRODUCTS}")
        yield database


def rows_of(done, query="SELECT * FROM Shop.dbo.Product ORDER BY 1"):
    return [tuple(row.values()) for row in done.database.query(query).to_pylist()]


def reading(here, package, text):
    here.write("in.csv", "Id,Name\r\n" + text.replace(" ", "\r\n") + "\r\n")
    flow, file = package.flow(), package.flat_file("in.csv", ["Id", "Name"])
    return flow, flow.source("In", file, Id="DT_I4", Name="DT_STR,9,1252")


@pytest.mark.parametrize(
    ("value", "code", "query", "wanted"),
    [
        ("12", 3, "SELECT ? + 1", "13"),
        (12, 129, "SELECT ? + '1'", "121"),
        ("2024-02-28", 135, "SELECT CONVERT(char(8), ? + 1, 112)", "20240229"),
        (1.5, 131, "SELECT CAST(? * 2 AS int)", "3"),
        (True, 11, "SELECT CAST(? AS int)", "1"),
        ("é", 130, "SELECT DATALENGTH(?)", "2"),
    ],
)
def test_a_parameter_is_sent_as_its_saved_type(here, package, value, code, query, wanted):
    package.variable("Given", value)
    sql(package, "Ask", package.shop, query, [(0, "User::Given", code)], {"0": "User::Trace"})
    assert here.execute(package).variables["User::Trace"] == wanted


def test_ado_net_calls_a_procedure_by_its_bare_name(here, package, database):
    database.execute(
        "CREATE PROC Twice @In int, @Out varchar(9) OUTPUT AS SET @Out = @In * 2 RETURN 7"
    )
    package.variable("Given", 21)
    shop = package.connection("Net", "Data Source=x;Initial Catalog=Shop", ADO_NET)
    given = [("Out", "User::Trace", 16, "Output"), ("@Status", "User::N", 11, "ReturnValue")]
    sql(package, "Call", shop, "Twice", [*given, ("@In", "User::Given", 11)], IsStoredProc=True)
    variables = here.execute(package, database=database).variables
    assert (variables["User::Trace"], variables["User::N"]) == ("42", 7)


@pytest.mark.parametrize(
    ("query", "saved", "said"),
    [
        ("SELECT 1 WHERE 1 = 0", {}, "no row"),
        ("SELECT CAST(NULL AS int)", {}, "cannot hold NULL"),
        ("SELECT '1'", {"TypeConversionMode": "None"}, "TypeConversionMode"),
        ("WHILE 1 = 1 PRINT ''", {"TimeOut": 1}, "TimeOut"),
        ("PRINT ''\nSELECT 1 / 0 AS n", {}, "SELECT 1 / 0 AS n"),
    ],
)
def test_a_query_fails_its_task(here, package, query, saved, said):
    sql(package, "Ask", package.shop, query, into={"0": "User::N"}, **saved)
    assert said in str(here.execute(package).tasks[0].error)


@pytest.mark.parametrize(("kind", "succeeds"), [("OLEDB", True), (ADO_NET, False)])
def test_only_ole_db_ignores_an_error_after_the_first_result(here, package, kind, succeeds):
    sql(package, "Ask", package.connection("Other", kind=kind), "SELECT 1 RAISERROR('x', 16, 1)")
    assert here.execute(package).succeeded == succeeds


def test_a_batch_takes_as_many_parameters_as_it_has_markers(here, package):
    text, given = "PRINT '?'\nGO\nSELECT ? + 1", [(0, "User::N", 3), (1, "User::Trace", 129)]
    sql(package, "Ask", package.shop, text, given, {"0": "User::N"})
    assert here.execute(package).variables["User::N"] == 1


def test_a_statement_may_stand_in_a_file(here, package):
    here.write("ask.sql", "SELECT 5", "utf-16")
    package.connection("ask.sql", r"C:\Sql\ask.sql", "FILE")
    into = {"0": "User::N"}
    sql(package, "Ask", package.shop, "ask.sql", into=into, SqlStmtSourceType="FileConnection")
    assert here.execute(package).variables["User::N"] == 5


def test_a_table_sends_the_rows_that_it_refuses_to_the_error_output(here, package, database):
    flow, rows = reading(here, package, "1,a 1,b 99,c 2,d")
    refused = table(flow, "Out", rows, package.shop, "Product", "redirect", AccessMode=0)
    table(flow, "Rejects", refused, package.shop, "Rejects")
    done = here.execute(package, database=database)
    assert rows_of(done) == [(1, "a"), (2, "d")]
    rejects = rows_of(done, "SELECT Name, ErrorCode FROM Shop..Rejects ORDER BY 1")
    assert rejects == [("b", -1071607683), ("c", -1071607683)]


@pytest.mark.parametrize(("options", "loaded"), [("CHECK_CONSTRAINTS", 0), ("TABLOCK", 2)])
def test_a_fast_load_is_all_or_nothing_and_checks_what_it_is_told_to(
    here, package, database, options, loaded
):
    flow, rows = reading(here, package, "1,a 99,b")
    table(flow, "Out", rows, package.shop, "Product", FastLoadOptions=options)
    assert len(rows_of(here.execute(package, database=database))) == loaded


@pytest.mark.parametrize(
    ("fate", "kept", "passed"), [("fail", [1], 0), ("ignore", [1, 2], 3), ("redirect", [1, 2], 2)]
)
def test_a_command_that_fails_follows_its_disposition(here, package, database, fate, kept, passed):
    flow, rows = reading(here, package, "1,a 1,b 2,c")
    text = "INSERT Product (Id) VALUES (?)"
    rows = command(flow, "Add", rows, package.shop, text, "Id", fate=fate)
    flow.passing("Count", "RowCount", rows, VariableName="User::N")
    done = here.execute(package, database=database)
    assert ([id for id, _ in rows_of(done)], done.variables["User::N"]) == (kept, passed)
    assert fate != "fail" or "where Id is 1" in str(done.tasks[0].error)


def test_an_output_parameter_overwrites_its_column(here, package, database):
    database.execute(
        "CREATE PROC Label @Id int, @Name varchar(9) OUTPUT AS SET @Name += CAST(@Id AS char(1))"
    )
    flow, rows = reading(here, package, "1,a 2,b")
    text = "EXEC Label ?, ? OUTPUT"
    rows = command(flow, "Label", rows, package.shop, text, "Id", "Name", outputs=["Name"])
    table(flow, "Out", rows, package.shop, "Product")
    assert rows_of(here.execute(package, database=database)) == [(1, "a1"), (2, "b2")]


@pytest.mark.parametrize("call", ["[Put] ?, ?", "EXEC Put @Id = ?, @Name = ?"])
def test_a_procedures_parameters_go_by_their_saved_names(here, package, database, call):
    database.execute(
        "CREATE PROC Put @Id int, @Name varchar(9) AS INSERT Product SELECT @Id, @Name"
    )
    flow, rows = reading(here, package, "1,a")
    rows = command(flow, "Put", rows, package.shop, call, "Name", "Id", by_name=True)
    flow.component("Dead end", "DataReaderDestination", rows)
    assert rows_of(here.execute(package, database=database)) == [(1, "a")]


def test_a_flow_joins_the_transaction_of_its_container(here, package, database):
    package.set(TransactionOption=2)
    flow, rows = reading(here, package, "1,a")
    table(flow, "Out", rows, package.shop, "Product")
    outside = sequence(package, "Outside", TransactionOption=0)
    sql(outside, "Log", package.shop, "SELECT 1 AS n INTO Log")
    chain(package, flow, outside, sql(package, "Break", package.shop, "THROW 50000, 'no', 1"))
    done = here.execute(package, database=database)
    assert (rows_of(done), rows_of(done, "SELECT n FROM Shop..Log")) == ([], [(1,)])


@pytest.mark.parametrize(("ending", "left"), [("COMMIT", [(1, "a")]), ("PRINT ''", [])])
def test_a_retained_connection_carries_a_transaction_through_a_flow(
    here, package, database, ending, left
):
    kept = package.connection("Kept", "Initial Catalog=Shop", Retain=True)
    flow, rows = reading(here, package, "1,a")
    table(flow, "Out", rows, kept, "Product")
    chain(
        package, sql(package, "Begin", kept, "BEGIN TRAN"), flow, sql(package, "End", kept, ending)
    )
    done = here.execute(package, database=database)
    assert (rows_of(done), any("never committed" in n for n in done.notes)) == (left, not left)


def test_an_interrupt_leaves_no_transaction_open(here, package, database):
    def interrupt(context):
        raise KeyboardInterrupt

    package.set(TransactionOption=2)
    add = sql(package, "Add", package.shop, "INSERT Product (Id) VALUES (1)")
    chain(package, add, trace(package, "Wait"))
    with pytest.raises(KeyboardInterrupt):
        here.execute(package, database=database, scripts={"Wait": interrupt})
    assert len(database.query("SELECT * FROM Shop..Product")) == 0


def test_a_column_that_nothing_filled_is_refused_only_if_it_is_read(here, package):
    flow, rows = reading(here, package, "1,a")
    table(flow, "Out", rows, package.shop, "Stage", unmapped={"Key": "DT_I4"})
    again = package.flow("Again")
    rows = again.source("Stage", package.shop, Key="DT_I4", Id="DT_I4")
    again.destination("Ids", rows, package.shop, Id="Id")
    chain(package, flow, again)
    done = here.execute(package)
    assert rows_of(done, "SELECT Id FROM Shop..Ids") == [(1,)]
    assert any("Shop.dbo.Stage" in note and "emptied" in note for note in done.notes)
    chain(package, again, sql(package, "Ask", package.shop, "SELECT MAX([Key]) FROM Stage"))
    with pytest.raises((UsageError, UnsupportedError), match="Key"):
        here.execute(package)


def test_a_table_that_the_package_dropped_is_missing_as_in_sql_server(here, package, database):
    read = sql(package, "Read", package.shop, "SELECT * FROM Product")
    chain(package, sql(package, "Drop", package.shop, "DROP TABLE Product"), read)
    assert here.execute(package, database=database).tasks[1].error.number == 208


def test_a_table_that_is_read_only_if_it_exists_is_not_lacking(here, package):
    sql(package, "Tidy", package.shop, "IF OBJECT_ID('Old') IS NOT NULL DELETE Old WHERE Id = 1")
    assert here.execute(package).succeeded


def test_a_procedure_that_nothing_defines_is_lacking_and_no_failure(here, package):
    link(package, sql(package, "Call", package.shop, "EXEC Load"), trace(package, "No"), "failure")
    with pytest.raises(UsageError, match=r"Shop.dbo.Load(?s:.*)`init="):
        here.execute(package)


def test_a_script_that_lands_in_master_is_noticed(here, package):
    sql(package, "Empty", package.shop, "TRUNCATE TABLE Product")
    script = here.write("schema.sql", PRODUCTS)
    with pytest.raises(UsageError, match="the master database has an object of that name"):
        here.execute(package, init=[script], database="shop.db")
    assert here.execute(package, init={"Shop": script}, database="shop.db").succeeded


def test_given_rows_replace_a_tables_and_take_the_saved_types(here, package, database):
    database.execute("INSERT Product VALUES (5, 'old')")
    flow = package.flow()
    rows = flow.source("Price", package.shop, Day="DT_DBDATE", Amount="DT_NUMERIC,9,2")
    flow.destination("Copy", rows, package.shop)
    prices = here.write("prices.csv", "amount,day\n1.5,2024-01-31\n,2024-02-01\n")
    done = here.execute(
        package, database=database, tables={"Product": {"Id": [1]}, "Price": prices}
    )
    assert rows_of(done) == [(1, "none")]
    copied = rows_of(done, "SELECT * FROM Shop..Copy")
    assert copied == [(dt.date(2024, 1, 31), Decimal("1.50")), (dt.date(2024, 2, 1), None)]


def test_bulk_insert_takes_no_quotes_and_leaves_defaults(here, package, database):
    here.write("rows.txt", '1;"a;b"\r\n2;\r\n3;c\r\n')
    ends = {
        "SourceConnectionName": package.connection("Rows", r"C:\rows.txt", "FILE").id,
        "DestinationConnectionName": package.shop.id,
    }
    saved = {"DestinationTableName": "Product", "FieldTerminator": "Semicolon {;}", "LastRow": 2}
    with_data(package, "Bulk", "BulkInsertTask", "BulkInsertTaskData", **ends, **saved)
    assert rows_of(here.execute(package, database=database)) == [(1, '"a;b"'), (2, "none")]


@pytest.mark.parametrize(
    ("ids", "size", "limit", "kept"),
    [
        ("1231", 0, 0, ""),  # a broken key fails its batch
        ("1231", 2, 0, "12"),
        ("1x2x3", 0, 0, "123"),  # a value that does not convert costs only its row
        ("1x2x3", 0, 2, "123"),
        ("1x2x3", 0, 1, ""),
        ("1x2x3", 2, 1, "1"),
        ("1x21", 0, 0, ""),
    ],
)
def test_bulk_insert_fails_on_a_row_and_keeps_what_sql_server_would(
    here, package, database, ids, size, limit, kept
):
    here.write("rows.txt", "".join(f"{each}\ta\r\n" for each in ids))
    saved = {
        "SourceConnectionName": package.connection("Rows", r"C:\rows.txt", "FILE").id,
        "DestinationConnectionName": package.shop.id,
        "DestinationTableName": "Product",
    }
    with_data(
        package,
        "Bulk",
        "BulkInsertTask",
        "BulkInsertTaskData",
        BatchSize=size,
        MaximumErrors=limit,
        **saved,
    )
    done = here.execute(package, database=database)
    assert (done.succeeded, rows_of(done)) == (False, [(int(each), "a") for each in kept])


@pytest.mark.parametrize("given", [{"init": {"Shop": "i.sql"}}, {"tables": {"Shop..T": "t.csv"}}])
def test_what_a_users_database_would_never_see_is_refused(here, package, given):
    here.write("i.sql", "CREATE TABLE T (n int)")
    here.write("t.csv", "n\n1\n")
    sql(package, "Read", package.shop, "SELECT n FROM T")
    with pytest.raises(UsageError, match="is mapped to your own database"):
        here.execute(package, connections={"Shop": "sqlite:///shop.db"}, **given)
