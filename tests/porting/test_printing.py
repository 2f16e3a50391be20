"""How translations read, what they say of themselves, and what is refused."""

import pickle

import pytest

import ssisexpr
from ssisexpr.catalogue import FUNCTIONS
from ssisexpr.dialects import DIALECTS
from ssisexpr.dialects.writer import Assumption

COLUMNS = {"n": "DT_I4", "m": "DT_I4", "s": "DT_WSTR,9", "S": "DT_WSTR,9", "f": "DT_R8"}
COLUMNS |= {"d": "DT_DBDATE", "t": "DT_DBTIME2,7", "big": "DT_NUMERIC,38,20"}


def to_sql(source, dialect="duckdb", **options):
    return ssisexpr.compile(source, COLUMNS, {"User::Limit": 10}).to_sql(dialect, **options)


@pytest.mark.parametrize(
    ("source", "dialect", "sql"),
    [
        ("n - (m - 1) * -2", "duckdb", '"n" - ("m" - 1) * (-2)'),
        ("n / m", "duckdb", '"n" // "m"'),
        ("n / m", "spark", "CAST(`n` DIV `m` AS INT)"),
        ("n > @Limit + 1", "postgres", '"n" > 11'),
        ("n > 1", "tsql", "CAST(CASE WHEN [n] > 1 THEN 1 WHEN [n] <= 1 THEN 0 END AS BIT)"),
        ('ISNULL(s) ? "?" : s', "postgres", "COALESCE(\"s\", '?')"),
        (
            "!ISNULL(n) && n > 0 ? 1 : 0",
            "spark",
            "CASE WHEN `n` IS NOT NULL AND `n` > 0 THEN 1 ELSE 0 END",
        ),
        (
            "n == 1 ? 5 : n == 2 ? 6 : 7",
            "spark",
            "CASE WHEN `n` IS NULL THEN NULL WHEN `n` = 1 THEN 5 WHEN `n` = 2 THEN 6 ELSE 7 END",
        ),
        ("@Limit > 5 ? n : m", "duckdb", '"n"'),
        ("YEAR(d) * 100 + MONTH(d)", "duckdb", 'YEAR("d") * 100 + MONTH("d")'),
        ("(DT_STR,5,1252)TRIM(s)", "postgres", 'TRIM("s")'),
    ],
)
def test_the_plain_form_is_plain(source, dialect, sql):
    assert to_sql(source, dialect) == sql
    assert to_sql(source, dialect).assumptions == []


@pytest.mark.parametrize(
    ("source", "assumption"),
    [
        ("LEN(s)", Assumption.UNITS),
        ("ISNULL(t)", Assumption.DIGITS),
        ("(DT_I4)s", Assumption.NUMBER_TEXT),
        ("(DT_DBDATE)s", Assumption.DATE_TEXT),
    ],
)
def test_it_says_what_it_assumes(source, assumption):
    assert pickle.loads(pickle.dumps(to_sql(source))).assumptions == [assumption]


@pytest.mark.parametrize(
    ("source", "dialect", "part"),
    [
        ('n > 0 && s < "m"', "duckdb", 's < "m"'),
        ("1 + ROUND(f, 2)", "postgres", "ROUND(f, 2)"),
        ("big * big", "duckdb", "big * big"),
        ("ISNULL(t)", "spark", "t"),
        ("EXP(f)", "spark", "EXP(f)"),
        ('TOKEN(s, ",", 1)', "tsql", 'TOKEN(s, ",", 1)'),
        ("s + S", "duckdb", "S"),
        ('LEN(s + "\U0001d400")', "duckdb", '"\U0001d400"'),
        ('t > (DT_DBTIME2,7)"1:00:00.0000001"', "duckdb", '(DT_DBTIME2,7)"1:00:00.0000001"'),
    ],
)
def test_a_refusal_marks_the_part(source, dialect, part):
    with pytest.raises(ssisexpr.UnsupportedError, match="has no exact form") as refusal:
        to_sql(source, dialect)
    _, shown, carets = str(refusal.value).splitlines()
    assert shown[carets.index("^") : len(carets)] == part


def test_tsql_nests_only_ten_cases():
    def nested(levels):
        return "ISNULL(n) ? (" * levels + "1" + ") : 0" * levels

    assert to_sql(nested(10), "tsql").count("CASE") == 10
    with pytest.raises(ssisexpr.UnsupportedError, match="10 levels of CASE"):
        to_sql(nested(11), "tsql")


def test_long_chains_translate_or_meet_a_limit():
    dialect = "postgres"
    assert len(to_sql(" || ".join(f"n == {k}" for k in range(5000)), dialect)) < 200_000
    assert len(to_sql("".join(f"n == {k} ? {k} : " for k in range(500)) + "0", dialect)) < 200_000
    with pytest.raises(ssisexpr.LimitError, match="nest more than 200"):
        to_sql(" + ".join(["n"] * 5000), dialect)
    with pytest.raises(ssisexpr.LimitError, match="longer than"):
        to_sql("LEFT(s, LEN(" * 20 + "s" + ") - 1)" * 20, dialect, guarded=True)


def test_parameters_in_each_dialect():
    markers = [to_sql("n > @Limit", each, parameters=True).parameters for each in DIALECTS]
    assert [each["User::Limit"] for each in markers] == ["$Limit", "$1", ":Limit", "@Limit"]
    with pytest.raises(ssisexpr.UnsupportedError, match="determines a type"):
        to_sql("(DT_WSTR,@Limit)s", parameters=True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_has_a_form(name):
    """Those that lack one of their own are written with another's."""
    assert FUNCTIONS[name].sql or name in ("ISNULL", "YEAR", "MONTH", "DAY")


def test_an_unknown_dialect():
    with pytest.raises(ssisexpr.UsageError, match="duckdb, postgres, spark, tsql"):
        to_sql("n", "oracle")
