"""The components that deal with each row as it comes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from ...expression import Expression
from ...transforms import ConditionalSplit, DataConversion, DerivedColumn
from ..dtsx.document import is_true, number
from ..dtsx.model import Column, Part, Port, distinct_names, lineage_in
from .context import unsupported
from .conversion import Preparation, converted
from .step import Copy, Emitted, Step, copied, empty_table, key, renamed, tracing, type_of


def dispositions(parts: dict[str, Any]) -> dict[str, Any]:
    """The keyword arguments that give a transformation each named part's dispositions."""
    return {
        "on_error": {name: part.on_error for name, part in parts.items()},
        "on_truncation": {name: part.on_truncation for name, part in parts.items()},
    }


class _WithFormulas(Step):
    """Expressions know columns by name, so the rows are renamed for them and back again."""

    def formulas(self, parts: Iterable[Part]) -> list[Expression | None]:
        found = []
        self._names: dict[str, str] = {}
        for part in parts:
            found.append(expression := self.context.formula(self.component, part))
            readable = self.context.readable(self.component, part)
            for name in expression.columns if expression else ():
                self._names[key(self.arriving(self.inputs[0], readable[name]))] = name
        return found

    def restored(self, rows: pa.Table) -> pa.Table:
        return renamed(rows, {name: lineage for lineage, name in self._names.items()})


class DerivedColumnStep(_WithFormulas):
    def prepare(self) -> None:
        port = self.inputs[0]
        parts = [used for used in port.columns if used.writable] + self.output.columns
        if len({part.lineage for part in parts}) < len(parts):
            raise unsupported("it has two expressions for one column")
        formulas = self.formulas(parts)
        taken = set(self._names.values())
        named: dict[str, Column] = {}
        for part in parts:
            column = self.arriving(port, part) if part.writable else part
            type_of(column)
            name = column.name
            while name in taken:
                name += " "
            named[name := self._names.setdefault(key(column), name)] = part
            taken.add(name)
        if not self.context.dry:
            self._derive = DerivedColumn(
                {name: f for name, f in zip(named, formulas, strict=True) if f},
                lineage_ids={name: self.context.error_column(part) for name, part in named.items()},
                **dispositions(named),
            )

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        with tracing(rows):
            result = self._derive(renamed(rows, self._names))
        yield self.output, self.restored(result.output)
        yield from self.rejected(self.restored(result.errors))


class ConditionalSplitStep(_WithFormulas):
    def prepare(self) -> None:
        defaults = [out for out in self.outputs if is_true(self.setting("IsDefaultOut", out))]
        if len(defaults) != 1:
            raise unsupported("it has no single default output")
        cases = [output for output in self.outputs if output not in defaults]
        cases.sort(key=lambda output: number(self.setting("EvaluationOrder", output)))
        self._ports = {output.name: output for output in cases + defaults}
        if len(self._ports) < len(self.outputs):
            raise unsupported("two of its outputs have one name")
        formulas = self.formulas(cases)
        if not self.context.dry:
            self._split = ConditionalSplit(
                {output.name: f for output, f in zip(cases, formulas, strict=True) if f},
                defaults[0].name,
                **dispositions({output.name: output for output in cases}),
            )

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        with tracing(rows):
            result = self._split(renamed(rows, self._names))
        yield from ((output, self.restored(result[name])) for name, output in self._ports.items())
        yield from self.rejected(self.restored(result.errors))


class DataConversionStep(Step):
    def prepare(self) -> None:
        made = {column.lineage: column for column in self.output.columns}
        self._columns = {name: made[lineage] for lineage, name in distinct_names(made).items()}
        self._sources: dict[str, tuple[Column, Preparation]] = {}
        casts = {}
        for name, column in self._columns.items():
            _, source = self.named_by(column, "SourceInputColumnLineageID")
            prepare, casts[name] = converted(
                name,
                type_of(source),
                type_of(column),
                self.context.locale(self.component),
                is_fast=is_true(self.setting("FastParse", column)),
            )
            self._sources[name] = source, prepare
        self._convert = DataConversion(
            casts,
            lineage_ids={name: self.context.error_column(c) for name, c in self._columns.items()},
            **dispositions(self._columns),
        )

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        for name, (source, prepare) in self._sources.items():
            rows = rows.append_column(name, prepare(rows[key(source)]))
        with tracing(rows):
            result = self._convert(rows)
        yield self.output, renamed(result.output, {n: key(c) for n, c in self._columns.items()})
        # By position: a converted column may be called ErrorCode.
        names = result.errors.column_names
        kept = [at for at, name in enumerate(names[:-3]) if name not in self._columns]
        yield from self.rejected(result.errors.select([*kept, *range(len(names))[-3:]]))


class CopyColumnStep(Step):
    def prepare(self) -> None:
        self._copies = [
            self.copy(self.named_by(column, "copyColumnId")[1], column)
            for column in self.output.columns
        ]

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        for copy in self._copies:
            rows = rows.append_column(key(copy.target), copy(rows))
        yield self.output, rows


class RowCountStep(Step):
    """SSIS stores the count only when the flow has ended, so no expression in it sees it."""

    def prepare(self) -> None:
        self.variable = self.setting("VariableName")
        self.count = 0

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self.count += len(rows)
        return super().push(port, rows)


class Mapped(Step):
    """A component whose inputs each map their columns to those of its output."""

    def prepare(self) -> None:
        made = {name: c for c in self.output.columns for name in (c.lineage, c.id)}
        self.copies: dict[Port, list[Copy]] = {port: [] for port in self.inputs}
        for port, copies in self.copies.items():
            for used in port.columns:
                if target := made.get(lineage_in(self.setting("OutputColumnLineageID", used))):
                    copies.append(self.copy(self.arriving(port, used), target))
        self._empty = empty_table(self.output.columns)

    def mapped(self, port: Port, rows: pa.Table) -> pa.Table:
        """The rows with the output's columns, NULL where this input maps none."""
        both = [self._empty, copied(self.copies[port], rows)]
        return pa.concat_tables(both, promote_options="default")


class UnionAllStep(Mapped):
    def push(self, port: Port, rows: pa.Table) -> Emitted:
        yield self.output, self.mapped(port, rows)
