"""Streams a plan's rows from its sources to its destinations, a batch at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from ...connectors import Outputs
from ...dataclass import dataclass
from ...errors import Error, ErrorLevel, EvaluationError, UnsupportedError
from ..dtsx.flow_model import Port
from ..resources.environment import Environment
from ..resources.events import DestinationRows
from .components.base.destinations import DestinationOperator
from .components.base.kind import Operator
from .components.base.rows import Emitted, key
from .plan import Plan, PlanNode

_BATCH_ROWS = 1 << 16  # of the rows that a sort or a join gives all at once


@dataclass(frozen=True)
class FlowRun:
    """What one run of a plan did."""

    plan: Plan
    rows: Counter[Port]  # through each output
    facts: Mapping[PlanNode, Mapping[str, Any]]
    written: int  # the rows that its destinations took


def stream(plan: Plan, environment: Environment) -> FlowRun:
    """Run a plan that nothing refuses. The caller commits the environment's outputs.

    If the flow fails after a table has taken rows for good, the rows that were set aside stay too.
    """
    return _Streaming(plan, environment).run()


@contextmanager
def naming(node: PlanNode, source: Operator | None = None) -> Iterator[None]:
    """Say in an error which component it came from, and from which of the source's rows."""
    name = node.component.name
    try:
        yield
    except EvaluationError as error:
        places = [f'{node.title} "{name}"', error.target and error.target.strip(), error.place]
        places.append(source.place(error.row) if source and error.row >= 0 else None)
        # Any other text is a cast of ours, which the package does not hold.
        is_own = any(
            f.compiled and f.compiled.source == error.source for f in node.description.formulas
        )
        place = ", ".join(filter(None, places))
        raise error.amended(place=place, source=error.source if is_own else "") from error.__cause__
    except Error as error:
        if error.subject == name:
            raise
        raise error.within(f'{node.title} "{name}"') from error.__cause__


def _named(node: PlanNode, source: Operator, emit: Callable[[], Emitted]) -> Emitted:
    """What a component emits. Its errors name it, and those of whoever takes the rows do not."""
    with naming(node, source):
        yield from emit()


