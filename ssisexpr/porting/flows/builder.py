"""Walks a data flow from its sources to each destination, and builds that destination's SELECT."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from ...connectors.names import listed
from ...errors import LimitError, UnsupportedError
from ...options import VALUE, Option
from ...packages.dataflow.components.base import algebra
from ...packages.dataflow.plan import Plan, PlanNode
from ...packages.dtsx.flow_model import Column, Port
from ...packages.variables.masking import MASK
from . import joins, row_steps, set_steps
from .locations import WHERE_SETTINGS, locate
from .options import TranslationOptions
from .query import Cte, Query
from .relations import relations_of
from .row_steps import FlowStep
from .storing import store
from .text import COMMENT_LINE
from .variables import PackageVariables

_RULES: dict[type, Callable[[Query, FlowStep, Any], Cte]] = {
    algebra.Scan: row_steps.scan,
    algebra.Compute: row_steps.compute,
    algebra.ConditionalSplit: row_steps.conditional_split,
    algebra.Lookup: joins.lookup,
    algebra.MergeJoin: joins.merge_join,
    algebra.UnionAll: set_steps.union_all,
    algebra.Sort: set_steps.sort,
    algebra.Unpivot: set_steps.unpivot,
    algebra.Aggregate: set_steps.aggregate,
    algebra.Store: lambda query, step, operation: step.rows,  # a cache passes its rows on
}
# The properties of a component that change no row
_IDLE_SETTINGS = frozenset(
    {"commandtimeout", "fastloadmaxinsertcommitsize", "batchsize", "description", "maxmemoryusage"}
    | {"maxmemoryusage64", "validateexternalmetadata", "timeout"}
)


class Select(NamedTuple):
    """`sql` may hold the calls and holes of `dialects.macros`."""

    sql: str
    query: Query
    holds_secret: bool


class FlowBuilder:
    """`hide` masks the secrets of other packages, which a project hides in comments by itself."""

    def __init__(
        self,
        variables: PackageVariables,
        plan: Plan,
        options: TranslationOptions,
        hide: Callable[[str], str] = str,
    ) -> None:
        self._hide = hide
        self._variables, self.plan, self._options = variables, plan, options
        self._feeders = {
            port: (node, output)
            for node in plan.nodes
            for output in node.component.outputs
            for _, port in plan.leads_to[output]
        }
        names = [read.name for read in plan.reads]
        if len(set(map(options.dialect.name_key, names))) < len(names):
            message = f"{options.dialect.title} cannot distinguish all of the names {listed(names)}"
            raise UnsupportedError(message, code="no-sql-form")
        self.relations = relations_of(plan, variables, options)
        self.ends = [
            node
            for node in plan.nodes
            if node.description.write or not (node.component.outputs or node.description.operation)
        ]
        self.visited: set[PlanNode] = set()

    def select_for(self, end: PlanNode) -> Select | dict[PlanNode, str]:
        """The destination's query, or else each component that stops it, with the reason."""
        wanted = self._upstream(end)
        nodes = [node for node in self.plan.nodes if node in wanted]
        self.visited.update(nodes)
        query = Query(self._options, self._variables, self.plan.task, self.relations)
        used = frozenset(column.lineage for node in nodes for column in _columns_read(node))
        ordered = self._needing_order(nodes, end, used)
        made: dict[Port, Cte] = {}
        refusals = {}
        for node in nodes:
            fed = {port: self._feeders[port][1] for port in node.inputs if port in self._feeders}
            try:
                operation = self._operation(query, node, wanted[node])
                if not all(output in made for output in fed.values()):
                    continue  # what feeds it was refused
                inputs = {port: made[output] for port, output in fed.items()}
                if node is end:
                    return self._finished(query, nodes, operation, inputs)
                for output in wanted[node]:
                    step = FlowStep(
                        node.component, node.description, inputs, output, used, node in ordered
                    )
                    made[output] = _RULES[type(operation)](query, step, operation)
            except (UnsupportedError, LimitError) as error:
                refusals[node] = error.message
        return refusals

    def _finished(
        self,
        query: Query,
        nodes: list[PlanNode],
        operation: algebra.Operation,
        inputs: Mapping[Port, Cte],
    ) -> Select:
        write = nodes[-1].description.write
        assert write
        assert isinstance(operation, algebra.Store)
        (rows,) = inputs.values()
        sql = query.text(store(query, rows, write, operation))
        location = locate(self._variables, write.component, write.dataset)
        if location.changes or location.is_frozen:
            said = "; ".join(location.computed)
            query.assume(f'the table that "{write.component.name}" fills is computed: {said}')
        masker = self._variables.package.masker
        formulas = [each for node in nodes for each in node.description.formulas]
        holds_secret = (
            query.expressions.reads_secret
            or _shows_secret(sql, masker.message)
            or _shows_secret(COMMENT_LINE.sub("", sql), self._hide)
            or any(self._hide(each.shown) != each.shown for each in formulas)
            or any(each.shown.count(MASK) > each.expression.source.count(MASK) for each in formulas)
        )
        return Select(sql, query, holds_secret)

    def _upstream(self, end: PlanNode) -> dict[PlanNode, dict[Port, None]]:
        """The components that rows pass on their way to `end`, and by which outputs."""
        wanted: dict[PlanNode, dict[Port, None]] = {end: {}}
        for node in reversed(self.plan.nodes):
            for port in node.inputs if node in wanted else ():
                if fed := self._feeders.get(port):
                    wanted.setdefault(fed[0], {})[fed[1]] = None
        return wanted

    def _needing_order(
        self, nodes: list[PlanNode], end: PlanNode, used: Collection[str]
    ) -> set[PlanNode]:
        """The components whose rows reach one that depends on their order."""
        found: set[PlanNode] = set()
        for node in reversed(nodes):
            operation = node.description.operation
            picks = node is end and isinstance(operation, algebra.Store) and operation.keys
            if picks or node in found or _depends_on_order(operation, used):
                found.update(self._feeders[p][0] for p in node.inputs if p in self._feeders)
        return found

    def _operation(
        self, query: Query, node: PlanNode, outputs: Collection[Port]
    ) -> algebra.Operation:
        operation = node.description.operation
        if node.refusals:
            raise UnsupportedError(node.blocker or "")
        if operation is None:
            raise UnsupportedError(f"this {node.title} cannot be translated")
        if isinstance(operation, algebra.Store) and any(output.is_error for output in outputs):
            raise UnsupportedError(
                "its error output is connected, and SQL cannot tell which rows its table rejects"
            )
        for value in node.needed:
            for name, why in value.unknown.items():
                hint = str(Option("variables", {name: VALUE}))
                raise UnsupportedError(
                    f"the value of {name} is not known, as it {why}; give {hint}"
                )
        for formula in node.description.formulas:
            if formula.compiled is None:
                raise UnsupportedError(f"{formula.part.name} depends on a value that is not known")
        self._check_settings(query, node)
        return operation

    def _check_settings(self, query: Query, node: PlanNode) -> None:
        """A property that an expression sets is written as it is now, if no run changes it."""
        variables, write = self._variables, node.description.write
        is_third_party = any(read.is_third_party for read in node.description.reads)
        is_third_party = is_third_party or bool(write and write.is_third_party)
        for location in variables.package.saved.property_locations(node.component):
            if location.setting.lower() in WHERE_SETTINGS | _IDLE_SETTINGS:
                continue
            analysis = variables.store.analyse(location)
            said = f"its {location.setting} is {variables.shown(analysis)}"
            if variables.changes_at(location) and not is_third_party:
                raise UnsupportedError(f"{said}, which changes from run to run")
            query.expressions.reads_secret |= any(map(variables.store.is_masked, analysis.reads))
            fate = "ignores" if is_third_party else "uses the current value, and ignores"
            query.assume(f'for "{node.component.name}" the SQL {fate} that {said}')


def _shows_secret(sql: str, hide: Callable[[str], str]) -> bool:
    return any(hide(text) != text for text in (sql, sql.replace("''", "'")))


def _depends_on_order(operation: algebra.Operation | None, used: Collection[str]) -> bool:
    if isinstance(operation, algebra.Aggregate):
        measures = (each for output in operation.outputs.values() for each in output)
        return any(map(set_steps.adds_floats, measures))
    return isinstance(operation, algebra.Sort) and set_steps.picks_a_row(operation, used)


def _columns_read(node: PlanNode) -> Iterator[Column]:
    description, write = node.description, node.description.write
    yield from description.conditions
    yield from (written.column for written in (write.columns if write else ()))
    for origin in description.origins.values():
        yield from origin.columns
