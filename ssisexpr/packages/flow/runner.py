"""Streams a plan's rows from its sources to its destinations."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain

import pyarrow as pa

from ...connectors import Address, Outputs, Sink, Source
from ...errors import Error, EvaluationError, UsageError
from ..dtsx.kinds import title_of
from ..dtsx.model import Component, Port
from .comparison import Comparison, Expectation
from .destinations import DestinationStep
from .outside import Outside
from .plan import Plan
from .row_steps import ConditionalSplitStep, DerivedColumnStep
from .sources import SourceStep
from .step import Emitted, Step
from .supplies import Supplier, Supplies, by_known_names

_BATCH_ROWS = 1 << 16  # of the rows that a sort or a join gives all at once

Progress = Callable[[str, int, float | None], None]


@dataclass
class Run:
    """What a run did."""

    plan: Plan
    rows: Counter[Port] = field(default_factory=Counter)  # through each output
    places: dict[Component, str] = field(default_factory=dict)  # where rows came from or went
    comparisons: list[Comparison] = field(default_factory=list)


def run_flow(plan: Plan, supplies: Supplies, progress: Progress = lambda *_: None) -> Run:
    """Run the flow. Its outputs appear together, and only if all of it succeeds."""
    plan.refuse_blockers()
    try:
        return _Runner(plan, _in_the_flows_names(plan, supplies), progress).run()
    except Error as error:
        raise plan.context.masked(error) from None


def file_names(names: list[str], ending: str) -> Iterator[str]:
    """A different file name for each destination, which no name in a package can make a path."""
    taken: set[str] = set()
    for name in names:
        stem = re.sub(r'[\x00-\x1f\\/:*?"<>|]|^\.+', "_", name).strip(" ")
        stem = stem.encode()[:200].decode(errors="ignore")
        if not stem or re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", stem):
            stem = f"_{stem}"
        numbered = (f"{stem} ({number})" for number in range(2, len(names) + 2))
        stem = next(free for free in chain([stem], numbered) if free.casefold() not in taken)
        taken.add(stem.casefold())
        yield stem + ending


def _is_same(one: Address, other: Address) -> bool:
    """Whether two addresses name one table, or one file that exists."""
    if one.kind == "database":
        tables = str(one.part).casefold(), str(other.part).casefold()
        return one.location == other.location and tables[0] == tables[1]
    try:
        return os.path.samefile(one.location, other.location)
    except (OSError, ValueError):
        return False


def _readers(plan: Plan) -> Iterator[tuple[str, Component]]:
    """Each name that --source takes, with its component."""
    for component, step in plan.steps.items():
        if isinstance(step, SourceStep):
            yield from ((reading.name, component) for reading in step.readings)
        elif step.reads_outside:
            yield component.name, component


def _in_the_flows_names(plan: Plan, given: Supplies) -> Supplies:
    readers = [name for name, _ in _readers(plan)]
    writers = [step.component.name for step in plan.destinations]
    outsides = [Outside(plan.context, component) for component in plan.steps]
    servers = sorted({o.connection_name for o in outsides if o.connection_name and not o.is_file})
    supplies = replace(
        given,
        sources=by_known_names("--source", given.sources, readers, "source or reference table"),
        destinations=by_known_names("--dest", given.destinations, writers, "destination"),
        expectations=by_known_names("--expect", given.expectations, writers, "destination"),
        dropped=by_known_names("--drop", dict.fromkeys(given.dropped, ""), writers, "destination"),
        connections=by_known_names(
            "--connection", given.connections, servers, "database connection"
        ),
    )
    for name, url in supplies.connections.items():
        if (address := Address.parse(url)).kind != "database" or address.part:
            message = f"--connection '{name}=...' takes a database URL with no table"
            raise UsageError(message, code="bad-connection", hint="such as sqlite:///shop.db")
    for name in supplies.destinations.keys() & supplies.dropped:
        raise UsageError(f'"{name}" has both --dest and --drop', code="duplicate-output")
    return supplies


class _Runner:
    def __init__(self, plan: Plan, supplies: Supplies, progress: Progress) -> None:
        self._plan, self._supplies, self._progress = plan, supplies, progress
        self._result = Run(plan)
        self._source: Source | None = None  # of the batch that is passing through
        self._waiting: dict[Port, list[pa.Table]] = defaultdict(list)

    def run(self) -> Run:
        steps = list(self._plan.steps.values())
        with Outputs(self._supplies.writing) as outputs, ExitStack() as inputs:
            supplier = Supplier(self._plan.context, self._supplies, inputs)
            addresses = self._where_all_go(supplier)
            for step in steps:
                with self._naming(step):
                    step.open(supplier)
            expectations = [
                Expectation(step, self._supplies.expectations[step.component.name], supplier)
                for step in self._plan.destinations
                if step.component.name in self._supplies.expectations
            ]
            self._open_sinks(addresses, outputs, supplier)
            for at, step in enumerate(steps):
                if isinstance(step, SourceStep):
                    self._read(step, steps[at + 1 :])
                else:
                    self._finish(step, steps[at + 1 :])
            self._result.places |= supplier.used
            self._result.comparisons = [expectation.compare() for expectation in expectations]
        return self._result

    def _where_all_go(self, supplier: Supplier) -> dict[DestinationStep, Address | None]:
        """Each destination's address, or None for the folder, once nothing is known to lack one."""
        supplies, lacking = self._supplies, []
        for name, component in _readers(self._plan):
            with self._naming(self._plan.steps[component]):
                if not supplier.address(component, name):
                    lacking.append(f'  "{name}" needs {supplier.missing(component, name)}')
        addresses: dict[DestinationStep, Address | None] = {}
        for step in self._plan.destinations:
            name, outside = step.component.name, Outside(self._plan.context, step.component)
            is_idle = not step.inputs[0].columns  # SSIS writes nothing there
            given = supplies.destinations.get(name)
            if not (given or is_idle or name in supplies.expectations):
                given = supplier.url(outside)
            if name in supplies.dropped or (is_idle and not given and supplies.folder is None):
                self._result.places[step.component] = "dropped"
            elif given:
                address = Address.parse(given)
                if address.kind == "database" and not address.part:
                    with self._naming(step):
                        if not (table := outside.table()):
                            message = "it names no table"
                            hint = f"give --dest '{name}=URL#table'"
                            raise UsageError(message, code="no-table", hint=hint)
                    address = supplier.table_address(address.location, table)
                if any(_is_same(address, Address.parse(e)) for e in supplies.expectations.values()):
                    message = f'"{name}" would overwrite {address}, which --expect compares with'
                    raise UsageError(message, code="overwrites-input", hint="give another --dest")
                addresses[step] = address
            elif supplies.folder is not None:
                addresses[step] = None
            elif name not in supplies.expectations:
                lacking.append(f"  \"{name}\" needs -o FOLDER, --dest '{name}=OUTPUT' or --drop")
        if lacking:
            message = "\n".join(
                ["not all of the rows have somewhere to come from and go", *lacking]
            )
            raise UsageError(message, code="not-supplied")
        return addresses

    def _open_sinks(
        self, addresses: dict[DestinationStep, Address | None], outputs: Outputs, supplier: Supplier
    ) -> None:
        unnamed = [step.component.name for step, address in addresses.items() if not address]
        files = file_names(unnamed, self._supplies.ending)
        sinks: dict[object, Sink] = {}
        for step, address in addresses.items():
            if not address:
                path = outputs.make_folder(self._supplies.folder or ".") / next(files)
                address, name = Address(str(path)), step.component.name
                if any(_is_same(address, Address(read)) for read in supplier.files):
                    message = f'"{name}" would overwrite {path}, which this run reads'
                    hint = "give -o another folder"
                    raise UsageError(message, code="overwrites-input", hint=hint)
            # Several destinations of a flow often fill one table.
            alike = (address if address.kind == "database" else step), step.schema
            step.sink = sinks[alike] = sinks.get(alike) or outputs.open(address, step.schema)
            self._result.places[step.component] = step.sink.name

    def _read(self, step: SourceStep, later: list[Step]) -> None:
        for reading in step.readings:
            source = self._source = reading.source
            for batch in source.batches():
                with self._naming(step):
                    self._send(reading.convert(batch))
                self._sweep(later)
                self._progress(source.name, source.rows_read, source.fraction_read)
        self._source = None

    def _finish(self, step: Step, later: list[Step]) -> None:
        """All that feeds the step has ended, since it stands earlier in the plan."""
        with self._naming(step):
            held = iter(step.finish())
        while True:
            with self._naming(step):
                if (emitted := next(held, None)) is None:
                    return
            output, rows = emitted
            for start in range(0, len(rows), _BATCH_ROWS):
                self._send([(output, rows.slice(start, _BATCH_ROWS))])
                self._sweep(later)

    def _sweep(self, steps: list[Step]) -> None:
        """Take the rows that are waiting as far down as they go."""
        for step in steps:
            for port in step.inputs:
                for rows in self._waiting.pop(port, ()):
                    with self._naming(step):
                        self._send(step.push(port, rows))

    def _send(self, emitted: Emitted) -> None:
        for output, rows in emitted:
            self._result.rows[output] += len(rows)
            for _, port in self._plan.leads_to[output] if len(rows) else ():
                self._waiting[port].append(rows)

    @contextmanager
    def _naming(self, step: Step) -> Iterator[None]:
        """Say in an error which component it came from, and from which of the user's rows."""
        name = f'{title_of(step.component.kind)} "{step.component.name}"'
        try:
            yield
        except EvaluationError as error:
            places = [name, error.target and error.target.strip(), error.place]
            if self._source and error.row >= 0:
                places.append(self._source.place(error.row))
            error.place = ", ".join(place for place in places if place)
            if not isinstance(step, DerivedColumnStep | ConditionalSplitStep):
                error.source = ""  # a cast of ours, which the package does not hold
            raise
        except Error as error:
            if f'"{step.component.name}"' not in error.message:
                error.message = f"{name}: {error.message}"
            raise
