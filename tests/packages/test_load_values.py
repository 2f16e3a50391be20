"""Values reach a table, and come back from one, as they were."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ssisexpr
from ssisexpr import InputError, UnsupportedError, UsageError

from ..databases import execute
from .builder import DTS
from .loads import ORDERS, SQLITE, column, saved, schema, shop, sqlite
from .task_builder import chain, foreach, sql, table, trace

TEXTS = "CREATE TABLE T (A nvarchar(9), B nvarchar(9))"


def querying(package, text, mapping="", **columns):
    flow = package.flow()
    query = {"AccessMode": 2, "SqlCommand": text, "ParameterMapping": mapping}
    return flow, flow.source("Read", package.shop, settings=query, **columns)


def watermark():
    package = shop()
    mark = package.variable("Mark", "1/1/2000", code=7)
    package.variable("Found", 0)
    first = sql(package, "Mark", package.shop, "SELECT MAX(At) FROM T", into={"0": "User::Mark"})
    query = "SELECT COUNT(*) AS N FROM T WHERE At = ?"
    count = sql(package, "Count", package.shop, query, [(0, "User::Mark", 7)], {"0": "User::Found"})
    flow, rows = querying(package, query, f'"Parameter0:Input",{mark.id};', N="DT_I4")
    table(flow, "Write", rows, package.shop, "Counted")
    chain(package, first, count, flow)
    return package


@pytest.mark.parametrize("of", ["datetime", "datetime2(3)"])
@pytest.mark.parametrize("fraction", ["003", "937", "500"])
def test_a_watermark_equals_its_own_column(here, of, fraction):
    rows = f"CREATE TABLE T (At {of}) INSERT T VALUES ('2021-03-04T10:00:00.{fraction}')"
    done = here.execute(watermark(), output="out", **schema(here, rows))
    assert (done.variables["User::Found"], saved("Counted")) == (1, [["1"]])


@pytest.mark.parametrize("spelt", [" 10:00:00.003", "T10:00:00.500", " 10:00:00.000000", ""])
def test_a_watermark_equals_its_own_text_on_sqlite(here, spelt):
    sqlite("CREATE TABLE T (At DATETIME)", f"INSERT INTO T VALUES ('2021-03-04{spelt}')")
    done = here.execute(watermark(), **SQLITE)
    assert (done.variables["User::Found"], sqlite("SELECT N FROM Counted")) == (1, [(1,)])


def test_null_leaves_the_least_date_in_a_datetime_variable(here):
    done = here.execute(watermark(), **schema(here, "CREATE TABLE T (At datetime)"))
    assert done.variables["User::Mark"] == dt.datetime(1899, 12, 30)
    assert "got NULL" in done.notes[0]


def storing(value, own, outer):
    package = shop().set(LocaleID=2057)
    flow, rows = querying(package, f"SELECT {value} AS A", A=own)
    flow.destination("T", rows, package.shop, A=("A", outer))
    return package


@pytest.mark.parametrize(
    ("value", "own", "outer", "real", "stored"),
    [
        ("'2021-03-04'", "DT_DATE", "DT_WSTR,10", "date", "2021-03-04"),
        ("'abcdef'", "DT_STR,9,1252", "DT_WSTR,2", "varchar(9)", "abcdef"),
        ("'2021-03-04'", "DT_WSTR,12", "DT_WSTR,10", "date", "2021-03-04"),
        ("'1.5'", "DT_WSTR,9", "DT_WSTR,9", "decimal(3,1)", "1.5"),
        ("7.5", "DT_NUMERIC,3,1", "DT_I4", "decimal(3,1)", "7.5"),
        ("7.5", "DT_NUMERIC,3,1", "DT_NUMERIC,4,1", "int", "8"),
    ],
)
@pytest.mark.parametrize("how", ["exec", "run"])
@pytest.mark.parametrize("url", ["tsql:///shop.db", "sqlite:///shop.db"])
def test_the_real_column_counts_and_not_the_saved_one(
    here, url, how, value, own, outer, real, stored
):
    if url.startswith("tsql"):
        with ssisexpr.Database("shop.db") as database:
            database.execute(f"CREATE DATABASE Shop\nGO\nCREATE TABLE Shop.dbo.T (A {real})")
    else:
        sqlite(f"CREATE TABLE T (A {real})")
    flags = ["--connection", f"Shop={url}", *(["--append"] if how == "run" else [])]
    here.call(how, here.write("P.dtsx", storing(value, own, outer)), *flags)
    name = "Shop.dbo.T" if url.startswith("tsql") else "T"
    assert here.call("union", f"{url}#{name}").stdout.split() == ["A", stored]


@pytest.mark.parametrize("tables", [[], ["CREATE TABLE T (A nvarchar(9))"]])
def test_a_mix_of_unicode_that_the_real_table_does_not_lift_is_refused_first(here, tables):
    with pytest.raises(UnsupportedError, match="nothing was run"):
        here.execute(storing("'a'", "DT_STR,9,1252", "DT_WSTR,9"), **schema(here, *tables))


@pytest.mark.parametrize("offset", ["+05:30", "+00:00"])
def test_postgresql_takes_no_offset_but_zero_whatever_the_disposition(here, postgres, offset):
    execute(postgres, 'CREATE TABLE "T" ("A" timestamptz)')
    package, zoned = shop(), "DT_DBTIMESTAMPOFFSET,0"
    flow, rows = querying(package, f"SELECT '2024-03-04 01:00:00 {offset}' AS \"A\"", A=zoned)
    table(flow, "Write", rows, package.shop, "T", "ignore")
    flags = ["exec", here.write("P.dtsx", package), f"--connection=Shop={postgres}"]
    is_refused = "drop its offset" in here.call(*flags, status=int(offset != "+00:00")).stderr
    assert execute(postgres, 'SELECT count(*) FROM "T"') == [(0 if is_refused else 1,)]


def touching(text="SELECT * FROM T"):
    package = shop()
    sql(package, "Touch", package.shop, text)
    return package


def given_rows(here, text, *tables, query="SELECT * FROM T", **options):
    file = here.write("t.csv", text)
    done = here.execute(touching(), tables={"T": file}, **schema(here, *tables), **options)
    return [tuple(row.values()) for row in done.database.query(f"USE Shop {query}").to_pylist()]


CELLS = st.sampled_from([None, "", " ", "NULL", "Total", "a,b", '"', "x\r\ny", "7", "é"])


@settings(max_examples=15)
@given(rows=st.integers(1, 2).flatmap(lambda n: st.lists(st.tuples(*[CELLS] * n), min_size=1)))
@pytest.mark.parametrize("nulls", [(), ("NULL",)])
def test_a_table_that_was_written_reads_back_as_it_was(here, rows, nulls):
    names = "AB"[: len(rows[0])]
    init = schema(here, f"CREATE TABLE T ({', '.join(f'{n} nvarchar(9)' for n in names)})")
    frame = pa.table({n: pa.array(c, pa.string()) for n, *c in zip(names, *rows, strict=True)})
    here.execute(touching("UPDATE T SET A = A"), tables={"T": frame}, output="out", **init)
    done = here.execute(touching(), tables={"T": "out/tables/Shop.dbo.T.csv"}, nulls=nulls, **init)
    assert done.database.query("SELECT * FROM Shop..T").to_pylist() == frame.to_pylist()


@pytest.mark.parametrize(
    ("text", "nulls", "row"),
    [
        ("A,B\r\nNULL,\r\n", ("NULL",), (None, "")),
        ("A,B\r\nNULL,\r\n", ("",), ("NULL", None)),
        ('A,B\r\n"NULL",""\r\n', (), ("NULL", "")),
        ('"A","B"\r\n"NULL",""\r\n', ("NULL",), (None, "")),
    ],
)
def test_null_is_what_the_user_says(here, text, nulls, row):
    assert given_rows(here, text, TEXTS, nulls=nulls) == [row]


def test_the_bare_word_null_is_a_question(here):
    with pytest.raises(UsageError, match='line 3: NULL in the column "B"'):
        given_rows(here, "A,B\na,b\nc,NULL\n", TEXTS)


def test_an_empty_field_is_empty_text_where_the_column_takes_no_null(here):
    assert given_rows(here, "A,B\n1,\n", "CREATE TABLE T (A int, B text NOT NULL)") == [(1, "")]


@pytest.mark.parametrize(
    ("cells", "ordered"),
    [
        ("100 9 -3", [-3, 9, 100]),
        ("10.25 9", [Decimal("9.00"), Decimal("10.25")]),
        ("12345678901234567890 9", [9, 12345678901234567890]),
        ("9 007 100", ["007", "100", "9"]),
        ("1.2.3 1.10.0", ["1.10.0", "1.2.3"]),
        ("12.11.2021 10.12.2021", ["10.12.2021", "12.11.2021"]),
        ("192.168.100.200", ["192.168.100.200"]),
        (".5 1e-5 2", [1e-5, 0.5, 2]),
        ("+5 -10 9 100", [-10, 5, 9, 100]),
        ("12E4 100", ["100", "12E4"]),
    ],
)
def test_untyped_numbers_sort_as_numbers_and_codes_as_text(here, cells, ordered):
    text = "\n".join(["A", *cells.split()])
    assert given_rows(here, text, query="SELECT A FROM T ORDER BY A") == [(a,) for a in ordered]


def test_untyped_numbers_with_a_decimal_comma_need_their_locale(here):
    package, file = here.write("P.dtsx", touching()), here.write("t.csv", "A;B\n1.000,5;x\n9;y\n")
    with pytest.raises(UsageError, match="could be a number or text"):
        here.execute(package, tables={"T": file})
    done = ssisexpr.load_package(package, locale="de-DE").execute(tables={"T": file})
    assert column(done.database, "SELECT A FROM T") == [Decimal("1000.5"), Decimal(9)]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("A,B\nx,1\ny,2\nTotal,3\n", "line 4 looks like a row of totals"),
        ("A,B,C\n1,x,1\n,Grand total:,1\n", "line 3 looks like a row of totals"),
        ("A,B\n1,1\nSubtotal,1\n2,5\nTotal amount,6\n", "line 3 looks like a row of totals"),
        ("A,B\n1,1\n2,5\n,6\n", "line 4 looks like a row of totals"),
        ("A,B\n,EUR 000s\n1,\n2,2\n", "line 2 looks like a row of units"),
        ("A,B\n,kg\nx,1\ny,2\n", "line 2 looks like a row of units"),
    ],
)
def test_a_row_that_is_no_data_is_refused(here, text, problem):
    with pytest.raises(InputError, match=problem):
        given_rows(here, text)


@pytest.mark.parametrize("change", ["UPDATE T SET A = 2.75", "INSERT T VALUES (19.99)"])
def test_an_inferred_type_rounds_nothing_that_the_package_writes(here, change):
    tables = {"T": here.write("t.csv", "A\n9\n100\n")}
    assert here.execute(touching("UPDATE T SET A = A + 1"), tables=tables).succeeded
    with pytest.raises(UnsupportedError, match="was inferred as int"):
        here.execute(touching(change), tables=tables)


def test_one_flow_too_writes_a_table_that_tells_null_from_text(here):
    rows = [{"A": None}, {"A": ""}, {"A": "NULL"}]
    package = ssisexpr.load_package(here.write("P.dtsx", storing("A", "DT_WSTR,9", "DT_WSTR,9")))
    package.run(sources={"Read": rows}, output="out")
    assert given_rows(here, Path("out/T.csv").read_bytes().decode()) == [(None,), ("",), ("NULL",)]


def test_a_total_in_quotes_is_data(here):
    assert given_rows(here, 'A,B\nx,1\n"Total",1\n') == [("x", 1), ("Total", 1)]


@pytest.mark.parametrize(("hints", "fires"), [("TABLOCK", False), ("FIRE_TRIGGERS", True)])
def test_a_fast_load_fires_a_trigger_only_if_told_to(here, hints, fires):
    package = shop()
    flow, rows = querying(package, "SELECT 1 AS Id", Id="DT_I4")
    table(flow, "Write", rows, package.shop, "Orders", FastLoadOptions=hints)
    trigger = "GO\nCREATE TRIGGER Watch ON Orders AFTER INSERT AS DELETE Orders"
    here.write("schema.sql", f"{ORDERS}\n{trigger}")
    flags = ["exec", here.write("P.dtsx", package), "--init=Shop=schema.sql", "-o", "out"]
    assert f"Orders: {'0 rows' if fires else '1 row'}" in here.call(*flags).output
    sqlite(
        "CREATE TABLE Orders (Id)",
        "CREATE TRIGGER Watch AFTER INSERT ON Orders BEGIN SELECT 1; END",
    )
    assert any("Watch" in note for note in here.execute(package, **SQLITE).notes) != fires


@pytest.mark.parametrize(("mode", "seen"), [("RowsInFirstTable", "a;"), ("AllRows", "a;b;")])
def test_a_loop_can_read_all_the_tables_of_a_data_set(here, mode, seen):
    package = shop()
    (
        package.variable("Trace", ""),
        package.variable("Item", ""),
        package.variable("Rows", "", code=13),
    )
    net = package.connection("Net", "Initial Catalog=Shop", "ADO.NET:SQL")
    text, result = "SELECT 'a'; SELECT 'b'", {"ResultType": "ResultSetType_Rowset"}
    ask = sql(package, "Ask", net, text, into={"0": "User::Rows"}, **result)
    loop = foreach(
        package, "Each", "FEEADO", "User::Item", VarName="User::Rows", EnumType=f"Enumerate{mode}"
    )
    trace(loop, "Keep", "@Item")
    chain(package, ask, loop)
    assert here.execute(package).variables["User::Trace"] == seen


def test_a_source_takes_a_package_parameter_by_its_inverted_id(here):
    package = shop()
    package.parameter("Season", 7)
    saved_id = "{11111111-1234-4333-8444-555555555555}"
    package.element.find(f".//{DTS}PackageParameter").set(DTS + "DTSID", saved_id)
    mapping = '"Parameter0:Input",{11111111-EDCB-4333-8444-555555555555};'
    flow, rows = querying(package, "SELECT ? AS Id", mapping, Id="DT_I4")
    table(flow, "Write", rows, package.shop, "Orders")
    here.execute(package, output="out")
    assert saved() == [["7"]]
