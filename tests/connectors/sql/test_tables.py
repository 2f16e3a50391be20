import datetime as dt
import socket
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pytest

from ssisexpr import Error, InputError
from ssisexpr.connectors import Address, Outputs, ReadOptions, WriteOptions, open_input

from ...databases import ONE, SQLITE, execute, table_names


def test_values_survive_a_new_table(url, read, write):
    row = {
        "text": "004 Zoë 😀",
        "empty": "",
        "big": 2**63 - 1,
        "float": 0.1 + 0.2,
        "exact": Decimal("1234567890123456789012345678.0000000010"),
        "flag": True,
        "bytes": b"\x00\xff",
        "date": dt.date(1, 1, 1),
        "time": dt.time(1, 2, 3, 4),
        "moment": dt.datetime(2024, 1, 2, 3, 4, 5, 678901),
        "instant": dt.datetime(2024, 1, 2, tzinfo=dt.UTC),
    }
    rows = [row, dict.fromkeys(row)]
    write(f"{url}#t", pa.Table.from_pylist(rows))
    write(f"{url}#t", pa.Table.from_pylist(rows), if_exists="append")
    if url.startswith("mysql"):  # which has no type with an offset
        row["instant"] = "2024-01-02 00:00:00+00:00"
    assert read(f"{url}#t").to_pylist() == rows * 2


def test_names_and_values_never_become_sql(url, read, write):
    names = ['a"; DROP TABLE t; --', "a b", "a_b", "50%", "%(x)s", ":p", "?", "select", "value_0"]
    table = pa.table({name: [f"'); {name}"] for name in names})
    address = Address.of_table(url, 'odd.name]"; %s --')
    write(address, table)
    assert read(address) == table


def test_existing_table(url, read, write):
    execute(url, "CREATE TABLE t (v INTEGER CHECK (v > 0), w TEXT DEFAULT 'kept')")
    with pytest.raises(InputError, match="`append=True`"):
        write(f"{url}#t", ONE)
    write(f"{url}#T", pa.table({"V": [1]}), if_exists="append")
    write(f"{url}#t", pa.table({"x": [2]}), if_exists="append", renames=(("x", "v"),))
    assert execute(url, "SELECT * FROM t") == [(1, "kept"), (2, "kept")]
    write(f"{url}#t", pa.table({"v": [3], "x": [0]}), if_exists="replace", omitted=("x",))
    with pytest.raises(InputError, match=r"(?i)constraint"):
        write(f"{url}#t", pa.table({"v": [4, 0]}), if_exists="replace")
    with pytest.raises(InputError, match='no column "x"'):
        write(f"{url}#t", pa.table({"x": [1]}), if_exists="append")
    assert read(f"{url}#t").to_pylist() == [{"v": 3, "w": "kept"}]


def test_text_is_read_into_typed_columns(url, read, write):
    execute(url, "CREATE TABLE t (n INTEGER, x NUMERIC(6,2), y NUMERIC, d DATE)")
    texts = {"n": ["7", ""], "x": ["1.000,5", ""], "y": ["1.500", ""], "d": ["03.04.2024", ""]}
    write(f"{url}#t", pa.table(texts), if_exists="append", locale="de-DE")
    row = {"n": 7, "x": Decimal("1000.50"), "y": 1500, "d": dt.date(2024, 4, 3)}
    assert read(f"{url}#t").to_pylist() == [row, dict.fromkeys(row)]


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("VARCHAR(3)", "abcd"),
        ("VARCHAR(3)", "abc "),
        ("NUMERIC(5,2)", Decimal("1.005")),
        ("NUMERIC(5,2)", 1000),
        ("NUMERIC", "1,5"),
        ("INTEGER", 1.5),
        ("INTEGER", "x"),
        ("DATE", "03/04/2024"),
        ("DATE", dt.datetime(2024, 1, 2, 3)),
        ("DOUBLE PRECISION", 2**53 + 1),
    ],
)
def test_value_that_the_column_would_change(declared, value, url, write):
    execute(url, f"CREATE TABLE t (v {declared})")
    with pytest.raises(InputError, match=r"cannot hold .*row 2 of the output, column v"):
        write(f"{url}#t", pa.table({"v": [None, value]}), if_exists="append")
    assert execute(url, "SELECT * FROM t") == []


