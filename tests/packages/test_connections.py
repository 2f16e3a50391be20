"""`run --connection` on each kind of server: which SQL is sent, and where rows land."""

import pytest

from ..databases import execute
from ..odbc_stand_in import UDT, Raw, Result
from .builder import Package

SQL_SERVER = "--connection=Db=mssql+pyodbc://127.0.0.1/Shop?driver=ODBC+Driver+18+for+SQL+Server"
ANN = Result(["Name"], [("ann",)])


def reading(sql, **settings):
    package = Package()
    database, flow = package.connection("Db"), package.flow()
    settings = {"AccessMode": 2, "SqlCommand": sql, **settings}
    flow.destination("Out", flow.source("In", database, settings=settings, Name="DT_WSTR,10"))
    return package


@pytest.mark.parametrize(
    "sql", ["SELECT 1 AS [a]]'] DELETE t COMMIT --']", "EXEC p", "SELECT * FROM far.Shop.dbo.t"]
)
def test_sql_that_can_do_more_than_read_is_sent_only_if_trusted(sql, here, sql_server):
    assert "--trust-sql" in here.run(reading(sql), SQL_SERVER, status=1).stderr
    assert sql_server.sent == []
    sql_server.results[sql] = [None, ANN]
    here.run(reading(sql), SQL_SERVER, "--trust-sql")
    assert (sql_server.sent, here.lines()) == ([(sql, ())], ["Name", "ann"])


def test_a_procedures_parameters_go_by_name(here, sql_server):
    mapping = '"@To:Input",User::To;"@From:Input",User::From;'
    package = reading("EXEC p @From = ?, @To = ?", ParameterMapping=mapping)
    package.variable("From", 2020)
    package.variable("To", 2024)
    sql_server.results["EXEC"] = [ANN]
    here.run(package, SQL_SERVER, "--trust-sql")
    assert sql_server.sent == [("EXEC p @From = ?, @To = ?", (2020, 2024))]


def test_a_table_in_another_database_with_a_column_that_is_not_used(here, sql_server):
    sql_server.table("t", "Archive", Name={"type": "nvarchar", "max_length": 20}, Place="geography")
    rows = Result(["Name", "Place"], [("ann", Raw(UDT, b"\xe6"))])
    sql_server.results["FROM [Archive].[dbo].[t]"] = [rows]
    here.run(reading("select * from Archive.dbo.t"), SQL_SERVER)
    assert here.lines() == ["Name", "ann"]


def test_truncate_is_not_sent(here, url):
    execute(url, "CREATE TABLE t (Name text)", "INSERT INTO t VALUES ('ann')")
    connection = f"--connection=Db={url}"
    assert "--trust-sql" in here.run(reading("TRUNCATE TABLE t"), connection, status=1).stderr
    here.run(reading("SELECT Name FROM Shop.dbo.t WHERE Name LIKE 'a%'"), connection)
    assert here.lines() == ["Name", "ann"]


def test_a_packages_time_is_left_for_datetime_to_round(here, sql_server):
    package = Package()
    flow = package.flow()
    flow.destination("t", flow.source("In", At="DT_DBTIMESTAMP"), package.connection("Db"))
    sql_server.table("t", At={"type": "datetime", "scale": 3})
    here.run(package, SQL_SERVER, "--append", In="At\n2024-01-02 03:04:05.001\n")
    assert [values for _, values in sql_server.sent if values] == [("2024-01-02T03:04:05.001",)]
