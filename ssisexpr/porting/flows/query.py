"""One destination's SELECT while it is built: its common table expressions, and their columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from ...checker.tree import Node, post_order
from ...dialects import Dialect
from ...dialects.constants import with_args
from ...dialects.dialect import TEXTS
from ...dialects.fragments import Fragment, unknown
from ...dialects.literals import literal
from ...dialects.walk import write
from ...dialects.writer import Writer
from ...dtypes import SsisType
from ...dtypes.locales import EN_US
from ...dtypes.promotion import PLAIN
from ...dtypes.types import STRINGS, T
from ...errors import UnsupportedError, show
from ...packages.dataflow.components.base.algebra import ColumnValue
from ...packages.dataflow.components.base.rows import type_of
from ...packages.dtsx.flow_model import Column

# dbt would run these as Jinja, even within a name.
JINJA = re.compile(r"\{[{%#]")
_BREAK = "\0"  # stands for a line break within a name, until the SQL has been indented
_LONGEST_NAME = 55  # bytes, which leaves PostgreSQL room for a number
_START_TIMES = frozenset({"System::StartTime", "System::ContainerStartTime"})


class TranslationOptions(NamedTuple):
    dialect: Dialect
    guarded: bool = False
    parameters: bool = False
    dbt: bool = False


class UniqueNames:
    """Gives out names that the database can tell apart."""

    def __init__(self, dialect: Dialect, taken: Iterable[str] = ()) -> None:
        self._dialect = dialect
        self._taken = set(map(dialect.name_key, taken))

    def new(self, wanted: str) -> str:
        stem = re.sub(r"[\x00-\x1f{]", "_", wanted).encode(errors="replace")[:_LONGEST_NAME]
        name = first = stem.decode(errors="ignore").strip() or "_"
        number = 1
        while self._dialect.name_key(name) in self._taken:
            number += 1
            name = f"{first} {number}"
        self._taken.add(self._dialect.name_key(name))
        return name


@dataclass(frozen=True)
class Cte:
    """A common table expression. `columns` has the names of the flow's, by lineage id."""

    name: str
    columns: Mapping[str, str]
    helpers: tuple[str, ...] = ()  # its other columns
    position: str | None = None  # the helper that numbers the rows as their source gave them
    order: Sequence[tuple[str, bool]] = ()  # lineage ids, each with whether it descends
    sort: str | None = None  # the Sort whose order they have in SSIS; SQL loses it without `order`

    @property
    def names(self) -> list[str]:
        return [*self.columns.values(), *self.helpers]


