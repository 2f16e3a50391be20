"""The machine's own value for every node, on one row."""

import datetime as dt
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..checker.tree import Node
from ..dtypes.locales import Locale
from ..faults import Fault
from .failures import fault_of
from .program import Program, Settings
from .rows import RowProgram


class NodeOutcome(NamedTuple):
    value: Any
    fault: Fault | None


def trace(
    tree: Node,
    row: Mapping[str, Any] | None,
    locale: Locale | None,
    now: dt.datetime | None,
    exact: bool = False,
) -> dict[Node, NodeOutcome]:
    """Each node that ran. One that was skipped, or that an error came before, is absent."""
    program = Program(tree, Settings(locale, now), share=False, traced=True, exact=exact)
    outcomes, values = RowProgram(program)._trace(row, list(program.code.marks.values()))
    steps = {
        node: NodeOutcome(value, None)
        for (node, (step, _, _)), value in zip(program.code.marks.items(), values, strict=True)
        if outcomes[step]
    }
    for node, outcome in zip(program.code.nodes, outcomes, strict=False):
        if outcome > 1:
            steps[node] = NodeOutcome(
                steps[node].value if node in steps else None, fault_of(outcome - 1)
            )
    return steps
