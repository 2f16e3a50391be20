"""Gives the schedule's virtual registers real ones, reusing each once its value is dead."""

from collections import defaultdict

from .._native.machine import NOWHERE
from .steps import Schedule


def allocate(plan: Schedule) -> dict[int, int]:
    """Real registers by virtual ones, numbered from 0 with no gaps.

    Jumps only go forward, so a value is dead after the last step that names it.
    """
    fixed = [register for register, _ in plan.columns.values()]
    fixed += [register for (register, _), _ in plan.constants]
    real = {register: number for number, register in enumerate(fixed)}
    kept = {*fixed, *(register for _, (register, _) in plan.marks.values())}

    last_use: dict[int, int] = {}
    for number, step in enumerate(plan.steps):
        for register, _ in (step.out, *step.args):
            last_use[register] = number
        if step.guard != NOWHERE:
            last_use[plan.steps[step.guard].out[0]] = number
    for (register, _), (_, _, end) in plan.results:
        last_use[register] = max(last_use.get(register, 0), end - 1)
    dying = defaultdict(list)
    for register, number in last_use.items():
        if register not in kept:
            dying[number].append(register)

    free: list[int] = []
    count = len(real)
    for number, step in enumerate(plan.steps):
        if step.out[0] not in real:
            real[step.out[0]] = free.pop() if free else count
            count = max(count, real[step.out[0]] + 1)
        free += [real[register] for register in dying.get(number, ())]
    return real
