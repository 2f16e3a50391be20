"""Each case is some SQL, and then `column: sources`. A ? marks sources that are not complete."""

import pytest

import ssisexpr

from ..builder import Package
from .projects import database
from .test_lineage import brief, names

CASES = {
    "INSERT T (a, b) SELECT CHECKSUM(*), COUNT(*) OVER () FROM S": "T.a: S.*; T.b:",
    "INSERT T (a) SELECT (SELECT * FROM S FOR JSON AUTO)": "T.a: S.*",
    "CREATE TABLE #t (a int, b AS a * 2) INSERT #t SELECT x FROM S SELECT b INTO T FROM #t": (
        "T.b: ?"
    ),
    """EXEC sp_executesql N'SELECT @p = x FROM S', N'@p int OUTPUT', @p = @v OUTPUT
    EXEC sp_executesql N'INSERT T (a) VALUES (@q)', N'@q int', @v""": "T.a: S.x",
    "INSERT T (a, b) SELECT x + y, 1 FROM S": "T.a: S.x S.y; T.b:",
    "INSERT INTO T WITH (TABLOCK) (a) SELECT n = x FROM S WITH (NOLOCK) OPTION (MAXDOP 1)": (
        "T.a: S.x"
    ),
    "INSERT T (a) VALUES (1), (2) INSERT U (b) SELECT a FROM T": "T.a:; U.b:",
    "INSERT T (a) SELECT x FROM S UNION ALL SELECT y FROM R EXCEPT SELECT z FROM Q": "T.a: S.x R.y",
    "WITH c (n) AS (SELECT x FROM S) INSERT T (a) SELECT n FROM c": "T.a: S.x",
    """WITH c AS (SELECT x FROM S UNION ALL SELECT x + y FROM c JOIN R ON R.y = 1)
    SELECT x INTO T FROM c""": "T.x: S.x R.y",
    "SELECT x AS a INTO #t FROM S; SELECT * INTO T FROM #t": "T.a: S.x",
    "SELECT x INTO #t FROM S DROP TABLE #t SELECT x INTO #t FROM R SELECT x INTO T FROM #t": (
        "T.x: R.x"
    ),
    "SELECT * INTO T FROM S; INSERT U (a) SELECT x FROM T": "T.*: S.*; T.x: S.x; U.a: S.x",
    "DECLARE @t TABLE (i int IDENTITY, v int) INSERT @t SELECT x FROM S SELECT v INTO T FROM @t": (
        "T.v: S.x"
    ),
    "DECLARE @v int = (SELECT MAX(x) FROM S) SET @v += 1 UPDATE T SET a = @v": "T.a: S.x",
    "SELECT @v = x FROM S IF @v > 1 UPDATE T SET a += @v ELSE UPDATE T SET b = 0": (
        "T.a: T.a S.x; T.b:"
    ),
    "UPDATE t SET t.a = s.x FROM dbo.Real t JOIN S s ON s.k = t.k": "Real.a: S.x",
    "UPDATE TOP (5) T SET a = (SELECT TOP 1 x FROM S WHERE S.k = T.k)": "T.a: S.x",
    "WITH c AS (SELECT a AS n, b FROM T) UPDATE c SET n = b": "T.a: T.b",
    """MERGE T AS t USING (SELECT k, UPPER(x) AS x FROM S) AS s ON t.k = s.k
    WHEN MATCHED THEN UPDATE SET a = s.x WHEN NOT MATCHED THEN INSERT (k, b) VALUES (k, x)
    WHEN NOT MATCHED BY SOURCE THEN DELETE;""": "T.k: S.k; T.a: S.x; T.b: S.x",
    """INSERT H (v) SELECT x FROM (MERGE T USING S ON 1 = 1 WHEN MATCHED THEN UPDATE SET a = 1
    OUTPUT $action, S.y) AS c (act, x) WHERE act = 'UPDATE';""": "T.a:; H.v: S.y",
    "DELETE S OUTPUT deleted.x INTO T (a) WHERE 1 = 1": "T.a: S.x",
    "INSERT T (a) SELECT v FROM V\nGO\nCREATE VIEW V (v) AS SELECT x FROM S": "T.a: S.x",
    """CREATE PROC p @n int, @o int OUTPUT AS BEGIN INSERT T (a) VALUES (@n) SELECT @o = y FROM R
    EXEC p 1, @o END\nGO\nDECLARE @v int, @w int SELECT @v = x FROM S EXEC dbo.p @v, @o = @w OUT
    UPDATE U SET b = @w""": "T.a: S.x; U.b: R.y",
    "CREATE PROC unused AS UPDATE T SET a = 1": "",
    "CREATE PROC p AS SELECT x FROM S\nGO\nINSERT T (a) EXEC p": "T.a: S.x",
    """DECLARE c CURSOR FOR SELECT x, y FROM S OPEN c FETCH NEXT FROM c INTO @a, @b
    WHILE @@FETCH_STATUS = 0 BEGIN INSERT T (a) VALUES (@b) END""": "T.a: S.y",
    "EXEC ('INSERT T (a) ' + 'SELECT x FROM S')": "T.a: S.x",
    "CREATE TABLE T (i int IDENTITY, a int, b AS a, c int) INSERT T SELECT x, y FROM S": (
        "T.a: S.x; T.c: S.y"
    ),
    "INSERT T (a, b) SELECT x, S.y FROM S JOIN R ON R.x = S.k": "T.a: R.x; T.b: S.y",
    "SELECT v, k INTO T FROM S UNPIVOT (v FOR k IN (x, y)) u": "T.v: S.x S.y; T.k:",
    "SELECT [1] INTO T FROM (SELECT k, x FROM S) s PIVOT (SUM(x) FOR k IN ([1])) p": "T.1: S.x",
    "SELECT p.value INTO T FROM S CROSS APPLY STRING_SPLIT(x, ',') p": "T.value: S.x",
    "SELECT a INTO T FROM OPENQUERY(Far, 'SELECT x AS a FROM hr.S')": "T.a: hr.S.x",
    "SELECT x INTO T FROM Far.Db.hr.S": "T.x: hr.S.x",
    "SELECT DATEDIFF_BIG(day, x, y) a, DATEPART(yy, x) b INTO T FROM S": "T.a: S.x S.y; T.b: S.x",
    "INSERT B (a) SELECT a FROM T INSERT T (a) SELECT a FROM B": "T.a: T.a B.a; B.a: T.a B.a",
    "SELECT [#n] = x, y AS [#m] INTO #t FROM S SELECT [#m] INTO T FROM #t": "T.#m: S.y",
    "SELECT S.x INTO T FROM {oj S LEFT JOIN (R JOIN Q ON 1 = 1) ON R.k = 1}": "T.x: S.x",
    "CREATE PROC p @n int AS UPDATE T SET a = @n\nGO\n{call p(1)}": "T.a:",
    "CREATE VIEW V (v) AS SELECT a FROM T\nGO\nINSERT V SELECT x FROM S": "T.a: S.x",
    "CREATE VIEW V AS SELECT a FROM T\nGO\nUPDATE V SET a = s.x FROM S s": "T.a: S.x",
    "WITH c AS (SELECT a AS n FROM T) INSERT c (n) SELECT x FROM S": "T.a: S.x",
    "UPDATE T SET @v = a = b": "T.a: T.b",
    # What is not known is not guessed.
    "SELECT @v = x FROM S WHERE %; INSERT T (a) VALUES (@v)": "T.a: ?",
    "INSERT T (a) VALUES (1); ALTER TABLE N SWITCH PARTITION 2 TO T": "T.a: ?; T.*: ?",
    "INSERT T (a) SELECT x FROM S JOIN R ON 1 = 1": "T.a: ?",
    "INSERT T (a) SELECT dbo.f(x) FROM S": "T.a: S.x ?",
    "INSERT T (a) SELECT * FROM S": "T.a: ?",
    "INSERT T SELECT x FROM S; SELECT a INTO U FROM T": "T.*: S.x ?; T.a: ?; U.a: ?",
    "INSERT T (a) VALUES (1) EXEC ('UPDATE [dbo].T SET a = ' + @v)": "T.a: ?; T.*: ?",
    "SET @s = 'UPDATE x SET a = 1 FROM T x WHERE ' + @w EXEC sp_executesql @s": "T.*: ?",
    "SET @s = 'INSERT INTO T_' + @year + ' VALUES (1)' EXEC (@s)": "",
    "INSERT INTO T (a) VALUES ('unclosed)": "T.*: ?",
    "INSERT T (a) EXEC elsewhere": "T.a: ?",
    "EXEC elsewhere @v OUTPUT UPDATE T SET a = @v": "T.a: ?",
    "SELECT a INTO T FROM #nowhere": "T.a: ?",
    "INSERT T (a) SELECT x FROM S WHERE %; INSERT U (b) SELECT y FROM S": "T.a: ?; U.b: S.y",
    "INSERT T (a) VALUES (1) UPDATE t SET a = % FROM T t": "T.a: ?; T.*: ?",
    "WITH c0 AS (SELECT * FROM S)"
    + "".join(f", c{n + 1} AS (SELECT * FROM c{n} a, c{n} b)" for n in range(7))
    + " INSERT T (a) SELECT x FROM c7": "T.a: ?",
    "INSERT T (a) SELECT " + "(" * 400 + "x" + ")" * 400 + " FROM S": "T.a: ?",
}


