"""The embedded database, beside the libraries that it stands on."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

import ssisexpr

from ..harness import OURS, Result, Settings, Target, multiple, scaled, suite

ORDERS = (
    "Id int NOT NULL, Code varchar(12), Note nvarchar(40), Price decimal(9, 2), Placed datetime"
)
DUCKDB_ORDERS = (
    "Id INTEGER NOT NULL, Code VARCHAR, Note VARCHAR, Price DECIMAL(9,2), Placed TIMESTAMP"
)
CODES = 10_000


def _codes() -> pa.Array:
    return pa.array([f"Item-{number:05}" for number in range(CODES)])


def _orders(count: int) -> pa.Table:
    """One note in thirty is not ASCII, and one in fifty is NULL."""
    rng = np.random.default_rng(1)
    notes = [f"{'Zürich' if n % 30 == 0 else 'Leeds'} depot, bay {n}" for n in range(1000)]
    cents = pa.array(rng.integers(0, 10**6, count)).cast(pa.decimal128(19, 0))
    seconds = pa.array(rng.integers(0, 2 * 10**9, count), pa.timestamp("s"))
    chosen = pa.array(rng.integers(0, 1000, count), mask=rng.random(count) < 0.02)
    return pa.table(
        {
            "Id": pa.array(np.arange(count, dtype=np.int32)),
            "Code": _codes().take(rng.integers(0, CODES, count)),
            "Note": pa.array(notes).take(chosen),
            "Price": cents.view(pa.decimal128(9, 2)),
            "Placed": seconds.cast(pa.timestamp("us")),
        }
    )


def _duckdb() -> Any:
    import duckdb

    return duckdb.connect()


@suite("ms", Target("every ratio", "at most", 2), ratio=multiple)
def database_rows(settings: Settings) -> Iterator[Result]:
    """Loading a million rows of five columns into a table, and reading them back"""
    orders, theirs = _orders(settings.rows // 2), _duckdb()
    with ssisexpr.Database() as db:

        def ours() -> pa.Table:
            db.execute(f"DROP TABLE IF EXISTS Orders CREATE TABLE Orders ({ORDERS})")
            db.load("Orders", orders)
            return db.query("SELECT * FROM Orders")

        def duckdb() -> pa.Table:
            theirs.execute(f"CREATE OR REPLACE TABLE Orders ({DUCKDB_ORDERS})")
            theirs.from_arrow(orders).insert_into("Orders")
            return theirs.sql("SELECT * FROM Orders").to_arrow_table()

        seconds = settings.race({OURS: ours, "DuckDB": duckdb}, pa.Table.equals)
    yield Result("round trip", scaled(seconds, 1e3), {"rows": orders.num_rows})


@suite("ms", Target("every ratio", "at most", 3), ratio=multiple)
def database_join(settings: Settings) -> Iterator[Result]:
    """Joining a million rows to 10,000 on a text key, and grouping by text"""
    orders, theirs = _orders(settings.rows // 2), _duckdb()
    families = pa.array([f"Family {number % 200:03}" for number in range(CODES)])
    items = pa.table({"Code": _codes(), "Family": families})
    queries = {
        f"by {by.lower()}": f"""SELECT i.{by}, COUNT(*) AS Sold, SUM(o.Price) AS Total
            FROM Orders o JOIN Items i ON i.Code = o.Code GROUP BY i.{by} ORDER BY i.{by}"""
        for by in ("Family", "Code")
    }
    with ssisexpr.Database() as db:
        db.execute(f"CREATE TABLE Orders ({ORDERS})")
        db.execute("CREATE TABLE Items (Code varchar(12) PRIMARY KEY, Family varchar(20))")
        for name, rows in (("Orders", orders), ("Items", items)):
            db.load(name, rows)
            theirs.from_arrow(rows).create(name)
        for name, sql in settings.chosen(queries):
            contestants = {
                OURS: lambda sql=sql: db.query(sql),
                "DuckDB": lambda sql=sql: theirs.sql(sql).to_arrow_table(),
            }
            seconds = settings.race(contestants, lambda a, b: a.to_pylist() == b.to_pylist())
            yield Result(name, scaled(seconds, 1e3), {"rows": orders.num_rows})


def _insert(number: int) -> str:
    placed = dt.datetime(2024, 1, 1) + dt.timedelta(minutes=number)
    return (
        f"INSERT [dbo].[Orders] ([Id], [Code], [Note], [Price], [Placed]) VALUES ({number}, "
        f"N'Item-{number % CODES:05}', N'O''Hare, bay {number}', "
        f"CAST({number / 100:.2f} AS Decimal(9, 2)), CAST(N'{placed.isoformat()}.000' AS DateTime))"
    )


@suite("ms", Target("every ratio", "at most", 2), ratio=multiple)
def database_script(settings: Settings) -> Iterator[Result]:
    """Running a script of 10,000 single-row INSERTs, beside sqlglot only parsing it"""
    import sqlglot

    inserts = [_insert(number) for number in range(max(settings.rows // 200, 10))]
    for name, between in settings.chosen({"one batch": "\n", "GO after each": "\nGO\n"}):
        script = f"CREATE TABLE Orders ({ORDERS}, PRIMARY KEY (Id))\nGO\n{between.join(inserts)}"

        def ours(script: str = script) -> None:
            with ssisexpr.Database() as db:
                db.execute(script)
                assert db.query("SELECT COUNT(*) FROM Orders")[0][0].as_py() == len(inserts)

        parse = lambda: sqlglot.parse(";\n".join(inserts), read="tsql")  # noqa: E731
        seconds = settings.race({OURS: ours, "sqlglot": parse})
        yield Result(name, scaled(seconds, 1e3), {"statements": len(inserts)})


CALENDAR = """
DROP TABLE IF EXISTS Days
CREATE TABLE Days (DateKey int PRIMARY KEY, Day date, Name varchar(9), Week int, IsWeekend bit)
DECLARE @day date = '2020-01-01'
WHILE @day < DATEADD(day, ?, '2020-01-01')
BEGIN
    INSERT INTO Days VALUES (CONVERT(char(8), @day, 112), @day, DATENAME(weekday, @day),
        DATEPART(week, @day), CASE WHEN DATEPART(weekday, @day) IN (1, 7) THEN 1 ELSE 0 END)
    SET @day = DATEADD(day, 1, @day)
END"""


@suite("ms")
def database_loop(settings: Settings) -> Iterator[Result]:
    """One pass of a WHILE that fills a calendar, a row at a time"""
    passes = max(settings.rows // 4000, 2)
    with ssisexpr.Database() as db:
        seconds = settings.race({OURS: lambda: db.execute(CALENDAR, [passes])})
    yield Result("calendar", scaled(seconds, 1e3 / passes), {"passes": passes})
