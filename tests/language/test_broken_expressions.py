"""An expression that holds a mistake gives a CompileError in every mode, and nothing worse."""

import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ssisexpr
from ssisexpr import CompileError

from .generator import draw_case

MISTAKES = ["nosuch", "@nosuch", "NOSUCH(1)", 'LEN("a", 2)', '("a" - 1)', "(DT_GUID)TRUE", "NULL"]
# These keep a type though they hold a mistake, so the checker goes on with what stands around them.
AROUND = [
    "(DT_WSTR,2)({})",
    "(DT_WSTR,9)({})",
    "(DT_STR,3,1252)({})",
    "(DT_NTEXT)({})",
    "(DT_I4)({})",
    "(DT_DATE)({})",
    '(DT_WSTR,(DT_I4)({}))"abc"',
    "NULL(DT_WSTR,LEN({}))",
    '"abc" + ({})',
    "1 / (DT_I4)({})",
    'LEFT("abc", (DT_I4)({}))',
    'REPLICATE("a", LEN({}))',
    "ROUND(1.25, (DT_I4)({}))",
    "UPPER({})",
    'ISNULL({}) ? "abc" : (DT_WSTR,30)GETDATE()',
    'REPLACENULL((DT_WSTR,5)({}), "abc")',
    'DATEADD("d", (DT_I4)({}), GETDATE())',
    "!({})",
]
MODES = st.fixed_dictionaries(
    {
        "data_flow": st.booleans(),
        "exact": st.booleans(),
        "optimise": st.booleans(),
        "result_type": st.sampled_from([None, "DT_WSTR,2", "DT_STR,2,1252", "DT_I4", "DT_BOOL"]),
        "locale": st.sampled_from(["en-US", "de-DE", "xx-XX"]),
    }
)
QUICK = settings(max_examples=settings().max_examples * 10)
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|@?\[[^\]]*\]|@?[\w.]+|\S')


def test_two_casts_of_a_missing_column():
    with pytest.raises(CompileError, match="nosuch"):
        ssisexpr.compile("(DT_WSTR,2)(DT_WSTR,9)nosuch", {}, data_flow=True)


@QUICK
@given(st.sampled_from(MISTAKES), st.lists(st.sampled_from(AROUND), max_size=4), MODES)
def test_a_mistake_under_anything_is_reported(source, around, mode):
    for outer in around:
        source = outer.format(source)
    with pytest.raises(CompileError):
        ssisexpr.compile(source, {}, **mode)
    with pytest.raises(CompileError):
        ssisexpr.evaluate(f"ISNULL(blank) && {source}", {"blank": None}, locale=mode["locale"])


@QUICK
@given(st.randoms(use_true_random=True), MODES)
def test_a_damaged_expression_compiles_or_is_reported(rng, mode):
    case = draw_case(rng, rows=1)
    tokens = TOKEN.findall(case.source)
    for _ in range(rng.choice([1, 1, 2, 3])):
        damage = [rng.choice(MISTAKES), rng.choice(tokens), "", "99999999999", '"\\q"', "1e999"]
        tokens[rng.randrange(len(tokens))] = rng.choice(damage)
    source = " ".join(tokens)
    for outer in rng.sample(AROUND, rng.randrange(3)):
        source = outer.format(source)
    nulls = frozenset(name for name in case.columns if rng.random() < 0.2)
    try:
        compiled = ssisexpr.compile(source, case.columns, case.variables, **mode, _nulls=nulls)
    except CompileError as error:
        assert all(0 <= d.span.start <= d.span.end <= len(source) for d in error.diagnostics)  # noqa: PT017
        assert error.render()  # noqa: PT017
    else:
        assert all(found.severity == "warning" for found in compiled.warnings)
        with suppress(ssisexpr.Error):
            compiled.explain(case.rows[0])
