"""One row at a time: a dict goes in and a Python value comes out."""

import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ..harness import OURS, Result, Settings, Target, multiple, scaled, suite
from ..processes import peak_megabytes
from ..workloads import WORKLOADS, prepared

_CALLS = """
import ssisexpr, sys
from datetime import date
from decimal import Decimal
expression = ssisexpr.compile(
    'UPPER(Name) + (DT_WSTR,20)(Price / Qty) + (DT_WSTR,10)Day',
    {"Name": "DT_WSTR,50", "Price": "DT_NUMERIC,10,2", "Qty": "DT_I4", "Day": "DT_DBDATE"},
)
for k in range(int(sys.argv[1])):
    row = {"Name": f"Zoë {k}", "Price": Decimal(k % 999), "Qty": k % 50, "Day": date(2024, 1, 2)}
    try:
        expression(row)
    except ssisexpr.EvaluationError:
        pass
"""
_COMPILES = """
import ssisexpr, sys
for k in range(int(sys.argv[1])):
    try:
        ssisexpr.compile(f'LEFT(Name, {k}) + "{k}"', {"Name" if k % 50 else "Other": "DT_WSTR"})
    except ssisexpr.CompileError:
        pass
"""


def _each(function: Callable[[dict[str, Any]], Any], rows: list[dict[str, Any]]) -> list[Any]:
    return [function(row) for row in rows]


@suite("ns/call", Target("mean ratio", "at least", 1.6), Target("every ratio", "at least", 0.6))
def rows(settings: Settings) -> Iterator[Result]:
    """One row a call, beside a hand-written lambda that makes none of SSIS's checks"""
    count = min(settings.rows, 20_000)
    brief_rounds = replace(settings, rounds=4 * settings.rounds)
    for name, expression, table in prepared(settings, count):
        # Interned, as the keys of a dict written in Python source are.
        dicts = [{sys.intern(key): row[key] for key in row} for row in table.to_pylist()]
        contestants = {
            OURS: partial(_each, expression, dicts),
            "lambda": partial(_each, WORKLOADS[name].by_hand, dicts),
        }
        yield Result(name, scaled(brief_rounds.race(contestants, operator.eq), 1e9 / count))


@suite("MB", Target("every ratio", "at most", 1.1), ratio=multiple)
def long_run(settings: Settings) -> Iterator[Result]:
    """Peak memory of a process that calls or compiles again and again, with some failures"""
    jobs = {"calls": (_CALLS, 5 * settings.rows), "compiles": (_COMPILES, settings.rows // 20)}
    for name, (script, count) in settings.chosen(jobs):
        figures = {
            "all": peak_megabytes("-c", script, str(count)),
            "a tenth": peak_megabytes("-c", script, str(count // 10)),
        }
        yield Result(name, figures, {"count": count})
