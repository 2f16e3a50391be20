"""Reading a folder of packages, and running a data flow from a flat file."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from click.testing import CliRunner

from ssisexpr.cli import main
from tests.packages.builder import Package

from ..harness import OURS, Result, Settings, Target, scaled, suite

COLUMNS = {f"Column{k}": "DT_WSTR,50" if k % 3 else "DT_I4" for k in range(12)}
SERIAL = "987654321"  # replaced in each copy, so that no two packages share an expression
MERGE = f"""MERGE dbo.Final AS t USING (SELECT * FROM dbo.Write WHERE Column0 <> {SERIAL}) AS s
ON t.Id = s.Column0 WHEN MATCHED THEN UPDATE SET Name = UPPER(s.Column1), Size = s.Column3 * 2
WHEN NOT MATCHED THEN INSERT (Id, Name) VALUES (s.Column0, s.Column1);"""


def _call(*arguments: object) -> None:
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    if result.exit_code != (arguments[0] == "diff"):
        raise RuntimeError(result.output)


def _typical_package(path: Path) -> bytes:
    """Larger than most real packages, and with more expressions."""
    package = Package()
    package.variable("Folder", "C:\\in")
    package.variable("File", "", f'@Folder + "\\\\{SERIAL}_" + (DT_WSTR,4)YEAR(GETDATE()) + ".csv"')
    package.sql("Merge", MERGE, database := package.connection("Warehouse"))
    for number in range(4):
        connection = package.flat_file(f"{number}.csv", COLUMNS)
        connection.computed("ConnectionString", f'@[User::File] + "{number}"')
        flow = package.flow(f"Load {number}")
        rows = flow.source("Read", connection, **COLUMNS)
        cleaned = f'ISNULL({{Column1}}) ? "{SERIAL}{number}" : UPPER(TRIM({{Column1}}))'
        rows = flow.derive("Clean", rows, Column1=cleaned)
        rest = flow.split("Split", rows, Large=f"{{Column0}} > {SERIAL} + {number}")
        flow.destination("Write", flow.sort("Sort", rest["Large"], Column0=1), database)
    return package.write(path).read_bytes()


@suite("s", Target("every figure", "at most", 40))
def packages(settings: Settings) -> Iterator[Result]:
    """Processor time for a thousand packages"""
    count = min(1000, settings.rows // 2000 + 1)
    timing = replace(settings, cpu_time=True, rounds=min(settings.rounds, 2))
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
        saved = _typical_package(Path(old, "0.dtsx"))
        for number in range(count):
            for folder, serial in ((old, number), (new, count + number)):
                copy = saved.replace(SERIAL.encode(), b"%d" % serial)
                Path(folder, f"{number}.dtsx").write_bytes(copy)
        commands = {name: [name, new, "--format=json"] for name in ("list", "check", "lineage")}
        commands |= {
            "dry-run": ["run", new, "--dry-run", "--format=json"],
            "describe": ["describe", new],
            "describe-html": ["describe", new, "--format=html"],
            "diff": ["diff", old, new],  # every package has changed
        }
        for name, command in settings.chosen(commands):
            seconds = timing.race({OURS: partial(_call, *command)})
            yield Result(name, scaled(seconds, 1000 / count), {"KB each": len(saved) // 1000})


@suite("s")
def flat_files(settings: Settings) -> Iterator[Result]:
    """A million rows of twelve columns, from a Flat File Source through a Derived Column to CSV"""
    texts = {"plain": "Leeds", "qualified": '"Leeds"', "delimiters-inside": '"Leeds, UK"'}
    with tempfile.TemporaryDirectory() as folder:
        package = Package()
        flow = package.flow()
        rows = flow.source("In", package.flat_file("in.csv", COLUMNS, TextQualifier='"'), **COLUMNS)
        flow.destination("Out", flow.derive("Upper", rows, Column1="UPPER({Column1})"))
        path = package.write(Path(folder, "flow.dtsx"))
        count = settings.rows // 2
        for name, text in settings.chosen(texts):
            line = ",".join("{0}" if kind == "DT_I4" else text for kind in COLUMNS.values())
            with Path(folder, "in.csv").open("w", newline="\r\n") as file:
                print(*COLUMNS, sep=",", file=file)
                file.writelines(line.format(row) + "\n" for row in range(count))
            seconds = settings.race({OURS: partial(_call, "run", path, "-o", Path(folder, "out"))})
            yield Result(name, scaled(seconds, 1e6 / count))
