"""Where each destination's rows go when one data flow is run by itself."""

from __future__ import annotations

import os
from collections.abc import Mapping

import pyarrow as pa

from ...connectors import Address, Sink
from ...connectors.text.table_file import TableFileSink
from ...dtypes import SsisType
from ...errors import UsageError
from ...options import FOLDER, OUTPUT, Option
from ..dataflow.components.base.description import Write
from ..dataflow.plan import Plan
from ..dtsx.flow_model import Component
from ..resources.databases.sessions import TableTypes
from ..resources.databases.staged_session import GivenDatabases
from ..resources.datasets.database import InDatabase
from ..resources.datasets.memory import MemorySink, Nowhere
from ..resources.environment import Environment
from ..resources.files.output_names import FileNames
from .comparison import Expectation
from .options import FlowOptions


class Diversion:
    """Nothing is written because the package says so, but only where the user does."""

    def __init__(
        self, plan: Plan, options: FlowOptions, environment: Environment, databases: GivenDatabases
    ) -> None:
        self._options, self._environment, self._databases = options, environment, databases
        self._writes = {write.component: write for write in plan.writes}
        self._names = FileNames()
        self.kept: dict[str, MemorySink] = {}
        self.expectations: list[Expectation] = []

    def is_named(self, write: Write) -> bool:
        """Whether the user has said what becomes of this very destination's rows."""
        options = self._options
        return write.component.name in (*options.destinations, *options.drop, *options.expect)

    def lacks(self, write: Write) -> str | None:
        """What the user has yet to give before the rows have somewhere to go."""
        has_a_place = self._options.output is not None or self._options.keeps_rows
        if has_a_place or write.is_idle or self.is_named(write) or self._has_database(write):
            return None
        name = write.component.name
        return (
            f"{Option('output', FOLDER)}, "
            f"{Option('destinations', {name: OUTPUT})} or {Option('drop', [name])}"
        )

    def _has_database(self, write: Write) -> bool:
        if self._options.spares_tables:
            return False
        is_a_table = isinstance(write.dataset, InDatabase) and not write.is_idle
        return is_a_table and write.dataset.lacks(self._environment) is None

    def _goes_to_folder(self, write: Write) -> bool:
        options, name = self._options, write.component.name
        if options.output is None or name in options.destinations or name in options.drop:
            return False
        return name in options.expect or not self._has_database(write)

    def column_types(self, component: Component) -> TableTypes | None:
        write, options, environment = self._writes[component], self._options, self._environment
        if component.name in options.destinations:
            address = Address.parse(options.destinations[component.name])
            if address.kind != "database":
                return None
            if address.part:
                return self._databases.column_types(address)
            return write.dataset.column_types(environment, address.location)
        is_loaded = not self.is_named(write) and self._has_database(write)
        return write.dataset.column_types(environment) if is_loaded else None

    def open(self, component: Component, types: Mapping[str, SsisType]) -> Sink:
        write = self._writes[component].with_types(types)
        sink = self._sink(write)
        if component.name not in self._options.expect:
            return sink
        expectation = Expectation(write, self._options.expect[component.name], self._environment)
        self.expectations.append(expectation)
        return _Both(sink, expectation)

    def _sink(self, write: Write) -> Sink:
        options, environment, name = self._options, self._environment, write.component.name
        if name in options.drop:
            return Nowhere("dropped", write.schema)
        if name in options.destinations:
            address = Address.parse(options.destinations[name])
            if address.kind == "database" and not address.part:
                sink = write.dataset.create_in(address.location, environment, write.schema)
                address = Address(address.location, Address.parse(sink.name).part)
                self._spare_expected(address, name)
                return sink
            self._spare_expected(address, name)
            if options.to == "ssis" and address.kind == "text" and write.dataset.has_own_format:
                return write.dataset.create_own(address.location, environment, write.schema)
            return write.dataset.create_at(address, environment, write.schema)
        if self._goes_to_folder(write):
            return self._in_folder(write)
        if name not in options.expect and self._has_database(write):
            return write.dataset.create(environment, write.schema)
        if options.keeps_rows:
            return self.kept.setdefault(name, MemorySink("memory", write.schema))
        return Nowhere("" if name in options.expect else "dropped", write.schema)

    def _in_folder(self, write: Write) -> Sink:
        environment, name = self._environment, write.component.name
        folder = environment.outputs.make_folder(self._options.output or ".")
        to = self._options.to
        is_own = to == "ssis" and write.dataset.has_own_format
        own_name = write.dataset.own_file_name(environment) if is_own else ""
        stem, ending = (
            os.path.splitext(own_name) if own_name else (name, ".csv" if to == "ssis" else f".{to}")
        )
        address = Address(str(folder / self._names.free(stem, ending)))
        given = (*environment.sources.values(), *self._options.expect.values())
        read = [*given, *(Address(str(path)) for path in environment.files.read)]
        if any(_is_same(address, other) for other in read):
            message = f'"{name}" would overwrite {address}, which this run reads'
            raise UsageError(
                message, code="overwrites-input", hint=f"give {Option('output')} another folder"
            )
        if is_own:
            return write.dataset.create_own(address.location, environment, write.schema)
        outputs = environment.outputs
        if ending == ".csv" and isinstance(write.dataset, InDatabase) and write.schema:
            content = outputs.open_file(address.location)
            return outputs.adopt(
                TableFileSink(str(address), write.schema, content, has_header=True)
            )
        return outputs.open(address, write.schema)

    def _spare_expected(self, address: Address, name: str) -> None:
        if any(_is_same(address, other) for other in self._options.expect.values()):
            message = f'"{name}" would overwrite {address}, which {Option("expect")} compares with'
            hint = f"send its rows elsewhere with {Option('destinations')}"
            raise UsageError(message, code="overwrites-input", hint=hint)


class _Both(Sink):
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
