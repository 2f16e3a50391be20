import pytest

from ssisexpr import InputError, UnsupportedError
from ssisexpr.connectors.sql.effects import Effect, judge
from ssisexpr.connectors.sql.statements import prepare, without_dbo
from ssisexpr.sqltext.names import name_parts, whole_table

from ...databases import execute

URLS = {
    "mssql": "mssql+pyodbc://server/Shop",
    "postgresql": "postgresql+psycopg://server/shop",
    "mysql": "mariadb+pymysql://server/shop",
    "sqlite": "sqlite:///shop.db",
    "oracle": "oracle://server/shop",
    "other": "duckdb:///shop.duckdb",
}
MSSQL, SQLITE = URLS["mssql"], URLS["sqlite"]
CASES = {
    ("all", Effect.READS): [
        "SELECT a, COUNT(*), CAST(b AS varchar(9)) FROM t WHERE a IN (?, ?) GROUP BY a;",
        "WITH c (a) AS (SELECT 1), d (b) AS (SELECT 2) SELECT * FROM c, d",
        "(SELECT 'delete; commit') UNION (SELECT REPLACE(update_date, 'a', '') FROM t) -- drop",
        "/* it's */ SELECT 1",
    ],
    ("all", Effect.CHANGES): [
        "TRUNCATE TABLE t",
        "DELETE FROM t",
        "INSERT INTO t (a, b) SELECT a, b FROM u",
        "UPDATE t SET a = UPPER(b), b = ?",
        "SELECT a INTO u FROM t",
        "SELECT 1; COMMIT",
        "WITH d AS (DELETE FROM t RETURNING a) SELECT a FROM d",
        "CREATE TABLE t (a numeric(4, 1) REFERENCES u (a)); CREATE UNIQUE INDEX i ON t (a)",
        "DROP TABLE IF EXISTS t",
    ],
    ("all", Effect.PROCEDURE): ["EXEC GetRows", "{call GetRows(?)}", "SELECT 1; EXECUTE p"],
    ("all", Effect.OUTSIDE): ["GRANT ALL ON t TO ann", "DROP DATABASE shop", "CREATE USER ann"],
    ("all", Effect.UNREADABLE): ["SELECT 'a", "SELECT 1 {# ; COMMIT #}", "SELECT 1; SHOO", "--\0"],
    ("mssql", Effect.READS): [
        "SET NOCOUNT ON DECLARE @a int = 0x1F IF @a > $1.5 BEGIN SELECT @@ROWCOUNT FROM #t END",
        "SELECT [delete], dbo.Price(a) FROM Other.dbo.t WITH (NOLOCK) INNER MERGE JOIN u ON 1=1",
        "SELECT Shop.dbo.t.a, N'C:\\' FROM Shop.dbo.t /* a /* nested */ DROP */",
    ],
    ("mssql", Effect.CHANGES): [
        "SELECT 1 COMMIT",
        "SELECT 1DELETE t",
        "SELECT 1 AS [a]]'] COMMIT --']",
        "SELECT 1 /* /* */ ' */ COMMIT --'",
        "SELECT NEXT VALUE FOR s",
        "DBCC CHECKIDENT ('t', RESEED, 0)",
        "INSERT INTO t (a) SELECT a FROM Other.dbo.t",
        "UPDATE a SET x = o.x FROM Shop.dbo.t a JOIN Other.dbo.u o ON a.k = o.k",
        "USE shop; IF OBJECT_ID('tempdb..#t') IS NOT NULL DROP TABLE #t",
    ],
    ("mssql", Effect.PROCEDURE): ["dbo.GetRows 1", "SELECT 1\nGO\nGetRows", "SELECT 1 EXEC('x')"],
    ("mssql", Effect.OUTSIDE): [
        "SELECT * FROM OPENROWSET(BULK 'a.txt', SINGLE_CLOB) AS a",
        "SELECT * FROM t, OPENQUERY(far, 'DELETE t')",
        "SELECT * FROM t, far.Shop.dbo.t",
        "SELECT 1 BACKUP DATABASE Shop TO DISK = 'a'",
        "SELECT 1 SHUTDOWN",
        "BEGIN RECEIVE * FROM q END",
        "DELETE TOP (5) FROM Other..t",
        "DROP TABLE t, Other.dbo.u",
        "UPDATE a SET x = 1 FROM Other.dbo.t AS a",
        "WITH c AS (SELECT * FROM Other.dbo.t) DELETE FROM c",
        "USE Other TRUNCATE TABLE t",
    ],
    ("mssql", Effect.UNREADABLE): [
        "SELECT 0x1TRUNCATE TABLE t",
        "SELECT 1.EXEC p",
        "SELECT $1DELETE t",
        "SELECT 1 /*/* */ ' */ COMMIT --'",
        "SELECT 1 --\r' \n COMMIT --'",
    ],
    ("postgresql", Effect.READS): [
        "SELECT $a$ '; COMMIT $a$, a::numeric(4, 1), b LIKE 'x' ESCAPE '\\', now() FROM t",
        "SELECT * FROM (VALUES (1)) AS v (a), pg_catalog.generate_series(1, 2) g (n)",
    ],
    ("postgresql", Effect.CHANGES): [
        "SELECT $$'$$; COMMIT --'",
        "SELECT 1 --\r; COMMIT",
        "SELECT 1 AS a$$; COMMIT; SELECT 1 AS b$$",
        "SELECT nextval('s')",
        "SELECT * FROM t FOR UPDATE",
    ],
    ("postgresql", Effect.PROCEDURE): [
        "SELECT setval('s', 1)",
        "SELECT * FROM stage.lower(1)",
        'SELECT "set_config"(a, b, true) FROM t',
        "INSERT INTO t (a) VALUES (mine(1))",
        "DO $$ BEGIN END $$",
    ],
    ("postgresql", Effect.OUTSIDE): ["COPY t TO 'a'", "SELECT ('a'::text).pg_read_file"],
    ("postgresql", Effect.UNREADABLE): ["SET ROLE ann", "SELECT 1 AS a\xa0$$; COMMIT --$$"],
    ("mysql", Effect.READS): ["SELECT `a``;`, \"b\", INSERT(a, 1, 1, '\\\\') FROM t # ; COMMIT"],
    ("mysql", Effect.CHANGES): ["TRUNCATE t", "SELECT 1--1; COMMIT", "REPLACE t VALUES (1)"],
    ("mysql", Effect.PROCEDURE): ["SELECT LOAD_FILE('a')", "SELECT GET_LOCK('a', 1)"],
    ("mysql", Effect.OUTSIDE): [
        "SELECT 1 INTO OUTFILE 'a'",
        "DELETE FROM other.t",
        "UPDATE t JOIN other.u SET u.a = 1",
        "CREATE TABLE t (a int) ENGINE = CONNECT",
    ],
    ("mysql", Effect.UNREADABLE): [
        "SELECT 1 /*! INTO OUTFILE 'a' */",
        "SELECT 1 /*M!100100 INTO OUTFILE 'a' */",
        "SELECT 'a\\' INTO OUTFILE \"a\" -- '",
        "BEGIN NOT ATOMIC SELECT 1; END",
    ],
    ("sqlite", Effect.OUTSIDE): ["ATTACH 'a' AS a", "VACUUM INTO 'a'", "PRAGMA query_only = 0"],
    ("sqlite", Effect.UNREADABLE): ["SELECT [a]]; COMMIT --]", "SELECT 1 /* /* */ ' */ --'"],
    ("oracle", Effect.OUTSIDE): ["SELECT * FROM t@far"],
    ("oracle", Effect.UNREADABLE): ["SELECT q'[']', mine(1) FROM dual --'"],
    ("other", Effect.UNREADABLE): ["SELECT 1"],
}


