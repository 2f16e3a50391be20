import datetime as dt

import pyarrow as pa
import pytest
from click.testing import CliRunner

import ssisexpr
from ssisexpr.cli import main

COLUMNS = {"n": "DT_I4", "m": "DT_I4", "s": "DT_WSTR,20", "f": "DT_R8", "p": "DT_NUMERIC,10,3"}
COLUMNS |= {"d": "DT_DBTIMESTAMP", "e": "DT_DBTIMESTAMP", "b": "DT_BOOL"}


def verify(source, sql, **options):
    return ssisexpr.verify(ssisexpr.compile(source, COLUMNS), sql, **options)


def kinds(verdict):
    return [difference.kind for difference in verdict.differences]


@pytest.mark.parametrize(
    ("source", "sql", "kind"),
    [
        ("n / m", "n / m", "value"),
        ("n > 0 ? 1 : 2", "CASE WHEN n > 0 THEN 1 ELSE 2 END", "value"),
        ("TRIM(s)", "trim(s)", "value"),
        ("UPPER(s)", "upper(s)", "value"),
        ("LOWER(s)", "lower(s)", "value"),
        ("LEN(s)", "length(s)", "value"),
        ("REVERSE(s)", "reverse(s)", "value"),
        ('s + "x"', "concat(s, 'x')", "value"),
        ('s == "Open"', "lower(s) = 'open'", "value"),
        ('TOKEN(s, ",", 3)', "split_part(s, ',', 3)", "value"),
        ("(DT_NUMERIC,10,1)p", "CAST(p AS DECIMAL(10,1))", "value"),
        ("(DT_I4)p", "CAST(p AS INTEGER)", "value"),
        ("(DT_I4)b", "CAST(b AS INTEGER)", "value"),
        ("ROUND(f, 2)", "round(f, 2)", "value"),
        ("YEAR(d)", "year(d)", "value"),
        ('DATEPART("dw", d)', "dayofweek(d)", "value"),
        ('DATEDIFF("day", d, e)', "date_sub('day', d, e)", "value"),
        ("n > 41 && n < 1000", "n BETWEEN 41 AND 999", "value"),
        ("f * f", "f * f", "only-ssis-fails"),
        ("(DT_WSTR,5)s", "CAST(s AS VARCHAR(5))", "only-ssis-fails"),
        ("(DT_I4)s", "CAST(s AS INTEGER)", "only-sql-fails"),
        ("n", "CASE WHEN n = 0 THEN error('no') ELSE n END", "only-sql-fails"),
    ],
)
def test_a_naive_port_is_refuted(source, sql, kind):
    assert kind in kinds(verify(source, sql))


@pytest.mark.parametrize(
    ("source", "sql", "kind"),
    [
        ("(DT_WSTR,5)s", "CAST(s AS varchar(5))", "only-ssis-fails"),
        ("(DT_DBDATE)s", "CAST(s AS date)", "only-ssis-fails"),
        ("f * f", "f * f", "only-sql-fails"),
        ("ROUND(f, 0)", "round(f)", "value"),
        ("UPPER(s)", "upper(s)", "value"),
    ],
)
def test_on_postgres(source, sql, kind, postgres):
    assert kind in kinds(verify(source, sql, on=postgres))


def test_on_the_embedded_database():
    verdict = verify("LEN(s)", "LEN(s)", on="tsql")
    assert verdict.differences[0].row == {"s": " "}
    assert "not SQL Server" in str(verdict)


def test_the_plainest_row_is_shown_with_both_answers():
    verdict = verify("n > 0 ? n : 0", "CASE WHEN n > 0 THEN n ELSE 0 END")
    (found,) = verdict.differences
    assert (found.row, found.ssis, found.sql, found.count) == ({"n": None}, None, 0, 1)
    assert "the NULL starts here" in str(verdict)


def test_no_difference_is_never_called_equal():
    verdict = verify("ISNULL(n) ? 0 : n", "coalesce(n, 0) -- the same")
    assert str(verdict) == f"no difference in {verdict.rows} rows on DuckDB"
    assert verdict.rows > 40


def test_it_says_when_no_row_had_a_value():
    assert "no value on any row" in str(verify("n + NULL(DT_I4)", "NULL"))


def test_our_own_translation_is_held_to_what_it_assumes():
    expression = ssisexpr.compile("LEN(s)", COLUMNS)
    sql = str(expression.to_sql("duckdb"))
    assert ssisexpr.verify(expression, sql).differences == []
    assert kinds(ssisexpr.verify(expression, sql, rows={"s": ["\U0001f600"]})) == ["value"]


def test_the_callers_rows():
    port = "CASE WHEN n = 4711 THEN 0 ELSE n END"
    assert verify("n", port).differences == []
    for rows in (pa.table({"n": [1, 4711]}), {"n": ["1", " 4711"]}):
        (found,) = verify("n", port, rows=rows).differences
        assert (found.row, found.own_count) == ({"n": 4711}, 1)
    with pytest.raises(ssisexpr.InputError, match='row 2 of "n" does not fit DT_I4'):
        verify("n", port, rows={"n": [1, 2**40]})


