"""One destination's SELECT while it is built: its common table expressions, and their columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ...dataclass import dataclass
from ...dialects import Dialect, macros
from ...dialects.fragments import Fragment, unknown
from ...dialects.literals import literal
from ...dialects.writer import Writer
from ...dtypes import SsisType
from ...dtypes.locales import EN_US
from ...errors import UnsupportedError, show
from ...faults import Fault
from ...packages.dataflow.components.base.algebra import ColumnValue
from ...packages.dataflow.components.base.rows import type_of
from ...packages.dtsx.flow_model import Column
from ...packages.dtsx.model import DeclaredVariable, Task
from ...packages.resources.databases.connection_strings import database_name
from ...sqltext.tokens import edited
from .options import TranslationOptions
from .relations import Relation, Subquery
from .text import comment, jinja_string
from .values import Outcome, ValueWriter, in_a_message
from .variables import PackageVariables

_BREAK = "\0"  # stands for a line break within a name or a query, until the SQL has been indented
_LONGEST_NAME = 55  # bytes, which leaves PostgreSQL room for a number
_FENCE = "OFFSET 0  -- keeps what can fail away from the rows that this step drops"
LOST = ""  # among a Cte's `unsure` columns, one that it no longer has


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
    position: str | None = None  # the helper that numbers the rows in the flow's order
    # `position` is right only among rows that are alike in these, since SQL sorts them otherwise.
    unsure: frozenset[str] = frozenset()
    order: Sequence[tuple[str, bool]] = ()  # lineage ids, each with whether it descends
    sort: str | None = None  # the Sort whose order they have in SSIS; SQL loses it without `order`

    @property
    def names(self) -> list[str]:
        return [*self.columns.values(), *self.helpers]


class _Step(NamedTuple):
    name: str
    drops_rows: bool


class Query:
    def __init__(
        self,
        options: TranslationOptions,
        variables: PackageVariables,
        task: Task,
        relations: Mapping[str, Relation],
    ) -> None:
        self.options, self.dialect, self.relations = options, options.dialect, relations
        self.writer = Writer(self.dialect, EN_US, None, guarded=options.guarded)
        self.expressions = ValueWriter(options, variables, task)
        self.reads: dict[str, list[str]] = {}  # the columns that it takes from each relation
        self.read_in_order: set[str] = set()  # those whose order can change its rows
        self._variables = variables
        taken = [name for r in relations.values() if r.subquery for name in r.subquery.names]
        taken += [] if options.in_project else [each.name for each in relations.values()]
        self._tables = UniqueNames(self.dialect, taken)
        self._steps: dict[str, _Step] = {}  # by their SQL
        self._borrowed: dict[str, None] = {}  # the common table expressions of its subqueries
        self._before_failure = 0  # how many steps come before the last one that can fail

    def quote(self, name: str) -> str:
        if not self.dialect.can_name(name) or macros.MARKS.search(name):
            self.writer.refuse(f"the name {show(name)}")
        return self.dialect.quote(name).replace("\n", _BREAK)

    def assume(self, assumption: str) -> None:
        self.expressions.assumptions[assumption] = None

    def comment(self, *paragraphs: str) -> list[str]:
        return comment(map(self._variables.package.masker.message, paragraphs))

    def add(self, title: str, sql: str, *, drops_rows: bool = False) -> str:
        """Adds a common table expression, unless it has the same already, and gives its name."""
        if sql not in self._steps:
            self._steps[sql] = _Step(self._tables.new(title), drops_rows)
        return self._steps[sql].name

    def select(self, items: Sequence[str], source: str, *clauses: str, word: str = "SELECT") -> str:
        is_short = len(items) == 1 and "\n" not in items[0]
        listed = f" {items[0]}" if is_short else "\n    " + ",\n    ".join(items)
        return "\n".join([word + (listed if items else " 1 AS one"), f"FROM {source}", *clauses])

    def read(
        self, name: str, columns: Iterable[str], items: Sequence[str], *clauses: str, in_order: bool
    ) -> str:
        """Adds a step that reads some columns of a source or a reference table."""
        relation = self.relations[name]
        if in_order:
            self.read_in_order.add(name)
        self.reads[name] = list(dict.fromkeys([*self.reads.get(name, ()), *columns]))
        source, lines = self._source(relation), []
        if not relation.subquery and (shown := relation.shown):
            what = "This" if self.options.in_project else f'"{relation.name}"'
            said = [f"{what} stands for {relation.location.title}:", *shown]
            lines = self.comment(*said, *self._variables.explained(_bound_to(relation)))
            if not self.options.in_project:
                self.assume(f"{what} must hold the rows of {relation.location.title}")
        select = "\n".join([*lines, self.select(items, source, *clauses)])
        return self.add(f"{name} rows", select, drops_rows=bool(clauses or relation.subquery))

    def _source(self, relation: Relation) -> str:
        if relation.subquery:
            return self._subquery(relation, relation.subquery)
        if self.options.in_project:
            return macros.hole(relation_hole(list(self.relations).index(relation.read.name)))
        if self.options.dbt:
            return macros.hole(f"source('ssis', {jinja_string(relation.name)})")
        return self.quote(relation.name)

    def _subquery(self, relation: Relation, query: Subquery) -> str:
        """The query as it is, with a variable in place of each marker."""

        def part(start: int, end: int) -> str:
            edits = [
                (at - start, at - start + 1, f"({self.expressions.variable(variable).text})")
                for at, variable in query.markers.items()
                if start <= at < end
            ]
            return edited(query.sql[start:end], edits).strip().replace("\n", _BREAK)

        connection = relation.location.dataset.connection
        assert connection
        self.assume(f"it is to be run in the database {database_name(connection)}, for its query")
        if query.common:
            self._borrowed[part(*query.common)] = None
        offset = "\n    OFFSET 0 ROWS" if query.is_ordered else ""
        return f"(\n    {part(*query.select)}{offset}\n) AS {self.quote(relation.name)}"

    def names_for(self, columns: Iterable[Column]) -> dict[str, str]:
        """Names for the columns of an output that starts anew, by lineage id."""
        names = UniqueNames(self.dialect)
        return {column.lineage: names.new(column.name) for column in columns}

    def item(self, value: Fragment, name: str, origin: str = "") -> str:
        """`origin` is the SSIS expression, which a project's model shows."""
        quoted = self.quote(name)
        is_named = re.sub(r"^\w+\.", "", value.text) == quoted
        item = value.text if is_named else f"{value.text} AS {quoted}"
        return "\n    ".join([*self.origin(origin), item])

    def origin(self, text: str) -> list[str]:
        return self.comment(f"SSIS: {text}") if text and self.options.in_project else []

    def column(self, rows: Cte, column: Column, alias: str = "") -> Fragment:
        text = self.quote(rows.columns[column.lineage])
        return unknown(f"{alias}.{text}" if alias else text, type_of(column), column.lineage)

    def constant(self, value: object, of: SsisType) -> Fragment:
        return literal(self.writer, value, of)

    def failure(self, name: str, message: str, component: str, of: SsisType) -> Fragment:
        """SQL that fails on each row that reaches it. In a project it is the macro `name`."""
        self._before_failure = len(self._steps)
        shared, place = self.options.macros, in_a_message(component)
        writer = Writer(self.dialect, EN_US, None, place=macros.hole("name") if shared else place)
        part = writer.failure(f"SSIS fails: {message}", of)
        about = f"It fails the query, as SSIS fails where {message}."
        return Fragment(shared.invoke(name, about, part.text, {"name": place})) if shared else part

    def outcome(
        self,
        value: ColumnValue,
        sources: Mapping[Column, Fragment],
        place: str,
        error_codes: Mapping[Fault, int] | None = None,
    ) -> Outcome:
        """The SQL of the column or the condition `place`, from that of the columns it reads."""
        with naming(place):
            found = self.expressions.outcome(value, sources, place, error_codes or {})
        if found.value.raises or found.error_code:
            self._before_failure = len(self._steps)
        return found

    def value(self, value: ColumnValue, sources: Mapping[Column, Fragment], place: str) -> Fragment:
        """As `outcome`, where no row can be redirected."""
        part, error_code = self.outcome(value, sources, place)
        if error_code:
            with naming(place):
                self.writer.refuse("redirecting a row here")
        return self.writer.as_value(part)

    def sources(self, rows: Cte, value: ColumnValue, alias: str = "") -> dict[Column, Fragment]:
        return {each: self.column(rows, each, alias) for each in value.columns.values()}

    def values(
        self, rows: Cte, values: Mapping[Column, ColumnValue], alias: str = ""
    ) -> dict[Column, Fragment]:
        """The SQL of some columns that are made from `rows`."""
        return {
            column: self.value(value, self.sources(rows, value, alias), column.name)
            for column, value in values.items()
        }

    def text(self, select: str) -> str:
        """The whole query."""
        steps = list(self._borrowed)
        for at, (sql, (name, drops_rows)) in enumerate(self._steps.items()):
            # A database is free to compute an expression on rows that a step before it drops.
            fenced = self.dialect.name if drops_rows and at < self._before_failure else ""
            keyword = "AS MATERIALIZED" if fenced == "postgres" else "AS"
            indented = (f"{sql}\n{_FENCE}" if fenced == "duckdb" else sql).replace("\n", "\n    ")
            steps.append(f"{self.quote(name)} {keyword} (\n    {indented}\n)")
        return ("WITH " + ",\n\n".join(steps) + f"\n\n{select}\n").replace(_BREAK, "\n")


def _bound_to(relation: Relation) -> list[DeclaredVariable]:
    query = relation.location.query
    return [value.variable for _, value in query.parameters if value.variable] if query else []


def relation_hole(position: int) -> str:
    """What stands in a project's model for one of its flow's relations."""
    return f"relation {position}"


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Says in a refusal where it arose."""
    try:
        yield
    except UnsupportedError as error:
        raise error.within(show(place)) from None