@pytest.mark.parametrize(("servers", "effect"), CASES)
def test_what_a_text_can_do(servers, effect):
    for server in ["mssql", "postgresql", "mysql", "sqlite"] if servers == "all" else [servers]:
        for sql in CASES[servers, effect]:
            assert judge(sql, URLS[server]).effect == effect, (server, sql)


def test_a_refusal_names_its_cause_and_the_way_round():
    with pytest.raises(InputError, match=r"(?s)the task has DELETE.*`trust_sql=True`"):
        prepare("DELETE FROM dbo.t", SQLITE, what="the task")
    assert prepare("DELETE FROM dbo.t", SQLITE, allowed=Effect.CHANGES).text == "DELETE FROM t"
    with pytest.raises(InputError, match="procedure"):
        prepare("EXEC p", MSSQL, allowed=Effect.CHANGES)
    assert prepare("EXEC p 'dbo.", SQLITE, trust_sql=True).text == "EXEC p 'dbo."


def test_dbo_is_dropped_and_nothing_else():
    sql = """select /* it's */ dbo.t.*, x.dbo, 'dbo.t' from[A b].[dbo].t, Shop..u, "dbo"."v" """
    assert without_dbo(sql, SQLITE) == """select /* it's */ t.*, x.dbo, 'dbo.t' from t, u, "v" """
    assert without_dbo(sql, MSSQL) == sql


