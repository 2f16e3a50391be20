"""Expressions that run as one program give what each gives alone."""

import datetime as dt
import pickle
import random

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr import limits
from ssisexpr.expression import ExpressionGroup
from ssisexpr.frames.kinds import as_frame

TYPES = {"s": "DT_STR,6,1252", "t": "DT_WSTR,20", "n": "DT_I4", "d": "DT_DBTIMESTAMP"}
TAME = {
    "s": ["12", " 7 ", "300", "4", None],
    "t": ["Zoë", "Ada Byron", "", None],
    "n": [1, 2, 30, None],
    "d": [dt.datetime(2024, 2, 29, 9), dt.datetime(1999, 12, 31), None],
}
ODD = {
    "s": ["x", "1234567", "日", "1\0x", ""],
    "t": ["a" * 21, "😀", "a\0b"],
    "n": [0, -1, 2**31 - 1],
    "d": [dt.datetime.max, dt.datetime.min],
}
PARTS = {
    "number": ["n", "(DT_I4)s", "100 / n", "n * n", "YEAR(d)", "MONTH(d)", "LEN(TRIM(t))", "7"],
    "text": ["t", "s", "TRIM(s)", "UPPER(t)", "(DT_WSTR,3)t", "LEFT(t, n)", "t + s", '"?"'],
}
FORMS = [
    "{number}",
    "{text}",
    "{number} + {other}",
    "(DT_WSTR,2)({number}) + {text}",
    "{number} > 5 ? {other} : {number}",
    "n == 0 ? {number} : n == 1 ? {other} : {number} - 1",
    "ISNULL({number}) || {other} > 3",
    'REPLACENULL({text}, "none")',
    'n > 1 ? REVERSE({text}) + UPPER({text}) + "." : LOWER((DT_WSTR,11)({number}))',
]


def draw(rng):
    number, other = rng.choices(PARTS["number"], k=2)
    source = rng.choice(FORMS).format(number=number, other=other, text=rng.choice(PARTS["text"]))
    return ssisexpr.compile(" " * rng.randrange(3) + source, TYPES)


def summary(outcome):
    errors = [outcome.error(k) for k in range(outcome.failed)]
    causes = [(error.row, error.code, error.span, error.source) for error in errors]
    return outcome.values, outcome.errors, causes


@pytest.mark.parametrize("seed", range(12))
def test_each_result_has_its_own_values_and_faults(seed):
    rng = random.Random(seed)
    expressions = {str(k): draw(rng) for k in range(25)}
    chunks = []
    for spoilt in [None, *TYPES, None]:  # a chunk is a block of its own
        columns = {name: rng.choices(values, k=70) for name, values in TAME.items()}
        for odd in ODD.get(spoilt, ()):
            columns[spoilt][rng.randrange(70)] = odd
        chunks.append(pa.table(columns))
    table = pa.concat_tables(chunks)
    kept = set(rng.sample(sorted(expressions), 10))
    outcomes = ExpressionGroup(expressions).try_evaluate(as_frame(table), {}, 1, kept)
    for name, expression in expressions.items():
        alone = expression.try_evaluate(table, keep_truncated=name in kept)
        assert summary(outcomes[name]) == summary(alone), expression.source


def test_a_repeated_part_is_computed_once():
    def steps(*sources):
        programs = [ssisexpr.compile(source, TYPES)._program for source in sources]
        return len(ssisexpr.engine.JointProgram(programs).code.nodes)

    assert steps("UPPER(TRIM(t))", "UPPER(TRIM(t))") == steps("UPPER(TRIM(t))") + 1  # its input


def test_settings_and_column_types_may_differ():
    noon = dt.datetime(2024, 1, 1, 12, tzinfo=dt.UTC)
    tokyo = noon.astimezone(dt.timezone(dt.timedelta(hours=9)))
    expressions = {
        "us": ssisexpr.compile("(DT_R8)s", TYPES),
        "de": ssisexpr.compile("(DT_R8)s", TYPES, locale="de-DE"),
        "short": ssisexpr.compile("s", {"s": "DT_WSTR,2"}),
        "utc": ssisexpr.compile('DATEPART("hh", GETDATE())', now=noon),
        "tokyo": ssisexpr.compile('DATEPART("hh", GETDATE())', now=tokyo),
    }
    group = pickle.loads(pickle.dumps(ExpressionGroup(expressions)))
    outcomes = group.try_evaluate(as_frame({"s": ["1,5"]}), {}, 1, ())
    assert [outcome.values[0].as_py() for outcome in outcomes.values()] == [15, 1.5, None, 12, 21]


def test_the_limit_on_a_row_is_for_each_expression(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUE_BYTES", 5000)
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 5000)
    expressions = {c: ssisexpr.compile(f'LEN(REPLICATE("{c}", n))', TYPES) for c in "abcd"}
    outcomes = ExpressionGroup(expressions).try_evaluate(as_frame({"n": [3000] * 9}), {}, 1, ())
    assert [outcome.values.to_pylist() for outcome in outcomes.values()] == [[3000] * 9] * 4


def test_a_large_table_reads_the_clock_once():
    before = dt.datetime.now().replace(microsecond=0)
    source = "n > 0 ? GETDATE() : NULL(DT_DBTIMESTAMP)"
    times = ssisexpr.compile(source, TYPES).evaluate({"n": pa.repeat(1, 250_000)}).unique()
    assert len(times) == 1
    assert before <= times[0].as_py() <= dt.datetime.now()


def test_a_running_clock_is_read_at_each_call_and_compiles_nothing(monkeypatch):
    source = '(DT_WSTR,4)YEAR(GETDATE()) + "😀" + t + (DT_WSTR,9)(n + DAY(GETDATE()) * 1.5)'
    expression = ssisexpr.compile(source, TYPES)
    table = {"t": ["a", None], "n": [1, 2]}
    expression.evaluate(table)
    monkeypatch.setattr("ssisexpr.engine.assembly.machine.Program", None)
    clocks = {y: ssisexpr.engine.Settings(now=dt.datetime(y, 1, 3)).clock() for y in (2031, 2047)}
    for year, clock in clocks.items():
        monkeypatch.setattr(ssisexpr.engine.Settings, "clock", lambda _, clock=clock: clock)
        assert expression.evaluate(table).to_pylist() == [f"{year}😀a5.5", None]


def test_a_part_that_reads_the_clock_fails_only_the_rows_that_reach_it():
    expressions = {
        "failing": ssisexpr.compile("n > 0 ? (DT_I1)YEAR(GETDATE()) : 5", TYPES),
        "sound": ssisexpr.compile("n + SIGN(YEAR(GETDATE()))", TYPES),
    }
    outcomes = ExpressionGroup(expressions).try_evaluate(as_frame({"n": [0, 1]}), {}, 1, ())
    assert outcomes["failing"].values.to_pylist() == [5, None]
    assert outcomes["failing"].error(0).row == 1
    assert outcomes["sound"].values.to_pylist() == [1, 2]
