"""What a whole package may do to files, and what it may not."""

import os
from pathlib import Path

import pytest
import xlsxwriter

from ssisexpr import InputError, UnsupportedError, UsageError

from .builder import Package
from .task_builder import chain, file_loop, file_task, link, server, sql, table, trace

DATA = {r"C:\Data": "data"}


@pytest.fixture
def package(here):
    package = Package()
    package.variable("Trace", "")
    package.variable("File", "")
    for name in ("In/b.txt", "In/A.txt", "In/Old/c.txt", "top.txt"):
        here.write(f"data/{name}", name)
    return package


def files(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def listing(package, name, folder, **settings):
    loop = file_loop(package, name, folder, "*.*", "User::File", **settings)
    trace(loop, "Add", "@File")
    return loop


@pytest.mark.parametrize(
    ("settings", "listed"),
    [
        ({"recurse": -1}, r"C:\Data\In\A.txt;C:\Data\In\b.txt;C:\Data\In\Old\c.txt;"),
        ({"form": 1}, "A.txt;b.txt;"),
        ({"form": 2}, "A;b;"),
    ],
)
def test_a_loop_lists_files_before_subfolders(here, package, settings, listed):
    listing(package, "Loop", "C:\\Data\\In\\", **settings)
    assert here.execute(package, paths=DATA).variables["User::Trace"] == listed


def test_a_missing_mapped_folder_is_only_a_warning(here, package):
    listing(package, "Loop", r"C:\Data\None")
    trace(package.handler("OnWarning"), "Warned")
    done = here.execute(package, paths=DATA)
    assert (done.succeeded, done.variables["User::Trace"]) == (True, "Warned;")


@pytest.mark.parametrize("keep_inputs", [False, True])
@pytest.mark.parametrize(
    ("operation", "source", "destination", "left"),
    [
        ("CopyDirectory", "In", "New", "top In/A In/b In/Old/c New/A New/b New/Old/c"),
        ("MoveDirectory", "In", "New/Sub", "top New/Sub/A New/Sub/b New/Sub/Old/c"),
        ("DeleteDirectory", "in", None, "top"),
        ("DeleteDirectoryContent", "In/Old", None, "top In/A In/b"),
        ("CopyFile", "TOP.txt", "In/Old", "top In/A In/b In/Old/c In/Old/TOP"),
        ("RenameFile", "top.txt", "In/z.txt", "In/A In/b In/z In/Old/c"),
    ],
)
def test_a_later_task_sees_each_change(
    here, package, keep_inputs, operation, source, destination, left
):
    before = files("data")
    ends = (end and "C:\\Data\\" + end.replace("/", "\\") for end in (source, destination))
    task = file_task(package, "Change", operation, *ends)
    chain(package, task, listing(package, "Loop", r"C:\Data", recurse=-1))
    done = here.execute(package, paths=DATA, output="out", keep_inputs=keep_inputs)
    seen = done.variables["User::Trace"].replace("C:\\Data\\", "").replace("\\", "/")
    assert seen.replace(".txt;", " ").split() == left.split()
    assert files("data") == (before if keep_inputs else sorted(f"{n}.txt" for n in left.split()))


@pytest.mark.parametrize("keep_inputs", [False, True])
@pytest.mark.parametrize(
    ("operation", "source", "destination", "said"),
    [
        ("MoveFile", r"C:\Data\top.txt", r"C:\Data\None", "there is no folder"),
        ("CopyFile", r"C:\Data\none.txt", r"C:\Data\In", "there is no file"),
        ("RenameFile", r"C:\Data\top.txt", r"C:\Data\In\a.TXT", "exists already"),
        ("CreateDirectory", r"C:\Data\In", None, "exists already"),
        ("CopyDirectory", r"C:\Data\In", r"C:\Data\In\Old", "is inside"),
    ],
)
def test_a_task_fails_as_in_ssis(here, package, keep_inputs, operation, source, destination, said):
    before = files("data")
    file_task(package, "Change", operation, source, destination)
    done = here.execute(package, paths=DATA, output="out", keep_inputs=keep_inputs)
    assert said in str(done.tasks[0].error)
    assert (files("data"), done.written, done.deleted) == (before, (), ())


def test_a_folder_that_the_run_made_can_be_listed_but_an_earlier_runs_files_are_not_seen(
    here, package
):
    here.write("out/files/D/Work/stale.txt", "")
    chain(
        package,
        file_task(package, "Make", "CreateDirectory", r"D:\Work"),
        file_task(package, "Copy", "CopyFile", r"C:\Data\top.txt", r"D:\Work"),
        listing(package, "Loop", r"D:\Work"),
        file_task(package, "Tidy", "DeleteDirectory", r"D:\Work"),
    )
    done = here.execute(package, paths=DATA, output="out")
    assert (done.succeeded, done.variables["User::Trace"]) == (True, r"D:\Work\top.txt;")
    assert files("out") == ["files/D/Work/stale.txt"]


@pytest.mark.parametrize("keep_inputs", [False, True])
def test_a_destination_adds_to_a_mapped_file(here, package, keep_inputs):
    here.write("data/log.txt", "old\r\n")
    here.write("data/in.csv", "Name\r\nnew\r\n")
    flow = package.flow()
    rows = flow.source("In", package.flat_file("in.csv", ["Name"]), Name="DT_STR,9,1252")
    log = package.flat_file("log.txt", ["Name"], ColumnNamesInFirstDataRow=False)
    sink = flow.component("Out", "FlatFileDestination", rows, log, Overwrite=False)
    sink.use("Name", sink.external(sink.port, sink.port_id, "Name", "DT_STR,9,1252"))
    [written] = here.execute(package, paths=DATA, output="out", keep_inputs=keep_inputs).written
    assert written.read_bytes() == b"old\r\nnew\r\n"
    assert (Path("data/log.txt").read_bytes() == b"old\r\n") == keep_inputs


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
@pytest.mark.parametrize(
    ("operation", "source", "destination"),
    [
        ("DeleteFile", r"C:\Data\In\Link\keep.txt", None),
        ("DeleteDirectory", r"C:\Data\In", None),
        ("CopyDirectory", r"C:\Data\In", r"C:\Data\Copy"),
        ("CopyFile", r"C:\Data\top.txt", r"C:\Data\In\Link\keep.txt"),
    ],
)
def test_no_link_leads_out_of_a_mapped_folder(here, package, operation, source, destination):
    Path("data/In/Link").symlink_to(here.write("private/keep.txt", "keep").parent)
    before = files("data")
    file_task(package, "Change", operation, source, destination, overwrite=True)
    with pytest.raises(UsageError, match="leads out of"):
        here.execute(package, paths=DATA)
    assert (Path("private/keep.txt").read_text(), files("data")) == ("keep", before)


def test_a_file_beside_the_package_is_read_but_never_moved(here, package):
    here.write("beside.txt", "")
    file_task(package, "Move", "MoveFile", r"D:\beside.txt", r"C:\Data")
    with pytest.raises(UsageError, match="cannot be moved or deleted"):
        here.execute(package, paths=DATA)


def test_a_folder_that_holds_the_package_is_not_emptied(here, package):
    file_task(package, "Tidy", "DeleteDirectoryContent", r"C:\Data")
    with pytest.raises(UsageError, match="which this run uses"):
        here.execute(package, paths={r"C:\Data": "."})


def test_an_empty_file_gives_no_rows_and_a_bad_one_takes_the_failure_branch(here, package):
    for name, text in {"a": "", "b": "Id\r\nx\r\n", "c": "Id\r\n1\r\n"}.items():
        here.write(f"data/{name}.csv", text)
    loop = file_loop(package, "Loop", r"C:\Data", "*.csv", "User::File").set(MaxErrorCount=0)
    file = package.flat_file("in.csv", ["Id"]).computed("ConnectionString", "@File")
    flow = loop.flow()
    table(flow, "Out", flow.source("In", file, Id="DT_I4"), server(package), "T")
    link(loop, flow, trace(loop, "Bad", "@File"), "failure")
    done = here.execute(package, paths=DATA)
    assert (done.variables["User::Trace"], done.tables[0].rows) == (r"C:\Data\b.csv;", 1)
    assert "b.csv, line 2" in str(done.errors[0][1])


def test_a_path_that_cannot_be_computed_is_never_taken_from_the_last_saved(here, package):
    here.write("in.csv", "Id\r\n1\r\n")
    file = package.flat_file("in.csv", ["Id"]).computed("ConnectionString", "@[$Project::File]")
    package.flow().source("In", file, Id="DT_I4")
    with pytest.raises(UsageError, match=r"\$Project::File"):
        here.execute(package)


def test_a_cell_that_ssis_would_read_as_null_is_refused_and_no_failure(here, package):
    with xlsxwriter.Workbook("data/r.xlsx") as book:
        book.add_worksheet().write_column("A1", ["Id", 1, "two"])
    book = package.connection("Book", r"Data Source=C:\Data\r.xlsx", "EXCEL")
    flow = package.flow()
    flow.source("In", book, settings={"OpenRowset": "Sheet1$"}, Id="DT_R8")
    link(package, flow, trace(package, "Bad"), "failure")
    with pytest.raises(InputError, match="excel_mixed"):
        here.execute(package, paths=DATA)
    assert here.execute(package, paths=DATA, excel_mixed="null").succeeded


def filling_a_sheet(here, package):
    here.write("data/in.csv", "Id\r\n1\r\n2\r\n")
    text = r"Provider=Microsoft.ACE.OLEDB.12.0;Data Source=C:\Data\r.xlsx"
    book, flow = package.connection("Book", text, "EXCEL"), package.flow()
    rows = flow.source("In", package.flat_file("in.csv", ["Id"]), Id="DT_I4")
    table(flow, "Out", rows, book, "My_Sheet")
    return book, flow


def test_a_sheet_is_made_and_filled(here, package):
    book, flow = filling_a_sheet(here, package)
    text = "DROP TABLE `My_Sheet`\nGO\nCREATE TABLE `My Sheet` (`Note` VarChar(9), `Id` Long)"
    chain(package, sql(package, "Make", book, text), flow)
    assert here.execute(package, paths=DATA).succeeded
    assert here.call("union", "data/r.xlsx#My_Sheet").stdout.split() == ["Note,Id", ",1", ",2"]


def test_a_users_workbook_is_never_rewritten(here, package):
    filling_a_sheet(here, package)
    here.call("union", here.write("names.csv", "Id\n"), "-o", "data/r.xlsx#My_Sheet")
    with pytest.raises(UnsupportedError, match="lose its formats"):
        here.execute(package, paths=DATA)
    [copy] = here.execute(package, paths=DATA, output="out", keep_inputs=True).written
    assert here.call("union", copy).stdout.split() == ["Id", "1", "2"]


def test_a_pattern_with_no_star_takes_no_longer_extension(here, package):
    for name in ("a.xls", "a.xlsx"):
        here.write(f"books/{name}", "")
    package.variable("Book", "")
    file_loop(package, "Loop", r"C:\Books", "a.xls", "User::Book")
    assert here.execute(package, paths={r"C:\Books": "books"}).tasks[0].passes == 1


def test_a_mapped_file_need_not_exist_yet(here, package):
    here.write("a.txt", "alpha")
    file_task(package, "Copy", "CopyFile", r"C:\a.txt", r"D:\b.txt")
    assert not here.execute(package, paths={r"C:\a.txt": "lost.txt"}, output="out").succeeded
    assert here.execute(package, paths={r"D:\b.txt": "new.txt"}).succeeded
    assert (here.folder / "new.txt").read_text() == "alpha"
