"""The sources and destinations that the user gives, when one data flow is run by itself."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ...connectors import Address, Sink, find_column
from ...connectors.text.table_file import TableFileSink
from ...dtypes import SsisType
from ...errors import UsageError, show
from ...options import Option
from ..dataflow.components.base.description import Write
from ..dataflow.plan import Plan
from ..dtsx.flow_model import Component
from ..dtsx.model import SavedPackage
from ..resources.databases.connection_strings import DATABASE_KINDS
from ..resources.databases.sessions import TableTypes
from ..resources.datasets.database import DatabaseDataset
from ..resources.datasets.memory import MemorySink, NullSink
from ..resources.environment import Environment
from ..resources.files.local_paths import FileNames
from .context import RunContext
from .expectations import Expectations
from .options import GivenRows, RunOptions, by_known_names, is_input


class DestinationOverrides:
    """Nothing is written because the package says so, but only where the user does."""

    def __init__(self, plan: Plan, context: RunContext) -> None:
        self._options, self._servers = context.options, context.servers
        self._writes = {write.component: write for write in plan.writes}
        self._names = FileNames()
        self.expectations = Expectations(context)
        self.kept: dict[str, MemorySink] = {}

    def names(self, component: Component) -> bool:
        options = self._options
        return component.name in (*options.destinations, *options.drop, *options.expect)

    def loads_own_table(self, write: Write) -> bool:
        """Whether the rows go to the table that the package names, in a database of the user's."""
        connection = write.dataset.connection
        if not (self._options.writes_connections and isinstance(write.dataset, DatabaseDataset)):
            return False
        has_database = connection is not None and bool(self._servers.given_name(connection))
        return has_database and not write.is_idle and not self.names(write.component)

    def has_nowhere(self, write: Write) -> bool:
        has_default = self._options.output is not None or self._options.returns_rows
        is_named = self.names(write.component)
        return not (has_default or write.is_idle or is_named or self.loads_own_table(write))

    def column_types(self, component: Component, environment: Environment) -> TableTypes | None:
        write = self._writes[component]
        if self.loads_own_table(write):
            return write.dataset.column_types(environment)
        given = self._options.destinations.get(component.name)
        if given is None or (address := Address.parse(given)).kind != "database":
            return None
        if address.part:
            return environment.databases.staged_tables.column_types(address)
        return write.dataset.column_types(environment, address.location)

    def open(
        self, component: Component, types: Mapping[str, SsisType], environment: Environment
    ) -> Sink:
        write = self._writes[component].with_types(types)
        sink = self._sink(write, environment)
        if component.name not in self._options.expect:
            return sink
        return _Tee(sink, self.expectations.of_destination(write, environment))

    def _sink(self, write: Write, environment: Environment) -> Sink:
        options, name = self._options, write.component.name
        if name in options.drop:
            return NullSink("dropped", write.schema)
        if name in options.destinations:
            return self._at(Address.parse(options.destinations[name]), write, environment)
        if self.loads_own_table(write):
            return write.dataset.create(environment, write.schema)
        if options.output is not None:
            return self._in_folder(write, environment)
        if options.returns_rows:
            return self.kept.setdefault(name, MemorySink("memory", write.schema))
        return NullSink("" if name in options.expect else "dropped", write.schema)

    def _at(self, address: Address, write: Write, environment: Environment) -> Sink:
        dataset, name = write.dataset, write.component.name
        if address.kind == "database" and not address.part:
            sink = dataset.create_in(address.location, environment, write.schema)
            self._protect_expected(Address(address.location, Address.parse(sink.name).part), name)
            return sink
        self._protect_expected(address, name)
        if self._options.to == "ssis" and address.kind == "text" and dataset.has_own_format:
            return dataset.create_own(address.location, environment, write.schema)
        return dataset.create_at(address, environment, write.schema)

    def _in_folder(self, write: Write, environment: Environment) -> Sink:
        name = write.component.name
        folder = environment.outputs.make_folder(self._options.output or ".")
        to = self._options.to
        is_own = to == "ssis" and write.dataset.has_own_format
        own_name = write.dataset.own_file_name(environment) if is_own else ""
        stem, ending = (
            os.path.splitext(own_name) if own_name else (name, ".csv" if to == "ssis" else f".{to}")
        )
        address = Address(str(folder / self._names.free(stem, ending)))
        read = [*self._options.inputs, *(Address(str(path)) for path in environment.files.read)]
        if any(_is_same(address, other) for other in read):
            message = f'"{name}" would overwrite {address}, which this run reads'
            hint = f"give {Option('output')} another folder"
            raise UsageError(message, code="overwrites-input", hint=hint, subject=name)
        if is_own:
            return write.dataset.create_own(address.location, environment, write.schema)
        outputs = environment.outputs
        if ending == ".csv" and isinstance(write.dataset, DatabaseDataset) and write.schema:
            content = outputs.open_file(address.location)
            return outputs.adopt(
                TableFileSink(str(address), write.schema, content, has_header=True)
            )
        return outputs.open(address, write.schema)

    def _protect_expected(self, address: Address, name: str) -> None:
        if any(_is_same(address, other) for other in self._options.expect.values()):
            message = f'"{name}" would overwrite {address}, which {Option("expect")} compares with'
            hint = f"send its rows elsewhere with {Option('destinations')}"
            raise UsageError(message, code="overwrites-input", hint=hint, subject=name)


