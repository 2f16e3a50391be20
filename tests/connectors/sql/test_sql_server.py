"""What is sent to SQL Server, and what is made of its answers. No real one is involved."""

import datetime as dt
import struct
from decimal import Decimal

import pyarrow as pa
import pytest

from ssisexpr import InputError, UsageError
from ssisexpr.connectors import Outputs, WriteOptions
from ssisexpr.connectors.sql.statements import table_address
from ssisexpr.sqltext.names import name_parts

from ...databases import ONE
from ...odbc_stand_in import UDT, Error, Raw, Result
from .test_columns import SEVEN, ZONED, exact, texts

URL = "mssql+pyodbc://ann:hush@127.0.0.1/Shop?driver=ODBC+Driver+18+for+SQL+Server"
DATETIME = {"type": "datetime", "scale": 3}


def statements(sql_server):
    return [sql for sql, _ in sql_server.sent]


def varchar(length, collation="Latin1"):
    return {"type": "varchar", "max_length": length, "collation": collation}


@pytest.mark.parametrize(
    ("column", "kept", "changed"),
    [
        (
            DATETIME,
            {
                f"2024-01-02 03:04:05{end}": f"2024-01-02T03:04:05{end}"
                for end in ("", ".1", ".12", ".003", ".997")
            },
            ["2024-01-02 03:04:05.001", "2024-01-02 03:04:05.0033", "1752-12-31"],
        ),
        (
            "smalldatetime",
            {"2079-06-06 23:59": "2079-06-06T23:59:00"},
            ["2024-01-02 03:04:05", "2079-06-07", "1899-12-31"],
        ),
        ({"type": "datetime2", "scale": 0}, {"0001-01-01": "0001-01-01 00:00:00"}, [SEVEN[:21]]),
        ({"type": "datetime2", "scale": 7}, {SEVEN: SEVEN}, [ZONED, SEVEN + "1"]),
        ({"type": "datetimeoffset", "scale": 7}, {ZONED: ZONED}, []),
        ({"type": "datetimeoffset", "scale": 3}, {}, [ZONED]),
        ({"type": "time", "scale": 7}, {dt.time(1, 2, 3, 4): "01:02:03.000004"}, []),
        ({"type": "time", "scale": 0}, {}, [dt.time(1, 2, 3, 4)]),
        (varchar(3), {"Zoë": "Zoë"}, ["Łuk", "東", "abc "]),
        (varchar(-1), {"€": "€"}, ["Łuk"]),
        (varchar(3, "Japanese"), {"a東": "a東"}, ["東京"]),
        (varchar(3, "UTF8"), {"Łu": "Łu"}, ["Łuk"]),
        ({"type": "nvarchar", "max_length": 4, "collation": "Latin1"}, {"東京": "東京"}, ["a😀"]),
        ({"type": "decimal", "precision": 5, "scale": 2}, {Decimal("1.5"): "1.50"}, ["1.005"]),
        ({"type": "binary", "max_length": 2}, {b"ab": b"ab"}, [b"a"]),
        ("money", {"1.0005": "1.0005"}, ["1.00005"]),
        ("tinyint", {255: 255}, [256, -1]),
        ("real", {}, [0.123456789]),
        ("uniqueidentifier", {}, ["00000000-0000-0000-0000-000000000001x"]),
    ],
)
def test_a_column_takes_just_the_values_that_it_holds(column, kept, changed, sql_server, write):
    sql_server.table("t", v=column)
    for value, sent in kept.items():
        write(f"{URL}#t", pa.table({"v": [value, None]}), if_exists="append")
        assert sql_server.sent[-2] == (
            "INSERT INTO [Shop].[dbo].[t] ([v]) VALUES (?), (NULL)",
            (sent,),
        )
    for value in changed:
        with pytest.raises(InputError, match="cannot hold"):
            write(f"{URL}#t", pa.table({"v": [value]}), if_exists="append")


def test_the_server_is_asked_about_a_type_that_we_do_not_model(sql_server, write):
    sql_server.table("t", v="geography")
    sql_server.results["AS [geography]"] = [Result([""], [("POINT (1 2)",)])]
    write(f"{URL}#t", pa.table({"v": ["POINT(1.0 2)"]}), if_exists="append")
    with pytest.raises(InputError, match=r"give it back as .POINT \(1 2\)"):
        write(f"{URL}#t", pa.table({"v": ["POINT(1.00000000000000000001 2)"]}), if_exists="append")


def test_a_new_table(sql_server, write):
    rows = {"a": ["Łuk"], "b": exact("DT_DBTIMESTAMP2,7", SEVEN), "c": [dt.time(1)], "d": [b"a"]}
    write(f"{URL}#[a]]?]", pa.table({**rows, "e": exact("DT_DBTIMESTAMPOFFSET,7", ZONED)}))
    assert statements(sql_server)[0] == (
        "CREATE TABLE [Shop].[dbo].[a]]?] ([a] NVARCHAR(max), [b] DATETIME2(7), [c] TIME(7),"
        " [d] VARBINARY(max), [e] DATETIMEOFFSET(7))"
    )
    assert sql_server.sent[1][1] == ("Łuk", SEVEN, "01:00:00", b"a", ZONED)