class _Streaming:
    def __init__(self, plan: Plan, environment: Environment) -> None:
        self._plan, self._environment = plan, environment
        self._operators: dict[PlanNode, Operator] = {}
        self._rows: Counter[Port] = Counter()
        self._checked: set[Port] = set()
        self._waiting: dict[Port, list[pa.Table]] = {}  # at each input
        self._cleanup = ExitStack()
        self._drained: set[PlanNode] = set()
        self._files: dict[PlanNode, Outputs] = {}  # that can commit though the flow fails
        self._committed: set[PlanNode] = set()  # those whose files have

    def run(self) -> FlowRun:
        with self._cleanup:
            try:
                self._run()
            except BaseException as failure:
                try:
                    if any(operator.has_committed for operator in self._operators.values()):
                        self._keep_rejects()
                    if isinstance(failure, Error) and failure.level is not ErrorLevel.RUN:
                        self._wind_up()
                finally:
                    self._report_destinations(self._kept_by)
                raise
        self._report_destinations(self._taken_by)
        self._report_dropped()
        facts = {node: operator.facts() for node, operator in self._operators.items()}
        return FlowRun(self._plan, self._rows, facts, sum(map(self._taken_by, self._plan.nodes)))

    def _run(self) -> None:
        nodes = self._plan.nodes
        for node in nodes:
            with naming(node):
                for value in node.needed:
                    self._environment.use(value)
        # A table is read before it is locked for writing.
        for node in sorted(nodes, key=lambda node: node.description.write is not None):
            self._start(node)
        for at, node in enumerate(nodes):
            self._drain(node, nodes[at + 1 :])
        for node, operator in self._operators.items():
            with naming(node):
                operator.conclude()
        for node, outputs in self._files.items():
            with naming(node):
                outputs.commit()
            self._committed.add(node)

    def _wind_up(self) -> None:
        for node, operator in self._operators.items():
            try:
                with naming(node):
                    operator.wind_up()
            except Error as error:
                if error.level is ErrorLevel.RUN:
                    raise
                self._environment.note(f"after the flow had failed, {error.message}")

    def _keep_rejects(self) -> None:
        """Finish what only error outputs feed, and commit the files of rows that were set aside."""
        rejecting: list[PlanNode] = []
        for node in self._plan.nodes:
            known = {each.component for each in rejecting}
            feeders = self._plan.flow.feeders(node.component)
            if feeders and all(port.is_error or owner in known for owner, port in feeders):
                rejecting.append(node)
        for at, node in enumerate(rejecting):
            if node not in self._drained:
                try:
                    self._carry(rejecting[at:], self._operators[node])
                    self._drain(node, rejecting[at + 1 :])
                except Error as error:
                    self._environment.note(f"rows that were redirected are lost: {error.message}")
        loaded = self._forks_above(n for n, each in self._operators.items() if each.has_committed)
        for node, outputs in self._files.items():
            is_apart = any(p.is_error or p not in loaded for p in self._forks_above([node]))
            if is_apart and self._arrived(node):
                outputs.commit()
                self._committed.add(node)

    def _forks_above(self, nodes: Iterable[PlanNode]) -> set[Port]:
        """The outputs that feed some nodes, and that each take only a share of their rows."""
        reached, forks = set(nodes), set()
        for node in reversed(self._plan.nodes):
            for port in node.component.outputs:
                if any(target in reached for target, _ in self._plan.leads_to[port]):
                    reached.add(node)
                    shares = sum(not each.is_error for each in node.component.outputs)
                    if port.is_error or (shares > 1 and not node.description.copies_rows):
                        forks.add(port)
        return forks

    def _arrived(self, node: PlanNode) -> int:
        return sum(self._rows[output] for _, output in self._plan.flow.feeders(node.component))

    def _taken_by(self, node: PlanNode) -> int:
        if not (write := node.description.write) or write.is_idle:
            return 0
        return self._arrived(node) - self._rejected_by(node)

    def _rejected_by(self, node: PlanNode) -> int:
        redirected = sum(self._rows[port] for port in node.component.outputs if port.is_error)
        return redirected + (self._operators[node].ignored if node in self._operators else 0)

    def _kept_by(self, node: PlanNode) -> int:
        """The rows that stay in a destination though the flow has failed."""
        operator = self._operators.get(node)
        if isinstance(operator, DestinationOperator) and operator.loaded is not None:
            return operator.loaded
        return self._taken_by(node) if node in self._committed else 0

    def _report_destinations(self, written: Callable[[PlanNode], int]) -> None:
        nodes = (node for node in self._plan.nodes if node.description.write)
        self._environment.listener.wrote(
            [DestinationRows(n.component.name, written(n), self._rejected_by(n)) for n in nodes]
        )

    def _report_dropped(self) -> None:
        listener, leads_to = self._environment.listener, self._plan.leads_to
        for node, operator in self._operators.items():
            name = node.component.name
            if operator.ignored:
                listener.dropped(f'failed in "{name}", which ignores failures', operator.ignored)
            for port in node.component.outputs:
                is_left_over = port.is_error or port in node.description.catches
                if is_left_over and self._rows[port] and not leads_to[port]:
                    what = f'left "{name}" by its output "{port.name}", which is not connected'
                    listener.dropped(what, self._rows[port])

    def _start(self, node: PlanNode) -> None:
        assert node.kind
        environment = self._environment
        if node.description.write and not environment.overrides:
            self._files[node] = self._cleanup.enter_context(environment.outputs.part())
            environment = replace(environment, outputs=self._files[node])
        with naming(node):
            operator = self._operators[node] = node.kind.start(environment)
        self._environment.cleanup.callback(operator.close)
        for formula in node.description.formulas:
            for cut in formula.expression.cuts:
                place = f"{node.component.name}/{formula.part.name}"
                self._environment.note(f"{place}: {cut.message}")

    def _drain(self, node: PlanNode, later: Sequence[PlanNode]) -> None:
        """All that feeds the node has ended, since it stands earlier in the plan."""
        operator = self._operators[node]
        self._drained.add(node)
        for output, rows in _named(node, operator, operator.finish):
            for start in range(0, len(rows), _BATCH_ROWS):
                self._send(output, rows.slice(start, _BATCH_ROWS))
                self._carry(later, operator)

    def _send(self, output: Port, rows: pa.Table) -> None:
        """`rows` is not empty."""
        self._rows[output] += len(rows)
        for node, port in self._plan.leads_to[output]:
            self._check_columns(node, port, rows)
            self._waiting.setdefault(port, []).append(rows)

    def _carry(self, nodes: Sequence[PlanNode], source: Operator) -> None:
        """Take the rows that wait as far down as they go."""
        for at, node in enumerate(nodes):
            for port in node.inputs:
                for rows in self._waiting.pop(port, ()):
                    push, served = partial(self._operators[node].push, port, rows), set()
                    for output, made in _named(node, source, push):
                        if output in served:  # it gives its rows in pieces, to spare memory
                            self._carry(nodes[at + 1 :], source)
                        if len(made):
                            served.add(output)
                            self._send(output, made)

    def _check_columns(self, node: PlanNode, port: Port, rows: pa.Table) -> None:
        """An output may claim to carry its input's columns though its kind starts afresh."""
        if port not in self._checked:
            self._checked.add(port)
            names = set(rows.column_names)
            for column in self._plan.flow.arriving(port).values():
                if key(column) not in names and not column.special:
                    name = node.component.name
                    message = f'no upstream component supplies the column {column.name} to "{name}"'
                    raise UnsupportedError(message, subject=name)
