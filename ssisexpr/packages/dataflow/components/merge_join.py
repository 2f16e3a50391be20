"""Merge Join: joins two sorted inputs on their first sort keys."""

from typing import Self

from .... import transforms
from ....dataclass import dataclass
from ....errors import ValidationError
from ...dtsx.flow_model import Port
from ...resources.environment import Environment
from .base import algebra
from .base.algebra import SortKey
from .base.description import Description, origins_of
from .base.inputs import SpoolOperator, shown_key, sort_keys, sorted_by, transform_keys
from .base.kind import ComponentKind, Operator
from .base.rows import ORIGIN, ColumnCopy, Emitted, copied, key, values_of
from .base.saved import SavedComponent

_JOINS = ("full", "left", "inner")  # by JoinType


@dataclass(frozen=True)
class _JoinInput:
    port: Port
    keys: tuple[SortKey, ...]
    copies: tuple[ColumnCopy, ...]  # of the output's columns that come from this input


@dataclass(frozen=True)
class MergeJoin(ComponentKind):
    left: _JoinInput
    right: _JoinInput
    how: str
    nulls_equal: bool
    output: Port

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        count = saved.number("NumKeyColumns", default=1)
        origins = {c: saved.named_by(c, "InputColumnID") for c in saved.output.columns}
        sides = []
        for port in saved.inputs:
            keys = sort_keys(sorted_by(saved, port))[:count]
            copies = (saved.copy(source, c) for c, (at, source) in origins.items() if at is port)
            sides.append(_JoinInput(port, keys, tuple(copies)))
        left, right = sides
        if not 0 < count == len(left.keys) == len(right.keys):
            raise ValidationError(f"its inputs are not both sorted by {count} columns")
        nulls_equal = saved.flag("TreatNullsAsEqual") or not saved.setting("TreatNullsAsEqual")
        how = saved.choice("JoinType", _JOINS, default=2)
        return cls(left, right, how, nulls_equal, saved.output)

    def describe(self) -> Description:
        pairs = list(zip(self.left.keys, self.right.keys, strict=True))
        settings = {
            "join type": self.how,
            "keys": ", ".join(f"{left.column.name} = {shown_key(right)}" for left, right in pairs),
            "NULL keys": "match" if self.nulls_equal else "do not match",
        }
        keys = tuple(each.column for pair in pairs for each in pair)
        sides = (self.left, self.right)
        join = algebra.MergeJoin(
            self.output,
            self.how,
            self.nulls_equal,
            {side.port: side.keys for side in sides},
            {side.port: values_of(side.copies) for side in sides},
        )
        origins = origins_of(self.left.copies, "possible" if self.how == "full" else "as read")
        origins |= origins_of(self.right.copies, "as read" if self.how == "inner" else "possible")
        ports = (self.left.port, self.right.port)
        return Description(origins, keys, settings=settings, operation=join, ordered=ports)

    def start(self, environment: Environment) -> Operator:
        return _MergeJoinOperator(self)


class _MergeJoinOperator(SpoolOperator):
    def __init__(self, kind: MergeJoin) -> None:
        wanted = {
            side.port: [k.column for k in side.keys] + [copy.source for copy in side.copies]
            for side in (kind.left, kind.right)
        }
        super().__init__(wanted)
        self._kind = kind

    def finish(self) -> Emitted:
        kind = self._kind
        # Both inputs can carry the same upstream column, so the join gives each a new name.
        left, right = (
            {key(copy.target): key(copy.source) for copy in side.copies}
            for side in (kind.left, kind.right)
        )
        copies = [copy.in_place for copy in kind.left.copies + kind.right.copies]
        join = transforms.MergeJoin(
            transform_keys(kind.left.keys),
            kind.how,
            right_keys=[key(each.column) for each in kind.right.keys],
            nulls_equal=kind.nulls_equal,
            left_columns=left | {ORIGIN: ORIGIN},
            right_columns=right,
        )
        for rows in join.stream(self.batches(kind.left.port), self.batches(kind.right.port)):
            yield kind.output, copied(copies, rows)