def test_outputs_commit_together(url):
    execute(url, "CREATE TABLE strict (v INTEGER CHECK (v > 1))")

    def run():
        with Outputs(WriteOptions("append")) as outputs:
            for address in (f"{url}#fresh", "out.csv", f"{url}#strict"):
                outputs.open(address, ONE.schema).write(ONE)

    with pytest.raises(InputError, match="strict"):
        run()
    assert table_names(url) == ["strict"]
    assert not Path("out.csv").exists()


def test_table_can_be_its_own_source(url, read, write):
    table = pa.table({"v": range(5000)})
    write(f"{url}#t", table)
    with Outputs(WriteOptions("replace")) as outputs, open_input(f"{url}#t") as source:
        sink = outputs.open(f"{url}#t", source.schema)
        for batch in source.batches():
            sink.write(batch)
    assert read(f"{url}#t") == table


def test_query(url, read, write):
    write(f"{url}#t", pa.table({"v": ["a%", ":b", "c"]}))
    query = "SELECT v AS w FROM t WHERE v LIKE 'a%' OR v = ':b' ORDER BY 1"
    with open_input(url, ReadOptions(query=query)) as source:
        assert source.read_all().to_pydict() == {"w": [":b", "a%"]}
        assert source.place(1).endswith("row 2")
    assert read(url, query="SELECT v, v FROM t").column_names == ["v_1", "v_2"]


@pytest.mark.parametrize(
    "query",
    ["DELETE FROM t RETURNING v", "DROP TABLE t", "TRUNCATE t", "SELECT 1; COMMIT; DROP TABLE t"],
)
def test_query_changes_nothing(query, url, read, write):
    write(f"{url}#t", ONE)
    with suppress(InputError):
        read(url, query=query)
    assert read(f"{url}#t") == ONE


def test_missing_table(url, read, write):
    write(f"{url}#t", ONE)
    with pytest.raises(InputError, match=r'(?s)no table "u".*its tables are "t"') as caught:
        read(f"{url}#u")
    assert "hush" not in str(caught.value)


def test_sqlite_column_of_mixed_values(read):
    execute(SQLITE, "CREATE TABLE t (v INTEGER, d DATE)")
    execute(SQLITE, "INSERT INTO t VALUES (1, '2024-01-02'), ('n/a', 'soon'), (1.5, NULL)")
    expected = {"v": ["1", "n/a", "1.5"], "d": ["2024-01-02", "soon", None]}
    assert read(f"{SQLITE}#dbo.t").to_pydict() == expected


@pytest.mark.parametrize("value", [Decimal("1234567890.1234567891"), float("nan")])
def test_sqlite_would_lose_the_value(value, write):
    execute(
        SQLITE, f"CREATE TABLE t (v {'REAL' if isinstance(value, float) else 'DECIMAL(38,10)'})"
    )
    with pytest.raises(InputError, match="SQLite would"):
        write(f"{SQLITE}#t", pa.table({"v": [value]}), if_exists="append")


def test_sqlite_leaves_no_file_behind(read, write):
    with pytest.raises(InputError, match="no such file"):
        read(f"{SQLITE}#t")
    with pytest.raises(InputError):
        write(f"{SQLITE}#t", pa.table({"v": [float("nan")]}))
    assert list(Path().iterdir()) == []