def lineage_of(tmp_path, sql, connect=database):
    package = Package()
    package.sql("Q", sql, connect(package))
    return ssisexpr.trace_lineage(package.write(tmp_path / "P.dtsx"))


@pytest.mark.parametrize(("sql", "wanted"), CASES.items(), ids=[sql[:50] for sql in CASES])
def test_sources(tmp_path, sql, wanted):
    pairs = (each.split(":") for each in wanted.split("; ") if each)
    found = brief(lineage_of(tmp_path, sql).columns())
    assert found == {column: set(sources.split()) for column, sources in pairs}


def test_what_only_chooses_rows_is_a_condition(tmp_path):
    sql = """INSERT T (a) SELECT SUM(s.x) OVER (PARTITION BY s.p) FROM S s JOIN R r ON r.k = s.k
    WHERE s.x > 0 AND EXISTS (SELECT * FROM Q WHERE Q.q = 1) GROUP BY s.g ORDER BY s.o"""
    (record,) = lineage_of(tmp_path, sql).columns()
    assert names(record["sources"]) == {"S.x"}
    assert names(record["conditions"]) == {"S.p", "S.k", "R.k", "Q.q", "S.g"}


def test_databases_are_told_apart(tmp_path):
    sql = "USE Dw INSERT T (a) SELECT x FROM Shop..T INSERT Shop.dbo.U (a) SELECT x FROM T"
    records = lineage_of(tmp_path, sql).columns()
    assert [(each["database"], each["sources"][0]["database"]) for each in records] == [
        ("Dw", "Shop"),
        ("Shop", "Dw"),
    ]


