"""A time's seventh digit and its offset, through each command and format."""

import datetime as dt
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from .running import run

ROWS = """At,Zoned,Clock
0001-01-01 00:00:00.0000001,0001-01-01 00:00:00.0000001-14:00,00:00:00.0000001
,,00:00:00
2024-01-01 10:00:00.1234567,2024-01-01 10:00:00.7654321+05:30,10:00:00.1234567
9999-12-31 23:59:59.9999999,9999-12-31 23:59:59.9999999+14:00,23:59:59.9999999
"""
TYPES = "--type At=DT_DBTIMESTAMP2,7 --type Zoned=DT_DBTIMESTAMPOFFSET,7 --type Clock=DT_DBTIME2,7"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(ROWS)


@pytest.mark.parametrize(
    "call",
    [
        "union in.csv",
        "filter in.csv 'ISNULL(At) || At == At'",
        "split in.csv --case No 'REPLACENULL(At < At, FALSE)' --drop No --dest Default=-",
        "derive in.csv 'At = at' 'Zoned = ISNULL(At) ? Zoned : Zoned' 'Clock = Clock'",
    ],
)
def test_each_command_keeps_them(call):
    assert run(f"{call} {TYPES}").stdout == ROWS


@pytest.mark.parametrize("place", ["out.tsv", "out.jsonl", "out.parquet", "sqlite:///out.db#t"])
def test_each_format_keeps_them(place):
    run(f"union in.csv {TYPES} -o {place}")
    assert run(f"union {place} {TYPES}").stdout == ROWS


def test_parquet_reads_back_as_times():
    run(f"union in.csv {TYPES} -o out.parquet")
    assert run("union out.parquet").stdout == ROWS
    later = run("""filter out.parquet 'REPLACENULL(Zoned > At, FALSE)' --omit Zoned --omit Clock""")
    assert later.stdout.splitlines() == ["At", "0001-01-01 00:00:00.0000001"]


@pytest.mark.parametrize(
    ("of", "texts", "stored"),
    [
        ("2,7", [], pa.timestamp("us")),
        ("2,7", ["9999-12-31 00:00:00.123456"], pa.timestamp("us")),
        ("2,7", ["2024-01-01 00:00:00.1234567"], pa.timestamp("ns")),
        ("2,7", ["2024-01-01 00:00:00.1234567", "9999-12-31 00:00:00"], pa.string()),
        ("OFFSET,0", ["2024-01-01 00:00:00+00:00"], pa.timestamp("us", "UTC")),
        ("OFFSET,7", ["2024-01-01 00:00:00.1234567-03:30"], pa.timestamp("ns", "-03:30")),
        ("OFFSET,0", ["2024-01-01 00:00:00+01:00", "2024-07-01 00:00:00+02:00"], pa.string()),
    ],
)
def test_parquet_takes_the_plainest_type_that_holds_the_rows(of, texts, stored):
    text = "".join(f"{line}\n" for line in ["At", *texts])
    run(f"union - --type At=DT_DBTIMESTAMP{of} -o out.parquet", stdin=text)
    assert pq.read_schema("out.parquet").types == [stored]
    assert run("derive out.parquet 'At = At'").stdout == text


def test_other_text_in_a_marked_column_is_an_error():
    field = pa.field("At", pa.string(), metadata={"ssisexpr.type": "DT_DBTIMESTAMP2,7"})
    pq.write_table(pa.table([["soon"]], schema=pa.schema([field])), "in.parquet")
    assert "contains text that is not valid" in run("union in.parquet", 1).stderr


def test_a_union_keeps_the_offsets_of_zones_that_differ():
    moment = dt.datetime(2024, 7, 1, tzinfo=dt.UTC)
    for name, zone in ("a", "Europe/Paris"), ("b", "-03:30"), ("c", "UTC"):
        times = pa.array([moment], pa.timestamp("s", zone))
        pq.write_table(pa.table({"At": times}), f"{name}.parquet")
    assert run("union a.parquet b.parquet c.parquet").stdout.splitlines()[1:] == [
        "2024-07-01 02:00:00+02:00",
        "2024-06-30 20:30:00-03:30",
        "2024-07-01 00:00:00+00:00",
    ]
    assert "has different time zone offsets" in run("filter '?.parquet' TRUE", 1).stderr


def test_excel_gets_a_date_where_it_can_hold_one_and_an_offset_as_text():
    rows = "At,Zoned,Clock\n2024-01-01 10:00:00.25,2024-01-01 10:00:00.1234567+05:30,\n"
    run(f"union - {TYPES} -o out.xlsx", stdin=rows)
    cells = list(openpyxl.load_workbook("out.xlsx").active.values)[1]
    assert cells[:2] == (dt.datetime(2024, 1, 1, 10, 0, 0, 250_000), rows.split(",")[-2])
    assert "finer than a millisecond" in run(f"union in.csv {TYPES} -o out.xlsx", 1).stderr


def test_a_rejected_row_shows_its_time_whole():
    said = run(f"derive in.csv 'Short = (DT_DBTIMESTAMP2,6)At' {TYPES}", 1).stderr
    assert "At is 0001-01-01 00:00:00.0000001" in said


@pytest.mark.parametrize(
    ("of", "text"),
    [
        ("DT_DBTIMESTAMP2,7", "2024-01-01 10:00:00.1230001"),
        ("DT_DBTIMESTAMPOFFSET,7", "2024-01-01 10:00:00.1234567+05:30"),
        ("DT_DBTIME2,7", "10:00:00.0000007"),
    ],
)
def test_one_value_keeps_them(of, text):
    assert run(f"eval x --col 'x:{of}={text}'").stdout == f"{text}\n"
    assert run(f"eval @x --var 'x:{of}={text}' --explain").stdout.split("  ")[-1] == f"{text}\n"
    assert run(f"derive - y=@x --var 'x:{of}={text}'", stdin="n\n1\n").stdout == f"n,y\n1,{text}\n"


def test_the_repl_shows_them():
    shown = run("", stdin=f".load in.csv {TYPES}\nAt\nClock\n.explain row 3 Zoned\n").stdout
    for text in ROWS.splitlines()[3].split(","):
        assert text in shown
