"""The rows of a table or a query, of whose columns some or all may be unknown."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import field
from functools import partial

from ...dataclass import dataclass
from .graph import ALL, DataStore, Graph, Place, Vertex

Columns = list[tuple[str, Vertex]]


class Relation(ABC):
    rows: Vertex | None = None  # what chooses them
    stars = 0  # how many relations are asked for a column that it does not list

    def has(self, name: str) -> bool | None:
        """None where that is not known."""
        return None

    @abstractmethod
    def column(self, name: str) -> Vertex: ...

    def columns(self) -> Columns | None:
        """All of them in their order, if they are known."""
        return None

    def named(self) -> list[str]:
        """The columns that it surely has."""
        return [name for name, _ in self.columns() or ()]


@dataclass(eq=False)
class Stored(Relation):
    store: DataStore

    def has(self, name: str) -> bool | None:
        key, columns = name.casefold(), self.store.columns
        if key in self.store.fields:
            return True
        return None if columns is None else any(key == each.casefold() for each in columns)

    def column(self, name: str) -> Vertex:
        return self.store.column(name)

    def columns(self) -> Columns | None:
        names = self.store.columns
        return None if names is None else [(name, self.column(name)) for name in names]


@dataclass(eq=False)
class Unknown(Relation):
    """Rows that come out of code. With no `gap`, it is known to use nothing but its `inputs`."""

    place: Place
    gap: str
    how: str = ""
    inputs: list[Vertex] = field(default_factory=list)

    def column(self, name: str) -> Vertex:
        return Vertex(name, self.place, self.how, list(self.inputs), gap=self.gap)


class Selected(Relation):
    """A select list. An item is a column, or the relation that a `*` stands for."""

    def __init__(
        self,
        graph: Graph,
        place: Place,
        items: Sequence[tuple[str, Vertex] | Relation],
        rows: Vertex | None = None,
    ) -> None:
        self._graph, self._place, self._items, self.rows = graph, place, items, rows
        self._stars = [item for item in items if isinstance(item, Relation)]
        self.stars = sum(1 + star.stars for star in self._stars)
        self._listed = [item for item in items if isinstance(item, tuple)]
        self._by_name = {name.casefold(): value for name, value in reversed(self._listed)}

    def has(self, name: str) -> bool | None:
        return name.casefold() in self._by_name or any_has(self._stars, name)

    def column(self, name: str) -> Vertex:
        if name == ALL:
            inputs = [star.column(ALL) for star in self._stars]
            return Vertex(name, self._place, inputs=inputs + [value for _, value in self._listed])
        found = self._by_name.get(name.casefold())
        return found or column_among(self._graph, self._place, self._stars, name)

    def columns(self) -> Columns | None:
        found: Columns = []
        for item in self._items:
            some = [item] if isinstance(item, tuple) else item.columns()
            if some is None:
                return None
            found += some
        return found

    def named(self) -> list[str]:
        return [name for name, _ in self._listed] + [n for s in self._stars for n in s.named()]


@dataclass(eq=False)
class Either(Relation):
    """The rows of any of several relations, whose columns go by name."""

    place: Place
    choices: Sequence[Relation]
    rows: Vertex | None = None
    gap: str = ""

    def __post_init__(self) -> None:
        self.stars = 1 + max(each.stars for each in self.choices)

    def has(self, name: str) -> bool | None:
        return any_has(self.choices, name)

    def column(self, name: str) -> Vertex:
        having = [each for each in self.choices if name == ALL or each.has(name) is not False]
        inputs = [each.column(name) for each in having or self.choices[:1]]
        return Vertex(name, self.place, inputs=inputs, gap=self.gap)

    def named(self) -> list[str]:
        return self.choices[0].named()


def any_has(relations: Sequence[Relation], name: str) -> bool | None:
    answers = {relation.has(name) for relation in relations}
    return True in answers or (None if None in answers else False)


def column_among(graph: Graph, place: Place, relations: Sequence[Relation], name: str) -> Vertex:
    """The column that a bare name means. The SQL is valid only if just one relation has it."""
    if len(relations) == 1:
        return relations[0].column(name)
    having = [relation for relation in relations if relation.has(name)]
    if len(having) == 1:
        return having[0].column(name)
    value = Vertex(name, place)
    graph.later(partial(_choose, value, relations))
    return value


def _choose(value: Vertex, relations: Sequence[Relation]) -> None:
    answers = [(relation, relation.has(value.name)) for relation in relations]
    choices = [relation for relation, has in answers if has]
    choices = choices or [relation for relation, has in answers if has is None]
    if len(choices) == 1:
        value.inputs.append(choices[0].column(value.name))
    elif choices:
        value.gap = f"the SQL does not say which of its tables has {value.name}"
    else:
        value.gap = f"the SQL returns no column {value.name}"
