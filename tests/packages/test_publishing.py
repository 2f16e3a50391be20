"""Where a run's tables go: `to` for the output folder, and `publish` for a database."""

import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from ssisexpr import Database, Error, UsageError

from ..databases import execute, table_names
from .loads import DATA, ORDERS, file_by_file, inbox, schema, shop
from .task_builder import chain, script, sql

TABLES = "CREATE TABLE egg (a int) CREATE TABLE hen (a int) CREATE TABLE idle (a int)"
SQLITE = "sqlite:///shop.db"
FAILS = "\nGO\nSELECT 1 / 0 AS a"


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def url(request):
    return SQLITE if request.param == "sqlite" else request.getfixturevalue(request.param)


def package_of(text):
    package = shop()
    sql(package, "Step", package.shop, text)
    return package


def night(here, text, url=SQLITE, tables=TABLES, **options):
    if not Path(options.get("database", "none")).exists():
        options |= schema(here, tables)
    done = here.execute(package_of(text), **{"publish": url, "replace": bool(url)} | options)
    done.database.close()
    return done


def values(name, url=SQLITE):
    return [a for (a,) in execute(url, f"SELECT a FROM {name} ORDER BY a")]


def test_tables_are_written_as_parquet_in_their_own_types(here):
    tables = "CREATE TABLE egg (a int, b decimal(9, 2), c date, d varchar(9), e varbinary(2))"
    text = "INSERT egg VALUES (1, 0.1, '20240304', '', 0x), (NULL, NULL, NULL, NULL, NULL)"
    night(here, text, None, tables, output="out", to="parquet")
    assert os.listdir("out/tables") == ["Shop.dbo.egg.parquet"]
    rows = pq.read_table("out/tables/Shop.dbo.egg.parquet")
    assert list(map(str, rows.schema.types[:3])) == ["int32", "decimal128(9, 2)", "date32[day]"]
    assert (rows["d"].to_pylist(), rows["e"].to_pylist()) == (["", None], [b"", None])


def test_no_input_goes_before_its_rows_are_in_parquet(here):
    for n in range(5):
        inbox(here, f"{n}.csv", f"Id,Name\r\n{n},Ada\r\n")
    seen = []

    def look(context):
        file = Path("out/tables/Shop.dbo.Orders.parquet")
        seen.append((len(os.listdir("data/In")), len(pq.read_table(file)) if file.exists() else 0))

    options = {"output": "out", "to": "parquet", "scripts": {"Look": look}}
    here.execute(file_by_file(function=True), **DATA, **schema(here, ORDERS), **options)
    assert [left for left, _ in seen] == [5, 4, 3, 2, 1]
    assert all(left + saved >= 5 for left, saved in seen)
    assert pq.read_table("out/tables/Shop.dbo.Orders.parquet")["Id"].to_pylist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"to": "xls", "output": "out"}, "not a format"),
        ({"to": "../x", "output": "out"}, "not a format"),
        ({"to": "parquet"}, "without a folder"),
        ({"replace": True}, "no effect"),
        ({"publish": "shop.db"}, "URL"),
        ({"publish": SQLITE + "#egg"}, "no table"),
        ({"publish": "tsql:///farm.db", "database": "farm.db"}, "own working database"),
    ],
)
def test_bad_options_are_refused(here, options, words):
    with pytest.raises(UsageError, match=words):
        here.execute(package_of("INSERT egg VALUES (1)"), **schema(here, TABLES), **options)


def test_changed_tables_are_replaced_or_created(here, url):
    for name in ("egg", "idle"):
        execute(url, f"CREATE TABLE {name} (a int)", f"INSERT INTO {name} VALUES (9)")
    for _ in range(2):
        text = "DELETE egg INSERT egg VALUES (1), (2) TRUNCATE TABLE hen INSERT hen VALUES (3)"
        done = night(here, text, url)
        assert [values(name, url) for name in ("egg", "hen", "idle")] == [[1, 2], [3], [9]]
    assert "published Shop.dbo.egg" in done.notes[0]
    assert "hush" not in str(done.notes)


def test_a_table_that_exists_is_refused_before_the_first_task(here):
    execute(SQLITE, "CREATE TABLE Egg (a int)")
    with pytest.raises(UsageError, match="replace") as refusal:
        night(here, "INSERT egg VALUES (1)", replace=False)
    assert not refusal.value.done.tasks
    with pytest.raises(UsageError, match=r"nothing was published.*already exists"):
        night(here, "DECLARE @s varchar(99) = 'INSERT egg VALUES (1)' EXEC (@s)", replace=False)


