"""Values that a column holds, changes or fills in."""

import datetime as dt
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from ssisexpr import InputError
from ssisexpr.connectors import Outputs, WriteOptions, as_text
from ssisexpr.connectors.sql.database import Database
from ssisexpr.dtypes.types import SsisType
from ssisexpr.errors import RowError
from ssisexpr.expression import text_reader

from ...databases import SQLITE, execute

SEVEN, ZONED = "9999-12-31 23:59:59.9999999", "2024-01-02 03:04:05.1234567+05:30"


def exact(ssis_type, *texts):
    reader = text_reader("v", SsisType.parse(ssis_type), None, exact=True)
    return reader.evaluate({"v": pa.array(texts, pa.string())})


def texts(table):
    return {name: as_text(table[name].combine_chunks()).to_pylist() for name in table.schema.names}


@pytest.mark.parametrize(
    ("server", "declared", "kept", "changed"),
    [
        ("sqlite", "STRING", ["7", "abc", "", "1.5"], ["007", "1.50", "1e3", " 7"]),
        ("sqlite", "ANY", ["7"], ["007"]),
        ("sqlite", "POINT", ["(1,2)"], ["1.0"]),
        ("sqlite", "ENUM", ["paid"], ["01"]),
        ("sqlite", "UUID", [7, 0.5, Decimal("1.50")], [Decimal("0.12345678901234567891")]),
        ("postgres", "numeric(4,1)[]", ["{1.2, 3}", "{1.20,NULL}"], ["{1.26}"]),
        ("postgres", "coded", ["(1, ab)", '(1,"a b")'], ['(1,"abc ")']),
        ("postgres", "real[]", ["{0.1}"], ["{0.123456789}"]),
        ("postgres", "date[]", ['{"2024-01-02"}'], ['{"2024-01-02 03:04"}']),
        ("postgres", "varchar(3)[]", ["{1.5}"], ["{1.50}", '{"abc "}']),
        ("postgres", "interval(0)", ["1 day", dt.timedelta(hours=25)], ["00:00:01.5"]),
        ("postgres", "interval year", ["2 years"], ["2 years 3 mons"]),
        ("postgres", "timetz(0)", ["03:04:05+02"], ["03:04:05.6+02"]),
        ("postgres", "jsonb", ['{"b":1.50,"a":[]}'], ['{"a": 1, "a": 2}']),
        ("postgres", "name", ["n" * 63], ["n" * 64]),
        ("postgres", '"char"', ["a"], ["ab"]),
        ("postgres", "inet", ["10.0.0.1", "10.0.0.1/32"], []),
        ("postgres", "numeric(3,-2)", [1200], [1234]),
        ("postgres", "cents", ["1.25"], ["1.255"]),
        ("postgres", "uuid", ["{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}"], ["A0EEBC99"]),
        ("mariadb", "float", [0.1, "1.5"], [0.123456789, 16777217]),
        ("mariadb", "double(5,2)", [1.25], [1.255]),
        ("mariadb", "year", [2024], ["24"]),
        ("mariadb", "enum('paid','new')", ["paid"], ["1", "PAID"]),
        ("mariadb", "set('a','b')", ["a,b"], ["a,a"]),
        ("mariadb", "bit(8)", [5, b"\x05"], []),
        ("mariadb", "char(3)", ["a"], ["a "]),
        ("mariadb", "binary(2)", [b"ab"], [b"a"]),
        ("mariadb", "datetime", ["2024-01-02 03:04:05"], ["2024-01-02 03:04:05.6"]),
        ("mariadb", "time(1)", ["03:04:05.6"], ["03:04:05.67"]),
        ("mariadb", "bigint unsigned", [Decimal(2**64 - 1)], [1.5]),
    ],
)
def test_a_value_is_written_only_if_it_reads_back(server, declared, kept, changed, request, write):
    url = request.getfixturevalue(server)
    if declared == "cents":
        execute(url, "CREATE DOMAIN price AS numeric(9,2)", "CREATE DOMAIN cents AS price")
    if declared == "coded":
        execute(url, "CREATE TYPE coded AS (n int, code varchar(3))")
    execute(url, f"CREATE TABLE t (v {declared})")
    for value in kept:
        write(f"{url}#t", pa.table({"v": [value]}), if_exists="append")
    for value in changed:
        with pytest.raises(InputError, match=r"cannot hold .*row 2 of the output"):
            write(f"{url}#t", pa.table({"v": [None, value]}), if_exists="append")
    assert execute(url, "SELECT count(v) FROM t") == [(len(kept),)]


@pytest.mark.parametrize(("declared", "value"), [("tinyint", 200), ("text", "Łuk")])
def test_mariadb_is_made_strict(declared, value, mariadb, write):
    execute(mariadb, f"CREATE TABLE t (v {declared})")
    with pytest.raises(RowError, match=r"Out of range|Incorrect string"):
        write(f"{mariadb}#t", pa.table({"v": [value]}), if_exists="append")


def test_a_float_of_mariadb_is_read_with_all_its_digits(mariadb, read):
    execute(mariadb, "CREATE TABLE t (v float)", "INSERT INTO t VALUES (16777216), (0.1)")
    assert read(f"{mariadb}#t")["v"].to_pylist() == [16777216, 0.1]


