"""Conditions on NULLs and Booleans alone give the same over whole bitmaps as block by block."""

import random

import numpy as np
import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr import engine
from ssisexpr.engine.circuit import circuit_of

ROWS = 3 * 8192 + 77
TYPES = dict.fromkeys("pqr", "DT_BOOL") | {"s": "DT_STR,9,1252", "n": "DT_I4", "full": "DT_R8"}
ATOMS = [*"pqr", "ISNULL(s)", "ISNULL(n)", "ISNULL(full)", "ISNULL(p)", "TRUE", "NULL(DT_BOOL)"]
FORMS = ["!{}", "({} && {})", "({} || {})", "({} == {})", "({} ? {} : {})", "REPLACENULL({}, {})"]


def condition(rng, depth=3):
    if not depth:
        return rng.choice(ATOMS)
    return rng.choice(FORMS).format(*(condition(rng, rng.randrange(depth)) for _ in range(3)))


def circuit(source, types=TYPES):
    def compile_row(tree):
        return engine.RowProgram(engine.Program(tree, engine.Settings()))

    return circuit_of(ssisexpr.compile(source, types).checked.tree, compile_row)


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(1)

    def column(values):
        return pa.array(values, mask=rng.random(ROWS) < 0.3)

    table = pa.table(
        {name: column(rng.random(ROWS) < 0.5) for name in "pqr"}
        | {"s": column(np.full(ROWS, "a")), "n": column(np.arange(ROWS)), "full": np.ones(ROWS)}
    )
    in_chunks = pa.concat_tables([table[:9000], table[9000:9003], table[9008:]])
    other_layouts = table.set_column(3, "s", table["s"].dictionary_encode())
    return [
        table,
        table[8:],
        table[3:],
        in_chunks,
        other_layouts.set_column(0, "p", pa.nulls(ROWS)),
    ]


@pytest.mark.parametrize("seed", range(60))
def test_a_circuit_agrees_with_the_kernels(tables, seed):
    source = condition(random.Random(seed))
    assert circuit(source) is not None
    quick, plain = (ssisexpr.compile(source, TYPES, optimise=each) for each in (True, False))
    for table in tables:
        wanted = plain.evaluate(table)
        for threads in (1, 2):
            result = quick.evaluate(table, threads)
            result.validate(full=True)
            assert result.equals(wanted), source


@pytest.mark.parametrize(
    "source", ["n > 0", "ISNULL(s) ? 1 : 0", "p && 1 / (ISNULL(n) ? 0 : 1) == 1", 's == "a" && p']
)
def test_other_expressions_have_none(source):
    assert circuit(source) is None


def test_ten_null_tests_have_one_and_eleven_do_not():
    types = {f"c{k}": "DT_I4" for k in range(11)}
    tests = [f"ISNULL({name})" for name in types]
    assert len(circuit(" || ".join(tests[:10]), types).gates) == 10
    assert circuit(" || ".join(tests), types) is None
