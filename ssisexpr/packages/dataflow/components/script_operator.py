"""One run of a Script Component's own code, which gets and gives its rows in batches."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ....dataclass import dataclass
from ....limits import MIB
from ...dtsx.document import number
from ...dtsx.flow_model import Column, Component, Port
from ...scripting import columns
from ...scripting.environment import ScriptEnvironment
from ...scripting.job import ScriptJob
from ...scripting.requests.connections import facts_of, manager_called
from ...scripting.saved_script import SavedScript
from .base.kind import Operator
from .base.rows import ORIGIN, Emitted, key, type_of

_BUFFER_ROWS, _BUFFER_BYTES = 10_000, 10 * MIB  # SSIS's defaults


@dataclass(frozen=True)
class ScriptShape:
    component: Component
    script: SavedScript
    listed_columns: tuple[Column, ...]  # of its input, as they arrive
    reads: tuple[str, ...]  # variables
    writes: tuple[str, ...]
    locale: str | int


class ScriptOperator(Operator):
    def __init__(self, shape: ScriptShape, environment: ScriptEnvironment) -> None:
        assert environment.scripts
        component, self._shape = shape.component, shape
        # Wrappers from before 2012 know the saved numbers. Later packages save none.
        ports = enumerate(component.inputs + component.outputs, 1)
        self._ids = {port: number(port.id, -at) for at, port in ports}
        self._synchronous = [port for port in component.outputs if port.synchronous_with]
        self._grouped = list(filter(_is_grouped, self._synchronous))
        self._own = {self._ids[p]: p for p in component.outputs if not p.synchronous_with}
        # The columns of its input's buffer, and which of them the script may write
        added = [column for port in self._synchronous for column in port.columns]
        self._columns = [*shape.listed_columns, *added]
        listed = [column.writable for port in component.inputs for column in port.columns]
        self._written = [at for at, each in enumerate([*listed, *[True] * len(added)]) if each]
        self._has_concluded = False
        self._job = ScriptJob(environment, environment.scripts.compiler.compile(shape.script))
        try:
            self._job.start("component", shape.locale, self._described(environment))
        except BaseException:
            self._job.close()
            raise

    def _described(self, environment: ScriptEnvironment) -> list[Any]:
        """As csharp/host/ComponentHost.cs reads it."""
        shape, component, variables = self._shape, self._shape.component, self._job.variables
        numbers = (number(each.attributes.get("id")) for each in component.xml.all("connection"))
        connections = []
        for use, id in zip(component.connections, numbers, strict=False):
            name = environment.variables.connection(use.id, use.name).name
            if saved := manager_called(name, environment).saved:
                connections.append([id, use.role, facts_of(saved)])
        inputs = [
            [self._ids[port], port.name, _layouts(self._columns), len(port.columns), self._written]
            for port in component.inputs
        ]
        outputs = [
            [
                id,
                port.name,
                port in self._grouped,
                _layouts(port.columns) if id in self._own else None,
            ]
            for port in component.outputs
            for id in [self._ids[port]]
        ]
        reads, writes = (
            variables.lock_all(shape.reads, writes=False),
            variables.full_names(shape.writes),
        )
        return [component.name, reads, writes, connections, next(iter(inputs), None), outputs]

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        for batch in self._buffers(rows):
            packed = [columns.pack(batch[key(c)], type_of(c)) for c in self._shape.listed_columns]
            result = yield from self._own_rows("rows", len(batch), packed)
            with self._job.distrusting():
                passed = list(self._passed_on(batch, *result))
            yield from passed

    def _buffers(self, rows: pa.Table) -> Iterator[pa.Table]:
        seen = rows.select(list(dict.fromkeys(map(key, self._shape.listed_columns))))
        start = 0
        while start < len(rows):
            size = min(_BUFFER_ROWS, len(rows) - start)
            while size > 1 and seen.slice(start, size).nbytes > _BUFFER_BYTES:
                size //= 2
            yield rows.slice(start, size)
            start += size

    def _passed_on(self, rows: pa.Table, written: list[Any], directed: list[bytes]) -> Emitted:
        whole = dict(zip(rows.column_names, rows.columns, strict=True))
        for at, packed in zip(self._written, written, strict=True):
            column = self._columns[at]
            whole[key(column)] = columns.unpack(packed, column.name, type_of(column), len(rows))
        flags = dict(zip(self._grouped, directed, strict=True))
        for port in self._synchronous:
            names = [*rows.column_names, *map(key, port.columns)]
            table = pa.table({name: whole[name] for name in names})
            yield (
                port,
                table.filter(np.frombuffer(flags[port], "u1") != 0) if port in flags else table,
            )

    def _own_rows(self, *command: Any) -> Generator[tuple[Port, pa.Table], None, Any]:
        """Give a command, and pass on what the script adds to its asynchronous outputs."""
        batches = self._job.stream(*command)
        while True:
            try:
                sent = next(batches)
            except StopIteration as stop:
                return stop.value
            with self._job.distrusting():
                id, count, packed = sent
                port = self._own[id]
                if not 0 < count <= _BUFFER_ROWS:
                    raise ValueError(count)
                made = {
                    key(column): columns.unpack(each, column.name, type_of(column), count)
                    for column, each in zip(port.columns, packed, strict=True)
                }
            yield port, pa.table(made | {ORIGIN: pa.nulls(count, pa.int64())})

    def finish(self) -> Emitted:
        return self._own_rows("finish")

    def conclude(self) -> None:
        self._has_concluded = True
        self._job.variables.lock_all(self._shape.writes, writes=True)
        self._job.run("conclude")

    def wind_up(self) -> None:
        """SSIS calls PostExecute even then, which is where a script closes its files."""
        if not self._has_concluded:
            self._job.stop_rows()
            self.conclude()

    def close(self) -> None:
        self._job.close()


def _is_grouped(output: Port) -> bool:
    return number(output.xml.attributes.get("exclusionGroup")) != 0


def _layouts(given: list[Column] | tuple[Column, ...]) -> list[Any]:
    return [columns.layout(column.name, type_of(column)) for column in given]
