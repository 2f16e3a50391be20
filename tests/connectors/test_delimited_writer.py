import csv
import datetime as dt
import random
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssisexpr._native.delimited import join_lines
from ssisexpr.connectors import as_text
from tests.memory_safety import guarded

GUID = "0F8FAD5B-D9CB-469F-A165-70867728950E"


@pytest.mark.parametrize(
    ("value", "kind", "text"),
    [
        (True, pa.bool_(), "True"),
        (-5, pa.int8(), "-5"),
        (700.0, pa.float64(), "700"),
        (447911123456.0, pa.float64(), "447911123456"),
        (1e300, pa.float64(), "1e+300"),
        (0.1, pa.float32(), "0.1"),
        (Decimal("1.50"), pa.decimal128(5, 2), "1.50"),
        (Decimal(0), pa.decimal128(20, 8), "0.00000000"),
        (Decimal("-1E-38"), pa.decimal128(38, 38), "-0." + "0" * 37 + "1"),
        (Decimal("12.5"), pa.decimal128(20, 8), "12.50000000"),
        (dt.date(1, 2, 3), pa.date32(), "0001-02-03"),
        (100_000_000, pa.date32(), "275760-09-13"),
        (-100_000_000 * 86_400_000, pa.date64(), "-271821-04-20"),
        (100_000_000 * 86_400_000 + 50, pa.timestamp("ms"), "275760-09-13 00:00:00.05"),
        (100_000_000 * 86_400, pa.timestamp("s", "UTC"), "275760-09-13 00:00:00+00:00"),
        (dt.time(10, 20), pa.time32("s"), "10:20:00"),
        (dt.time(10, 20), pa.time64("ns"), "10:20:00"),
        (dt.datetime(2020, 1, 10), pa.timestamp("us"), "2020-01-10 00:00:00"),
        (dt.datetime(2020, 1, 1, 0, 0, 0, 120000), pa.timestamp("ns"), "2020-01-01 00:00:00.12"),
        (0, pa.timestamp("us", "Europe/Oslo"), "1970-01-01 01:00:00+01:00"),
        (UUID(GUID).bytes, pa.uuid(), "{" + GUID + "}"),
        (b"\x00\xab", pa.large_binary(), "00AB"),
        ("é", pa.string_view(), "é"),
        ("x", pa.dictionary(pa.int8(), pa.string()), "x"),
        ([1, None], pa.list_(pa.int32()), "[1, null]"),
        (None, pa.null(), None),
    ],
)
def test_text_of_each_type(value, kind, text):
    assert as_text(pa.array([value, None, value], kind)[1:]).to_pylist() == [None, text]


@given(st.lists(st.floats(allow_nan=False)))
def test_floats_read_back_equal(values):
    assert [float(text) for text in as_text(pa.array(values, pa.float64())).to_pylist()] == values


def test_quotes_only_where_needed(write):
    write("out.csv", pa.table({"a": ["x", "y,z", 'q"', None], "b;c": [" =1", None, "1\n2", None]}))
    assert Path("out.csv").read_bytes() == b'a,"b;c"\nx, =1\n"y,z",\n"q""","1\n2"\n"",\n'


def test_row_of_one_empty_field(write):
    write("out.csv", pa.table({"a": ["", None, "x"]}))
    assert Path("out.csv").read_bytes() == b'a\n""\n""\nx\n'


def test_batches_keep_their_order_and_offsets(write):
    rows = pa.table({"a": [" ", '"', "x", "y,"], "b": ["\t", "", "z", "w"]})
    write("out.csv", pa.Table.from_batches(rows.to_batches(max_chunksize=1)))
    assert Path("out.csv").read_bytes() == b'a,b\n" ",\t\n"""",\nx,z\n"y,",w\n'


@given(
    cells=st.lists(st.text('a ,"\n', max_size=2) | st.just("x" * 150), min_size=1, max_size=9),
    width=st.sampled_from([2, 70]),
    height=st.sampled_from([1, 70]),
)
def test_narrow_and_wide_tables_read_back_in_python(cells, width, height, read, write):
    rows = [[cells[(row * 3 + at) % len(cells)] for at in range(width)] for row in range(height)]
    table = pa.table(list(zip(*rows, strict=True)), [f"c{at}" for at in range(width)])
    write("out.csv", table)
    with open("out.csv", newline="") as file:
        assert list(csv.reader(file, strict=True))[1:] == rows
    assert read("out.csv") == table


@pytest.mark.parametrize("kind", [pa.int32(), pa.int64()])
@pytest.mark.parametrize("edge", ["start", "end"])
def test_integers_of_every_length_from_any_slice(kind, edge):
    limit = 2 ** (kind.bit_width - 1)
    near = [sign * (10**k - less) for k in range(19) for less in (0, 1) for sign in (1, -1)]
    values = [None, *(value for value in near if abs(value) < limit), None, limit - 1, -limit]
    for rows in (values, [-limit] * 20):
        column = guarded(pa.array(rows, kind), edge)
        for first in (0, 1, 8, 11, len(rows) - 1, len(rows)):
            texts = as_text(column[first:])
            texts.validate(full=True)
            assert texts.to_pylist() == [None if v is None else str(v) for v in rows[first:]]
    assert as_text(pa.chunked_array([[1], [-2]], kind)).to_pylist() == ["1", "-2"]


@pytest.mark.parametrize("marks", [b'"\r\n\0,', b'"\n,;|\t'])
@pytest.mark.parametrize("width", [2, 50])
@pytest.mark.parametrize("edge", ["start", "end"])
def test_joining_quotes_only_marks_and_stays_inside_its_columns(marks, width, edge):
    rng = random.Random(width)

    def text():
        letters = "x" * rng.choice([0, 1, 15, 31, 32, 33, 64, 65, 200])
        at = rng.randint(0, len(letters))
        odd = rng.choice('"\r\n\0,;|\t\x01\x0b\x0e') if rng.random() < 0.2 else ""
        return None if rng.random() < 0.1 else letters[:at] + odd + letters[at:]

    def written(cell):
        is_marked = set(cell) & set(marks.decode())
        return '"' + cell.replace('"', '""') + '"' if is_marked else cell

    for count in (1, 2, 40):
        columns = [["a"] * count] + [[text() for _ in range(count)] for _ in range(width - 1)]
        arrays = [guarded(pa.array(["skipped,", *rows], pa.string()), edge)[1:] for rows in columns]
        lines = (
            ",".join(written(cell or "") for cell in row) for row in zip(*columns, strict=True)
        )
        assert join_lines(arrays, ord(","), marks).to_pybytes().decode() == "\n".join(lines) + "\n"


def test_text_under_a_null_is_not_written():
    _, offsets, text = pa.array(["a", "b", "hidden", "c"]).buffers()
    column = pa.Array.from_buffers(pa.string(), 4, [pa.py_buffer(b"\x0b"), offsets, text])[1:]
    assert join_lines([pa.array("xyz"), column], ord(","), b"").to_pybytes() == b"x,b\ny,\nz,c\n"


@pytest.mark.parametrize("others", [0, 1, 50])
def test_a_table_tells_null_from_text_that_looks_like_it(others):
    written = {"": '""', " \t": '" \t"', "NULL": '"NULL"', "null": "null", " a": " a", "a,": '"a,"'}
    first = guarded(pa.array(["skipped", *written, None]))[1:]
    columns = [first, *[pa.nulls(len(first), pa.string())] * others]
    lines = [field + "," * others for field in [*written.values(), '""']]
    joined = join_lines(columns, ord(","), b'",', range(len(columns)))
    assert joined.to_pybytes().decode() == "\n".join(lines) + "\r\n"
