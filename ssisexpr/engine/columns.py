"""Runs a program over columns, on one thread or several."""

import datetime as dt
import os
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from .._native import machine
from ..dtypes.arrow import exact_arrow, to_arrow
from ..dtypes.types import SsisType, T
from ..errors import UsageError
from .arrays import LARGE, ArrayBuilder
from .failures import limit_error
from .optimiser import optimise
from .outcome import Outcome
from .program import JointProgram, Program
from .tables import Inputs, corrupt, machine_column
from .thread_pool import ThreadPool, shares

_LEAST_BLOCKS_A_THREAD = 8
_ROWS_WORTH_COMPILING_FOR = 200_000


class Pace(NamedTuple):
    threads: int | None = 1
    block_size: int = machine.MOST_BLOCK_ROWS


def run(
    program: Program,
    inputs: Inputs,
    pace: Pace,
    *,
    keep_truncated: bool = False,
    stop_at_failure: bool = False,
) -> Outcome:
    """With `stop_at_failure`, an outcome that has a failure has no other use than to report it."""
    if program.reads_clock and inputs.rows >= _ROWS_WORTH_COMPILING_FOR:
        program = _with_clock_stopped(program)
    arrow_type = _result_type(program, inputs)

    def attempt(of: pa.DataType) -> Outcome:
        wanted = [_Wanted(program, of, keep_truncated)]
        return _evaluate(program, wanted, inputs, pace, stop_at_failure)[0]

    try:
        try:
            return attempt(arrow_type)
        except machine.OutputFull:
            return attempt(LARGE[arrow_type])
    except machine.TooLarge as problem:
        raise limit_error(problem.args[0]) from None


def run_jointly(
    joint: JointProgram, inputs: Inputs, pace: Pace, keep_truncated: Sequence[bool]
) -> list[Outcome]:
    """The outcome of each part, as `run` gives it."""
    wanted = [
        _Wanted(part, _result_type(part, inputs), keep)
        for part, keep in zip(joint.parts, keep_truncated, strict=True)
    ]
    try:
        return _evaluate(joint, wanted, inputs, pace, stop_at_failure=False)
    except (machine.TooLarge, machine.OutputFull):  # the limits are for each part alone
        return [run(part, inputs, pace, keep_truncated=keep) for part, _, keep in wanted]


def _with_clock_stopped(program: Program) -> Program:
    """A call reads the clock once, so what depends on it alone is a constant."""
    if program.settings.now or not program.share:
        return program
    settings = program.settings._replace(now=dt.datetime.now().astimezone())
    return Program(optimise(program.tree, settings), settings, program.source, exact=program.exact)


def _result_type(program: Program, inputs: Inputs) -> pa.DataType:
    if not program.exact:
        return to_arrow(program.type)
    # A DT_DBTIMESTAMP keeps whatever digits its column had.
    if program.type.id is T.DBTIMESTAMP and any(
        getattr(inputs.columns[name], "type", None) == pa.timestamp("ns") for name in program.inputs
    ):
        return exact_arrow(SsisType(T.DBTIMESTAMP2, scale=7))
    return exact_arrow(program.type)


class _Wanted(NamedTuple):
    program: Program
    arrow_type: pa.DataType
    keep_truncated: bool


def _evaluate(
    whole: Program | JointProgram,
    results: list[_Wanted],
    inputs: Inputs,
    pace: Pace,
    stop_at_failure: bool,
) -> list[Outcome]:
    threads = 1 if pace.threads is None else pace.threads
    for name, count in (("threads", threads), ("block_size", pace.block_size)):
        if not isinstance(count, int) or count < 1:
            raise UsageError(f"{name} must be a whole number from 1 up", code="bad-option")
    code, block_rows = whole.code, min(pace.block_size, machine.MOST_BLOCK_ROWS)
    columns = [
        machine_column(name, inputs.columns[name], of, name in inputs.steady)
        for name, of in code.columns
    ]
    edges = shares(
        inputs.rows, pace.threads or os.cpu_count() or 1, block_rows * _LEAST_BLOCKS_A_THREAD
    )
    arrays = [ArrayBuilder(k, of, edges, keep) for k, (_, of, keep) in enumerate(results)]
    clock = whole.settings.clock() if whole.reads_clock else (0, 0)
    tasks = [
        machine.Task(
            code.native,
            columns,
            [array.sinks[share] for array in arrays],
            first=first,
            end=end,
            block_rows=block_rows,
            stop_at_failure=stop_at_failure,
            clock=clock,
        )
        for share, (first, end) in enumerate(pairwise(edges))
    ]
    read = [inputs.columns[name] for name, _ in code.columns]
    outcomes = []
    with ThreadPool(tasks) as pool:
        try:
            pool.run(lambda share: tasks[share].run())
        except machine.Corrupt as problem:
            cause = f"an offset or index is out of bounds, at or soon after row {problem.args[0]}"
            raise corrupt("a column", cause) from None
        for number, (program, of, _) in enumerate(results):
            failures = b"".join([task.failures(number) for task in tasks])
            is_cut_short = failures and stop_at_failure
            values = pa.nulls(0, of) if is_cut_short else arrays[number].finish(pool, read)
            outcomes.append(Outcome(program, code.nodes, inputs.columns, values, failures))
    return outcomes
