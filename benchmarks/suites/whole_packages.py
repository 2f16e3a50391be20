"""Whole packages on the embedded database: a loop over many files, and a dimension with history."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import ssisexpr
from tests.packages import task_builder as tasks
from tests.packages.builder import Package

from ..harness import OURS, Result, Settings, Target, multiple, suite
from ..processes import peak_megabytes

ORDERS = {"Id": "DT_I4", "Shop": "DT_WSTR,20", "Amount": "DT_NUMERIC,9,2", "Day": "DT_DBDATE"}
CUSTOMERS = {"Code": "DT_STR,12,1252", "Phone": "DT_STR,20,1252", "City": "DT_STR,30,1252"}
ROWS_IN_A_FILE = 20
ROWS_IN_A_LARGE_FILE = 10_000
SCHEMA = """
CREATE TABLE Customer (
    Id int IDENTITY PRIMARY KEY, Code varchar(12) NOT NULL, Phone varchar(20), City varchar(30),
    ValidFrom datetime NOT NULL, ValidTo datetime)
"""


def _loop_package(folder: Path, *, to_file: bool = False) -> Path:
    package = Package()
    package.variable("File", "")
    shop = tasks.server(package)
    file = package.flat_file("orders.csv", ORDERS).computed("ConnectionString", "@[User::File]")
    loop = tasks.file_loop(package, "Each file", r"C:\Data\In", "*.csv", "User::File")
    flow = loop.flow("Load")
    rows = flow.derive("Name", flow.source("In", file, **ORDERS), File=("@File", "DT_WSTR,99"))
    if to_file:
        flow.destination("Out", rows, package.flat_file("all.csv", [*ORDERS, "File"]))
        flow.computed("[Out].[Overwrite]", "FALSE")
    else:
        tasks.table(flow, "Out", rows, shop, "[dbo].[Orders]")
    tasks.chain(
        loop, flow, tasks.file_task(loop, "Move", "MoveFile", "User::File", r"C:\Data\Done")
    )
    return package.write(folder / "Loop.dtsx")


def _fill(data: Path, files: int, rows: int = ROWS_IN_A_FILE) -> None:
    shutil.rmtree(data, ignore_errors=True)
    (data / "Done").mkdir(parents=True)
    (data / "In").mkdir()
    for number in range(files):
        ids = range(number * rows, (number + 1) * rows)
        lines = [",".join(ORDERS), *(f"{id},Shop {id % 7},{id % 99}.50,2024-01-31" for id in ids)]
        (data / "In" / f"{number}.csv").write_text("\n".join([*lines, ""]), newline="\r\n")


def _clock(settings: Settings) -> float:
    return time.process_time() if settings.cpu_time else time.perf_counter()


@suite("ms", Target("every figure", "at most", 20))
def file_loop(settings: Settings) -> Iterator[Result]:
    """One pass of a loop over 1,000 files of 20 rows, each loaded to a table and moved"""
    files, times = max(settings.rows // 2000, 2), []
    with tempfile.TemporaryDirectory() as folder:
        package, data = ssisexpr.load_package(_loop_package(Path(folder))), Path(folder, "data")
        for _ in range(min(settings.rounds, 3)):
            _fill(data, files)
            start = _clock(settings)
            done = package.execute(paths={r"C:\Data": data}, output=Path(folder, "out"))
            times.append(_clock(settings) - start)
            done.database.close()
            if [table.rows for table in done.tables] != [files * ROWS_IN_A_FILE]:
                raise RuntimeError(f"the loop loaded {done.tables}")
    yield Result("load-and-move", {OURS: min(times) * 1000 / files})


@suite("MB", Target("every ratio", "at most", 1.3), ratio=multiple)
def file_loop_memory(settings: Settings) -> Iterator[Result]:
    """Peak memory of that loop over 480 files of 10,000 rows, beside that over a tenth of them"""
    files = max(settings.rows * 48 // 200_000, 10)
    for name in ("into a database", "into a file"):
        peaks = {}
        for who, count in ((OURS, files), ("a tenth", files // 10)):
            with tempfile.TemporaryDirectory() as folder:
                package = _loop_package(Path(folder), to_file=name == "into a file")
                _fill(data := Path(folder, "data"), count, ROWS_IN_A_LARGE_FILE)
                options = "--path", rf"C:\Data={data}", "--database", Path(folder, "shop.db")
                peaks[who] = peak_megabytes("-m", "ssisexpr", "exec", package, *options)
        yield Result(name, peaks)


@suite("s", Target("every ratio", "at most", 2), ratio=multiple)
def dimension(settings: Settings) -> Iterator[Result]:
    """A second load of a 100,000-row dimension with a tenth of it changed, beside the first"""
    count = max(settings.rows // 20, 20)
    times: dict[str, list[float]] = {OURS: [], "first load": []}
    with tempfile.TemporaryDirectory() as folder:
        package = Package()
        flow = package.flow()
        rows = flow.source("In", package.flat_file("in.csv", CUSTOMERS), **CUSTOMERS)
        tasks.dimension(flow, rows, tasks.server(package), "[dbo].[Customer]", *CUSTOMERS)
        loaded = ssisexpr.load_package(package.write(Path(folder, "Dimension.dtsx")))
        for _ in range(min(settings.rounds, 3) + 1):  # the first round loads the libraries
            with ssisexpr.Database() as database:
                database.execute(f"CREATE DATABASE Shop\nGO\nUSE Shop\n{SCHEMA}")
                for name, step in (("first load", 0), (OURS, 1)):
                    _write_customers(Path(folder, "in.csv"), count, step)
                    start = _clock(settings)
                    done = loaded.execute(database=database, paths={r"C:\Data": folder})
                    times[name].append(_clock(settings) - start)
                if [table.rows for table in done.tables] != [count + len(range(1, count, 20))]:
                    raise RuntimeError(f"the loads left {done.tables}")
    yield Result("history", {name: min(taken[1:]) for name, taken in times.items()})


def _write_customers(path: Path, count: int, step: int) -> None:
    """A `step` changes one phone in twenty, which is overwritten, and one city, which is kept."""
    with path.open("w", newline="\r\n") as file:
        print(*CUSTOMERS, sep=",", file=file)
        for row in range(count):
            phone, city = row + step * (row % 20 == 0), row % 500 + step * (row % 20 == 1)
            print(f"C{row:07},555-{phone},City {city}", file=file)
