"""`tsql:///FILE#table` as an INPUT and an OUTPUT."""

import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from ssisexpr import Database
from ssisexpr.cli import main
from tests.packages.builder import Package


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("Code,Price\na,1.5\nb,2\n")


def run(command, status=0):
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stdout if status == 0 else result.stderr


def make(columns):
    with Database("w.db") as db:
        db.execute(f"CREATE TABLE T ({columns})")


def test_a_new_table_is_written_read_and_queried():
    run("union in.csv --type Price=DT_NUMERIC,5,2 -o tsql:///w.db#Sales.stg.Items")
    assert run("union tsql:///w.db#sales.stg.items") == "Code,Price\na,1.50\nb,2.00\n"
    query = "SELECT TOP 1 Code, Price / 4 AS q FROM stg.Items WHERE Code > 'A'"
    assert run(f'union tsql:///w.db?database=Sales --query "{query}"') == "Code,q\nb,0.500000\n"


def test_a_table_that_exists_needs_a_choice_and_may_be_its_own_source():
    make("Id int IDENTITY, Code char(2), Price money")
    assert "--append" in run("union in.csv -o tsql:///w.db#T", 1)
    run("union in.csv -o tsql:///w.db#T --append")
    run("filter tsql:///w.db#T 'Id > 1' --omit Id -o tsql:///w.db#T --replace")
    assert run("union tsql:///w.db#T") == "Id,Code,Price\n3,b ,2.0000\n"


@pytest.mark.parametrize(
    ("columns", "row", "cause"),
    [
        ("Code char(1) PRIMARY KEY, Price money", "A,3", "row 2 of the output: Violation"),
        ("Code char(1), Price int", "c,1.5", "row 2 of the output, column Price"),
        ("Code varchar(1), Price int", "long,1", "would be truncated"),
        ("Code varchar(1), Price int", "Ł,1", "--best-fit"),
        ("Code char(1), Cost int", "c,1", 'no column "Price"'),
    ],
)
def test_a_value_that_does_not_fit_changes_nothing(columns, row, cause):
    make(columns)
    with Database("w.db") as db:
        db.execute("INSERT T VALUES ('z', 9)")
    Path("in.csv").write_text(f"Code,Price\na,1\n{row}\n", encoding="utf-8")
    assert cause in run("union in.csv -o tsql:///w.db#T --replace", 1)
    assert run("union tsql:///w.db --query 'SELECT Code FROM T'") == "Code\nz\n"


def test_times_are_not_rounded_and_best_fit_is_asked_for():
    make("Code varchar(1), At datetime")
    Path("in.csv").write_text("Code,At\nŁ,2020-01-01 00:00:00.001\n", encoding="utf-8")
    assert "would round it" in run("union in.csv -o tsql:///w.db#T --append --best-fit", 1)
    Path("in.csv").write_text("Code,At\nŁ,2020-01-01 00:00:00.007\n", encoding="utf-8")
    run("union in.csv -o tsql:///w.db#T --append --best-fit")
    assert run("union tsql:///w.db#T") == "Code,At\nL,2020-01-01 00:00:00.007\n"


def test_a_failed_run_and_a_read_make_no_file():
    run("derive in.csv 'n = (DT_I4)Code' -o tsql:///w.db#T", 1)
    assert "no such file" in run("union tsql:///w.db#T", 1)
    assert "must name a file" in run("union tsql://server/w.db#T", 2)
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_a_query_changes_nothing_and_a_missing_table_is_named():
    run("union in.csv -o tsql:///w.db#T")
    assert "only for reading" in run("union tsql:///w.db --query 'DELETE T OUTPUT deleted.*'", 2)
    assert "master.dbo.T" in run("union tsql:///w.db#Absent", 1)
    assert run("union tsql:///w.db#T") == Path("in.csv").read_text()


def test_a_data_flow_reads_and_writes_the_database_of_its_connection():
    run("union in.csv -o tsql:///w.db#Sales.dbo.Items")
    package = Package()
    shop = package.connection("Shop", "Data Source=nowhere;Initial Catalog=Sales;")
    flow = package.flow()
    query = {"AccessMode": 2, "SqlCommand": "SELECT Code FROM dbo.Items WHERE Code = 'B '"}
    rows = flow.source("Chosen", shop, settings=query, Code="DT_WSTR,5")
    flow.destination("Kept", rows, shop, Code="Code")
    package.write(Path("p.dtsx"))
    run("run p.dtsx --connection Shop=tsql:///w.db")
    assert run("union tsql:///w.db#Sales.dbo.Kept") == "Code\nb\n"
