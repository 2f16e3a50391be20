"""What a run that replaces rows, or that fails, leaves in the database."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pytest

from ssisexpr import InputError
from ssisexpr.connectors import Outputs, WriteOptions
from ssisexpr.connectors.sql.servers import Server

from ...databases import ONE, execute, table_names

TWO = pa.table({"v": [2]})


def write_all(addresses, if_exists, rows=ONE):
    with Outputs(WriteOptions(if_exists)) as outputs:
        for address in addresses:
            outputs.open(address, rows.schema).write(rows)


def family(url, action):
    execute(
        url,
        "CREATE TABLE t (v int PRIMARY KEY)",
        f"CREATE TABLE child (v int, FOREIGN KEY (v) REFERENCES t (v) ON DELETE {action})",
        "INSERT INTO t VALUES (1)",
        "INSERT INTO child VALUES (1)",
    )


def trigger(url, event, body):
    if url.startswith("postgresql"):
        code = f"$$ BEGIN {body}; RETURN coalesce(NEW, OLD); END $$ LANGUAGE plpgsql"
        execute(url, f"CREATE FUNCTION f() RETURNS trigger AS {code}")
    action = "EXECUTE FUNCTION f()" if url.startswith("postgresql") else f"BEGIN {body}; END"
    execute(url, f"CREATE TRIGGER noting {event} ON t FOR EACH ROW {action}")


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL"])
def test_a_key_does_not_reach_its_table(action, url, write):
    family(url, action)
    if url.startswith("sqlite"):  # which follows no key unless it is told to
        write(f"{url}#t", ONE, if_exists="replace")
    else:
        with pytest.raises(
            InputError, match=r"could change another table: the foreign key .*child"
        ):
            write(f"{url}#t", ONE, if_exists="replace")
    assert execute(url, "SELECT v FROM child") == [(1,)]
    execute(url, "DELETE FROM child")
    write(f"{url}#t", TWO, if_exists="replace")
    assert execute(url, "SELECT v FROM t") == [(2,)]


def test_a_parent_and_its_child_are_replaced_together(url):
    family(url, "CASCADE")
    write_all([f"{url}#t", f"{url}#child"], "replace", TWO)
    assert execute(url, "SELECT v FROM t UNION ALL SELECT v FROM child") == [(2,), (2,)]


@pytest.mark.parametrize("event", ["AFTER DELETE", "AFTER INSERT"])
def test_a_trigger_does_not_reach_another_table(event, url, write):
    write_all([f"{url}#t", f"{url}#other"], "fail")
    trigger(url, event, "DELETE FROM other")
    with pytest.raises(InputError, match='its trigger "noting"'):
        write(f"{url}#t", TWO, if_exists="replace")
    assert execute(url, "SELECT v FROM t UNION ALL SELECT v FROM other") == [(1,), (1,)]


def test_a_trigger_that_only_fills_in_its_row_is_let_be(url, write):
    write(f"{url}#t", ONE)
    bodies = {"sqlite": "SELECT 1", "postgr": "NEW.v := abs(NEW.v)", "mysql+": "SET NEW.v = 2"}
    trigger(url, "BEFORE INSERT", bodies[url[:6]])
    write(f"{url}#t", TWO, if_exists="replace")
    assert execute(url, "SELECT v FROM t") == [(2,)]


def test_a_view_is_not_replaced(url, write):
    write(f"{url}#t", ONE)
    execute(url, "CREATE VIEW seen AS SELECT v FROM t")
    with pytest.raises(InputError, match="view"):
        write(f"{url}#seen", TWO, if_exists="replace")
    assert execute(url, "SELECT v FROM t") == [(1,)]


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ("ALTER TABLE other INHERIT t", "inherited"),
        ("CREATE RULE r AS ON DELETE TO t DO ALSO DELETE FROM other", "rule"),
    ],
)
def test_postgres_has_further_ways(definition, cause, postgres, write):
    write_all([f"{postgres}#t", f"{postgres}#other"], "fail")
    execute(postgres, definition)
    with pytest.raises(InputError, match=cause):
        write(f"{postgres}#t", TWO, if_exists="replace")
    assert execute(postgres, "SELECT v FROM other") == [(1,)]


def test_partitions_are_part_of_their_table(postgres, write):
    execute(
        postgres,
        "CREATE TABLE t (v int PRIMARY KEY) PARTITION BY LIST (v)",
        "CREATE TABLE part PARTITION OF t DEFAULT",
        "CREATE TABLE child (v int REFERENCES part ON DELETE CASCADE)",
    )
    write(f"{postgres}#t", ONE, if_exists="replace")
    write(f"{postgres}#child", ONE, if_exists="append")
    with pytest.raises(InputError, match="child"):
        write(f"{postgres}#t", TWO, if_exists="replace")


def test_two_replaces_at_once_leave_the_rows_of_one(url, write, monkeypatch):
    execute(url, "CREATE TABLE t (v int)")
    insert = Server.insert

    def slowly(*arguments):
        insert(*arguments)
        time.sleep(0.3)

    monkeypatch.setattr(Server, "insert", slowly)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda rows: write(f"{url}#t", rows, if_exists="replace"), [ONE, TWO]))
    assert execute(url, "SELECT v FROM t") in ([(1,)], [(2,)])


def test_a_failure_after_a_new_table_keeps_the_old_rows(url):
    execute(url, "CREATE TABLE t (v int)", "INSERT INTO t VALUES (7)")
    execute(url, "CREATE TABLE strict (v int CHECK (v > 1))")
    with pytest.raises(InputError, match="strict"):
        write_all([f"{url}#t", f"{url}#fresh", f"{url}#strict"], "replace")
    assert execute(url, "SELECT v FROM t") == [(7,)]
    assert sorted(table_names(url)) == ["strict", "t"]


def test_a_table_that_cannot_be_rolled_back_is_refused(mariadb, write):
    execute(mariadb, "CREATE TABLE t (v int) ENGINE = MyISAM")
    with pytest.raises(InputError, match="MyISAM"):
        write(f"{mariadb}#t", ONE, if_exists="replace")


def test_a_database_that_was_committed_before_another_failed_is_named():
    urls = ["sqlite:///first.db", "sqlite:///second.db?timeout=0.05"]
    for url in urls:
        execute(url, "CREATE TABLE t (v int)")
    with closing(sqlite3.connect("second.db", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM t").fetchall()  # a reader's lock stops only the commit
        with pytest.raises(InputError, match=r"second\.db.*but sqlite:///first\.db had been"):
            write_all([*(f"{url}#t" for url in urls), "out.csv"], "append")
    assert [execute(url, "SELECT v FROM t") for url in urls] == [[(1,)], []]
    assert not Path("out.csv").exists()


NOTE = "INSERT INTO other VALUES (9)"


@pytest.mark.parametrize(
    ("definition", "fires", "body"),
    [
        ("ALTER TABLE t ADD up int REFERENCES t ON DELETE SET NULL", "UPDATE ON t", NOTE),
        ("CREATE TABLE empty (v int REFERENCES t ON DELETE CASCADE)", "DELETE ON empty", NOTE),
        (
            f"CREATE FUNCTION log(text) RETURNS void LANGUAGE sql AS '{NOTE}'",
            "DELETE ON t",
            "PERFORM log(TG_OP)",
        ),
    ],
)
def test_postgres_fires_triggers_by_the_way(definition, fires, body, postgres, write):
    write_all([f"{postgres}#t", f"{postgres}#other"], "fail")
    execute(
        postgres,
        "ALTER TABLE t ADD PRIMARY KEY (v)",
        definition,
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql"
        f" AS $$BEGIN {body}; RETURN NULL; END$$",
        f"CREATE TRIGGER noting AFTER {fires} EXECUTE FUNCTION f()",
    )
    with pytest.raises(InputError, match='trigger "noting"'):
        write(f"{postgres}#t", TWO, if_exists="replace")
    assert execute(postgres, "SELECT v FROM other") == [(1,)]


def test_old_rows_that_a_trigger_keeps_are_not_added_to(sqlite, write):
    write(f"{sqlite}#t", ONE)
    trigger(sqlite, "BEFORE DELETE", "SELECT RAISE(IGNORE)")
    with pytest.raises(InputError, match="keeps its old rows"):
        write(f"{sqlite}#t", TWO, if_exists="replace")
    assert execute(sqlite, "SELECT v FROM t") == [(1,)]
