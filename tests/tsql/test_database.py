"""`Database` as a Python user meets it."""

import datetime as dt
import os
import signal
import subprocess
import sys
import threading
import uuid
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

from ssisexpr import (
    Database,
    InputError,
    LimitError,
    SqlError,
    UnsupportedError,
    UsageError,
    limits,
)

from .rows import rows_of

VALUES = [
    True,
    -(2**40),
    0.1,
    Decimal("-12.340"),
    "Zoë 😀\0'",
    b"\0\xff",
    uuid.UUID(int=2**100),
    dt.date(1, 1, 1),
    dt.time(23, 59, 59, 999999),
    dt.datetime(9999, 12, 31, 23, 59, 59, 999999),
    dt.datetime(1960, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=-9, minutes=-30))),
]


def test_every_kind_of_parameter_comes_back(db):
    (row,) = rows_of(db.query(f"SELECT {', '.join('?' * len(VALUES))}", VALUES))
    assert list(row) == VALUES
    assert row[-1].utcoffset() == VALUES[-1].utcoffset()


def test_every_kind_of_column_comes_back(db):
    db.load("Shop.stock.[Odd one]", {f"c{at}": [value, None] for at, value in enumerate(VALUES)})
    found = rows_of(db.query("SELECT * FROM Shop.stock.[Odd one]"))
    assert found == [tuple(VALUES), (None,) * len(VALUES)]


def test_loading_converts_by_name_and_adds_all_or_nothing(db):
    db.execute("CREATE TABLE T (Id int IDENTITY, Code char(2) UNIQUE, Qty int DEFAULT 5)")
    db.load("t", pd.DataFrame({"code": ["a", "b"]}))
    with pytest.raises(SqlError, match="duplicate key") as raised:
        db.load("T", [{"Code": code, "Qty": "1"} for code in ["c", "d", "e", "D", "long"]])
    assert raised.value.row == 3
    db.load("T", {"Id": [9], "Code": ["z"]})
    assert rows_of(db.query("SELECT * FROM T")) == [(1, "a ", 5), (2, "b ", 5), (9, "z ", 5)]


def test_a_load_that_fails_makes_no_table(db):
    with pytest.raises(SqlError, match="overflow"):
        db.load("T", {"x": [float("inf")]})
    with pytest.raises(InputError, match="which T-SQL lacks"):
        db.load("T", pa.table({"x": [[1]]}))
    assert db.tables() == []


def test_best_fit():
    sql = "SELECT CAST(N'Łódź 日' AS varchar(9)), 'Ł'"
    with Database() as db, pytest.raises(UnsupportedError, match="`best_fit=True`"):
        db.query(sql)
    with Database(best_fit=True) as db:
        assert rows_of(db.query(sql)) == [("Lódz ?", "L")]


def test_a_pinned_clock_does_not_wait():
    now = dt.datetime(2024, 5, 6, 7, 8, 9, 999_000, dt.timezone(dt.timedelta(hours=2)))
    with Database(now=now) as db:
        found = rows_of(db.query("WAITFOR DELAY '23:00'; SELECT GETDATE(), SYSUTCDATETIME()"))
    assert found == [(dt.datetime(2024, 5, 6, 7, 8, 10), dt.datetime(2024, 5, 6, 5, 8, 9, 999_000))]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "utf-8", "cp1252"])
def test_a_script_is_read_as_it_was_saved(db, tmp_path, encoding):
    script = tmp_path / "saved.sql"
    script.write_bytes(
        "SET NOCOUNT ON\r\nGO\r\nSELECT N'Crème brûlée' AS a\r\nGO\r\n".encode(encoding)
    )
    assert rows_of(db.query(script)) == [("Crème brûlée",)]


def test_errors_give_the_line_and_the_construct(db):
    db.execute(
        "CREATE PROC Fail AS\nPRINT 1\nSELECT 1 / 0\nGO\nCREATE VIEW V AS SELECT COMPRESS('a') a"
    )
    for sql, kind, message in [
        ("PRINT 1\nGO\n\nSELECT a", SqlError, 'line 4: Invalid column name "a". (error 207)'),
        ("EXEC Fail", SqlError, "line 3 of master.dbo.Fail: Divide by zero"),
        ("SELECT 1\nFOR XML AUTO", UnsupportedError, "line 2: FOR XML AUTO is not supported"),
        ("SELECT a FROM V", UnsupportedError, 'of master.dbo.V: the function "COMPRESS"'),
        ("SELECT 1,\n2 +\n* 3", UnsupportedError, "line 3: the SQL near"),
        ("PRINT 'a\n", UnsupportedError, "line 1: an empty or unclosed"),
        ("SELECT ?", SqlError, "No value was given for the parameter 1"),
        ("PRINT 1", UsageError, "gave no result"),
    ]:
        with pytest.raises(kind) as raised:
            db.query(sql)
        assert message in str(raised.value)


