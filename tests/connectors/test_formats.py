from dataclasses import fields
from pathlib import Path

import pyarrow as pa
import pytest

from ssisexpr import UsageError, jobs
from ssisexpr.connectors import Address, ReadOptions
from ssisexpr.connectors.formats import FILE_FORMATS, Format, format_of_ending

TABLE = pa.table({"Name": ["Ada", "Bram"], "Town": ["Ely", "York"]})


@pytest.mark.parametrize("format", FILE_FORMATS, ids=lambda each: each.name)
def test_a_record_names_what_exists(format):
    assert callable(format.load_source())
    assert set(format.read_options) <= {each.name for each in fields(ReadOptions)}
    assert set(format.read_only_endings) <= set(format.endings)
    for ending in format.endings:
        assert Address.parse(f"IN{ending.upper()}").format is format


@pytest.mark.parametrize("ending", [e for each in FILE_FORMATS for e in each.written_endings])
def test_each_written_ending_reads_back(ending, read, write):
    write(f"out{ending}", TABLE)
    assert read(f"out{ending}").to_pydict() == TABLE.to_pydict()


@pytest.mark.parametrize("ending", [".xls", ".xlsb", ".xlsm", ".json", ".dat", ""])
def test_other_endings_are_not_written(ending, write):
    with pytest.raises(UsageError, match=r"use \.csv, .*\.xlsx, \.parquet") as raised:
        write(f"out{ending}", TABLE)
    assert raised.value.code == "unknown-format"
    assert list(Path().iterdir()) == []


def test_one_record_adds_a_format(read, write):
    added = Format(
        name="events",
        title="an event log",
        endings=(".events",),
        source="text.jsonl:open_jsonl",
        sink="text.jsonl:JsonLinesSink",
        has_sheets=True,
    )
    assert format_of_ending(".events").name == "text"
    FILE_FORMATS.append(added)
    try:
        write("in.events", TABLE)
        assert Path("in.events").read_text().startswith('{"Name": "Ada"')
        assert read("in.events") == TABLE
        assert Address.parse("in.events#May") == Address("in.events", "May")
        with pytest.raises(UsageError, match="`header=False` has no effect on an event log"):
            jobs.union(["in.events"], "out.csv", reading=ReadOptions(header=False))
        with pytest.raises(UsageError, match=r"\.events, or a database URL"):
            write("out.event", TABLE)
    finally:
        FILE_FORMATS.remove(added)
