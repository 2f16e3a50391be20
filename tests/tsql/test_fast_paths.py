"""Each quick way gives what the plain way gives."""

import random
import re
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

import pyarrow as pa
import pytest

from ssisexpr import Database, Error, SqlError
from ssisexpr.tsql import SqlType
from ssisexpr.tsql.functions import collation, numbers, patterns
from ssisexpr.tsql.types import DEFAULT_COLLATION

from .rows import rows_of


def texts(pieces, count, most=5):
    rng = random.Random(1)
    return ["".join(rng.choices(pieces, k=rng.randint(0, most))) for _ in range(count)]


@pytest.mark.parametrize("kind", ["varchar", "nvarchar"])
@pytest.mark.parametrize("name", [DEFAULT_COLLATION, "Latin1_General_CS_AS", "Latin1_General_BIN2"])
def test_text_is_compared_in_sql_as_in_python(db, kind, name):
    words = texts("aAbB1  -'_éÉß\t", 300, 3)
    rules = collation.rules(name, kind == "nvarchar")
    db.execute(f"CREATE TABLE T (Id int IDENTITY, w {kind}(9) COLLATE {name})")
    db.load("T", {"w": words})
    ordered = db.query("SELECT w FROM T ORDER BY w, Id")["w"].to_pylist()
    assert ordered == sorted(words, key=rules.order_key)
    distinct = {rules.fold(word).rstrip(" ") for word in words}
    assert len(distinct) == len(set(map(rules.order_key, words)))
    assert db.query("SELECT DISTINCT w FROM T").num_rows == len(distinct)
    wanted = texts(["a", "B", " ", "%", "%", "_", "[a-b]", "[^1-]", "["], 12, 3)
    tests = ", ".join(f"IIF(w LIKE '{pattern}', 1, 0)" for pattern in wanted)
    assert rows_of(db.query(f"SELECT {tests} FROM T ORDER BY Id")) == [
        tuple(patterns.read_pattern(p, "", rules).position(word) > 0 for p in wanted)
        for word in words
    ]


@pytest.mark.parametrize("target", ["tinyint", "int", "decimal(3,1)", "smallmoney", "float"])
def test_numbers_are_read_in_sql_as_in_python(db, target):
    written = texts([*"0199925", "99", "-", ".", " ", "e", ","], 400)
    db.load("T", {"w": written})
    expected = [numbers.read_number.body(text, target, True) for text in written]
    read = float if target == "float" else Decimal
    found = db.query(f"SELECT TRY_CAST(w AS {target}) n FROM T")["n"].to_pylist()
    assert found == [text and read(text) for text in expected]


@pytest.mark.parametrize("target", ["date", "datetime", "datetime2(0)"])
def test_dates_are_read_in_sql_as_in_python(db, target):
    days = ["2023-02-28", "2023-02-29", "1800-12-31", "9999-13-01"]
    written = [
        day + time for day in days for time in ["", " 23:59:59", "T00:00:00.000", " 24:00:00"]
    ]
    db.load("T", {"w": written})
    quick = db.query(f"SELECT TRY_CAST(w AS {target}) FROM T")
    assert quick == db.query(f"SELECT TRY_CAST(' ' + w AS {target}) FROM T")
    assert 0 < quick[0].null_count < len(written)


def test_decimal_arithmetic_is_exact(db):
    rng = random.Random(2)
    for _ in range(150):
        precisions = [rng.choice([1, 5, 18, 19, 28, 38]) for _ in range(2)]
        of = [SqlType.parse(f"decimal({p},{rng.randint(0, p)})") for p in precisions]
        digits = [rng.randint(1, 10 ** rng.randint(1, t.precision) - 1) for t in of]
        a, b = (
            Decimal(f"{rng.choice('+-')}{n}e-{t.scale}") for n, t in zip(digits, of, strict=True)
        )
        sign = rng.choice("+-*/%")
        sql = f"SELECT CAST('{a:f}' AS {of[0]}) {sign} CAST('{b:f}' AS {of[1]})"
        result = db.session().describe(sql)[0].type
        name = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "remainder"}[sign]
        rounding = ROUND_DOWN if sign == "/" else ROUND_HALF_UP
        exact = numbers.rounded(getattr(numbers.WIDE, name)(a, b), result.scale, rounding)
        if exact.copy_abs() < 10 ** (result.precision - result.scale):
            assert rows_of(db.query(sql)) == [(exact,)], sql
        else:
            with pytest.raises(SqlError, match="overflow"):
                db.query(sql)


TABLE = "CREATE TABLE T (Id int IDENTITY, k varchar(4) UNIQUE, n decimal(4, 1), d datetime)"


def outcome(run):
    """The error, if any, and the table's rows."""
    with Database() as db:
        db.execute(TABLE)
        try:
            problem = run(db)
        except Error as error:
            problem = re.sub(r"^line \d+", "", str(error))
        return problem, rows_of(db.query("SELECT * FROM T ORDER BY Id"))


@pytest.mark.parametrize(
    "odd",
    [
        "(-1.25, '7', CAST(N'2020-01-02T03:04:05.678' AS DateTime))",
        "(1.5, 2, 0), (2.25, 3.75, 1)",
        "('a', 1, NULL), (2, 1, NULL)",
        "('K3 ', 1, NULL)",
        "('too long', 1, NULL)",
        "('日本', 1, NULL)",
        "(0x41, $1.25, CONVERT(date, '02/01/2020', 103))",
    ],
)
def test_a_run_of_inserts_is_as_one_at_a_time(odd):
    rows = [f"(N'k{n}', {n / 4}, '2020-01-{n + 1:02}')" for n in range(20)]
    statements = [f"INSERT T VALUES {row}" for row in [*rows[:11], odd, *rows[11:]]]

    def one_at_a_time(db):
        for statement in statements:
            db.execute(statement)

    assert outcome(lambda db: db.execute("\nGO\n".join(statements))) == outcome(one_at_a_time)


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE T SET n = ISNULL(n, 0) * 3 + ? WHERE k = ?",
        "UPDATE T SET d = ? WHERE k = ? AND d IS NULL",
        "UPDATE T SET k = ? WHERE k = ?",
        "DELETE T WHERE Id < ? AND k = ?",
        "INSERT T (n, k) VALUES (?, ? + 'x')",
    ],
)
def test_many_rows_at_once_are_as_one_at_a_time(sql):
    keys = ["a", "B", "A ", "c", None, "a", "b", "a"]
    rows = pa.table({"n": [1, 2, 300, 4, 5, 6, 2, 90], "k": keys})
    start = "INSERT T (k) VALUES ('a'), ('b'), ('c')"

    def at_once(db):
        db.execute(start)
        return [each.row for each in db.session().run_many(sql, rows, skip_refused=True).refused]

    def one_at_a_time(db):
        db.execute(start)
        refused = []
        for at, row in enumerate(rows_of(rows)):
            try:
                db.execute(sql, row)
            except SqlError:
                refused.append(at)
        return refused

    assert outcome(at_once) == outcome(one_at_a_time)


def test_many_rows_give_their_outputs_and_stop_at_a_fault(db):
    db.execute("CREATE PROC Half @n int, @half int OUT AS SET @half = 10 / @n")
    rows = pa.table({"n": [1, 0, 5], "half": pa.nulls(3)})
    run = db.session().run_many
    assert run("EXEC Half ?, ? OUT", rows, outputs=[1], skip_refused=True).outputs == {
        1: [10, None, 2]
    }
    with pytest.raises(SqlError) as raised:
        run("EXEC Half ?, ? OUT", rows)
    assert raised.value.row == 1
