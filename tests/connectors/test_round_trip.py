"""What we write reads back with the same header, rows and values, or writing says why it cannot."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssisexpr import InputError
from ssisexpr.connectors import Outputs, as_text
from ssisexpr.connectors.formats import FILE_FORMATS, format_of_ending
from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes.times import DAY, END_OF_TIME, from_ticks

ENDINGS = ["tsv", *(each.written_endings[0][1:] for each in FILE_FORMATS if each.sink)]
PIECES = [
    *" \t\r\n\0\x1a\x1b\x85\xa0\ufeff\uffff,;|\"'=#_é😀a1",
    *["sep=", "_x0041_", "x0042_", "_x000D", "Order ref", "2021", "2024-01-31", "n/a", "Total"],
    *["PAR1", "Column 1", "<r>", "</r>", "&amp;", "Ã©"],
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=3).map("".join) | st.text(max_size=3)
MOMENTS = st.datetimes(dt.datetime(1899, 12, 1))
MILLISECONDS = MOMENTS.map(lambda at: at.replace(microsecond=at.microsecond // 1000 * 1000))
VALUES = {
    pa.string(): TEXTS,
    pa.bool_(): st.booleans(),
    pa.int64(): st.integers(-(2**63), 2**63 - 1),
    pa.float64(): st.floats(allow_nan=False),
    pa.decimal128(20, 4): st.decimals(-(10**15), 10**15, places=4),
    pa.binary(): st.binary(max_size=2),
    pa.date32(): MOMENTS.map(dt.datetime.date),
    pa.time64("us"): MILLISECONDS.map(dt.datetime.time),
    pa.timestamp("us"): MILLISECONDS | MOMENTS,
    pa.duration("ms"): st.integers(-1000, 10**10),
}
EXACT = [SsisType.parse(name) for name in ("DT_DBTIMESTAMP2,7", "DT_DBTIMESTAMPOFFSET,7")]


@st.composite
def tables(draw):
    names = draw(st.lists(TEXTS | st.sampled_from("abc"), min_size=1, max_size=3, unique=True))
    height = draw(st.integers(0, 4))

    def column(values, kind):
        return pa.array(draw(st.lists(values, min_size=height, max_size=height)), kind)

    def any_column():
        kind = draw(st.just(pa.string()) | st.sampled_from([*VALUES, *EXACT]))
        if not isinstance(kind, SsisType):
            return column(st.none() | VALUES[kind], kind)
        ticks = column(st.none() | st.integers(DAY, END_OF_TIME - DAY), pa.int64())
        return from_ticks(ticks, kind, column(st.integers(-840, 840), pa.int16()))

    return pa.table({name: any_column() for name in names})


def comparable(column, like, ending):
    """Values as far as every format keeps them: numbers by value, and all else as text."""
    texts = as_text(column.combine_chunks()).to_pylist()
    if not format_of_ending(f".{ending}").is_typed:
        return [text or "" for text in texts]
    if pa.types.is_decimal(like) or pa.types.is_integer(like) or pa.types.is_floating(like):
        return [text and Decimal(text) for text in texts]
    if pa.types.is_string(like):
        return texts
    return [
        text and text.removesuffix(" 00:00:00") for text in texts
    ]  # Excel has one type for both


def check(table, ending, read, write):
    path = Path(f"out.{ending}")
    path.unlink(missing_ok=True)
    try:
        write(path, table)
    except InputError as error:
        assert (error.code, path.exists()) == ("cannot-hold", False)  # noqa: PT017
        return False
    if ending == "jsonl" and not len(table):
        assert path.read_bytes() == b""
        return True
    back = read(path)
    assert back.column_names == table.column_names
    for wrote, got in zip(table.columns, back.columns, strict=True):
        assert comparable(got, wrote.type, ending) == comparable(wrote, wrote.type, ending)
    return True


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=80)
@given(table=tables())
def test_any_table(table, ending, read, write):
    check(table, ending, read, write)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    "columns",
    [
        {"A": ["a", None, "b", None], "B": ["c", None, "d", None]},
        {"Order ref": [None, "none", "777", "888"]},
        {"A": [None, None]},
        {"_x0041_x0042_": ["_x0041_x0042_", "_x0041\0", "_x005F_", "a\r\nb", " "]},
        {"A": ["\0", "a\0b", "é\0a\0b\0c\0d\0e\0f\0"]},
        {"\ufeffa": ["x"], " b": [" y"]},
        {"a": ["x"], " b": [" y"]},
        {"a": ["x"], " b": [" y"], "c;d": ["1,2"]},
        {"0": [None, None], ";": [None, "\n"]},
        {"a": ["1;2"], "b;c": ["3"]},
        {"Report": ["Name,Town,Qty", "Al,Ely,1"]},
        {"sep=;": ["u"], "b": ["v"]},
    ],
    ids=ascii,
)
def test_awkward_tables_are_written(columns, ending, read, write):
    table = pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string())))
    assert check(table, ending, read, write)


@pytest.mark.parametrize(
    ("name", "ending"), [("sep=;", "csv"), ("a\0", "csv"), (" ", "tsv"), ("", "xlsx")]
)
def test_name_that_would_not_read_back_is_refused(name, ending, read, write):
    assert not check(pa.table({name: ["x"]}), ending, read, write)


def test_null_rows_of_each_sheet(read):
    tables = {"It's!": pa.table({"a": [None, 1.0, None]}), "B": pa.table({"b": [2.0]})}
    with Outputs() as outputs:
        for name, table in tables.items():
            outputs.open(f"out.xlsx#{name}", table.schema).write(table)
    assert {name: read(f"out.xlsx#{name}") for name in tables} == tables