@dataclass
class Query:
    options: TranslationOptions
    tables: UniqueNames
    # By its SQL, each step's name and whether it drops rows.
    steps: dict[str, tuple[str, bool]] = field(default_factory=dict)
    assumptions: dict[str, None] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    raises: bool = False  # whether any expression can raise an error

    def __post_init__(self) -> None:
        self.dialect = self.options.dialect
        self.writer = Writer(self.dialect, EN_US, None, guarded=self.options.guarded)

    def quote(self, name: str) -> str:
        if not self.dialect.can_name(name) or JINJA.search(name):
            self.writer.refuse(f"the name {show(name)}")
        return self.dialect.quote(name).replace("\n", _BREAK)

    def assume(self, assumption: str) -> None:
        self.assumptions[assumption] = None

    def add(self, title: str, sql: str, *, drops_rows: bool = False) -> str:
        """Adds a common table expression, unless it has the same already, and gives its name."""
        if sql not in self.steps:
            self.steps[sql] = self.tables.new(title), drops_rows
        return self.steps[sql][0]

    def select(self, items: Sequence[str], source: str, *clauses: str, word: str = "SELECT") -> str:
        listed = f" {items[0]}" if len(items) == 1 else "\n    " + ",\n    ".join(items)
        return "\n".join([word + (listed if items else " 1 AS one"), f"FROM {source}", *clauses])

    def names_for(self, columns: Iterable[Column]) -> dict[str, str]:
        """UniqueNames for the columns of an output that starts anew, by lineage id."""
        names = UniqueNames(self.dialect)
        return {column.lineage: names.new(column.name) for column in columns}

    def item(self, value: Fragment, name: str) -> str:
        quoted = self.quote(name)
        is_named = re.sub(r"^\w+\.", "", value.text) == quoted
        return value.text if is_named else f"{value.text} AS {quoted}"

    def column(self, rows: Cte, column: Column, alias: str = "") -> Fragment:
        text = self.quote(rows.columns[column.lineage])
        return unknown(f"{alias}.{text}" if alias else text, type_of(column), column.lineage)

    def constant(self, value: object, of: SsisType) -> Fragment:
        return literal(self.writer, value, of)

    def failure(self, message: str, of: SsisType = PLAIN[T.BOOL]) -> Fragment:
        return self.writer.failure(f"SSIS fails: {message}", of)

    def value(self, value: ColumnValue, sources: Mapping[Column, Fragment]) -> Fragment:
        """The SQL of a column's values or of a condition, from the SQL of the columns it reads."""
        if setting := value.rests_on or (self.options.guarded and value.fails_by):
            self.writer.refuse(f"a conversion under {setting}")
        if value.expression is None:
            return sources[next(iter(value.columns.values()))]
        source = value.expression._for_sql()
        has_clock, parameters = source.now is not None, self.options.parameters
        if not has_clock and (frozen := _START_TIMES & source.settled):
            self.writer.refuse(f"a length or a cut that rests on @[{min(frozen)}]")
        tree = _for_later_run(source.tree, has_clock=has_clock, parameters=parameters)
        source = source._replace(tree=tree)
        if source.text.strip("[]") in value.columns or "#{" in source.text:
            source = source._replace(text="")  # the package's author never saw this text
        writer = Writer(
            self.dialect,
            source.locale or EN_US,
            source.now,
            guarded=self.options.guarded,
            cuts=value.on_truncation == "ignore",
            names={name: sources[column].text for name, column in value.columns.items()},
        )
        writer.parameters = self.parameters
        part = write(source, writer, parameters=parameters)
        if writer.can_fail and value.on_error != "fail":
            raise UnsupportedError(f"it can fail, and SQL cannot {value.on_error} a row that does")
        if writer.can_truncate and value.on_truncation != "fail":
            raise UnsupportedError("it can be truncated, and SQL cannot redirect a row that is")
        self.raises = self.raises or part.raises
        self.assumptions |= dict.fromkeys(writer.assumptions)
        for name in value.expression.variables:
            if not parameters and (has_clock or name not in _START_TIMES):
                self.assume(f"@[{name}] is written as its present value")
        return part

    def values(
        self, rows: Cte, values: Mapping[Column, ColumnValue], alias: str = ""
    ) -> dict[Column, Fragment]:
        """The SQL of some columns that are made from `rows`."""
        made = {}
        for column, value in values.items():
            sources = {each: self.column(rows, each, alias) for each in value.columns.values()}
            with naming(column.name):
                made[column] = self.writer.as_value(self.value(value, sources))
        return made

    def text(self, select: str) -> str:
        """The whole query."""
        # PostgreSQL would be free to compute an expression on rows that a step before it drops.
        is_fenced = self.raises and self.dialect.name == "postgres"
        steps = []
        for sql, (name, drops_rows) in self.steps.items():
            keyword = "AS MATERIALIZED" if is_fenced and drops_rows else "AS"
            indented = sql.replace("\n", "\n    ")
            steps.append(f"{self.quote(name)} {keyword} (\n    {indented}\n)")
        return ("WITH " + ",\n\n".join(steps) + f"\n\n{select}\n").replace(_BREAK, "\n")


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Says in a refusal where it arose."""
    try:
        yield
    except UnsupportedError as error:
        raise error.within(show(place)) from None


def _for_later_run(root: Node, *, has_clock: bool, parameters: bool) -> Node:
    """The tree for a query that runs long after it was written.

    The clock replaces a start time that is not pinned. A data flow truncates in a cast of text that
    reads no column, which shows only with `parameters`.
    """
    done: list[tuple[Node, bool]] = []  # each with whether it reads a column
    for node in post_order(root):
        first = len(done) - len(node.args)
        args = tuple(arg for arg, _ in done[first:])
        reads_column = node.op == "column" or any(reads for _, reads in done[first:])
        is_text_cast = node.op == "cast" and not node.implicit and args[0].type.id in TEXTS
        if node.op == "variable" and node.name in _START_TIMES and not has_clock:
            node = Node("GETDATE", node.type, node.span)
        elif parameters and is_text_cast and node.type.id in STRINGS and not reads_column:
            count = Node("literal", PLAIN[T.I4], node.span, (), node.type.length)
            args = (Node("LEFT", PLAIN[T.WSTR], node.span, (args[0], count)),)
        done[first:] = [(with_args(node, args), reads_column)]
    return done[0][0]
