"""A package's files on a system whose names have letter case, colons and links."""

import os
from pathlib import Path

import pytest

from ssisexpr import UnsupportedError, UsageError
from ssisexpr.packages.resources.files.windows_paths import matches

from .builder import Package
from .loads import COLUMNS, DATA, ROWS, file_by_file, inbox, saved, shop
from .task_builder import chain, file_loop, file_task


def operating(operation, source, target=None):
    package = shop()
    file_task(package, "Do", operation, source, target, overwrite=True)
    return package


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("--database=data/shop.db", "shop.db"),
        ("--database=data/shop.db", "shop.db.wal"),
        ("--connection=Shop=sqlite:///data/shop.db", "SHOP.db-wal"),
        ("--connection=Shop=tsql:///data/shop.db", "shop.db"),
        ("--init=data/own.sql", "own.sql"),
        ("--scripts=data/own.py", "own.py"),
        ("--profile=data/own.toml", "own.toml"),
        ("--var-file=data/own.toml", "own.toml"),
        ("--table=Shop..T=data/rows*.csv", "rows1.csv"),
        ("--junit=data/report.xml", "report.xml"),
        ("--output=data", r"tables\any.csv"),
    ],
)
def test_a_package_cannot_replace_a_file_that_an_option_names(here, flags, name):
    for own in ("own.sql", "own.toml", "note.txt", "shop.db-wal"):
        here.write(f"data/{own}", "")
    here.write("data/own.py", "scripts = {}"), here.write("data/rows1.csv", ROWS)
    file = here.write("P.dtsx", operating("RenameFile", r"C:\Data\note.txt", rf"C:\Data\{name}"))
    result = here.call("exec", file, "--path", r"C:\Data=data", flags, status=2)
    assert "which this run uses" in result.stderr


def test_a_folder_that_holds_such_a_file_is_not_emptied(here):
    other = here.write("data/a.txt", "")
    with pytest.raises(UsageError, match=r"own\.sql, which this run uses"):
        here.execute(
            operating("DeleteDirectoryContent", r"C:\Data"),
            init=here.write("data/x/own.sql", ""),
            **DATA,
        )
    assert other.exists()


@pytest.mark.parametrize("name", ["A.csv", "a\\b.csv", " b.csv", "b?.csv", "c:d.csv", "link.csv"])
def test_a_loop_refuses_names_that_it_would_confuse_before_it_loads_any(here, name):
    first = inbox(here)
    if name == "link.csv":
        first.with_name(name).symlink_to("a.csv")
    else:
        inbox(here, name)
    with pytest.raises(UnsupportedError, match=r"letter case|no Windows path|the same file"):
        here.execute(file_by_file("MoveFile"), output="out", **DATA)
    assert (len(os.listdir("data/In")), saved()) == (2, [])


@pytest.mark.parametrize("names", [["orders 02:00.csv"], ["strasse.csv", "straße.csv"]])
def test_files_that_can_be_told_apart_are_archived(here, names):
    for name in names:
        inbox(here, name)
    here.execute(file_by_file("MoveFile"), output="out", **DATA)
    assert (sorted(os.listdir("data/Done")), len(saved())) == (names, 3 * len(names))


def test_a_name_that_could_be_two_files_is_refused(here):
    inbox(here, "ab.csv"), inbox(here, "AB.csv")
    with pytest.raises(UnsupportedError, match="letter case"):
        here.execute(operating("DeleteFile", r"C:\Data\In\Ab.csv"), **DATA)


@pytest.mark.parametrize(
    ("operation", "source", "target"),
    [
        ("RenameFile", r"2024\a.csv", r"now\a.csv"),
        ("MoveFile", r"now\a.csv", "2024"),
        ("RenameFile", r"2024\a.csv", "link.csv"),
        ("RenameFile", "link.csv", r"2024\a.csv"),
        ("MoveDirectory", "2024", "now"),
    ],
)
def test_moving_a_file_onto_itself_through_a_link_keeps_it(here, operation, source, target):
    here.write("data/2024/a.csv", ROWS)
    Path("data/now").symlink_to("2024"), Path("data/link.csv").symlink_to("2024/a.csv")
    here.execute(operating(operation, rf"C:\Data\{source}", rf"C:\Data\{target}"), **DATA)
    assert ROWS.encode() in [f.read_bytes() for f in Path("data").rglob("*.csv") if f.exists()]


def test_a_folder_that_is_a_link_is_emptied(here):
    file = here.write("data/2024/a.csv", ROWS)
    Path("data/now").symlink_to("2024")
    here.execute(operating("DeleteDirectoryContent", r"C:\Data\now"), **DATA)
    assert not file.exists()


def test_a_package_sees_a_move_that_waits_for_its_table(here):
    package = file_by_file("MoveFile", update=True)
    package.variable("Seen", "")
    after = file_loop(package, "Again", r"C:\Data\Done", "*", "User::File", form=1)
    after.assignment("Add", "@Seen = @Seen + @File")
    chain(package, package.loop, after)
    for name in "abc":
        inbox(here, f"{name}.csv")
    assert here.execute(package, output="out", **DATA).variables["User::Seen"] == "a.csvb.csvc.csv"


@pytest.mark.parametrize("second", ["2,Bo", "two,Bo"])
def test_appending_adds_to_the_very_file_and_only_on_success(here, second):
    package = Package()
    flow = package.flow()
    rows = flow.source("Read", package.flat_file("in.csv", list(COLUMNS)), **COLUMNS)
    flow.destination(
        "Write", rows, package.flat_file("all.csv", list(COLUMNS), ColumnNamesInFirstDataRow=False)
    )
    flow.computed("[Write].[Overwrite]", "FALSE")
    here.write("data/in.csv", f"Id,Name\r\n1,Ada\r\n{second}\r\n")
    os.link(here.write("data/all.csv", "0,First\r\n"), "same.csv")
    added = ["1,Ada", second] if here.execute(package, **DATA).succeeded else []
    assert Path("same.csv").read_text().split() == ["0,First", *added]
    assert (bool(added), sorted(os.listdir("data"))) == (second == "2,Bo", ["all.csv", "in.csv"])


@pytest.mark.parametrize(
    ("pattern", "listed"),
    [
        ("day??.*", "day day.csv day1.csv day12.csv day.1.csv"),
        ("day?.csv", "day.csv day1.csv"),
        ("*.", "day"),
        ("day.*", "day day.csv day.1.csv"),
        ("*.xls", "a.XLS a.xlsx"),
        ("a.xl?", "a.XLS"),
        ("[a]*", "[a].txt"),
    ],
)
def test_wildcards_match_as_on_windows(pattern, listed):
    names = "day day.csv day1.csv day12.csv day123.csv day.1.csv a.XLS a.xlsx [a].txt"
    assert [name for name in names.split() if matches(name, pattern)] == listed.split()


def test_a_name_that_is_too_long_fails_its_task(here):
    package, file = shop(), here.write("data/a.csv", "")
    file_task(package, "Rename", "RenameFile", r"C:\Data\a.csv", "C:\\Data\\" + "x" * 300)
    [(_, error)] = here.execute(package, **DATA).errors
    assert (error.code, file.exists()) == ("bad-path", True)