@pytest.mark.parametrize(
    "far", [pa.array([10_000_000], pa.date32()), pa.array([-(10**17)], pa.timestamp("us", "UTC"))]
)
def test_a_year_past_1_to_9999_is_refused(far, url, write):
    with pytest.raises(InputError, match="year"):
        write(f"{url}#t", pa.table({"v": far}))


def test_sqlite_keeps_a_seventh_digit_and_an_offset(read, write):
    given = {
        "local": [SEVEN, "2024-01-02 00:00:00"],
        "zoned": [ZONED, "2024-01-02 00:00:00+00:00"],
        "clock": ["03:04:05.1234567", None],
    }
    kinds = ["DT_DBTIMESTAMP2,7", "DT_DBTIMESTAMPOFFSET,7", "DT_DBTIME2,7"]
    table = pa.table({n: exact(kind, *given[n]) for n, kind in zip(given, kinds, strict=True)})
    write(f"{SQLITE}#t", table)
    assert read(f"{SQLITE}#t") == table
    write(f"{SQLITE}#t", pa.table(given), if_exists="replace")
    assert texts(read(f"{SQLITE}#t")) == given


@pytest.mark.parametrize("server", ["postgres", "mariadb"])
def test_a_seventh_digit_is_refused_where_six_are_kept(server, request, read, write):
    url = request.getfixturevalue(server)
    write(f"{url}#t", pa.table({"v": exact("DT_DBTIMESTAMP2,7", SEVEN[:-1])}))
    assert texts(read(f"{url}#t")) == {"v": [SEVEN[:-1]]}
    with pytest.raises(InputError, match="cannot hold"):
        write(f"{url}#u", pa.table({"v": exact("DT_DBTIMESTAMP2,7", SEVEN)}))


@pytest.mark.parametrize(
    ("keep", "stored"),
    [
        (True, [(0, None), (80, "paid"), (90, None)]),
        (False, [(1, "new"), (2, "paid"), (3, "new")]),
    ],
)
def test_keeping_nulls_and_identity(keep, stored, url):
    identity = {
        "sqlite": "integer PRIMARY KEY AUTOINCREMENT",
        "postgr": "int GENERATED ALWAYS AS IDENTITY",
        "mysql+": "int PRIMARY KEY AUTO_INCREMENT",
    }[url[:6]]
    execute(url, f"CREATE TABLE t (id {identity}, status varchar(9) DEFAULT 'new')")
    rows = pa.table({"id": [0, 80, 90], "status": [None, "paid", None]})
    with Outputs(WriteOptions("append")) as outputs:
        outputs.open(f"{url}#t", rows.schema, keep_nulls=keep, keep_identity=keep).write(rows)
    assert execute(url, "SELECT id, status FROM t ORDER BY id") == stored


@pytest.mark.parametrize(("key", "stored"), [("AUTOINCREMENT", 1), ("/* AUTOINCREMENT */", 70)])
def test_sqlites_identity_is_autoincrement_alone(key, stored):
    execute(SQLITE, f"CREATE TABLE t (id INTEGER PRIMARY KEY {key})")
    rows = pa.table({"id": [70]})
    with Outputs(WriteOptions("append")) as outputs:
        outputs.open(f"{SQLITE}#t", rows.schema, keep_identity=False).write(rows)
    assert execute(SQLITE, "SELECT id FROM t") == [(stored,)]


def test_a_batch_of_statements_with_values(url):
    batch = """CREATE TABLE t (v text); INSERT INTO t VALUES (?), ('?; 5% :a'); ;
        INSERT INTO t VALUES (?);"""
    with Database(url, writing=True) as database:
        database.execute(batch, ["a", "b"])
        database.commit()
    assert execute(url, "SELECT v FROM t") == [("a",), ("?; 5% :a",), ("b",)]


def test_a_read_only_query_cannot_write_through_a_view(postgres, read):
    execute(postgres, "CREATE SEQUENCE s", "CREATE VIEW seen AS SELECT nextval('s')")
    with pytest.raises(InputError, match="read-only"):
        read(postgres, query="SELECT * FROM seen", read_only=True)


def test_a_table_of_the_first_release_reads_and_appends_whole(read, write):
    """The dump is of a table that version 0.1.0 created, with a column of each type."""
    with closing(sqlite3.connect("test.db")) as connection:
        connection.executescript(Path(__file__).with_name("tables-0.1.0.sql").read_text("utf-8"))
    stored = execute(SQLITE, "SELECT * FROM t")
    table = read(f"{SQLITE}#t")
    assert table.to_pylist()[0] == {
        "small": -5,
        "big": 2**63 - 1,
        "unsigned": 2**64 - 1,
        "exact": Decimal("1234567890123456789012345678.0000000010"),
        "float": 0.1 + 0.2,
        "flag": True,
        "bytes": b"\x00\xff",
        "date": dt.date(1, 1, 1),
        "time": dt.time(1, 2, 3, 4),
        "moment": dt.datetime(2024, 1, 2, 3, 4, 5, 678901),
        "instant": dt.datetime(2024, 1, 2, tzinfo=dt.UTC),
        "nanoseconds": "2023-11-14 22:13:20.123456789",
        "guid": "{00000000-0000-0000-0000-000000000001}",
        "text": "004 Zoë 😀",
    }
    write(f"{SQLITE}#t", table, if_exists="append")
    assert execute(SQLITE, "SELECT * FROM t") == stored * 2
