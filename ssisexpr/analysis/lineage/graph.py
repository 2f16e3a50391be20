"""The graph of values, each with those that it is made of. Nothing here holds on to a package."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import field
from itertools import product
from typing import Literal, NamedTuple

from ...dataclass import dataclass
from ..outline import reachable

ALL = "*"  # the name of a dataset's columns, where they are not known one by one


class Place(NamedTuple):
    file: str
    task: str  # its path in the package
    component: str = ""

    @property
    def within(self) -> str:
        return "/".join(filter(None, self[1:]))

    def __str__(self) -> str:
        return f"{self.file}, {self.within}" if self.task else self.file


@dataclass(eq=False, slots=True)
class Vertex:
    """The value of a column or a variable at one place. With no name, it is a choice of rows."""

    name: str
    place: Place | None = None
    how: str = ""  # an expression or an operation; empty for a plain copy
    inputs: list[Vertex] = field(default_factory=list)
    conditions: list[Vertex] = field(default_factory=list)  # they only choose or match its rows
    gap: str = ""  # why `inputs` may not be all that it is made of

    def __repr__(self) -> str:
        return f"<{self.name or 'rows'} in {self.place}>"

    def copied(self, name: str, place: Place, rows: Vertex | None) -> Vertex:
        """Its plain copy at a place, in the rows that `rows` chooses."""
        return Vertex(name, place, inputs=[self], conditions=[rows] if rows else [])

    def add_conditions(self, *conditions: Vertex | None) -> None:
        self.conditions += filter(None, conditions)


def chosen_by(conditions: Iterable[Vertex | None]) -> Vertex | None:
    """The rows that some values, and some earlier choices, choose."""
    found = list(dict.fromkeys(filter(None, conditions)))
    return Vertex("", conditions=found) if len(found) > 1 else next(iter(found), None)


@dataclass(eq=False)
class DataStore:
    """A table or a file. A passing one, such as a temporary table, is only on a value's way."""

    kind: Literal["table", "file", "other", "passing"]
    name: str
    database: str | None = None
    sheet: str = ""
    location: str = ""  # a table's server, or a file's path
    is_on_sql_server: bool = False
    columns: list[str] | None = None  # all of them, in their order, where that is known
    declared: list[str] | None = None  # those that an INSERT with no list fills, by CREATE TABLE
    is_filled: bool = False  # whether the packages add rows to it
    has_namesake: bool = False  # whether another server has a table of its name
    deleted_by: list[Vertex] = field(default_factory=list)  # what chooses the rows to delete
    fields: dict[str, Field] = field(default_factory=dict)  # by name, in lower case
    # Writes whose columns are not known. Each gives what a column of any name would get.
    open_writes: list[Callable[[str], Vertex | None]] = field(default_factory=list)

    def __str__(self) -> str:
        name = f"{self.database}.{self.name}" if self.database else self.name
        return f"{name}#{self.sheet}" if self.sheet else name

    @property
    def label(self) -> str:
        """Its name, after its server's where only that tells it from another."""
        return f"[{self.location or '.'}].{self}" if self.has_namesake else str(self)

    def column(self, name: str) -> Field:
        key = name.casefold()
        if key not in self.fields:
            self.fields[key] = Field(name, self)
        return self.fields[key]


class Field(Vertex):
    """A column of a store. Its inputs are the writes to it."""

    __slots__ = ("store",)

    def __init__(self, name: str, store: DataStore) -> None:
        super().__init__(name)
        self.store = store

    def __str__(self) -> str:
        return f"{self.store.label}.{self.name}"

    @property
    def is_stored(self) -> bool:
        return self.store.kind != "passing"

    @property
    def is_origin(self) -> bool:
        """Whether it has values that no package put there."""
        return self.is_stored and not (self.inputs and self.store.is_filled)


Access = Literal["reads", "writes"]


