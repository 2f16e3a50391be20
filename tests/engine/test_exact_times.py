"""A seventh digit of a second and each row's offset, in and out of the machine."""

import datetime as dt
import pickle

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes import times as exact
from ssisexpr.dtypes.arrow import exact_arrow, from_arrow, to_arrow
from ssisexpr.expression import text_reader
from ssisexpr.frames.common_type import common_type, converted

PLAIN, ZONED = SsisType.parse("DT_DBTIMESTAMP2,7"), SsisType.parse("DT_DBTIMESTAMPOFFSET,7")
TEXTS = {
    PLAIN: [
        "0001-01-01 00:00:00.0000001",
        None,
        "1969-12-31 23:59:59.9999999",
        "2024-01-10 10:00:00",
        "9999-12-31 23:59:59.9999999",
    ],
    ZONED: [
        "0001-01-01 00:00:00.0000001-14:00",
        None,
        "2024-01-01 10:00:00.7654321+05:30",
        "2024-01-01 10:00:00-00:01",
        "9999-12-31 23:59:59.9999999+14:00",
    ],
}


def read(of, *texts):
    return text_reader("t", of, None, exact=True).evaluate({"t": pa.array(texts, pa.string())})


def written(column):
    return exact.time_text(column).to_pylist()


@pytest.mark.parametrize("of", TEXTS)
@pytest.mark.parametrize("source", ["t", "n > 0 ? t : t", "REPLACENULL(t, t)"])
def test_an_exact_expression_keeps_every_value(of, source):
    column = read(of, *TEXTS[of])
    assert column.type == exact_arrow(of)
    assert from_arrow(column.type) == of
    table = pa.table({"t": pa.chunked_array([column[:1], column[1:]]), "n": range(5)})
    compiled = pickle.loads(pickle.dumps(ssisexpr.compile(source, table.schema, exact=True)))
    assert written(compiled.evaluate(table, block_size=2)) == TEXTS[of]


@pytest.mark.parametrize("of", TEXTS)
def test_the_ordinary_form_is_the_default(of):
    column = read(of, *TEXTS[of])
    result = ssisexpr.compile("t", {"t": of}).evaluate({"t": column})
    assert result.type == to_arrow(of)
    assert result == exact.to_ordinary(column)
    assert result.to_pylist() == column.to_pylist()


@pytest.mark.parametrize("of", TEXTS)
def test_the_form_survives_arrows_own_operations(of):
    table = pa.table({"t": read(of, *TEXTS[of])})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write(pa.concat_tables([table, table]).take([9, 1, 2]).filter([True, True, False]))
    assert written(pa.ipc.open_stream(sink.getvalue()).read_all()["t"]) == [TEXTS[of][4], None]
    assert written(table.schema.empty_table()["t"]) == []
    assert written(pa.nulls(1, table["t"].type)) == [None]


def test_only_types_that_need_it_have_the_exact_form():
    for spelling in "DT_DBTIMESTAMP2,6", "DT_DBTIME2,7", "DT_DBTIMESTAMP", "DT_DATE":
        assert not exact.is_exact(exact_arrow(SsisType.parse(spelling)))
    assert exact_arrow(ZONED) != exact_arrow(SsisType.parse("DT_DBTIMESTAMPOFFSET,0"))


def test_a_filetime_keeps_its_last_tick():
    made = ssisexpr.compile("(DT_FILETIME)133000000000000007L", exact=True).evaluate({"n": [1]})
    count = ssisexpr.compile("(DT_I8)t", {"t": "DT_FILETIME"}).evaluate({"t": made})
    assert count.to_pylist() == [133000000000000007]


def test_one_instant_is_one_key_and_a_tick_is_another():
    texts = "2024-01-01 10:00:00 +05:30", "2024-01-01 04:30:00 +00:00"
    column = read(ZONED, *texts, "2024-01-01 04:30:00.0000001 +00:00", None)
    first, same, next_tick, null = exact.time_key(column).to_pylist()
    assert (same, next_tick, null) == (first, first + 1, None)
    rebuilt = exact.from_ticks(exact.time_key(column), ZONED, exact.time_offsets(column))
    assert written(rebuilt) == written(column)


def test_a_timestamps_zone_gives_each_rows_offset():
    moments = [dt.datetime(2024, month, 1, tzinfo=dt.UTC) for month in (1, 7)]
    table = pa.table({"t": pa.array(moments, pa.timestamp("s", "Europe/Paris"))})
    texts = ssisexpr.compile("(DT_WSTR,40)t", table.schema).evaluate(table).to_pylist()
    assert texts == ["2024-01-01 01:00:00 +01:00", "2024-07-01 02:00:00 +02:00"]


def test_nanoseconds_pass_through_an_exact_expression():
    table = pa.table({"t": pa.array([123456700], pa.timestamp("ns"))})
    result = ssisexpr.compile("t", table.schema, exact=True).evaluate(table)
    assert written(result) == ["1970-01-01 00:00:00.1234567"]


@pytest.mark.parametrize(
    ("of", "texts", "plain"),
    [
        (PLAIN, ["9999-12-31 00:00:00.123456"], pa.timestamp("us")),
        (PLAIN, ["2024-01-01 00:00:00.1234567", None], pa.timestamp("ns")),
        (PLAIN, ["2024-01-01 00:00:00.1234567", "9999-12-31 00:00:00"], None),
        (ZONED, ["2024-01-01 00:00:00+00:00"], pa.timestamp("us", "UTC")),
        (ZONED, ["2024-01-01 00:00:00-03:30", None], pa.timestamp("us", "-03:30")),
        (ZONED, ["2024-01-01 00:00:00+01:00", "2024-01-01 00:00:00+02:00"], None),
    ],
)
def test_the_plainest_type_loses_nothing(of, texts, plain):
    found = exact.plainest(read(of, *texts))
    assert found.type == (plain or exact_arrow(of))
    assert written(found) == texts


def test_exact_and_ordinary_columns_meet():
    ordinary = pa.array([dt.datetime(1, 1, 1), None])
    target = common_type([ordinary.type, exact_arrow(PLAIN)], "t")
    assert written(converted(ordinary, target, "t")) == ["0001-01-01 00:00:00", None]
    with pytest.raises(ssisexpr.InputError, match="no single type"):
        converted(pa.array([1], pa.timestamp("ns")), target, "t")
    with pytest.raises(ssisexpr.InputError, match="in one input"):
        common_type([ordinary.type, exact_arrow(ZONED)], "t")


@pytest.mark.parametrize(
    ("ticks", "offset"), [(-1, 0), (exact.END_OF_TIME, 0), (0, -1), (exact.DAY, 841)]
)
def test_a_stored_value_out_of_range_is_a_misfit(ticks, offset):
    column = exact.from_ticks(pa.array([ticks]), ZONED, pa.array([offset]))
    with pytest.raises(ssisexpr.EvaluationError, match="does not fit"):
        ssisexpr.compile("t", {"t": ZONED}).evaluate({"t": column})


@pytest.mark.parametrize(
    "column", [pa.array([bytes(8)], pa.binary(8)), read(ZONED, "2024-01-01 00:00:00 +01:00")]
)
def test_neither_bytes_nor_an_offset_read_as_a_plain_time(column):
    with pytest.raises(ssisexpr.InputError, match="cannot be read as"):
        ssisexpr.compile("t", {"t": PLAIN}).evaluate({"t": column})