def test_another_servers_dialect(tmp_path):
    sql = 'INSERT INTO t (a) SELECT CONCAT(`x`, "text") FROM shop.s LIMIT 5'
    lineage = lineage_of(tmp_path, sql, lambda p: p.connection("My", "Driver={MySQL};", "ODBC"))
    assert brief(lineage.columns()) == {"t.a": {"shop.s.x"}}


def test_what_may_write_unseen_is_listed(tmp_path):
    notes = lineage_of(tmp_path, "EXEC etl.Fill 1 EXEC (@sql)").not_followed
    assert [note.rpartition(": ")[2] for note in notes] == ["the procedure etl.Fill", "dynamic SQL"]


def test_no_part_of_any_packages_secret_is_shown(tmp_path):
    for name, secret in (("A", "s3cret"), ("B", "s3cret-tail")):
        package = Package()
        connection = package.connection("Db", f"Initial Catalog=Shop;Password={secret};", "OLEDB")
        package.sql("Q s3cret-tail", f"INSERT T{name} (a) SELECT x FROM [S_s3cret]", connection)
        package.write(tmp_path / f"{name}.dtsx")
    lineage = ssisexpr.trace_lineage(tmp_path)
    shown = f"{lineage.columns()} {lineage.to_openlineage()} {lineage.to_text('TA.a')}"
    assert "dbo.S_***" in shown
    assert "s3cret" not in shown
    assert "-tail" not in shown