def test_postgres_types_pass_through(postgres, read, write):
    columns = "i SMALLINT, g UUID, j JSONB, span INTERVAL, a INT[], n NUMERIC, x NUMERIC(9,3)"
    guid = uuid4()
    values = f"""1, '{guid}', '{{"k": 0.12345678901234567890}}', '1 mon', '{{1,2}}', 1e-30, 1.5"""
    execute(
        postgres,
        "DROP SCHEMA IF EXISTS stage CASCADE; CREATE SCHEMA stage",
        f"CREATE TABLE t ({columns}); CREATE TABLE stage.t ({columns})",
        f"INSERT INTO t VALUES ({values})",
    )
    table = read(f"{postgres}#t")
    assert table.schema.types[:2] == [pa.int16(), pa.uuid()]
    assert table["x"].type == pa.decimal128(9, 3)
    write(f"{postgres}#Stage.t", table, if_exists="append")
    assert execute(postgres, "SELECT t::text FROM stage.t") == execute(
        postgres, "SELECT t::text FROM t"
    )


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("MONEY", "1.005"),
        ("NUMERIC(50,2)", "1.005"),
        ("price", "1.005"),
        ("code", "abc "),
        ("SMALLINT", "40000"),
        ("REAL", "0.123456789"),
        ("TIMESTAMP(0)", "2024-01-02 03:04:05.6"),
        ("TIMESTAMP", "2024-01-02 03:04:05+02:00"),
    ],
)
def test_postgres_would_round_the_value(declared, value, postgres, write):
    domains = "CREATE DOMAIN price AS NUMERIC(9,2); CREATE DOMAIN code AS VARCHAR(3)"
    execute(postgres, domains, f"CREATE TABLE t (v {declared})")
    with pytest.raises(InputError, match="cannot hold"):
        write(f"{postgres}#t", pa.table({"v": [value]}), if_exists="append")


def test_postgres_would_cut_a_long_name(postgres, write):
    with pytest.raises(Error, match="too long"):
        write(f"{postgres}#t", pa.table({"n" * 64: [1]}))


def test_wrong_password(postgres, read):
    with pytest.raises(InputError, match="authentication failed") as caught:
        read(postgres.replace("hush-hush", "hush-wrong") + "#t")
    assert "hush" not in str(caught.value)
    assert "tester" not in str(caught.value)


@pytest.mark.parametrize(
    ("address", "code"),
    [
        ("postgresql+psycopg://ann:hush@127.0.0.1:{port}/db#t", "cannot-connect"),
        ("postgresql+psycopg://ann@127.0.0.1:{port}/db?password=hush#t", "cannot-connect"),
        ("postgresql+psycopg://ann:a@hush@127.0.0.1:{port}/db#t", "bad-url"),
        ("postgresql+psycopg://ann:hush@127.0.0.1:x/db#t", "bad-url"),
        ("postgresql+psycopg://ann:hush@127.0.0.1:{port}/db", "no-table"),
        ("mssql+pyodbc:///?odbc_connect=Server=127.0.0.1,{port};PWD=hush#t", "missing-driver"),
        ("postgresql+psycopg://hush@127.0.0.1:{port}/db?sslmode=hush2#t", "cannot-connect"),
        ("postgresql+psycopg://ann:hush@127.0.0.1:{port}/db?autocommit=true#t", "bad-url"),
        ("mysql+pymysql://hush@127.0.0.1:{port}/db?hush=1#t", "bad-url"),
        ("sqlite://hush@/none.db#t", "bad-url"),
        ("nosuch://ann:hush@127.0.0.1:{port}/db#t", "missing-driver"),
    ],
)
def test_no_message_shows_the_password(address, code, read, monkeypatch):
    pytest.importorskip("psycopg")
    pytest.importorskip("pymysql")
    monkeypatch.setitem(sys.modules, "pyodbc", None)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(Error) as caught:
            read(address.format(port=closed.getsockname()[1]))
    assert caught.value.code == code
    assert "hush" not in str(caught.value)


def test_query_on_postgres_changes_no_value(postgres, read):
    query = """SELECT interval '1 month' AS i, '[0.12345678901234567890]'::jsonb AS j, n
        FROM (VALUES (1e-9), ('NaN'::numeric)) AS numbers (n)"""
    first = read(postgres, query=query).to_pylist()[0]
    assert first == {"i": "1 mon", "j": "[0.12345678901234567890]", "n": "0.000000001"}
