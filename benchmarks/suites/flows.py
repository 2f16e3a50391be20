"""Whole data flows from flat files to CSV, as processes, beside DuckDB doing the same job."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from tests.packages.builder import Package

from .. import data
from ..harness import OURS, DisagreementError, Result, Settings, Target, suite
from ..processes import children_cpu_time, peak_megabytes, python

TYPES = {"Id": "DT_I4", "Note": "DT_WSTR,100"} | data.TYPES
ORDERS = ["Id", "OrderNo", "Mentor", "City", "Qty", "Price"]
SQL_TYPES = {"DT_I4": "INTEGER", "DT_NUMERIC,10,2": "DECIMAL(10,2)"}
PORT = "import duckdb, sys; duckdb.execute(sys.argv[1])"
_PART_ROWS = 1_000_000


class Job:
    """A package with one flow, and the files that it reads."""

    def __init__(self, folder: Path, rows: int) -> None:
        self.folder, self.rows = folder, rows
        self.package = Package()
        self.flow = self.package.flow()
        self.relations: dict[str, str] = {}  # each file as DuckDB's SQL

    def file(self, name: str, parts: Iterator[pa.Table], quoted: bool = False) -> list[str]:
        """Writes a file, and gives the names of its columns."""
        path, first = self.folder / f"{name}.csv", next(parts)
        options = csv.WriteOptions(
            include_header=False, eol="\r\n", quoting_style="all_valid" if quoted else "none"
        )
        with path.open("wb") as file:
            file.write(",".join(first.column_names).encode() + b"\r\n")
            csv.write_csv(first, file, options)
            for part in parts:
                csv.write_csv(part, file, options)
        types = {column: SQL_TYPES.get(TYPES[column], "VARCHAR") for column in first.column_names}
        self.relations[name] = f"read_csv('{path}', header=true, columns={types}) AS {name}"
        return first.column_names

    def source(
        self, name: str, parts: Iterator[pa.Table], quoted: bool = False, by: tuple[str, ...] = ()
    ) -> Any:
        columns = {column: TYPES[column] for column in self.file(name, parts, quoted)}
        settings = {"CodePage": 65001} | ({"TextQualifier": '"'} if quoted else {})
        connection = self.package.flat_file(f"{name}.csv", columns, **settings)
        return self.flow.source(name, connection, by=by, settings={"RetainNulls": True}, **columns)

    def orders(self, ids: np.ndarray | None = None, **options: Any) -> Any:
        """About 65 bytes a row. Id is unique, and by default in no order."""
        ids = np.random.default_rng(0).permutation(self.rows) if ids is None else ids
        part = data.table(ORDERS[1:], min(self.rows, _PART_ROWS))
        pieces = (ids[start : start + len(part)] for start in range(0, self.rows, len(part)))
        parts = (part[: len(piece)].add_column(0, "Id", [piece]) for piece in pieces)
        return self.source("orders", parts, **options)

    def command(self, rows: Any, *options: str | Path) -> list[str | Path]:
        self.flow.destination("Out", rows)
        path = self.package.write(self.folder / "flow.dtsx")
        return ["-m", OURS, "run", path, *(options or ["-o", self.folder / "out"])]


class Workload(NamedTuple):
    build: Callable[[Job], list[str | Path]]
    sql: str


def _sort(job: Job) -> list[str | Path]:
    return job.command(job.flow.sort("Sort", job.orders(), Mentor=1, Id=-2))


def _aggregate(job: Job, key: str = "Mentor") -> list[str | Path]:
    outputs = {
        key: (0, key, TYPES[key]),
        "Rows": (2, None, "DT_UI8"),
        "Orders": (3, "OrderNo", "DT_UI4"),
        "Total": (4, "Price", "DT_NUMERIC,38,2"),
        "Most": (7, "Qty", "DT_I4"),
    }
    return job.command(job.flow.aggregate("Aggregate", job.orders(), **outputs))


def _lookup(job: Job) -> list[str | Path]:
    numbers = data.column("OrderNo", min(job.rows, _PART_ROWS)).unique().drop_null()
    numbers = numbers[: len(numbers) * 9 // 10]
    notes = pa.table({"OrderNo": numbers, "Note": data.column("Tags", len(numbers))})
    job.file("notes", iter([notes]))
    found = job.flow.lookup("Notes", job.orders(), "OrderNo", fate="ignore", Note=TYPES["Note"])
    given = f"Notes={job.folder / 'notes.csv'}"
    return job.command(found, "-o", job.folder / "out", "--source", given)


def _merge_join(job: Job) -> list[str | Path]:
    left = job.orders(np.arange(job.rows), by=("Id",))
    ids = np.sort(np.random.default_rng(1).integers(0, job.rows, job.rows))
    notes = pa.table({"Id": ids, "Note": data.column("Tags", job.rows)})
    right = job.source("notes", iter([notes]), by=("Id",))
    columns = {name: (0, name) for name in ORDERS} | {"Note": (1, "Note")}
    return job.command(job.flow.join("Join", left, right, 2, **columns))


def _qualified(job: Job) -> list[str | Path]:
    return job.command(job.orders(quoted=True))


def _expect(job: Job) -> list[str | Path]:
    rows = job.flow.sort("Sort", job.orders(), Mentor=1, Id=-2)
    return job.command(rows, "--expect", f"Out={job.folder / 'orders.csv'}")


WORKLOADS = {
    "sort": Workload(_sort, "FROM {orders} ORDER BY Mentor, Id DESC"),
    "aggregate": Workload(
        _aggregate,
        "SELECT Mentor, count(*) AS Rows, count(DISTINCT OrderNo) AS Orders, sum(Price) AS Total,"
        " max(Qty) AS Most FROM {orders} GROUP BY Mentor",
    ),
    "lookup": Workload(_lookup, "FROM {orders} LEFT JOIN {notes} USING (OrderNo)"),
    "merge-join": Workload(_merge_join, "FROM {orders} JOIN {notes} USING (Id)"),
    "qualifiers": Workload(_qualified, "FROM {orders}"),
}


def _in_any_order(path: Path) -> pa.Table:
    table = csv.read_csv(path)
    return table.sort_by([(name, "ascending") for name in table.column_names])


@suite("s", Target("mean ratio", "at least", 0.8), Target("every ratio", "at least", 0.6))
def flows(settings: Settings) -> Iterator[Result]:
    """Processor time for `ssisexpr run`, from flat files to CSV, start-up included"""
    for name, workload in settings.chosen(WORKLOADS):
        with tempfile.TemporaryDirectory() as folder:
            job, theirs = Job(Path(folder), settings.rows), Path(folder, "DuckDB.csv")
            contestants = {OURS: partial(python, *workload.build(job))}
            if settings.peers:
                sql = f"COPY ({workload.sql.format(**job.relations)}) TO '{theirs}'"
                contestants["DuckDB"] = partial(python, "-c", PORT, sql)
            seconds = settings.race(contestants, clock=children_cpu_time)
            ours = Path(folder, "out", "Out.csv")
            if settings.peers and _in_any_order(ours) != _in_any_order(theirs):
                raise DisagreementError(f"{OURS} and DuckDB write different rows for {name}")
            yield Result(name, seconds)


@suite("MB", Target("every figure", "at most", 1000))
def flow_memory(settings: Settings) -> Iterator[Result]:
    """Peak memory of `ssisexpr run` on ten times the rows, each of which is a group of its own"""
    builds = {"sort": _sort, "aggregate": partial(_aggregate, key="Id"), "sort-and-expect": _expect}
    for name, build in settings.chosen(builds):
        with tempfile.TemporaryDirectory() as folder:
            command, started = build(Job(Path(folder), 10 * settings.rows)), children_cpu_time()
            figures = {OURS: peak_megabytes(*command)}
            yield Result(name, figures, {"processor seconds": children_cpu_time() - started})
