"""Any bytes as a package. No command may end in anything but a result or a message."""

import copy
import tempfile
import xml.etree.ElementTree as ET
from contextlib import chdir
from functools import cache
from pathlib import Path

from click.testing import CliRunner

from ssisexpr.cli import main
from tests.packages import task_builder as tasks
from tests.packages.builder import Package

SQL = "SELECT a.x, y + ? AS z INTO #t FROM a JOIN b ON k = j; UPDATE c SET x = t.z FROM #t AS t"
ROWS = "Name,Age,Term\r\nAda Cole,36,Cole\r\nBo,old,Bo\r\n"
ODD_VALUES = [
    "",
    " ",
    "-1",
    "0",
    "1",
    "2",
    "4",
    "8",
    "13",
    "130",
    "true",
    "x",
    "1e999",
    "²",
    "9" * 30,
]
ODD_VALUES += ["@[User::A]", "1 / 0", "#1", "_x0000_", "_xD800_", "NaN", "12/30/9999", "wstr", "i4"]
COMMANDS = [
    ["list", "P.dtsx", "--format=json"],
    ["check", "P.dtsx"],
    ["describe", "P.dtsx"],
    ["describe", "P.dtsx", "--format=html"],
    ["lineage", "P.dtsx"],
    ["lineage", "P.dtsx", "--format=openlineage"],
    ["lineage", "P.dtsx", "--impact=Name"],
    ["diff", "Seed.dtsx", "P.dtsx"],
    ["run", "P.dtsx", "--dry-run"],
    ["run", "P.dtsx", "-o", "out"],
    ["exec", "P.dtsx", "--dry-run", "--stubs=out"],
    ["exec", "P.dtsx", "-o", "out", "--path", "C:\\Data=.", "--keep-inputs", "--timeout=2"],
]


def _whole_package(old):
    package = Package(old, TransactionOption=2)
    package.variable("A", 1, RaiseChangedEvent=True)
    package.variable("Trace", "")
    package.variable("Rows", "", code=13)
    shop, file = tasks.server(package, Retain=True), package.flat_file("rows.csv", ["Name", "Age"])
    tasks.configuration(package, 0, "User::A", "\\Package.Variables[User::A].Properties[Value]")
    files = tasks.file_loop(package, "Files", "C:\\Data", "*.csv", "User::Trace")
    flow = files.flow()
    rows = flow.source("In", file, Name="DT_WSTR,9")
    rows = tasks.command(flow, "Each", rows, shop, "DELETE T WHERE Name = ?", "Name")
    tasks.table(flow, "Out", rows, shop, "T", "redirect")
    tasks.chain(files, flow, tasks.file_task(files, "Move", "MoveFile", "User::Trace", "D:\\Done"))
    given, rowset = [(0, "User::A", 3)], {"ResultType": "ResultSetType_Rowset"}
    query = tasks.sql(package, "Ask", shop, "SELECT ?\nGO", given, {"0": "User::Rows"}, **rowset)
    each = tasks.foreach(package, "Rows", "FEEADO", "User::A", VarName="User::Rows")
    tasks.failing(tasks.for_loop(each, "Count", "@A = 0", "@A < 2", "@A = @A + 1"))
    tasks.call(tasks.item_loop(each, "Items", "User::A", [1]), "Call", "P.dtsx").set(Disabled=True)
    ends = {"SourceConnectionName": file.id, "DestinationConnectionName": shop.id}
    bulk = {"DestinationTableName": "T", "FieldTerminator": "Comma {,}", "LastRow": 1}
    load = tasks.with_data(package, "Bulk", "BulkInsertTask", "BulkInsertTaskData", **ends, **bulk)
    mail = {"From": "a@example.invalid", "To": "b@example.invalid", "Subject": "Failed"}
    tasks.with_data(package.handler("OnError"), "Mail", "SendMailTask", "SendMailTaskData", **mail)
    empty = tasks.sql(package, "Empty", shop, "TRUNCATE TABLE T")
    tasks.chain(package, empty, load, files, query, each)
    return package


