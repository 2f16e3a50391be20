import datetime as dt
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pytest

from ssisexpr import InputError
from ssisexpr.connectors import open_input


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
    with pytest.raises(InputError, match=r"in\.parquet is not a sound Parquet file"):
        read("in.parquet")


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
    with pytest.raises(InputError, match="JSON has no such number"):
        write("out.jsonl", pa.table({"f": [float("inf")]}))


def test_null_text_in_every_kind_of_column(read, write):
    texts = pa.array(["-1", "x"])
    columns = [texts.dictionary_encode(), texts.cast(pa.string_view()), pa.array([-1.0, 2.0])]
    schema = pa.schema(pa.field(n, c.type, False) for n, c in zip("abc", columns, strict=True))
    write("in.parquet", pa.table(columns, schema=schema))
    write("out.parquet", read("in.parquet", nulls=("-1",)))
    assert read("out.parquet").to_pydict() == {"a": [None, "x"], "b": [None, "x"], "c": [None, 2]}
