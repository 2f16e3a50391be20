"""A schedule as the lists that the machine builds its program from."""

import sys
from collections.abc import Callable
from typing import NamedTuple

from .. import limits
from .._native import machine
from ..checker.tree import Node
from ..dtypes import SsisType
from ..dtypes.locales import EN_US, Locale
from ..errors import RefusalError, show
from .circuit import Circuit
from .kernels import machine_type
from .registers import allocate
from .steps import Schedule


class Code(NamedTuple):
    native: machine.Program
    columns: list[tuple[str, SsisType]]  # in the machine's order
    parameters: list[tuple[int, Node]]  # the constants that each call computes, by number
    nodes: list[Node]  # where each step's fault is reported
    marks: dict[Node, tuple[int, int, int]]  # a traced node's step, register and type


def assemble(
    plan: Schedule,
    locale: Locale | None,
    clock: Callable[[], tuple[int, int]] | None,
    value_limit: int | None = None,
    circuit: Circuit | None = None,
) -> Code:
    real = allocate(plan)
    numbers: dict[SsisType, int] = {}

    def number(of: SsisType) -> int:
        return numbers.setdefault(of, len(numbers))

    steps = [
        (
            step.kernel,
            real[step.out[0]],
            number(step.out[1]),
            [real[register] for register, _ in step.args],
            number(step.args[0][1]) if step.args else 0,
            number(step.args[1][1]) if len(step.args) > 1 else 0,
            step.option,
            step.target,
            step.guard,
        )
        for step in plan.steps
    ]
    constants = [
        (real[register], number(of), None if type(value) is Node else value)
        for (register, of), value in plan.constants
    ]
    parameters = [(k, tree) for k, (_, tree) in enumerate(plan.constants) if type(tree) is Node]
    results = [(real[register], number(of), *edges) for (register, of), edges in plan.results]
    marks = {
        node: (step, real[register], number(of))
        for node, (step, (register, of)) in plan.marks.items()
    }
    locale = locale or EN_US
    try:
        native = machine.Program(
            types=[machine_type(of) for of in numbers],
            constants=constants,
            steps=steps,
            keys=tuple([sys.intern(name) for name, _, _ in plan.columns]),
            needs=[need for _, _, need in plan.columns],
            results=results,
            register_count=max(real.values()) + 1,
            branch_depth=plan.branch_depth,
            locale=(
                *(locale.date_pattern, locale.time_pattern, locale.am, locale.pm),
                *(locale.decimal, locale.group, locale.currency),
            ),
            clock=clock,
            limits=(value_limit or limits.MAX_VALUE_BYTES, value_limit or limits.MAX_ROW_BYTES),
            circuit=circuit,
        )
    except machine.Misfit as misfit:
        message = f"{show(misfit.args[0])} is not a value of its type"
        raise RefusalError(message, code="misfit") from None
    columns = [(name, of) for name, of, _ in plan.columns]
    return Code(native, columns, parameters, [step.node for step in plan.steps], marks)
