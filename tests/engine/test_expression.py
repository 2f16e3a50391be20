"""The compiled object: its errors, variables, pickling and long chains."""

import collections
import datetime as dt
import pickle
from decimal import Decimal

import pytest

import ssisexpr


def test_the_first_failed_row_is_named_with_its_values_and_cause():
    expression = ssisexpr.compile(
        "s + (DT_WSTR,1)(n / d)", {"s": "DT_WSTR", "n": "DT_I4", "d": "DT_I4"}
    )
    table = {"s": ["a"] * 4, "n": [1, 1, 50, 1], "d": [1, 0, 1, 0]}
    with pytest.raises(ssisexpr.EvaluationError) as raised:
        expression.evaluate(table)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.row, error.values, error.ssis_code) == (1, {"n": 1, "d": 0}, 0xC004707B)
    assert expression.source[slice(*error.span)] == "n / d"
    assert "in row 1, where n is 1, d is 0" in str(error)

    outcome = expression.try_evaluate(table)
    assert outcome.values.to_pylist() == ["a1", None, None, None]
    assert outcome.errors["Truncation"].to_pylist() == [False, True, False]
    assert outcome.errors["ErrorCode"][0].as_py() == 0xC0049030 - 2**32
    assert isinstance(outcome.error(1), ssisexpr.TruncationError)
    assert expression.try_evaluate(table, keep_truncated=True).values[2].as_py() == "a5"


def test_it_cannot_be_changed():
    expression = ssisexpr.compile("1")
    with pytest.raises(AttributeError):
        expression.checked = None
    with pytest.raises(AttributeError):
        del expression.checked


def test_pickling_keeps_everything_that_a_value_depends_on():
    expression = ssisexpr.compile(
        "(DT_WSTR,9)(x * @Rate) + (DT_WSTR,4)YEAR(GETDATE())",
        {"x": "DT_R8"},
        {"User::Rate": 0.5},
        locale="de-DE",
        now=dt.datetime(2001, 1, 1),
    )
    assert pickle.loads(pickle.dumps(expression))({"x": 3.0}) == "1,52001"


def test_bind_types_afresh_and_keeps_a_declared_type():
    given = {"User::Name": "Al", "User::Small": ssisexpr.Variable(3, "DT_I2")}
    assert (
        str(ssisexpr.compile("@Name", variables=given).bind({"Name": "Gary"}).type) == "DT_WSTR,4"
    )
    small = ssisexpr.compile("@Small", variables=given)
    assert (str(small.bind({"User::Small": 9}).type), small()) == ("DT_I2", 3)
    with pytest.raises(ssisexpr.CompileError, match="DT_I2 cannot hold 99999"):
        small.bind({"User::Small": 99_999})
    with pytest.raises(ssisexpr.Error, match="Smal"):
        small.bind({"Smal": 1})


@pytest.mark.parametrize(
    ("value", "spelling"),
    [(dt.datetime(2024, 1, 2), "DT_DATE"), (Decimal("1.50"), "DT_DECIMAL,2"), (2**40, "DT_I8")],
)
def test_a_variable_has_the_type_that_ssis_gives_it(value, spelling):
    expression = ssisexpr.compile("@v", variables={"v": value, "unread": object()})
    assert (str(expression.type), expression()) == (spelling, value)


@pytest.mark.parametrize(
    ("source", "values"),
    [
        (" + ".join(["n"] * 20_000), [0, 140_000, 99_980_000]),
        (" || ".join(f"n == {k}" for k in range(1, 5_000)), [False, True, True]),
        ("".join(f"n == {k} ? {k} / n : " for k in range(1, 5_000)) + "-1", [-1, 1, 1]),
        ("LEN(" + " + ".join(["(DT_WSTR,9)n"] * 5_000) + ")", [5_000, 5_000, 20_000]),
        ("n == 0 ? 0 : " + "REPLACENULL(" * 900 + "7 / n" + ", 1 / n)" * 900, [0, 1, 0]),
    ],
    ids=["sum", "alternatives", "conditions", "text", "nested"],
)
def test_long_chains(source, values):
    expression, rows = ssisexpr.compile(source, {"n": "DT_I4"}), [0, 7, 4_999]
    assert [expression({"n": n}) for n in rows] == values
    assert expression.evaluate({"n": rows}).to_pylist() == values


@pytest.mark.parametrize("key", ["User::N", "@[User::N]", "@N"])
def test_a_variable_among_the_columns_is_refused(key):
    source, variables = "@N + A", {"User::N": 1}
    plus = ssisexpr.compile(source, {"A": "DT_I4"}, variables)
    for call in (
        lambda: plus({"A": 1, key: 41}),
        lambda: plus({key: 41}),
        lambda: plus(collections.OrderedDict({"A": 1, key: 41})),
        lambda: plus.explain({"A": 1, key: 41}),
        lambda: plus.evaluate({"A": [1], key: [41]}),
        lambda: ssisexpr.evaluate(source, {"A": 1, key: 41}, variables),
    ):
        with pytest.raises(ssisexpr.UsageError, match="bind"):
            call()


def test_a_declared_column_may_be_named_like_a_variable():
    with pytest.raises(ssisexpr.UsageError, match="is a variable"):
        ssisexpr.compile("@N + 1", variables={"N": 1})({"N": 41})
    plus_one = ssisexpr.compile("@N + 1", {"N": "DT_I4"}, {"N": 1})
    assert plus_one.bind({"N": 2})({"N": 41}) == 3
    assert ssisexpr.evaluate("@N + 1", {"N": 41}, {"N": 1}) == 2
