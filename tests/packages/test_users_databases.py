"""A whole package on the user's own databases."""

import re

import pytest
import sqlalchemy as sa

from ssisexpr import Error, LimitError, UsageError

from .builder import Package
from .task_builder import chain, command, dimension, link, sequence, server, sql, table, trace

CUSTOMERS = {"code": "DT_STR,9,1252", "phone": "DT_STR,9,1252", "city": "DT_STR,9,1252"}


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return "sqlite:///shop.db" if request.param == "sqlite" else request.getfixturevalue("postgres")


@pytest.fixture
def package(here, url):
    ask(url, "CREATE TABLE seen (id int PRIMARY KEY)")
    package = Package()
    package.variable("Trace", "")
    package.variable("N", 2)
    package.shop = server(package)
    return package


def ask(url, text):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        result = connection.exec_driver_sql(text)
        return [tuple(row) for row in result] if result.returns_rows else None


def ids(url):
    return [id for (id,) in ask(url, "SELECT id FROM seen ORDER BY id")]


def adding(parent, number, connection=None):
    text = f"INSERT INTO dbo.seen VALUES ({number})"
    return sql(parent, f"Add {number}", connection or parent.package.shop, text)


def numbers(here, package, parent, *values):
    here.write("in.csv", "".join(f"{line}\r\n" for line in ("id", *values)))
    flow = parent.flow()
    return flow, flow.source("In", package.flat_file("in.csv", ["id"]), id="DT_I4")


def test_each_statement_commits_and_the_first_error_ends_the_task(here, package, url):
    text = "INSERT INTO seen VALUES (1); INSERT INTO seen VALUES (?); INSERT INTO seen VALUES (1)"
    add = sql(package, "Add", package.shop, text, [(0, "User::N", 3)])
    total = sql(package, "Sum", package.shop, "SELECT SUM(id) AS n FROM seen", into={"n": "Trace"})
    link(package, add, total, "failure")
    done = here.execute(package, connections={"Shop": url})
    assert (done.succeeded, done.variables["User::Trace"], ids(url)) == (False, "3", [1, 2])


@pytest.mark.parametrize(("last", "left"), [(4, [1, 2, 3, 4, 5]), (3, [5])])
def test_a_required_transaction_spans_tasks_and_flows(here, package, url, last, left):
    box = sequence(package, "Box", TransactionOption=2)
    flow, rows = numbers(here, package, box, 2, 3)
    table(flow, "Out", rows, package.shop, "[dbo].[seen]")
    count = box.flow("Count")
    count.passing("N", "RowCount", count.source("seen", package.shop, id="DT_I4"), VariableName="N")
    chain(box, adding(box, 1), flow, count, adding(box, last))
    link(package, box, adding(package, 5), "completion")
    done = here.execute(package, connections={"Shop": url})
    assert (done.variables["User::N"], ids(url)) == (3, left)


@pytest.mark.parametrize(
    ("ending", "left"), [("COMMIT TRAN", [1]), ("ROLLBACK", []), ("SELECT 1", [])]
)
def test_a_retained_connection_keeps_its_transaction_and_its_tables(
    here, package, url, ending, left
):
    kept = server(package, "Kept", Retain=True)
    texts = (
        "BEGIN TRAN",
        "CREATE TEMPORARY TABLE t AS SELECT 1 AS n",
        "INSERT INTO seen SELECT n FROM t",
    )
    chain(package, *(sql(package, text, kept, text) for text in (*texts, ending)))
    assert here.execute(package, connections={"Kept": url}).succeeded
    assert ids(url) == left


def test_refused_rows_go_on_to_a_command(here, package, url):
    flow, rows = numbers(here, package, package, 1, 2, 1, 3, 2)
    refused = table(flow, "Out", rows, package.shop, "seen", "redirect")
    command(flow, "Move", refused, package.shop, "UPDATE seen SET id = id + 10 WHERE id = ?", "id")
    assert here.execute(package, connections={"Shop": url}).tasks[0].error is None
    assert ids(url) == [3, 11, 12]


