"""Packages that load files into a table, for the tests of what a load may never lose."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path

from .builder import Package
from .task_builder import chain, file_loop, file_task, script, sequence, server, sql, table

COLUMNS = {"Id": "DT_I4", "Name": "DT_WSTR,40"}
ORDERS = "CREATE TABLE Orders (Id int PRIMARY KEY, Name nvarchar(40))"
ROWS = "Id,Name\r\n1,Ada\r\n2,Bo\r\n3,Cy\r\n"
DATA = {"paths": {r"C:\Data": "data"}}
SQLITE = {"connections": {"Shop": "sqlite:///shop.db"}}


def shop():
    package = Package()
    package.shop = server(package)
    return package


def load(parent, name="Load", into="Orders", file="in.csv", **settings):
    """A flow from a flat file into a table. It has `file`, and the destination's `errors`."""
    package, flow = parent.package, parent.flow(name)
    flow.file = package.flat_file(file, list(COLUMNS))
    flow.rows = flow.source("Read", flow.file, **COLUMNS)
    flow.errors = table(flow, "Write", flow.rows, package.shop, into, **settings)
    return flow


def file_by_file(
    ending="DeleteFile", *, staged=False, update=False, function=False, atomic=False, copy=False
):
    """Loads each file of `In`, and then deletes it or moves it to `Done`."""
    package = shop()
    package.variable("File", r"C:\Data\In\sample.csv")
    loop = package.loop = file_loop(package, "Each", r"C:\Data\In", "*.csv", "User::File")
    if atomic:
        loop = sequence(loop, "One file", TransactionOption=2)
    steps = [sql(loop, "Empty", package.shop, "DELETE FROM Stage")] if staged else []
    if copy:
        steps.append(file_task(loop, "Copy", "CopyFile", "User::File", r"C:\Data\in.csv", True))
    steps.append(flow := load(loop, into="Stage" if staged else "Orders"))
    if not copy:
        flow.file.computed("ConnectionString", "@File")
    if staged:
        steps.append(sql(loop, "Publish", package.shop, "INSERT INTO Orders SELECT * FROM Stage"))
    if update:
        steps.append(sql(loop, "Mark", package.shop, "UPDATE Orders SET Name = 'seen'"))
    if function:
        steps.append(script(loop, "Look"))
    chain(loop, *steps, file_task(loop, "Remove", ending, "User::File", r"C:\Data\Done", True))
    return package


def inbox(here, name="a.csv", text=ROWS):
    Path("data/Done").mkdir(parents=True, exist_ok=True)
    return here.write(f"data/In/{name}", text)


def schema(here, *statements):
    return {"init": {"Shop": here.write("schema.sql", "\n".join(statements))}}


def saved(name="Orders", folder="out"):
    path = Path(folder, "tables", f"Shop.dbo.{name}.csv")
    return list(csv.reader(path.read_text().splitlines()))[1:] if path.exists() else []


def column(database, query):
    return database.query(f"USE Shop {query}").column(0).to_pylist()


def sqlite(*statements, file="shop.db"):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        return [database.execute(each).fetchall() for each in statements][-1]
