"""What a server holds: immutable definitions, each under a key that ignores letter case."""

from __future__ import annotations

from enum import Enum, StrEnum
from functools import cached_property
from typing import NamedTuple

from ..dataclass import dataclass
from ..errors import one_line
from .types import DEFAULT_COLLATION, SqlType

Key = tuple[str, ...]  # a database, then perhaps a schema, then perhaps an object


def fold(name: str) -> str:
    """What equal names have in common."""
    return name.rstrip(" ").lower()


def key_of(*parts: str) -> Key:
    return tuple(fold(part) for part in parts if part)


class ObjectName(NamedTuple):
    """A full name, which prints as `database.schema.name`.

    For a database, `schema` and `name` are empty. For a schema, `name` is empty.
    """

    database: str
    schema: str = ""
    name: str = ""

    def __str__(self) -> str:
        return ".".join(part for part in self if part)

    @property
    def key(self) -> Key:
        """Equal for names that differ only in letter case."""
        return key_of(*self)

    @property
    def quoted(self) -> str:
        """The name with each part in brackets, ready to use in T-SQL."""
        return ".".join("[" + part.replace("]", "]]") + "]" for part in self if part)

    @staticmethod
    def of(parts: tuple[str, ...], database: str, schema: str = "dbo") -> ObjectName:
        """The name that one to three `parts` mean in `database`."""
        given = ("", "", *parts)[-3:]
        return ObjectName(given[0] or database, given[1] or schema, given[2])


class Use(Enum):
    """What a statement does with the object that it names."""

    READ = "read"  # also the target of UPDATE, MERGE and a DELETE with WHERE
    INSERT = "insert"
    EMPTY = "empty"  # TRUNCATE, or DELETE of every row
    CHANGE = "change"  # after the READ of a target
    CREATE = "create"
    ALTER = "alter"
    DROP = "drop"
    CALL = "call"
    DATABASE = "database"  # USE


class Field(NamedTuple):
    """A column of a result or a table: its `name`, its SQL `type`, and whether it is `nullable`."""

    name: str
    type: SqlType
    nullable: bool = True


class Rule(StrEnum):
    PRIMARY_KEY = "PRIMARY KEY"
    UNIQUE = "UNIQUE"
    FOREIGN_KEY = "FOREIGN KEY"
    CHECK = "CHECK"
    DEFAULT = "DEFAULT"
    UNIQUE_INDEX = "UNIQUE INDEX"
    INDEX = "INDEX"


UNIQUE_RULES = frozenset({Rule.PRIMARY_KEY, Rule.UNIQUE, Rule.UNIQUE_INDEX})
INDEX_RULES = frozenset({Rule.UNIQUE_INDEX, Rule.INDEX})


@dataclass(frozen=True)
class Constraint:
    """A constraint or an index. `text` is a check, a default or an index's filter, as T-SQL."""

    rule: Rule
    name: str = ""
    columns: tuple[str, ...] = ()
    text: str = ""
    parent: tuple[str, ...] = ()  # as written in a statement; a Key in a table's definition
    parent_columns: tuple[str, ...] = ()
    on_delete: str = "NO ACTION"
    on_update: str = "NO ACTION"
    clustered: bool | None = False  # None in a statement that leaves it to the table
    ignores_duplicates: bool = False
    enabled: bool = True
    id: int = 0

    @property
    def cascades(self) -> set[str]:
        """What a foreign key's actions may do to the rows of its own table: DELETE and UPDATE."""
        found = {"DELETE"} if self.on_delete == "CASCADE" else set()
        updates = self.on_delete.startswith("SET") or self.on_update != "NO ACTION"
        return found | {"UPDATE"} if updates else found


@dataclass(frozen=True)
class Column:
    id: int
    name: str
    type: SqlType
    nullable: bool = True
    identity: tuple[int, ...] = ()  # the seed and the step
    computed: str = ""  # the formula, as T-SQL
    trims: bool = False  # made under ANSI_PADDING OFF
    unfilled: bool = False  # in an assumed table, some row was inserted without it
    guessed: bool = False  # its type was inferred from given rows; the file does not keep this
    hidden: bool = False  # a column of a period that `*` leaves out
    user_type: Key = ()  # the alias type that it was declared with

    @property
    def storage(self) -> str:
        return f"c{self.id}"


@dataclass(frozen=True)
class Table:
    """An *assumed* table was made from a package's saved columns, so it may lack some of the
    real table's columns, and has none of its keys, defaults or earlier rows."""

    id: int
    name: ObjectName
    columns: tuple[Column, ...]
    constraints: tuple[Constraint, ...] = ()
    temporary: bool = False
    assumed: bool = False
    emptied: bool = False
    period: tuple[int, ...] = ()  # the ids of the columns in which SYSTEM_TIME starts and ends
    history: Key = ()  # while it is system-versioned; the columns match by position and name
    is_history: bool = False  # of a table that is system-versioned now

    @property
    def storage(self) -> str:
        return f"t{self.id}"

    @property
    def label(self) -> str:
        return one_line(self.name.name if self.temporary else str(self.name))

    @cached_property
    def stored_columns(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if not column.computed)

    @cached_property
    def identity(self) -> Column | None:
        return next((column for column in self.columns if column.identity), None)

    @cached_property
    def constraint_names(self) -> frozenset[str]:
        """The folded names that it takes in its schema. Those of indexes are its own."""
        return frozenset(fold(c.name) for c in self.constraints if c.rule not in INDEX_RULES)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {fold(column.name): column for column in self.columns}

    def column(self, name: str) -> Column | None:
        return self._by_name.get(fold(name))

    def default(self, column: Column) -> Constraint | None:
        defaults = (each for each in self.constraints if each.rule is Rule.DEFAULT)
        return next((each for each in defaults if self.column(each.columns[0]) == column), None)


@dataclass(frozen=True)
class Module:
    """An object that is kept as its CREATE statement, and read only when it is used."""

    id: int
    name: ObjectName
    kind: str  # VIEW, PROCEDURE, FUNCTION, TRIGGER, SYNONYM, SEQUENCE or TYPE
    text: str
    options: tuple[str, ...] = ()  # which of ANSI_NULLS and QUOTED_IDENTIFIER were off
    table: Key = ()  # of a trigger
    events: tuple[str, ...] = ()
    enabled: bool = True
    columns: tuple[str, ...] = ()  # of a view with a `*`, as they were when it was made
    instead_of: bool = False  # of a trigger

    @property
    def temporary(self) -> bool:
        return False


@dataclass(frozen=True)
class Sequence:
    """What the text of a sequence's module means. A cycle resumes at a limit, not at `start`."""

    type: SqlType
    start: int
    increment: int
    minimum: int
    maximum: int
    cycles: bool


@dataclass(frozen=True)
class Namespace:
    """A database or a schema."""

    id: int
    name: ObjectName
    collation: str = DEFAULT_COLLATION
    recursive_triggers: bool = False
    local_cursors: bool = False  # CURSOR_DEFAULT LOCAL

    @property
    def temporary(self) -> bool:
        return False


Definition = Table | Module | Namespace


def type_key(name: ObjectName) -> Key:
    """The key of a user's type, which may have the same name as an object."""
    return (*name.key, "type")