def test_a_closed_database_says_so():
    db = Database()
    db.close()
    db.close()
    with pytest.raises(UsageError, match="closed"):
        db.execute("PRINT 1")


def nested(depth):
    return "SELECT " + "REPLACE(" * depth + "'ab'" + ", 'a', 'b')" * depth


def test_work_up_to_the_limits_is_done(db):
    assert rows_of(db.query(nested(limits.MAX_SQL_NESTING))) == [("bb",)]
    terms = limits.MAX_SQL_OPERATORS + 1
    assert rows_of(db.query("SELECT " + " + ".join(["1"] * terms))) == [(terms,)]
    assert db.query(" UNION ALL ".join(["SELECT 1"] * 1100)).num_rows == 1100
    assert db.query("SELECT 1 WHERE " + " OR ".join(["1 = 0"] * 1100)).num_rows == 0


@pytest.mark.parametrize(
    "sql",
    [
        nested(limits.MAX_SQL_NESTING + 1),
        "BEGIN " * 100_000,
        "SELECT " + "~" * 20_000 + "1",
        "SELECT " + " + ".join(["1"] * (limits.MAX_SQL_OPERATORS + 2)),
        "WITH t0 AS (SELECT 1 AS a)"
        + "".join(f", t{n + 1} AS (SELECT x.a FROM t{n} x, t{n} y)" for n in range(40))
        + "SELECT * FROM t40",
    ],
    ids=["calls", "blocks", "signs", "operators", "doubling"],
)
def test_work_past_a_limit_is_refused(db, sql):
    with pytest.raises(LimitError):
        db.execute(sql)


def test_a_long_batch_is_refused(db, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BATCH_TOKENS", 10)
    with pytest.raises(LimitError, match="split it with GO"):
        db.execute("PRINT 'too long' " * 6)


def test_a_procedure_that_calls_itself_stops(db):
    with pytest.raises(SqlError, match="nested more than 32"):
        db.execute("CREATE PROC P AS EXEC P\nGO\nEXEC P")


ENDLESS = [
    "BEGIN TRY WHILE 1 = 1 PRINT 1 END TRY BEGIN CATCH END CATCH",
    "WITH r AS (SELECT 1 n UNION ALL SELECT n FROM r) "
    "INSERT T SELECT n FROM r OPTION (MAXRECURSION 0)",
]


@pytest.mark.parametrize("sql", ENDLESS, ids=["loop", "query"])
def test_a_deadline_ends_endless_work(db, sql):
    db.execute("CREATE TABLE T (n int)")
    with pytest.raises(LimitError, match=r"more than 0\.1 seconds"), db.deadline(0.1):
        db.execute(sql)
    assert rows_of(db.query("SELECT COUNT(*) FROM T")) == [(0,)]


@pytest.mark.skipif(os.name == "nt", reason="there a process cannot send itself Ctrl-C")
@pytest.mark.parametrize("sql", ENDLESS, ids=["loop", "query"])
def test_ctrl_c_ends_endless_work(db, sql):
    db.execute("CREATE TABLE T (n int)")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            timer.start()
            db.execute(sql)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    assert rows_of(db.query("SELECT COUNT(*) FROM T")) == [(0,)]


def test_duckdb_is_locked(db, tmp_path):
    """Were any SQL of the user's to reach it."""
    engine = db._server.store.engine
    (tmp_path / "a.csv").write_text("a\n1\n")
    for sql in [
        f"FROM read_csv('{tmp_path}/a.csv')",
        f"COPY (SELECT 1) TO '{tmp_path}/b.csv'",
        f"ATTACH '{tmp_path}/c.db'",
        "SET enable_external_access = true",
    ]:
        with pytest.raises(UnsupportedError):
            engine.rows(sql)
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_importing_the_library_loads_no_database():
    code = "import ssisexpr, sys; print({'duckdb', 'sqlglot'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_what_is_not_sql_or_not_a_name_is_refused(db):
    with pytest.raises(UsageError, match="takes text"):
        db.execute(b"SELECT 1")
    with pytest.raises(SqlError, match="too long"):
        db.load("Wide", {"x" * 129: [1]})
