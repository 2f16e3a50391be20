import sys
from pathlib import Path
from unittest.mock import MagicMock

import pyarrow as pa
import pytest

from ssisexpr import InputError
from ssisexpr.__main__ import run
from ssisexpr.connectors import expand_wildcards, open_input


def files(**texts):
    for name, text in texts.items():
        Path(f"{name}.csv").write_text(text)


def test_matches_are_read_in_order_and_their_columns_by_name():
    files(part2="b,A\n4,3\n", part1="a,b\n1,2\n", other="x\n1\n")
    Path("parts.csv").mkdir()
    with open_input("part?.csv") as source:
        found = [(batch.to_pylist(), source.place(0)) for batch in source.batches()]
    assert found == [
        ([{"a": "1", "b": "2"}], "part1.csv, line 2"),
        ([{"a": "3", "b": "4"}], "part2.csv, line 2"),
    ]
    assert source.rows_read == 2


def test_sheet_of_each_workbook(read, write):
    Path("in [old]").mkdir()
    write("in [old]/1.xlsx#Data", pa.table({"k": ["x"], "n": [1]}))
    write("in [old]/2.xlsx#Data", pa.table({"k": ["y"], "n": [None]}))
    Path("in [old]/~$1.xlsx").touch()
    assert read("in [old]/*.xlsx#Data").to_pydict() == {"k": ["x", "y"], "n": [1, None]}


@pytest.mark.parametrize("second", ["a\n1\n", "a,b,c\n1,2,3\n", "a,c\n1,2\n"])
def test_files_with_other_columns_are_refused(second, read):
    files(p1="a,b\n1,2\n", p2=second)
    with pytest.raises(InputError, match=r"only one of p1\.csv and p2\.csv has"):
        read("p*.csv")


@pytest.mark.parametrize("value", ["1", 2**40])
def test_a_later_file_is_not_bent_to_the_types_of_the_first(value, read, write):
    write("1.parquet", pa.table({"n": pa.array([1], pa.int8())}))
    write("2.parquet", pa.table({"n": [value]}))
    with pytest.raises(InputError, match=r"1\.parquet and 2\.parquet differ"):
        read("*.parquet")


def test_what_is_no_pattern():
    assert [each.location for each in expand_wildcards("sqlite:///a.db?mode=ro#t")] == [
        "sqlite:///a.db?mode=ro"
    ]
    with pytest.raises(InputError, match=r"no file matches \*\.csv"):
        expand_wildcards("*.csv")


def test_click_is_told_to_expand_nothing(monkeypatch):
    calls = []
    monkeypatch.setattr("ssisexpr.cli.main", lambda **options: calls.append(options))
    monkeypatch.setattr("sys.meta_path", sys.meta_path.copy())
    for name in ("gc", "os", "signal", "sys", "skipping_teardown"):
        monkeypatch.setattr(f"ssisexpr.__main__.{name}", MagicMock())
    run()
    assert calls == [{"windows_expand_args": False}]