@pytest.mark.parametrize("is_embedded", [False, True])
@pytest.mark.parametrize(
    ("settings", "left"),
    [({"AccessMode": 0}, [1, 2, 3]), ({"FastLoadMaxInsertCommitSize": 2}, [1, 2]), ({}, [])],
)
def test_a_load_keeps_its_commits_before_the_row_that_fails(
    here, package, url, is_embedded, settings, left
):
    flow, rows = numbers(here, package, package, 1, 2, 3, 1, 4)
    table(flow, "Out", rows, package.shop, "seen", **settings)
    if is_embedded:
        script = here.write("a.sql", "CREATE TABLE seen (id int PRIMARY KEY)")
        done = here.execute(package, init={"Shop": script})
        found = done.database.query("SELECT id FROM Shop..seen ORDER BY id")["id"].to_pylist()
    else:
        done, found = here.execute(package, connections={"Shop": url}), ids(url)
    assert (done.succeeded, found) == (False, left)


def test_a_command_keeps_the_rows_before_the_one_that_fails(here, package, url):
    flow, rows = numbers(here, package, package, 1, 2, 1, 3)
    command(flow, "Add", rows, package.shop, "INSERT INTO seen VALUES (?)", "id")
    assert not here.execute(package, connections={"Shop": url}).succeeded
    assert ids(url) == [1, 2]


def test_a_wizards_dimension_keeps_history(here, package, url):
    columns = '"code" text, "phone" text, "city" text, "ValidFrom" timestamp, "ValidTo" timestamp'
    ask(url, f"CREATE TABLE customer ({columns})")
    flow = package.flow()
    rows = flow.source("In", package.flat_file("in.csv", CUSTOMERS), **CUSTOMERS)
    dimension(flow, rows, package.shop, "[dbo].[customer]", *CUSTOMERS)
    path = here.write("P.dtsx", package)
    if url.startswith("postgres"):  # it has no square brackets round names
        path.write_text(
            re.sub(
                r"(?<=[ >.])\[(dbo|customer|code|phone|city|Valid\w+)\]", r'"\1"', path.read_text()
            )
        )
    for load in ("a,1,Ely\r\nb,2,Rye", "a,9,Ely\r\nb,2,Hull"):
        here.write("in.csv", f"code,phone,city\r\n{load}\r\n")
        assert here.execute(path, connections={"Shop": url}).errors == ()
    history = ask(url, 'SELECT code, phone, city, "ValidTo" IS NULL FROM customer ORDER BY 1, 4')
    assert history == [("a", "9", "Ely", 1), ("b", "2", "Rye", 0), ("b", "2", "Hull", 1)]


def test_sql_that_we_cannot_see_through_is_refused_before_any_is_sent(here, package, url):
    chain(package, adding(package, 1), sql(package, "Call", package.shop, "CALL tidy()"))
    with pytest.raises(Error, match="trust_sql"):
        here.execute(package, connections={"Shop": url})
    assert ids(url) == []


def test_once_one_connection_is_given_every_one_that_is_written_needs_one(here, package, url):
    log = sql(package, "Log", server(package, "Audit"), "SELECT 1 AS n INTO Log")
    chain(package, adding(package, 1), log)
    with pytest.raises(UsageError, match='writes to the connection "Audit"'):
        here.execute(package, connections={"Shop": url})
    done = here.execute(package, connections={"Shop": url, "Audit": "tsql:///audit.db"})
    assert (ids(url), [each.name for each in done.tables]) == ([1], ["Audit.dbo.Log"])


def test_a_script_that_would_miss_the_users_database_is_refused(here, package, url):
    adding(package, 1)
    with pytest.raises(UsageError, match="would not use"):
        here.execute(package, connections={"Shop": url}, init=here.write("a.sql", "PRINT ''"))


def test_a_timeout_stops_a_query(here, package, url):
    text = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n FROM c) SELECT COUNT(*) FROM c"
    link(package, sql(package, "Ask", package.shop, text), trace(package, "After"), "failure")
    with pytest.raises(LimitError, match="timeout"):
        here.execute(package, connections={"Shop": url}, timeout=1)