@pytest.mark.parametrize(
    ("start", "is_replaced"),
    [
        ("", False),
        ("DELETE egg WHERE a = 1", False),
        ("BEGIN TRAN TRUNCATE TABLE egg ROLLBACK", False),
        ("BEGIN TRAN SAVE TRAN s DELETE egg ROLLBACK TRAN s COMMIT", False),
        ("BEGIN TRAN DELETE egg COMMIT", True),
        ("DROP TABLE egg CREATE TABLE egg (a int)", True),
    ],
)
def test_a_history_is_not_replaced_by_one_nights_rows(here, start, is_replaced):
    night(here, "INSERT egg VALUES (9)")
    text = f"{start}\nGO\nINSERT egg VALUES (1)".removeprefix("\nGO")
    if is_replaced:
        night(here, text)
    else:
        with pytest.raises(UsageError, match="database="):
            night(here, text, tables=TABLES + " TRUNCATE TABLE egg")
    assert values("egg") == ([1] if is_replaced else [9])


def test_a_history_is_not_replaced_from_a_file_that_never_published_it(here):
    for n in (1, 2):
        night(here, f"INSERT egg VALUES ({n})", database="farm.db")
    for _ in range(2):
        with pytest.raises(UsageError, match="has never published that table") as refusal:
            night(here, "INSERT egg VALUES (3)", database="other.db")
        assert not refusal.value.done.tasks
    assert values("egg") == [1, 2]


def test_publishing_elsewhere_or_in_vain_gives_no_right_to_a_history(here):
    execute(SQLITE, "CREATE TABLE egg (a int CHECK (a > 0))")
    with pytest.raises(Error, match="nothing was published"):
        night(here, "INSERT egg VALUES (-1)", database="test.db")
    night(here, "UPDATE egg SET a = 5", "sqlite:///test.sqlite", database="test.db")
    night(here, "INSERT egg VALUES (1)", database="farm.db")
    with pytest.raises(UsageError, match="has never published that table"):
        night(here, "INSERT egg VALUES (2)", database="test.db")
    assert values("egg") == [1]


def test_a_file_in_which_an_earlier_run_emptied_the_table_may_replace_it(here):
    night(here, "INSERT egg VALUES (9)")
    night(here, "TRUNCATE TABLE egg INSERT egg VALUES (1)", None, database="farm.db")
    night(here, "INSERT egg VALUES (2)", database="farm.db")
    assert values("egg") == [1, 2]


def test_a_published_table_catches_up_with_runs_and_scripts_that_did_not_publish(here):
    night(here, "INSERT egg VALUES (1) INSERT hen VALUES (1)", database="farm.db")
    night(here, "INSERT egg VALUES (2) INSERT idle VALUES (2)", None, database="farm.db")
    night(here, "SELECT 1 AS a", database="farm.db", **schema(here, "UPDATE hen SET a = 7"))
    assert (table_names(SQLITE), values("egg"), values("hen")) == (["egg", "hen"], [1, 2], [7])


def test_two_tables_do_not_take_turns_at_one_name(here):
    tables = f"{TABLES}\nGO\nCREATE DATABASE Mill\nGO\nCREATE TABLE Mill.dbo.EGG (a int)"
    night(here, "INSERT egg VALUES (1)", tables=tables, database="farm.db")
    with pytest.raises(UsageError, match="would both become"):
        night(here, "DELETE Mill.dbo.EGG INSERT Mill.dbo.EGG VALUES (2)", database="farm.db")
    assert values("egg") == [1]


def test_a_file_that_was_deleted_while_open_is_not_written_to(here):
    with Database("farm.db"):
        os.remove("farm.db")
        with pytest.raises(Error, match="deleted or replaced"):
            night(here, "INSERT egg VALUES (1)", database="farm.db")


def test_a_table_that_is_made_anew_with_no_row_is_emptied_there(here):
    execute(SQLITE, "CREATE TABLE box (a int)", "INSERT INTO box VALUES (9)")
    night(here, "DROP TABLE IF EXISTS box CREATE TABLE box (a int)")
    assert values("box") == []


@pytest.mark.parametrize(("egg", "hen"), [(1, -1), (-1, 1)])
def test_a_table_that_refuses_leaves_all_as_they_were(here, url, egg, hen):
    for name in ("egg", "hen"):
        execute(url, f"CREATE TABLE {name} (a int CHECK (a > 0))", f"INSERT INTO {name} VALUES (9)")
    text = "DELETE egg DELETE hen INSERT idle VALUES (1) "
    text += f"INSERT egg VALUES ({egg}) INSERT hen VALUES ({hen})"
    with pytest.raises(Error, match="nothing was published"):
        night(here, text, url, database="farm.db")
    assert (values("egg", url), values("hen", url)) == ([9], [9])
    assert "idle" not in table_names(url)
    night(
        here,
        "UPDATE egg SET a = 2 WHERE a < 0 UPDATE hen SET a = 2 WHERE a < 0",
        url,
        database="farm.db",
    )
    assert sorted(values("egg", url) + values("hen", url) + values("idle", url)) == [1, 1, 2]


