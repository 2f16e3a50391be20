"""Which columns of a data flow cannot be NULL where a condition reads them."""

from collections.abc import Collection

from ...checker.nullness import null_causes, outcomes_if_null
from ...packages.dataflow.components.base.description import Formula, Origin
from ...packages.dataflow.plan import PlanNode
from ...packages.dtsx.flow_model import Column, FlowObject, Port
from ...packages.dtsx.model import Task
from ..outline import Outline


class NeverNull:
    """`before` has those that reach the condition of each output of a split."""

    def __init__(self, outline: Outline, task: Task) -> None:
        assert task.flow
        self.before: dict[FlowObject, set[Column]] = {}
        self._flow = task.flow
        self._carried: dict[Port, set[Column]] = {}
        for node in outline.nodes(task).values():
            self._add(node)

    def _add(self, node: PlanNode) -> None:
        feeders = {port.id: self._flow.feeder(port.id) for port in node.inputs}
        inputs = {id: self._carried.get(fed[1], set()) for id, fed in feeders.items() if fed}
        arriving = {column for columns in inputs.values() for column in columns}
        if len(inputs) > 1:  # a column may come by several
            for port in node.inputs:
                arriving -= set(self._flow.arriving(port).values()) - inputs[port.id]
        origins = node.description.origins
        made = {c for c, origin in origins.items() if _is_never_null(node, c, origin, arriving)}
        for output in node.component.outputs:
            passed = inputs.get(output.synchronous_with, set()) if node.kind else set()
            if output.is_error:
                self._carried[output] = passed | {each for each in output.columns if each.special}
            else:
                self._carried[output] = passed - origins.keys() | made
        cases = [each for each in node.description.formulas if isinstance(each.part, Port)]
        for case in cases:
            assert isinstance(case.part, Port)
            self.before[case.part] = arriving
            self._carried[case.part] = arriving | _ruled_out(case, arriving, {True})
            goes_on = {False, None} if case.part.on_error == "ignore" else {False}
            arriving = arriving | _ruled_out(case, arriving, goes_on)
        if cases:
            self._carried |= dict.fromkeys(node.description.catches, arriving)


def _nullable(formula: Formula, never_null: Collection[Column]) -> list[str]:
    return [name for name, column in formula.columns.items() if column not in never_null]


def _ruled_out(case: Formula, never_null: set[Column], outcomes: Collection[object]) -> set[Column]:
    """The columns that cannot be NULL where a condition has one of some outcomes."""
    if case.compiled is None:
        return set()
    found = outcomes_if_null(case.compiled.checked.tree, _nullable(case, never_null))
    return {case.columns[name] for name, possible in found.items() if possible.isdisjoint(outcomes)}


def _is_never_null(node: PlanNode, column: Column, origin: Origin, arriving: set[Column]) -> bool:
    listed = (used for port in node.inputs for used in port.columns)
    part = next((used for used in listed if used.lineage == column.lineage), column)
    if part.on_error == "ignore" or not origin.is_known:
        return False
    if origin.nulls != "as read":
        return origin.nulls == "never"
    for formula in (each for each in node.description.formulas if each.part is part):
        tree = formula.compiled and formula.compiled.checked.tree
        return bool(tree and null_causes(tree, _nullable(formula, arriving)) is None)
    if origin.outside is None:
        return arriving.issuperset(origin.columns)
    sources = (read.dataset for read in node.description.reads if read.role == "source")
    if not (query := next((each.shown_query for each in sources), "")):
        return False
    from .sql_nulls import never_null_in

    return origin.outside.casefold() in never_null_in(query)