@pytest.mark.parametrize(
    ("saved", "parts"),
    [
        ("[a b].[dbo].[c.]]d]", ("a b", "dbo", "c.]d")),
        ('"x"."y"', ("x", "y")),
        ("Sheet1$", ("Sheet1$",)),
        ("`Sheet1$`", ("Sheet1$",)),
        ("[dbo].Order Details", ("dbo", "Order Details")),
        ("[Shop]..t", ("Shop", "", "t")),
        ('5" nails', ('5" nails',)),
        (" ", ()),
    ],
)
def test_parts_of_a_name(saved, parts):
    assert name_parts(saved) == parts


def test_a_query_of_a_whole_table():
    assert whole_table("select *\nfrom [dbo].[a b]; -- all") == ("dbo", "a b")
    for sql in ("SELECT * FROM a, b", "SELECT * FROM a WHERE 1=0", "SELECT * FROM a.b.c.d", "* '"):
        assert whole_table(sql) == ()


@pytest.mark.parametrize(
    ("sql", "names", "sent", "order"),
    [
        ("SELECT ?, '?', ?", "Parameter1:Input Parameter0:Input", None, (1, 0)),
        ("SELECT ?, ?", "1 2", None, (0, 1)),
        ("SELECT 1 WHERE a = ? AND b = ?", "@To @From", None, (0, 1)),
        ("EXEC p @From = ?, @To = ?", "@to:Input @from:Input", None, (1, 0)),
        ("EXEC p 1, ?, ?", "@To @From", "EXEC p 1, @To = ?, @From = ?", (0, 1)),
        ("dbo.p ?, ?", "@To @From", "dbo.p @To = ?, @From = ?", (0, 1)),
        ("EXEC @status = p ?", "@To", "EXEC @status = p @To = ?", (0,)),
        ("EXEC p @a = ?; EXEC q @a = ?", "@a @a", None, (0, 1)),
        ("{call p(?, ?)}", "@To @From", "EXEC p @To = ?, @From = ?", (0, 1)),
        ("EXEC p @a = @a, @b = @b", "@b @a", "EXEC p @a = ?, @b = ?", (1, 0)),
    ],
)
def test_parameters(sql, names, sent, order):
    mapped = [(name, at) for at, name in enumerate(names.split())]
    text, values = prepare(sql, MSSQL, mapped, trust_sql=True)
    assert (text.split(), values) == ((sent or sql).split(), order)


def test_parameters_that_do_not_fit():
    with pytest.raises(InputError, match="2 question marks, but 1 value"):
        prepare("SELECT ?, ?", MSSQL, [("0", 1)])
    with pytest.raises(InputError, match='no parameter "@b"'):
        prepare("EXEC p @a = ?", MSSQL, [("@b", 1)], trust_sql=True)
    with pytest.raises(UnsupportedError, match="not an input"):
        prepare("EXEC p ?", MSSQL, [("@b:Output", 1)], trust_sql=True)


def test_no_function_of_postgres_that_has_an_effect_is_taken_to_read(postgres):
    volatile = execute(postgres, "SELECT DISTINCT proname FROM pg_proc WHERE provolatile = 'v'")
    reading = {n for (n,) in volatile if judge(f"SELECT {n}()", postgres).effect == Effect.READS}
    assert reading <= {"clock_timestamp", "gen_random_uuid", "random", "uuidv7"}
