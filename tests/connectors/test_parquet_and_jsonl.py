import datetime as dt
import struct
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ssisexpr import InputError
from ssisexpr.connectors import Outputs, as_text, open_input
from ssisexpr.connectors.parquet import batching


def test_parquet_keeps_every_type(read, write):
    table = pa.table(
        {
            "small": pa.array([1, None], pa.int8()),
            "exact": [Decimal("0.00000001"), None],
            "guid": pa.array([uuid4().bytes, None], pa.uuid()),
            "nested": [[{"a": 1}], None],
            "label": pa.array(["x", "y"]).dictionary_encode(),
            "moment": pa.array([1, None], pa.timestamp("ns", "Europe/Oslo")),
        }
    )
    write("out.parquet", table)
    assert read("out.parquet") == table
    write("out.parquet", table[:0])
    assert read("out.parquet").schema == table.schema


def test_parquet_places_and_damage(read, write):
    write("in.parquet", pa.table({"n": range(40_000)}))
    with open_input("in.parquet") as source:
        for batch in source.batches():
            assert source.place(5) == f"in.parquet, row {batch['n'][5].as_py() + 1}"
    Path("in.parquet").write_bytes(Path("in.parquet").read_bytes()[:-9])
    with pytest.raises(InputError, match=r"in\.parquet is not a valid Parquet file"):
        read("in.parquet")


def int96_file(*times, wrap=lambda column: column):
    """Each time is a date and its nanoseconds. No Arrow type holds them, so they are patched in."""
    marks = [1_000_001 + at for at in range(len(times))]
    column = wrap(pa.array([*marks, None], pa.timestamp("ns")))
    plainly = {"compression": "none", "use_dictionary": False, "store_schema": False}
    table = pa.table({"pair": [{"a": 1, "b": "x"}] * len(column), "at": column})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True, **plainly)
    stored = Path("in.parquet").read_bytes()
    for mark, (day, nanoseconds) in zip(marks, times, strict=True):
        julian = dt.date.fromisoformat(day).toordinal() + 1_721_425
        stored = stored.replace(
            *(struct.pack("<qi", *at) for at in ((mark, 2_440_588), (nanoseconds, julian)))
        )
    Path("in.parquet").write_bytes(stored)
    return "in.parquet"


@pytest.mark.parametrize(
    ("times", "texts"),
    [
        ([("1960-01-01", 1)], ["1960-01-01 00:00:00.000000001"]),
        (
            [("9999-12-31", 0), ("0001-01-01", 1000)],
            ["9999-12-31 00:00:00", "0001-01-01 00:00:00.000001"],
        ),
        (
            [("9999-12-31", 86_400 * 10**9 - 100), ("1600-01-01", 100), ("2024-01-31", 1200)],
            [
                "9999-12-31 23:59:59.9999999",
                "1600-01-01 00:00:00.0000001",
                "2024-01-31 00:00:00.0000012",
            ],
        ),
    ],
)
def test_int96_keeps_its_year_and_its_digits(times, texts, read):
    assert as_text(read(int96_file(*times))["at"].combine_chunks()).to_pylist() == [*texts, None]


def test_int96_in_a_list_and_past_every_type(read):
    name = int96_file(("9999-12-31", 0), wrap=lambda times: pa.ListArray.from_arrays([0, 2], times))
    assert read(name)["at"].to_pylist() == [[dt.datetime(9999, 12, 31), None]]
    with pytest.raises(InputError, match='column "at" has times outside 1677 to 2262'):
        read(int96_file(("9999-12-31", 1)))


TEXTS = pa.DictionaryArray.from_arrays([None] * 5000 + [0] * 5000 + [1] * 2000, ["a", "b" * 2000])


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (TEXTS, {"store_schema": False}),
        (TEXTS, {}),
        (TEXTS.cast(pa.binary()), {}),
        (pa.StructArray.from_arrays([pa.nulls(len(TEXTS)), TEXTS.cast(pa.string())], "xy"), {}),
        (pa.ListArray.from_arrays(range(0, 12_001, 10), TEXTS.cast(pa.string())), {}),
        (pa.array([b"b" * 2000] * 2000, pa.binary(2000)), {}),
        (TEXTS.cast(pa.string()), {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
    ],
    ids=["text", "dictionary", "bytes", "struct", "list", "fixed", "prefixes"],
)
def test_repeated_values_come_in_batches_of_few_bytes(column, options, monkeypatch):
    for limit in ("_STEP_BYTES", "_BATCH_BYTES"):
        monkeypatch.setattr(batching, limit, 200_000)
    pq.write_table(pa.table({"v": column}), "in.parquet", **options)
    with open_input("in.parquet") as source:
        batches = [batch["v"].to_pylist() for batch in source.batches()]
    assert [value for batch in batches for value in batch] == column.to_pylist()
    assert max(len(str(batch)) for batch in batches) < 600_000
    assert len(batches) < 30


