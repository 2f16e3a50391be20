"""Runs a program over columns, on one thread or several."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from .._native import machine
from ..dtypes.types import SsisType, T
from ..errors import UsageError
from .arrays import ArrayBuilder, Layout, layout_of
from .failures import limit_error
from .joint import JointProgram
from .outcome import Outcome
from .program import Program
from .tables import Inputs, corrupt, machine_column
from .thread_pool import ThreadPool, shares

_LEAST_BLOCKS_A_THREAD = 8
_NANOSECONDS, _SEVEN_DIGITS = pa.timestamp("ns"), SsisType(T.DBTIMESTAMP2, scale=7)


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
    if program.for_columns is None:
        program.for_columns = JointProgram([program])
    whole, layout = program.for_columns, _result_layout(program, inputs)
    while True:
        try:
            wanted = [(program, layout, keep_truncated)]
            return _evaluate(whole, wanted, inputs, pace, stop_at_failure)[0]
        except machine.ParameterFailed:  # which must fail only the rows that reach it
            whole = JointProgram([program], hoists=False)
        except machine.OutputFull:
            layout = layout.enlarged()
        except machine.TooLarge as problem:
            raise limit_error(problem.args[0]) from None


def run_jointly(
    joint: JointProgram, inputs: Inputs, pace: Pace, keep_truncated: Sequence[bool]
) -> list[Outcome]:
    """The outcome of each part, as `run` gives it."""
    wanted = [
        (part, _result_layout(part, inputs), keep)
        for part, keep in zip(joint.parts, keep_truncated, strict=True)
    ]
    try:
        return _evaluate(joint, wanted, inputs, pace, stop_at_failure=False)
    except (machine.TooLarge, machine.OutputFull, machine.ParameterFailed):  # of one part alone
        return [run(part, inputs, pace, keep_truncated=keep) for part, _, keep in wanted]


def _result_layout(program: Program, inputs: Inputs) -> Layout:
    # A DT_DBTIMESTAMP keeps whatever digits its column had.
    has_seven_digits = (
        program.exact
        and program.type.id is T.DBTIMESTAMP
        and any(getattr(inputs.columns[n], "type", None) == _NANOSECONDS for n in program.inputs)
    )
    return layout_of(_SEVEN_DIGITS if has_seven_digits else program.type, program.exact)


def _evaluate(
    whole: JointProgram,
    results: list[tuple[Program, Layout, bool]],
    inputs: Inputs,
    pace: Pace,
    stop_at_failure: bool,
) -> list[Outcome]:
    """Each of `results` has a part of `whole`, and whether its truncated rows keep their values."""
    (threads, block_rows), (rows, table, steady), code = pace, inputs, whole.code
    if threads is None:
        threads = os.cpu_count() or 1
    for name, count in (("threads", threads), ("block_size", block_rows)):
        if not isinstance(count, int) or count < 1:
            raise UsageError(f"{name} must be a whole number from 1 up", code="bad-option")
    block_rows = min(block_rows, machine.MOST_BLOCK_ROWS)
    clock = whole.settings.clock() if whole.reads_clock else (0, 0)
    native = code.native
    if whole.parameters:
        native = native.with_parameters(whole.parameters, clock)
    columns = [machine_column(name, table[name], of, name in steady) for name, of in code.columns]
    parts = shares(rows, threads, block_rows * _LEAST_BLOCKS_A_THREAD)
    arrays = [ArrayBuilder(k, layout, parts, keep) for k, (_, layout, keep) in enumerate(results)]
    tasks = [
        machine.Task(
            native,
            columns,
            [array.sinks[share] for array in arrays],
            first,
            end,
            block_rows,
            stop_at_failure,
            clock,
        )
        for share, (first, end) in enumerate(parts)
    ]
    outcomes = []
    with ThreadPool(tasks) as pool:
        try:
            pool.run(lambda share: tasks[share].run())
        except machine.Corrupt as problem:
            cause = f"an offset or index is out of bounds, at or soon after row {problem.args[0]}"
            raise corrupt("a column", cause) from None
        for number, (program, layout, _) in enumerate(results):
            failures = b"".join([task.failures(number) for task in tasks])
            if failures and stop_at_failure:
                values = pa.nulls(0, layout.type)
            else:
                values = arrays[number].finish(pool, columns)
            outcomes.append(Outcome(program, code.nodes, table, values, failures))
    return outcomes