def test_a_failure_a_trial_and_a_difference_publish_nothing(here):
    assert not night(here, "INSERT egg VALUES (1)" + FAILS).succeeded
    assert "trial" in night(here, "INSERT egg VALUES (1)", keep_inputs=True, output="out").notes[-1]
    expected = {"egg": here.write("egg.csv", "a\n2\n")}
    assert not night(here, "INSERT egg VALUES (1)", expect=expected).matches
    assert not Path("shop.db").exists()


def test_two_tables_never_get_one_name(here):
    tables = f"{TABLES}\nGO\nCREATE DATABASE Mill\nGO\nCREATE TABLE Mill.dbo.EGG (a int)"
    with pytest.raises(UsageError, match="would both become") as refusal:
        night(here, "INSERT egg VALUES (1) INSERT Mill.dbo.EGG VALUES (2)", tables=tables)
    assert not refusal.value.done.tasks


def test_it_counts_as_an_output_but_allows_no_removal(here):
    file = inbox(here)
    options = "--init", "Shop=schema.sql", "--publish", SQLITE, "--path", r"C:\Data=data"
    schema(here, ORDERS)
    here.call("exec", here.write("P.dtsx", file_by_file()), *options, status=2)
    assert file.exists()
    here.call("exec", here.write("P.dtsx", package_of("INSERT Orders (Id) VALUES (1)")), *options)
    assert execute(SQLITE, "SELECT Id FROM Orders") == [(1,)]


@pytest.mark.parametrize("first_url", [SQLITE, None])
def test_what_a_failed_run_changed_is_published_by_the_next_success(here, first_url):
    night(here, "INSERT egg VALUES (1)" + FAILS, first_url, database="farm.db")
    night(here, "SELECT 1 AS a", database="farm.db", keep_inputs=True, output="out")
    night(here, "INSERT hen VALUES (2)", database="farm.db")
    assert (table_names(SQLITE), values("egg")) == (["egg", "hen"], [1])
    execute(SQLITE, "DELETE FROM egg")
    night(here, "INSERT hen VALUES (3)", database="farm.db")
    assert (values("egg"), values("hen")) == ([], [2, 3])


def test_what_a_killed_run_changed_is_published_too(here):
    package = shop()
    chain(
        package, sql(package, "Lay", package.shop, "UPDATE egg SET a = 2"), script(package, "Die")
    )
    here.write("die.py", "import os\nscripts = {'Die': lambda context: os._exit(9)}")
    schema(here, TABLES, "INSERT egg VALUES (1) INSERT idle VALUES (1)")
    options = "--init=Shop=schema.sql", "--scripts=die.py", "--database=farm.db"
    call = "exec", here.write("P.dtsx", package), *options, "--publish", SQLITE
    assert subprocess.run([sys.executable, "-m", "ssisexpr", *call], check=False).returncode == 9
    night(here, "INSERT hen VALUES (3)", database="farm.db")
    assert (table_names(SQLITE), values("egg")) == (["egg", "hen"], [2])


def test_tables_and_rows_come_in_an_order_that_the_keys_allow(here, postgres):
    execute(
        postgres,
        "CREATE TABLE hen (a int PRIMARY KEY, mother int REFERENCES hen)",
        "CREATE TABLE egg (a int REFERENCES hen); CREATE TABLE idle (a int REFERENCES hen)",
    )
    tables = TABLES + " ALTER TABLE hen ADD mother int"
    for n in (1, 5):
        text = " ".join(f"DELETE {name} INSERT {name} VALUES ({n})" for name in ("egg", "idle"))
        text += f" DELETE hen INSERT hen VALUES ({n}, {n + 1}), ({n + 1}, NULL)"
        night(here, text, postgres, tables)
        assert (values("egg", postgres), values("hen", postgres)) == ([n], [n, n + 1])


@pytest.mark.parametrize("server", ["postgres", "mariadb"])
def test_a_missing_schema_is_created(here, request, server):
    url = request.getfixturevalue(server)
    tables = "CREATE SCHEMA coop\nGO\nCREATE TABLE coop.box (a decimal(9, 2), laid datetime)"
    try:
        night(here, "INSERT coop.box VALUES (1.1, '2024-03-04T05:06:07.003')", url, tables)
        [row] = execute(url, "SELECT a, laid FROM coop.box")
        assert list(map(str, row)) == ["1.10", "2024-03-04 05:06:07.003000"]
    finally:
        execute(url, "DROP TABLE IF EXISTS coop.box", "DROP SCHEMA IF EXISTS coop")


def test_another_embedded_database_can_be_the_target(here):
    with Database("mart.db") as mart:
        mart.execute("CREATE TABLE hen (a int PRIMARY KEY) CREATE TABLE egg (a int REFERENCES hen)")
    for n in (1, 2):
        text = " ".join(f"DELETE {t} INSERT {t} VALUES ({n})" for t in ("egg", "hen", "idle"))
        night(here, text, "tsql:///mart.db")
    with Database("mart.db") as mart:
        assert mart.query("SELECT a FROM egg UNION ALL SELECT a FROM idle")["a"].to_pylist() == [
            2,
            2,
        ]
