"""The machine's own value for every node, on one row."""

import datetime as dt
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..checker.tree import Node
from ..dtypes.locales import Locale
from ..faults import Fault
from .failures import fault_of
from .program import Program, RowProgram, Settings


class Step(NamedTuple):
    value: Any
    fault: Fault | None


def trace(
    tree: Node,
    row: Mapping[str, Any] | None,
    locale: Locale | None,
    now: dt.datetime | None,
    exact: bool = False,
) -> dict[Node, Step]:
    """Each node that ran. One that was skipped, or that an error came before, is absent."""
    program = Program(tree, Settings(locale, now), share=False, traced=True, exact=exact)
    outcomes, values = RowProgram(program)._trace(row, list(program.marks.values()))
    steps = {
        node: Step(value, None)
        for (node, (step, _, _)), value in zip(program.marks.items(), values, strict=True)
        if outcomes[step]
    }
    for node, outcome in zip(program.nodes, outcomes, strict=False):
        if outcome > 1:
            steps[node] = Step(steps[node].value if node in steps else None, fault_of(outcome - 1))
    return steps
