"""Merge: the rows of two inputs, in an output that is sorted if they are."""

from functools import partial
from typing import Self

from .... import transforms
from ....dataclass import dataclass
from ...resources.environment import Environment
from .base.algebra import SortKey, UnionAll
from .base.description import Description
from .base.inputs import (
    InputMapping,
    SpoolOperator,
    shown_key,
    sort_keys,
    sorted_by,
    transform_keys,
)
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted, values_of
from .base.saved import SavedComponent


@dataclass(frozen=True)
class Merge(ComponentKind):
    mapping: InputMapping
    keys: tuple[SortKey, ...]  # of the output

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        mapping = InputMapping.read(saved)
        first = saved.inputs[0]
        made = {copy.source: copy.target for copy in mapping.copies[first]}
        of_input = [(made[c], at, flags) for c, at, flags in sorted_by(saved, first) if c in made]
        own = [(c, c.sort_position, c.comparison_flags) for c in saved.output.columns]
        return cls(mapping, sort_keys(own if any(at for _, at, _ in own) else of_input))

    def describe(self) -> Description:
        origins = self.mapping.origins
        keys = tuple(column for each in self.keys for column in origins[each.column].columns)
        settings = {"sorted by": ", ".join(map(shown_key, self.keys))}
        inputs = {port: values_of(copies) for port, copies in self.mapping.copies.items()}
        union = UnionAll(self.mapping.output, inputs, self.keys)
        return Description(origins, keys, settings=settings, operation=union, ordered=tuple(inputs))

    def start(self, environment: Environment) -> Operator:
        return _MergeOperator(self)


class _MergeOperator(SpoolOperator):
    def __init__(self, kind: Merge) -> None:
        copies = kind.mapping.copies
        super().__init__({port: [copy.source for copy in copies[port]] for port in copies})
        self._kind = kind

    def finish(self) -> Emitted:
        mapping, merge = self._kind.mapping, transforms.Merge(transform_keys(self._kind.keys))
        sides = (map(partial(mapping.apply, port), self.batches(port)) for port in mapping.copies)
        return ((mapping.output, rows) for rows in merge.stream(*sides))
