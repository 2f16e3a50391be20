"""What is known of each stored column: its first origins, its conditions and its gaps."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from ...dataclass import dataclass
from ..display import Record
from .graph import Field, Origins, Vertex

_NO_SOURCE = (None,)


@dataclass(frozen=True)
class TracedColumn:
    field: Field
    sources: list[Field]
    conditions: list[Field]
    with_gaps: list[Vertex]

    @cached_property
    def gaps(self) -> list[str]:
        return self.gaps_in({})

    def gaps_in(self, names: Mapping[str, str]) -> list[str]:
        """Each with its place. `names` has other names for the packages' files."""
        found = set()
        for each in self.with_gaps:
            place = each.place
            where = place._replace(file=names.get(place.file, place.file)) if place else each
            found.add(f"{each.gap} ({where})")
        return sorted(found)

    def record(self) -> Record:
        return {
            **_name(self.field),
            "sources": list(map(_name, self.sources)),
            "complete": not self.gaps,
            "conditions": list(map(_name, self.conditions)),
            "gaps": self.gaps,
            "written_in": list(dict.fromkeys(str(write.place) for write in self.field.inputs)),
        }


class ColumnTracer:
    def __init__(self) -> None:
        self._of_values = Origins(lambda value: value.inputs)
        self._of_all = Origins(lambda value: value.inputs + value.conditions)
        self._inputs: dict[Vertex, dict[Field | None, list[Vertex]]] = {}

    def is_complete(self, field: Field) -> bool:
        return not any(each.gap for each in self._of_values.of(field.inputs))

    def inputs_from(self, value: Vertex, source: Field | None) -> list[Vertex]:
        """Those of a value's inputs that rest on a source, and those that rest on none."""
        if value not in self._inputs:
            by_source = self._inputs[value] = {}
            for each in value.inputs:
                for own in [*stored(self._of_values.of([each]))] or _NO_SOURCE:
                    by_source.setdefault(own, []).append(each)
        by_source = self._inputs[value]
        return (by_source.get(source, []) if source else []) + by_source.get(None, [])

    def trace(self, field: Field) -> TracedColumn:
        behind = self._of_values.of(field.inputs or [field])
        gaps = [each for each in behind if each.gap]
        sources = stored(behind)
        conditions = stored(self._of_all.of(field.inputs + field.conditions)) - sources
        return TracedColumn(field, sorted(sources, key=str), sorted(conditions, key=str), gaps)


def stored(values: Iterable[Vertex]) -> set[Field]:
    return {value for value in values if isinstance(value, Field) and value.is_stored}


def nearest_behind(starts: Iterable[Vertex], *, conditions: bool) -> dict[Vertex, None]:
    """`starts` and the values that they are made of, as far back as the nearest stored columns."""
    found = dict.fromkeys(starts)
    stack = list(found)
    while stack:
        value = stack.pop()
        if not (isinstance(value, Field) and value.is_stored):
            links = value.inputs + value.conditions if conditions else value.inputs
            new = [each for each in links if each not in found]
            stack += new
            found |= dict.fromkeys(new)
    return found


def _name(field: Field) -> Record:
    store = field.store
    name: Record = {"database": store.database, "dataset": store.name, "column": field.name}
    if store.kind == "table":
        name["server"] = store.location or None
    return name | {"sheet": store.sheet} if store.sheet else name