class Graph:
    def __init__(self) -> None:
        self.stores: dict[Hashable, DataStore] = {}
        self.touched: defaultdict[Place, dict[tuple[Access, DataStore], None]] = defaultdict(dict)
        self.unread: dict[tuple[Place, str], None] = {}  # what may write more than we can see
        self.unread_procedures: set[tuple[str, str]] = set()  # the database and name of each
        self.schema_lacks_database = False  # whether it has one of those, but in master
        self.saved_places: dict[Place, Place] = {}  # what `reword` changed them from; not to show
        self._waiting: list[Callable[[], None]] = []

    def touch(self, place: Place, access: Access, store: DataStore) -> None:
        if store.kind != "passing":
            self.touched[place][access, store] = None

    def write(self, place: Place, target: Field, value: Vertex, rows: Vertex | None) -> None:
        target.inputs.append(value.copied(target.name, place, rows))
        self.touch(place, "writes", target.store)

    def later(self, settle: Callable[[], None]) -> None:
        """Have something decided once all that the packages say of their tables is known."""
        self._waiting.append(settle)

    def finish(self) -> None:
        done: set[tuple[Field, object]] = set()
        while True:
            size = len(done)
            waiting, self._waiting = self._waiting, []
            for settle in waiting:
                settle()
            for store in list(self.stores.values()):
                for write in store.open_writes:
                    for each in list(store.fields.values()):
                        if (each, write) not in done:
                            done.add((each, write))
                            if written := write(each.name):
                                each.inputs.append(written)
            if not waiting and len(done) == size:
                break
        for store in self.stores.values():
            deleted_by = chosen_by(store.deleted_by)
            for each in store.fields.values():
                each.add_conditions(deleted_by)
                if store.kind == "passing" and not store.is_filled:
                    each.gap = f"nothing that can be read fills {store.name}"

    def values(self, starts: Iterable[Vertex] = ()) -> list[Vertex]:
        """Every column of a store and each of `starts`, with all that is behind them."""
        fields = (each for store in self.stores.values() for each in store.fields.values())
        return reachable([*fields, *starts], lambda value: value.inputs + value.conditions)

    def reword(
        self, starts: Iterable[Vertex], new_for: Callable[[set[str]], dict[str, str]]
    ) -> None:
        """Replace the texts that the graph shows. `new_for` gets all, and maps those to change."""
        values = self.values(starts)
        shown: list[tuple[object, str]] = [*product(values, ("name", "how", "gap"))]
        shown += product(self.stores.values(), ("name", "database", "sheet", "location"))
        places = {value.place for value in values if value.place}
        places.update(self.touched, (place for place, _ in self.unread))
        texts = {getattr(each, key) or "" for each, key in shown}
        new = new_for(texts.union((what for _, what in self.unread), *(p[1:] for p in places)))
        for each, key in shown:
            if (text := getattr(each, key)) in new:
                setattr(each, key, new[text])
        moved = {p: Place(p.file, *(new.get(text, text) for text in p[1:])) for p in places}
        self.saved_places = {new: old for old, new in moved.items()}
        for value in values:
            value.place = value.place and moved[value.place]
        touched, self.touched = self.touched, defaultdict(dict)
        for place, stores in touched.items():
            self.touched[moved[place]] |= stores
        self.unread = {(moved[place], new.get(what, what)): None for place, what in self.unread}

    def written(self) -> list[Field]:
        """Every column that is written, in the order of their datasets' names."""
        stores = sorted(self.stores.values(), key=lambda store: str(store).casefold())
        return [f for store in stores for f in store.fields.values() if f.inputs and f.is_stored]


Found = frozenset[Vertex]


class Origins:
    """The first origins and the gaps behind each value. Tables can fill each other in a circle."""

    def __init__(self, behind: Callable[[Vertex], list[Vertex]]) -> None:
        self._behind = behind
        self._found: dict[Vertex, Found] = {}

    def of(self, values: Iterable[Vertex]) -> Found:
        values = list(values)
        for value in values:
            if value not in self._found:
                for circle in self._circles(value):
                    self._settle(circle)
        return _united(self._found[value] for value in values)

    def _settle(self, circle: list[Vertex]) -> None:
        behind = (self._found.get(each) for value in circle for each in self._behind(value))
        own = frozenset(v for v in circle if v.gap or (isinstance(v, Field) and v.is_origin))
        found = _united([own, *filter(None, behind)])
        if len(circle) > 1 and not any(isinstance(each, Field) for each in found):
            found |= {each for each in circle if isinstance(each, Field) and each.is_stored}
        self._found |= dict.fromkeys(circle, found)

    def _circles(self, start: Vertex) -> Iterator[list[Vertex]]:
        """Tarjan's strongly connected components, each after those behind it."""
        number, lowest, unsettled = {start: 0}, {start: 0}, [start]
        path = [(start, iter(self._behind(start)), 0)]
        while path:
            value, rest, at = path[-1]
            if (each := next(rest, None)) is None:
                path.pop()
                if lowest[value] == number[value]:
                    yield unsettled[at:]
                    del unsettled[at:]
                else:
                    parent = path[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[value])
            elif each in self._found:
                continue
            elif each in number:
                lowest[value] = min(lowest[value], number[each])
            else:
                number[each] = lowest[each] = len(number)
                path.append((each, iter(self._behind(each)), len(unsettled)))
                unsettled.append(each)


def _united(sets: Iterable[Found]) -> Found:
    """Most values add nothing to the one behind them, and share its set."""
    distinct = sorted(set(sets), key=len) or [frozenset()]
    largest = distinct.pop()
    return largest if all(each <= largest for each in distinct) else largest.union(*distinct)