def test_repeated_names_in_parquet(read):
    pq.write_table(pa.table([[1], [2]], ["a", "a"]), "in.parquet")
    assert read("in.parquet").to_pydict() == {"a_1": [1], "a_2": [2]}


def lines(text):
    Path("in.jsonl").write_text(text, encoding="utf-8")
    return "in.jsonl"


@pytest.mark.parametrize(
    ("texts", "kind", "values"),
    [
        (["1", "null"], pa.int64(), [1, None]),
        (["1", "2.5", "1e300"], pa.float64(), [1, 2.5, 1e300]),
        (["0.12345678901234567891"], pa.decimal128(20, 20), [Decimal("0.12345678901234567891")]),
        (["9007199254740993", "0.5"], pa.decimal128(17, 1), [9007199254740993, Decimal("0.5")]),
        ([str(2**64)], pa.decimal128(20, 0), [2**64]),
        (['"2024-01-02"', '"004"'], pa.string(), ["2024-01-02", "004"]),
        (["1", '"x"', "true"], pa.string(), ["1", "x", "True"]),
        (['{"a": [1.10]}', '"x"'], pa.json_(), ['{"a": [1.10]}', '"x"']),
        (["null"], pa.string(), [None]),
    ],
)
def test_json_values_are_kept(texts, kind, values, read):
    column = read(lines("".join(f'{{"v": {text}}}\n' for text in texts)))["v"]
    assert (column.type, column.to_pylist()) == (kind, values)


def test_key_that_first_appears_late(read):
    table = read(lines('{"a": 1}\n' * 5000 + '\n{"b": "x"}'))
    assert table.to_pylist()[4999:] == [{"a": 1, "b": None}, {"a": None, "b": "x"}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"a": ', "Expecting value"),
        ("[1]", "not an object"),
        ('{"a": "x", "a": "y"}', "repeated"),
        ('{"a": "\\ud800"}', "not valid Unicode"),
        ('{"\\ud83d": 1}', "key .* not valid Unicode"),
        ('{"a": {"\\ud83d": 1}}', "not valid Unicode"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_json(line, cause, read):
    with pytest.raises(InputError, match=rf"in\.jsonl, line 3.*{cause}"):
        read(lines(f'{{"a": "x"}}\n\n{line}\n'))


def test_json_passes_through(read, write):
    text = '{"é\\"": "a\\nb", "n": 1, "f": 2.0, "b": true, "o": {"k": [1.10, null]}, "z": null}\n'
    write("out.jsonl", read(lines(text)))
    assert Path("out.jsonl").read_text(encoding="utf-8") == text


def test_json_written(write):
    write("out.jsonl", pa.table({"d": [dt.date(2024, 1, 2)], "x": [Decimal("1.50")], "l": [[1]]}))
    assert Path("out.jsonl").read_text() == '{"d": "2024-01-02", "x": 1.50, "l": [1]}\n'
    with pytest.raises(InputError, match="JSON cannot represent this number"):
        write("out.jsonl", pa.table({"f": [float("inf")]}))


def test_json_with_no_row_says_that_it_has_no_header(notes):
    with Outputs(notify=notes.append) as outputs:
        outputs.open("out.jsonl", pa.schema({"a": pa.string()}))
    assert notes == ["out.jsonl is empty: with no row, JSON Lines cannot name the columns"]


def test_null_text_in_every_kind_of_column(read, write):
    texts = pa.array(["-1", "x"])
    columns = [texts.dictionary_encode(), texts.cast(pa.string_view()), pa.array([-1.0, 2.0])]
    schema = pa.schema(pa.field(n, c.type, False) for n, c in zip("abc", columns, strict=True))
    write("in.parquet", pa.table(columns, schema=schema))
    write("out.parquet", read("in.parquet", nulls=("-1",)))
    assert read("out.parquet").to_pydict() == {"a": [None, "x"], "b": [None, "x"], "c": [None, 2]}
