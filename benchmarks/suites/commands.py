"""The command line, as whole processes."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from time import perf_counter

from pyarrow import csv

from .. import data
from ..harness import OURS, DisagreementError, Result, Settings, Target, multiple, scaled, suite
from ..processes import children_cpu_time, flat_memory_suite, peak_megabytes, python
from ..workloads import WORKLOADS

NIGHTLY = Path(__file__).parents[2] / "examples/nightly/monday.toml"
DERIVED = [
    'Renamed = REPLACE(Mentor, "Cole", "Wakefield")',
    "Town = UPPER(TRIM(City))",
    "Units = (DT_I4)Qty * 12 + (DT_I4)Extra",
]
PORTS = {
    "DuckDB": """
import duckdb, sys
duckdb.read_csv(sys.argv[1], all_varchar=True).project('''*,
    replace(Mentor, 'Cole', 'Wakefield') AS Renamed,
    upper(trim(City)) AS Town,
    Qty::INT * 12 + Extra::INT AS Units''').write_csv(sys.argv[2])
""",
    "Polars": """
import polars as pl, sys
pl.scan_csv(sys.argv[1], infer_schema=False).with_columns(
    Renamed=pl.col("Mentor").str.replace_all("Cole", "Wakefield", literal=True),
    Town=pl.col("City").str.strip_chars(" ").str.to_uppercase(),
    Units=pl.col("Qty").cast(pl.Int32) * 12 + pl.col("Extra").cast(pl.Int32),
).sink_csv(sys.argv[2])
""",
}


def write_orders(path: Path, rows: int, quoting: str = "none") -> Path:
    """A CSV file of about 60 bytes a row, none of whose fields needs quotes."""
    part = data.table(["OrderNo", "Mentor", "City", "Qty", "Extra", "Price"], min(rows, 1_000_000))
    options = csv.WriteOptions(quoting_style=quoting)
    with csv.CSVWriter(path, part.schema, write_options=options) as to:
        for done in range(0, rows, len(part)):
            to.write(part.slice(0, rows - done))
    return path


@suite("s", Target("every ratio", "at least", 1.1))
def derive(settings: Settings) -> Iterator[Result]:
    """Three derived columns from CSV to CSV, on every core, start-up included"""
    for workload, quoting in settings.chosen({"plain": "none", "quoted": "all_valid"}):
        with tempfile.TemporaryDirectory() as folder:
            orders = write_orders(Path(folder, "orders.csv"), settings.rows, quoting)
            ours = Path(folder, f"{OURS}.csv")
            command = "-m", OURS, "derive", orders, *DERIVED, "-o", ours
            ports = PORTS if settings.peers else {}
            theirs = {name: Path(folder, f"{name}.csv") for name in ports}
            contestants = {OURS: partial(python, *command)} | {
                name: partial(python, "-c", ports[name], orders, theirs[name]) for name in ports
            }
            for run in contestants.values():
                run()  # so that every timed round replaces a file, as a job that is run again does
            seconds = replace(settings, cpu_time=False).race(contestants)
            for name, path in theirs.items():
                if csv.read_csv(ours) != csv.read_csv(path):
                    raise DisagreementError(f"{OURS} and {name} write different files")
            yield Result(workload, seconds, {"MB read": orders.stat().st_size / 1e6})


@flat_memory_suite
def memory(settings: Settings) -> Iterator[Result]:
    """Peak memory of the commands, with ten times the rows"""
    condition = WORKLOADS["find"].source
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.csv")
        commands: dict[str, list[str | Path]] = {
            "derive": [*DERIVED, "-o", output],
            "filter": [f"!({condition})", "-o", output],
            "split": ["--case", "Cheryl", condition, "-o", Path(folder, "parts")],
            "union": ["-o", output],
        }
        few = settings.rows // 2
        files = {
            f"{rows:,} rows": write_orders(Path(folder, f"{rows}.csv"), rows)
            for rows in (10 * few, few)
        }
        for name, arguments in settings.chosen(commands):
            inputs = 2 if name == "union" else 1
            figures = {
                label: peak_megabytes("-m", OURS, name, *[file] * inputs, *arguments)
                for label, file in files.items()
            }
            yield Result(name, figures)


@suite("ms", Target("every ratio", "at most", 1.8), ratio=multiple)
def start_up(settings: Settings) -> Iterator[Result]:
    """`eval` beside importing Lark; the README's load, in processor time, beside its imports"""
    with tempfile.TemporaryDirectory() as folder:
        outputs = (Path(folder, str(number)) for number in count())
        workloads = {
            "eval": (partial(python, "-m", OURS, "eval", "1 + 1"), "lark", perf_counter),
            "load": (
                lambda: python("-m", OURS, "exec", "--profile", NIGHTLY, "-o", next(outputs)),
                "pyarrow.compute, duckdb, sqlglot",
                children_cpu_time,
            ),
        }
        for name, (ours, libraries, clock) in settings.chosen(workloads):
            contestants = {OURS: ours, "imports": partial(python, "-c", f"import {libraries}")}
            yield Result(name, scaled(settings.race(contestants, clock=clock), 1e3))