def _packages(old):
    def start():
        package = Package(old)
        flow = package.flow()
        file = package.flat_file("rows.csv", ["Name", "Age", "Term"])
        return package, flow, flow.source("In", file, "ignore", Name="DT_WSTR,9", Age="DT_I4")

    package = Package(old)
    package.variable("A", 1)
    package.variable("B", "", "(DT_WSTR,9)@[User::A] + @[System::PackageName]")
    shop = package.connection("Shop").computed("ConnectionString", "@B")
    first, second = package.assignment("Set", "@A = @A + 1"), package.sql("Query", SQL, shop)
    package.constraint(first, second, "@A > 1", 1)
    yield package

    yield _whole_package(old)

    package, flow, rows = start()
    rows = flow.derive("Derive", rows, Name="UPPER({Name})", Next=("{Age} + 1", "DT_I4"))
    rest = flow.split("Split", rows, "ignore", Old="{Age} > 30")
    flow.destination("Out", flow.union("Union", rest, rest.others["Old"]))
    yield package

    package, flow, rows = start()
    rows = flow.copy("Copy", flow.convert("Convert", rows, Text=("Age", "DT_WSTR,5")), Also="Age")
    flow.destination(
        "Out", flow.aggregate("Sum", rows, By=(0, "Name", "DT_WSTR,9"), N=(4, "Age", "DT_I8"))
    )
    yield package

    package, flow, rows = start()
    sides = [
        flow.sort(f"Sort {k}", side, Name=1) for k, side in enumerate(flow.multicast("Two", rows))
    ]
    flow.destination("Out", flow.join("Join", *sides, 2, Name=(0, "Name"), Age=(1, "Age")))
    yield package

    package, flow, rows = start()
    one, two = flow.multicast("Two", rows)
    flow.destination(
        "Found", flow.find_terms("Find", flow.lookup("Look", one, "Name"), "Name", "Age")
    )
    flow.destination("Terms", flow.extract("Extract", two, "Name"))
    yield package


@cache
def _seeds():
    return [ET.tostring(package.element) for old in (False, True) for package in _packages(old)]


def seeds():
    yield from _seeds()


def mutate(data, rng):
    """Changes one element or value, and keeps the XML well formed."""
    try:
        root = ET.fromstring(data)
    except (ET.ParseError, ValueError, LookupError):
        return data
    elements = list(root.iter())
    element, other = rng.choice(elements), rng.choice(elements)
    value = rng.choice(rng.choice([ODD_VALUES, [other.text or "", *other.attrib.values()]]))
    match rng.randrange(8):
        case 0 if len(element):
            element.remove(rng.choice(element))
        case 1 if len(element):
            rng.choice([element, element, other]).append(copy.deepcopy(rng.choice(element)))
        case 2 if element.attrib:
            del element.attrib[rng.choice(list(element.attrib))]
        case 3 | 4 | 5 if element.attrib:
            name = rng.choice(list(element.attrib))
            alike = [found.get(name) for found in elements if name in found.attrib]
            element.set(name, rng.choice([value, rng.choice(alike)]))
        case _:
            rng.choice([found for found in elements if found.text] or elements).text = value
    return ET.tostring(root)


def run(data):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("P.dtsx").write_bytes(data)
        Path("rows.csv").write_text(ROWS, newline="")
        # One command an input, for speed. A mutation changes the choice, so each gets its turn.
        command = COMMANDS[sum(data) % len(COMMANDS)]
        if command[0] == "run" and "out" in command and b'"Find"' in data:
            command = [*command, "--source=Look=rows.csv", "--source=Find=rows.csv"]
        if "diff" in command:
            Path("Seed.dtsx").write_bytes(
                min(_seeds(), key=lambda seed: abs(len(seed) - len(data)))
            )
        CliRunner().invoke(main, command, catch_exceptions=False)
        assert {path.name for path in Path().iterdir()} <= {
            "P.dtsx",
            "Seed.dtsx",
            "rows.csv",
            "out",
        }