def test_the_clock_stands_still_on_both_sides(on):
    expression = ssisexpr.compile("YEAR(GETDATE())", now=dt.datetime(1999, 5, 1))
    verdict = ssisexpr.verify(
        expression,
        "DATEPART(year, GETDATE())" if on == "tsql" else "EXTRACT(YEAR FROM CURRENT_TIMESTAMP)",
        on=on,
    )
    assert (verdict.differences, verdict.values) == ([], 1)
    running = ssisexpr.compile('DATEDIFF("second", GETUTCDATE(), GETDATE()) / 86400')
    if isinstance(on, str):
        dialect = on.partition("ql+")[0] if ":" in on else on
        assert ssisexpr.verify(running, running.to_sql(dialect), on=on).differences == []


@pytest.mark.parametrize(
    "sql",
    [
        "",
        "1; SELECT 2",
        "n, n",
        "n) FROM t --",
        "n AS x",
        "SELECT 1",
        "sum(n)",
        "*",
        "'open",
        "m",
        "nope(n)",
        "unnest([n, n])",
    ],
)
def test_the_sql_must_be_one_expression(sql):
    with pytest.raises(ssisexpr.InputError) as refusal:
        verify("n", sql)
    assert refusal.value.code == "bad-sql"


def test_duckdb_reaches_no_file(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("7")
    for table in (f"read_text('{secret}')", f"'{secret}'"):
        with pytest.raises(ssisexpr.InputError):
            verify("s", f"(SELECT min(content) FROM {table})")


def test_postgres_reaches_no_file_and_keeps_nothing(postgres, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("7")
    for sql in (
        f"pg_read_file('{secret}')",
        f"('{secret}'::text).pg_read_file",
        "set_config('work_mem', '1MB', false)",
        "(SELECT min(usename) FROM pg_user)",
    ):
        with pytest.raises(ssisexpr.InputError) as refusal:
            verify("s", sql, on=postgres)
        assert refusal.value.code == "unsafe-sql"
    mixed = ssisexpr.compile("Total", {"Total": "DT_I4"})
    assert ssisexpr.verify(mixed, 'Total + 0 * "Total"', on=postgres).differences == []


def test_an_endless_query_meets_the_limit(monkeypatch):
    monkeypatch.setattr(ssisexpr.limits, "MAX_SQL_SECONDS", 0.05)
    with pytest.raises(ssisexpr.LimitError):
        verify("n", "(SELECT max(hash(range)) FROM range(1000000000000))")


def test_an_unknown_place_shows_no_password():
    with pytest.raises(ssisexpr.UsageError, match="duckdb, spark, tsql") as refusal:
        verify("n", "n", on="mysql://ada:hush@127.0.0.1/shop")
    assert "hush" not in str(refusal.value)


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, arguments, stdin, catch_exceptions=False)


def test_the_commands(tmp_path):
    done = run("translate", "LEFT(a, n)", "--to", "spark", "--col", "a", "--col", "n:DT_I4")
    assert (done.exit_code, done.stdout) == (0, "LEFT(`a`, `n`)\n")
    assert "U+FFFF" in done.stderr
    assert run("translate", 'a < "b"', "--to", "duckdb", "--col", "a").exit_code == 1
    assert run("translate", "1", "--to", "oracle").exit_code == 2
    (rows := tmp_path / "rows.csv").write_text("N\n1\n4711\n")
    asked = ["verify", "n", "--col", "n:DT_I4", "--sql", "nullif(n, 4711)"]
    assert run(*asked).exit_code == 0
    done = run(*asked, "--rows", str(rows))
    assert done.exit_code == 1
    assert "n = 4711" in done.stdout


def test_the_repl(tmp_path):
    (rows := tmp_path / "rows.csv").write_text("Name\nAda\n")
    typed = [f".load {rows}", "TRIM(Name)", ".sql duckdb", ".verify trim(Name)", ".sql tsql 1 + 1"]
    printed = run(stdin="\n".join(typed)).stdout
    assert "TRIM(\"Name\", ' ')\nAnother value" in printed
    assert printed.endswith("\n2\n")


@pytest.mark.parametrize(
    ("source", "sql"),
    [
        ("YEAR(d) >= 2015", "year(d) {} 2015"),
        ("DAY(d) >= 20", "day(d) {} 20"),
        ('DATEDIFF("dd", d, GETDATE()) >= 30', "date_diff('day', d, current_date) {} 30"),
        ('DATEDIFF("yyyy", d, GETDATE()) >= 65', "date_diff('year', d, current_date) {} 65"),
    ],
)
def test_a_bound_on_a_part_of_a_date_is_tried(source, sql):
    expression = ssisexpr.compile(source, {"d": "DT_DBDATE"})
    assert "value" not in kinds(ssisexpr.verify(expression, sql.format(">=")))
    assert "value" in kinds(ssisexpr.verify(expression, sql.format(">")))


def test_sql_that_gives_several_columns_is_refused():
    with pytest.raises(ssisexpr.Error, match="one value for each row"):
        verify("n", "COLUMNS('n|ssis')")
