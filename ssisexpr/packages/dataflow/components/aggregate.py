"""Aggregate: one row for each group. Each output has groups of its own."""

from collections.abc import Mapping
from typing import Self

import pyarrow as pa

from .... import transforms
from ....dataclass import dataclass
from ....errors import Error, RefusalError, ValidationError
from ....limits import WORKING_BYTES
from ...dtsx.flow_model import Column, Port, distinct_names
from ...resources.environment import Environment
from .base import algebra
from .base.algebra import Measure
from .base.description import Description, Nulls, Origin
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted, empty_table, key, renamed, type_of, without_origin
from .base.saved import SavedComponent

_OPERATIONS = (  # by AggregationType
    *("group_by", "count", "count_all", "count_distinct"),
    *("sum", "average", "minimum", "maximum"),
)


@dataclass(frozen=True)
class Aggregate(ComponentKind):
    outputs: Mapping[Port, tuple[Measure, ...]]

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        def measure(column: Column) -> Measure:
            type_of(column)
            operation = saved.choice("AggregationType", _OPERATIONS, column)
            counts_all = operation == "count_all"
            source = None if counts_all else saved.named_by(column, "AggregationColumnId")[1]
            flags = saved.number("AggregationComparisonFlags", column)
            return Measure(column, operation, source, flags)

        kind = cls({o: tuple(map(measure, o.columns)) for o in saved.outputs if o.columns})
        try:
            _AggregateOperator(kind)
        except Error as error:  # such as a sum of text
            is_limit = isinstance(error, RefusalError)
            saved.refusals.append(error if is_limit else error.converted(ValidationError))
        return kind

    def describe(self) -> Description:
        origins, keys = {}, []
        for measures in self.outputs.values():
            groups = [m.source for m in measures if m.source and m.operation == "group_by"]
            keys += groups
            # With no groups, there is a row even if none came.
            nulls: Nulls = "as read" if groups else "possible"
            for each in measures:
                origins[each.column] = Origin(
                    (each.source,) if each.source else (),
                    how=each.operation.replace("_", " "),
                    nulls="never" if each.operation.startswith("count") else nulls,
                )
        conditions = tuple(dict.fromkeys(keys))
        return Description(origins, conditions, operation=algebra.Aggregate(self.outputs))

    def start(self, environment: Environment) -> Operator:
        return _AggregateOperator(self)


class _AggregateOperator(Operator):
    def __init__(self, kind: Aggregate) -> None:
        self._groups = {}
        self._keys: dict[Port, dict[str, str]] = {}
        for output, measures in kind.outputs.items():
            names = distinct_names(output.columns)
            self._keys[output] = {name: key(column) for column, name in names.items()}
            wanted, types = {}, {}
            for each in measures:
                name, source = names[each.column], key(each.source) if each.source else None
                wanted[name] = transforms.Aggregation(each.operation, source, each.flags)
                if each.operation not in ("group_by", "minimum", "maximum"):
                    types[name] = type_of(each.column)
            aggregate = transforms.Aggregate(wanted, types=types)
            self._groups[output] = aggregate.start(WORKING_BYTES // len(kind.outputs))
            self._groups[output].add(empty_table(each.source for each in measures if each.source))

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        for groups in self._groups.values():
            groups.add(rows)
        return ()

    def finish(self) -> Emitted:
        for output, groups in self._groups.items():
            for rows in groups.batches():
                yield output, without_origin(renamed(rows, self._keys[output]))

    def close(self) -> None:
        for groups in self._groups.values():
            groups.close()