def test_many_rows_go_in_few_statements(sql_server, write):
    write(f"{URL}#t", pa.table({name: range(2500) for name in "abc"}))
    inserts = [values for sql, values in sql_server.sent if sql.startswith("INSERT")]
    assert len(inserts) == 4
    assert [value for values in inserts for value in values[::3]] == list(range(2500))


@pytest.mark.parametrize("saved", ["Archive.dbo.Orders", "[Archive]..[orders]"])
def test_a_name_keeps_its_database(saved, sql_server, write):
    for database in ("Shop", "Archive"):
        sql_server.table("Orders", database, v="int")
    write(table_address(URL, name_parts(saved)), ONE, if_exists="replace")
    assert statements(sql_server) == [
        "SELECT TOP 1 1 FROM [Archive].[dbo].[Orders] WITH (TABLOCKX, HOLDLOCK)",
        "DELETE FROM [Archive].[dbo].[Orders]",
        "INSERT INTO [Archive].[dbo].[Orders] ([v]) VALUES (?)",
        "COMMIT",
    ]


def test_a_table_on_a_linked_server_is_refused(sql_server, write):
    with pytest.raises(UsageError, match="not a table's name"):
        write(f"{URL}#far.Archive.dbo.Orders", ONE, if_exists="replace")


@pytest.mark.parametrize("way", ["key", "trigger"])
def test_replace_reaches_no_other_table(way, sql_server, write):
    sql_server.table("t", v="int")
    sql_server.table("child", v="int")
    sql_server.results["[child]"] = [Result([""], [(1,)])]
    if way == "key":
        sql_server.add(
            "Shop", "foreign_keys", "fk", sql_server.number("child"), sql_server.number("t"), 1, 0
        )
    else:
        sql_server.add("Shop", "triggers", 5, "noting", sql_server.number("t"), 0)
        sql_server.add("Shop", "trigger_events", 5, "DELETE")
    with pytest.raises(InputError, match=f"another table: .*{way}"):
        write(f"{URL}#t", ONE, if_exists="replace")
    assert all(sql.startswith("SELECT") for sql in statements(sql_server))


@pytest.mark.parametrize("keep", [True, False])
def test_identity_and_defaults(keep, sql_server):
    sql_server.table("t", id={"type": "int", "identity": 1}, v={"type": "int", "default": 9})
    rows = pa.table({"id": [70], "v": pa.nulls(1, pa.int32())})
    with Outputs(WriteOptions("append")) as outputs:
        outputs.open(f"{URL}#t", rows.schema, keep_nulls=keep, keep_identity=keep).write(rows)
    kept = [
        "SET IDENTITY_INSERT [Shop].[dbo].[t] ON",
        "INSERT INTO [Shop].[dbo].[t] ([id], [v]) VALUES (?, NULL)",
        "SET IDENTITY_INSERT [Shop].[dbo].[t] OFF",
    ]
    filled = ["INSERT INTO [Shop].[dbo].[t] DEFAULT VALUES"]
    assert statements(sql_server)[:-1] == (kept if keep else filled)


def test_values_that_pyodbc_would_cut_or_refuse(sql_server, read):
    stamp = struct.pack("<6hI", 2024, 1, 2, 3, 4, 5, 123456700)
    values = {
        "2024-01-02 03:04:05.1234567": Raw(93, stamp),
        "1900-01-02 00:00:01.007": Raw(93, struct.pack("<ii", 1, 302)),
        "1753-01-01 00:00:00.003": Raw(93, struct.pack("<ii", -53690, 1)),
        "2079-06-06 23:59:00": Raw(93, struct.pack("<HH", 65535, 1439)),
        "2024-01-02 03:04:05.1234567-00:30": Raw(-155, stamp + struct.pack("<hh", 0, -30)),
        "03:04:05.1234567": Raw(-154, struct.pack("<3H2xI", 3, 4, 5, 123456700)),
        "E610": Raw(UDT, b"\xe6\x10"),
    }
    names = list("abcdefg")
    sql_server.results["FROM t"] = [Result(names, [tuple(values.values()), (None,) * 7])]
    table = read(URL, query="SELECT * FROM t")
    assert list(texts(table).values()) == [[text, None] for text in values]
    assert pa.string() not in table.schema.types


def test_a_table_with_a_geography_column(sql_server, read):
    sql_server.table("t", v="real", shape="geography")
    row = (0.10000000149011612, Raw(UDT, b"\xe6"))
    sql_server.results["SELECT [v], [shape] FROM [Shop].[dbo].[t]"] = [
        Result(["v", "shape"], [row])
    ]
    assert read(f"{URL}#T").to_pylist() == [{"v": 0.1, "shape": b"\xe6"}]


def test_a_batch_gives_its_first_rows_and_any_later_error(sql_server, read):
    sql_server.results["EXEC"] = [None, None, Result(["v"], [(1,)]), Result(["w"], [(2,)])]
    assert read(URL, query="EXEC p ?", parameters=(dt.time(1, 2, 3, 4),)) == ONE
    assert sql_server.sent == [("EXEC p ?", ("01:02:03.000004",))]
    for results in ([None, Error("42000", "boom")], [Result(["v"], []), Error("42000", "boom")]):
        sql_server.results["EXEC"] = results
        with pytest.raises(InputError, match="boom"):
            read(URL, query="EXEC p")