class _Tee(Sink):
    def __init__(self, first: Sink, second: Sink) -> None:
        super().__init__(first.name, second.schema)
        self._sinks = first, second

    def _write(self, batch: pa.RecordBatch) -> None:
        for sink in self._sinks:
            sink.write(batch)


def _is_same(one: Address, other: object) -> bool:
    """Whether `other` is an address of the same table, or of the same file that exists."""
    if not isinstance(other, Address):
        return False
    if one.kind == "database":
        tables = str(one.part).casefold(), str(other.part).casefold()
        return one.location == other.location and tables[0] == tables[1]
    try:
        return os.path.samefile(one.location, other.location)
    except (OSError, ValueError):
        return False


def with_flow_names(
    package: SavedPackage, plan: Plan, given: RunOptions, *, rejects_unknown: bool = True
) -> RunOptions:
    """The options, with each name as the flow spells it and each INPUT as an address."""

    def named(
        option: str, values: Mapping[str, Any], names: list[str], what: str
    ) -> dict[str, Any]:
        known = {
            name: value
            for name, value in values.items()
            if rejects_unknown or find_column(name, names)
        }
        return by_known_names(option, known, names, what)

    def inputs(rows: Mapping[str, GivenRows]) -> dict[str, GivenRows]:
        return {
            name: Address.parse(each) if is_input(each) else each for name, each in rows.items()
        }

    if not (ending := given.to.removeprefix(".")).isalnum():
        raise UsageError(
            f"{show(given.to)} is not a file extension such as xlsx", code="unknown-format"
        )
    readers, sources = [read.name for read in plan.reads], dict(given.sources)
    for node in (node for node in plan.nodes if len(node.component.normal_outputs) > 1):
        # One XML file serves all the outputs of its source.
        name, reads = node.component.name, node.description.reads
        if name in sources and name not in readers and str(sources[name]).lower().endswith(".xml"):
            sources = dict.fromkeys((read.name for read in reads), sources.pop(name)) | sources
    writers = [write.component.name for write in plan.writes]
    servers = sorted({d.connection.name for d in plan.datasets if d.connection and not d.is_file})
    if any(node.description.needs_replacement for node in plan.nodes):  # code may use any of them
        kinds = {each.name: each.kind.partition(":")[0].upper() for each in package.connections}
        servers = sorted({*servers, *(name for name in kinds if kinds[name] in DATABASE_KINDS)})
    options = replace(
        given,
        sources=named("sources", inputs(sources), readers, "source or reference table"),
        destinations=named("destinations", given.destinations, writers, "destination"),
        expect=named("expect", inputs(given.expect), writers, "destination"),
        drop=named("drop", dict.fromkeys(given.drop), writers, "destination"),
        connections=named("connections", given.connections, servers, "database connection"),
        to=ending,
    )
    for name in options.destinations.keys() & options.drop:
        message = f'"{name}" has both {Option("destinations")} and {Option("drop")}'
        raise UsageError(message, code="duplicate-output")
    return options
