"""When any one C allocation fails, the call raises MemoryError, leaks nothing, and works again."""

from decimal import Decimal

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr._native import machine
from tests.memory_safety import fail_each_allocation

from .layouts import TEXT_LAYOUTS, unchecked_text

LONG_NEEDLE = "a needle that is too long for the vector search"
SOURCE = f"""
    FINDSTRING(x, "{LONG_NEEDLE}", 1) > 0 ? REPLICATE(UPPER(x), 40)
    : REPLACE(x, "a", REPLICATE("b", 2000 + 1)) + (DT_WSTR,30)(1.5 / n) + @v
"""
COLUMNS = {"x": "DT_WSTR", "n": "DT_NUMERIC,9,2"}
TEXTS = ["banana", None, f"😀 {LONG_NEEDLE}" * 30, "by zero"]
NUMBERS = [Decimal(3), None, Decimal(1), Decimal(0)]


def compiled(**options):
    return ssisexpr.compile(SOURCE, COLUMNS, {"v": "é" * 2000}, **options)


def contents(outcome):
    return outcome.values, outcome.errors


@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize("row", range(3))
def test_compiling_and_the_first_row(optimise, row):
    def call():
        return compiled(optimise=optimise)({"x": TEXTS[row], "n": NUMBERS[row]})

    assert fail_each_allocation(machine, call) > 3


def test_a_later_row():
    expression = compiled()
    row = {"x": "é" * 200_000 + LONG_NEEDLE, "n": 1}
    assert fail_each_allocation(machine, lambda: expression(row)) > 0


@pytest.mark.parametrize("layout", [*TEXT_LAYOUTS, "list"])
def test_columns(layout):
    expression = compiled()
    texts = TEXTS if layout == "list" else unchecked_text(TEXTS, TEXT_LAYOUTS[layout])
    table = {"x": texts, "n": NUMBERS}
    assert fail_each_allocation(machine, lambda: contents(expression.try_evaluate(table))) > 5


def test_columns_on_two_threads():
    expression = ssisexpr.compile("UPPER(x) + (DT_WSTR,9)(1 / n)", {"x": "DT_WSTR", "n": "DT_I4"})
    table = pa.table({"x": ["a", "é"] * 32, "n": [1, 0] * 32})

    def call():
        return contents(expression.try_evaluate(table, threads=2, block_size=2))

    assert fail_each_allocation(machine, call) > 10


def test_columns_with_a_running_clock():
    source = 'x + LEFT((DT_WSTR,40)GETDATE() + REPLICATE("é", 3000), 2)'

    def call():
        return contents(ssisexpr.compile(source, COLUMNS).try_evaluate({"x": TEXTS}))

    assert fail_each_allocation(machine, call) > 10


def test_explain():
    expression = compiled()
    assert fail_each_allocation(machine, lambda: str(expression.explain({"x": "a", "n": 2}))) > 3


def test_the_result_cannot_grow(monkeypatch):
    def refuse(*arguments):
        raise MemoryError

    expression = ssisexpr.compile("UPPER(x)", {"x": "DT_WSTR"})
    with monkeypatch.context() as patch:
        patch.setattr("ssisexpr.engine.arrays._Data.grow", refuse)
        with pytest.raises(MemoryError):
            expression.evaluate({"x": ["a"]})
    assert expression.evaluate({"x": ["a"]}).to_pylist() == ["A"]
