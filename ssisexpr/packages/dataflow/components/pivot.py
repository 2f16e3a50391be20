"""Pivot and Unpivot, which turn rows into columns and columns into rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import pyarrow as pa

from .... import transforms
from ....connectors.names import counted, numbering_repeats
from ....dataclass import dataclass
from ....errors import UnsupportedError, ValidationError, show
from ...dtsx.flow_model import Column, Port, distinct_names
from ...resources.environment import Environment
from .base import algebra
from .base.casts import TEXT, converted
from .base.description import Description, Origin, inverted, origins_of
from .base.kind import ComponentKind, Operator
from .base.rows import (
    ColumnCopy,
    Emitted,
    ErrorOutput,
    copied,
    key,
    renamed,
    tracing,
    type_of,
    values_of,
    with_every_column,
    without_origin,
)
from .base.saved import SavedComponent

_USES = ("passed", "set key", "pivot key", "value")  # by PivotUsage


@dataclass(frozen=True)
class Pivot(ComponentKind):
    """One row for each run of rows with the same set key, and a column for each pivot key."""

    set_keys: tuple[Column, ...]
    pivot_key: Column
    passed: tuple[ColumnCopy, ...]
    by_key: Mapping[object, tuple[ColumnCopy, ...]]  # by the value of the pivot key
    ignores_unknown: bool
    on_error: str
    output: Port
    errors: ErrorOutput

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        parts = {saved.arriving(saved.input, used): used for used in saved.input.columns}
        uses = {column: saved.choice("PivotUsage", _USES, part) for column, part in parts.items()}
        keys = [column for column, use in uses.items() if use == "pivot key"]
        if len(keys) != 1:
            raise ValidationError(f"it has {counted(len(keys), 'pivot key')}, not one")
        copies = saved.copies(saved.output.columns, "SourceColumn")
        values = [copy for copy in copies if uses.get(copy.source) == "value"]
        texts = [saved.setting("PivotKeyValue", copy.target) for copy in values]
        by_key: dict[object, tuple[ColumnCopy, ...]] = {}
        for value, copy in zip(_pivot_keys(saved, texts, keys[0]).to_pylist(), values, strict=True):
            by_key[value] = (*by_key.get(value, ()), copy)
        return cls(
            tuple(column for column, use in uses.items() if use == "set key"),
            keys[0],
            tuple(copy for copy in copies if copy not in values),
            by_key,
            saved.flag("PassThroughUnmatchedPivotKeys"),
            parts[keys[0]].on_error,
            saved.output,
            saved.errors(),
        )

    def describe(self) -> Description:
        origins = origins_of(self.passed)
        for value, copies in self.by_key.items():
            how = f"where {self.pivot_key.name} is {show(value)}"
            origins |= {
                copy.target: Origin((copy.source,), how=how, nulls="possible") for copy in copies
            }
        settings = {
            "set keys": ", ".join(column.name for column in self.set_keys),
            "pivot key": self.pivot_key.name,
            "other pivot keys": "ignore" if self.ignores_unknown else self.on_error,
        }
        return Description(origins, (*self.set_keys, self.pivot_key), settings=settings)

    def start(self, environment: Environment) -> Operator:
        return _PivotOperator(self)


class _PivotOperator(Operator):
    def __init__(self, kind: Pivot) -> None:
        self._kind, self._has_rows = kind, False
        names = distinct_names([*kind.set_keys, kind.pivot_key])  # which messages show
        self._names = {key(column): name for column, name in names.items()}

        def named(copies: Sequence[ColumnCopy]) -> dict[str, str]:
            return {key(c.target): names.get(c.source, key(c.source)) for c in copies}

        self._run = transforms.Pivot(
            [names[column] for column in kind.set_keys],
            names[kind.pivot_key],
            {value: named(copies) for value, copies in kind.by_key.items()},
            passed=named(kind.passed),
            ignore_unknown=kind.ignores_unknown,
            on_error=kind.on_error,
            lineage_id=kind.pivot_key.number,
        ).start()
        every = (copy for copies in (kind.passed, *kind.by_key.values()) for copy in copies)
        self._copies = [copy.in_place for copy in every]

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        self._has_rows = True
        with tracing(rows):
            result = self._run.add(renamed(rows, self._names))
        yield self._kind.output, copied(self._copies, without_origin(result.output))
        yield from self._kind.errors.rejected(renamed(result.errors, inverted(self._names)))

    def finish(self) -> Emitted:
        if self._has_rows:
            yield self._kind.output, copied(self._copies, without_origin(self._run.finish().output))


@dataclass(frozen=True)
class Unpivot(ComponentKind):
    """One row for each group of a row's columns, which a new key column tells apart."""

    passed: tuple[ColumnCopy, ...]
    by_key: Mapping[str, tuple[ColumnCopy, ...]]  # by PivotKeyValue
    key_column: Column
    key_values: pa.Array  # those of `by_key`, in its type
    output: Port

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        by_key: dict[str, tuple[ColumnCopy, ...]] = {}
        for used in saved.input.columns:
            column = saved.arriving(saved.input, used)
            if (target := saved.output_named_by(used, "DestinationColumn")) is None:
                raise ValidationError(f"its column {column.name} has no destination column")
            value = saved.setting("PivotKeyValue", used)
            by_key[value] = (*by_key.get(value, ()), saved.copy(column, target))
        passed = by_key.pop("", ())
        keys = [column for column in saved.output.columns if saved.flag("PivotKey", column)]
        if len(keys) != 1 or not by_key:
            raise ValidationError("it does not have one pivot key column, and values for it")
        for copies in by_key.values():
            targets = [*keys, *(copy.target for copy in passed + copies)]
            if len(set(targets)) < len(targets):
                raise UnsupportedError("it sends two values to one column of one row")
        return cls(passed, by_key, keys[0], _pivot_keys(saved, by_key, keys[0]), saved.output)

    def describe(self) -> Description:
        every = [copy for copies in (self.passed, *self.by_key.values()) for copy in copies]
        origins = {
            column: Origin(tuple(c.source for c in every if c.target is column), nulls="possible")
            for column in self.output.columns
        }
        origins |= origins_of(self.passed)
        origins[self.key_column] = Origin(how="pivot key")
        settings = numbering_repeats(  # long keys are clipped
            (f"key {show(value)}", ", ".join(f"{c.target.name} = {c.source.name}" for c in copies))
            for value, copies in self.by_key.items()
        )
        layers = zip(self.key_values.to_pylist(), map(values_of, self.by_key.values()), strict=True)
        stack = algebra.Unpivot(self.output, values_of(self.passed), self.key_column, list(layers))
        return Description(origins, settings=settings, operation=stack)

    def start(self, environment: Environment) -> Operator:
        return _UnpivotOperator(self)


