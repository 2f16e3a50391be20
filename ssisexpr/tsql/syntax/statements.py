"""The statements that can be run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import fields

from ...dataclass import dataclass
from .definitions import ColumnSpec, TableSpec
from .tree import CommonTable, Item, Name, Node, Query, Top, TypeName


@dataclass(eq=False)
class Statement:
    """An action at its place in a batch. It is equal only to itself, so plans are cached by it."""

    action: Node
    line: int
    reads_uncommitted: bool = False  # it has the hint NOLOCK
    labels: frozenset[str] = frozenset()  # that it is or holds


Statements = tuple[Statement, ...]


def inner_statements(node: Node) -> Iterator[Statement]:
    """Those that a block, IF, WHILE or TRY holds."""
    for each in fields(node):  # type: ignore[arg-type]
        held = getattr(node, each.name)
        for item in held if isinstance(held, tuple) else (held,):
            if isinstance(item, Statement):
                yield item


def all_statements(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Each of them and all that it holds, in the order of the text."""
    for statement in statements:
        yield statement
        yield from all_statements(inner_statements(statement.action))


# Control


class Nothing(Node):
    """A statement about storage, permissions or descriptions, or a plain DECLARE."""


class Block(Node):
    statements: Statements


class If(Node):
    condition: Node
    then: Statement
    otherwise: Statement | None


class While(Node):
    condition: Node
    body: Statement


class Jump(Node):
    word: str  # BREAK or CONTINUE


class Label(Node):
    name: str


class Goto(Node):
    label: str


class Return(Node):
    value: Node | None


class Try(Node):
    body: Statements
    handler: Statements


class Assign(Node):
    """SET, or a DECLARE with values."""

    items: tuple[Item, ...]


class Print(Node):
    value: Node


class Wait(Node):
    delay: Node


class Throw(Node):
    arguments: tuple[Node, ...]


class RaiseError(Node):
    arguments: tuple[Node, ...]
    options: tuple[str, ...] = ()  # LOG, NOWAIT or SETERROR


class Argument(Node):
    name: str
    value: Node
    output: bool = False


# What WITH RESULT SETS says of each result.
ResultSets = tuple[tuple[ColumnSpec, ...], ...] | None


class Execute(Node):
    procedure: Name  # a variable's name, if that holds the procedure's
    arguments: tuple[Argument, ...]
    status: str = ""  # the variable that takes the return value
    is_odbc: bool = False  # {call ...}, where the caller says which parameters are OUTPUT
    result_sets: ResultSets = None


class ExecuteText(Node):
    parts: tuple[Node, ...]
    result_sets: ResultSets = None


class UseDatabase(Node):
    name: str


class SetOptions(Node):
    names: tuple[str, ...]
    value: str


class IdentityInsert(Node):
    table: Name
    on: bool


class Transact(Node):
    word: str  # BEGIN, COMMIT, ROLLBACK or SAVE
    name: str = ""


class DeclareCursor(Node):
    name: str
    query: Data
    is_static: bool
    scope: str  # LOCAL, GLOBAL or neither


class UseCursor(Node):
    word: str  # OPEN, FETCH, CLOSE or DEALLOCATE
    name: str
    is_global: bool  # the word GLOBAL is written
    into: tuple[str, ...] = ()


# Data


class Output(Node):
    items: tuple[Item, ...]
    into: Name = ()
    columns: tuple[str, ...] = ()


class Assignment(Node):
    column: Name
    value: Node
    operator: str = ""  # of a compound assignment, such as + for +=


class Insert(Node):
    target: Name
    columns: tuple[str, ...]
    source: Query | Execute | ExecuteText | None  # None is DEFAULT VALUES
    outputs: tuple[Output, ...] = ()
    feed: Merge | Update | Delete | None = None  # its OUTPUT is the table FEED in `source`


FEED = "@ output"


class Update(Node):
    target: Name
    assignments: tuple[Assignment, ...]
    sources: tuple[Node, ...] = ()
    where: Node | None = None
    top: Top | None = None
    outputs: tuple[Output, ...] = ()


class Delete(Node):
    target: Name
    sources: tuple[Node, ...] = ()
    where: Node | None = None
    top: Top | None = None
    outputs: tuple[Output, ...] = ()


class MergeClause(Node):
    case: str  # MATCHED, BY TARGET or BY SOURCE
    condition: Node | None
    action: str  # INSERT, UPDATE or DELETE
    assignments: tuple[Assignment, ...] = ()
    columns: tuple[str, ...] = ()
    values: tuple[Node, ...] | None = None


class Merge(Node):
    target: Name
    alias: str
    source: Node
    on: Node
    clauses: tuple[MergeClause, ...]
    outputs: tuple[Output, ...] = ()


class Data(Node):
    """A query or a change, with its WITH and OPTION clauses."""

    common_tables: tuple[CommonTable, ...]
    body: Query | Insert | Update | Delete | Merge
    max_recursion: int = 100


class BulkInsert(Node):
    table: Name
    path: str
    options: tuple[tuple[str, str], ...]  # each in capitals, with its value as it is written


class Truncate(Node):
    table: Name


class Reseed(Node):
    table: Node  # its name, as text
    value: Node | None


# Whole texts


class Declaration(Node):
    """A variable, a table variable or a parameter."""

    name: str
    type: TypeName | TableSpec
    default: Node | None = None
    output: bool = False
    read_only: bool = False


@dataclass(eq=False)
class Batch:
    statements: Statements
    declared: tuple[Declaration, ...]
    undeclared: dict[str, int]  # the variables that must be parameters, with their first lines
    line: int
    repeats: int = 1
    has_quoted_names: bool = False


@dataclass(eq=False)
class Routine:
    """A module as it is read. The body of an inline function or of a view is a query."""

    parameters: tuple[Declaration, ...]
    body: Batch | Data
    returns: TypeName | None = None
    columns: tuple[str, ...] = ()
    has_check_option: bool = False
    result: Declaration | None = None  # the table variable that a function fills
    skips_nulls: bool = False  # RETURNS NULL ON NULL INPUT