class _UnpivotOperator(Operator):
    def __init__(self, kind: Unpivot) -> None:
        self._kind = kind
        self._values: dict[str, ColumnCopy] = {}
        columns: dict[int, dict[str, str]] = {}
        for number, copies in enumerate(kind.by_key.values()):
            self._values |= {f"{number}{key(copy.target)}": copy for copy in copies}
            columns[number] = {key(copy.target): f"{number}{key(copy.target)}" for copy in copies}
        self._unpivot = transforms.Unpivot(key(kind.key_column), columns)

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        kind, wide = self._kind, copied(self._kind.passed, rows)
        for name, copy in self._values.items():
            wide = wide.append_column(name, copy(rows))
        tall = self._unpivot(wide)
        at = tall.column_names.index(key(kind.key_column))
        tall = tall.set_column(at, key(kind.key_column), kind.key_values.take(tall.column(at)))
        yield kind.output, with_every_column(kind.output, tall)


def _pivot_keys(saved: SavedComponent, texts: Iterable[str], column: Column) -> pa.Array:
    """Each PivotKeyValue in the type of the pivot key's column."""
    prepare, reader = converted("value", TEXT, type_of(column), saved.locale)
    given = pa.array(texts, pa.string())
    outcome = reader.try_evaluate({"value": prepare(given)})
    if outcome.failed:
        value = show(given[outcome.error(0).row].as_py())
        raise UnsupportedError(f"its pivot key {column.name}, {column.type}, cannot be {value}")
    return outcome.values
