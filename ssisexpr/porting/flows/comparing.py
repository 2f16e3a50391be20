"""Runs a data flow and its translation on the same sources, and compares their rows."""

import datetime as dt
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import pyarrow as pa

from ...connectors.names import counted
from ...dtypes import SsisType
from ...dtypes.arrow import exact_arrow
from ...dtypes.types import INTEGERS, STRINGS, T
from ...errors import EvaluationError
from ...expression.built_in import column_reader
from ...packages.package import Package
from ...packages.resources.events import Listener
from ...packages.run.keywords import checked_keywords
from ...packages.run.options import RunOptions
from ...packages.run.single_flow import run_flow
from ...packages.schema.sources import Schema
from ...syntax.display import display
from ...transforms.multisets import MultisetComparison
from ..databases import Backend, SqlFailure, open_database
from ..databases.base import SampleRelation, python_values
from .schemas import reading_from_schema
from .translating import FlowTranslation, translated

_ROWS_SHOWN = 5


class Agreement(NamedTuple):
    """How one destination's rows from the data flow compare with those from the SQL, in any order.

    - `destination` is the component's name.
    - `equal` is the number of rows that both sides give.
    - `missing` counts the rows that only the flow gives, and `first_missing` has the first few.
    - `extra` counts the rows that only the SQL gives, and `first_extra` has the first few.
    - `failure` is the database's error if the query failed, and otherwise None.
    """

    destination: str
    equal: int
    missing: int
    extra: int
    first_missing: list[dict[str, Any]]
    first_extra: list[dict[str, Any]]
    failure: str | None = None

    @property
    def differs(self) -> bool:
        """Whether any row is missing or extra, or the query failed."""
        return bool(self.missing or self.extra or self.failure)

    def __str__(self) -> str:
        if self.failure:
            return f"{self.destination}: only the SQL fails: {self.failure}"
        if not (self.differs or self.equal):
            return f"{self.destination}: no rows on either side"
        if not self.differs:
            return f"{self.destination}: no difference in {counted(self.equal, 'row')}"
        counts = f"{self.missing:,} only from the flow, {self.extra:,} only from the SQL"
        lines = [f"{self.destination}: {counted(self.equal, 'row')} alike, {counts}"]
        for side, rows in (("flow:", self.first_missing), ("SQL: ", self.first_extra)):
            for row in rows:
                cells = (f"{name} = {display(cell, None, 60)}" for name, cell in row.items())
                lines.append(f"  {side} {', '.join(cells)}")
        return "\n".join(lines)


class _SourceRecorder(Listener):
    def __init__(self) -> None:
        self.batches: defaultdict[str, list[pa.Table]] = defaultdict(list)

    def read(self, source: str, rows: pa.Table) -> None:
        self.batches[source].append(rows)

    def relation(self, name: str, types: Mapping[str, SsisType]) -> SampleRelation:
        """The rows as the flow read them, which is how the SQL is to find them."""
        columns = {
            column: [
                value
                for batch in self.batches[name]
                for value in python_values(batch.column(batch.column_names.index(column)))
            ]
            for column in types
        }
        return SampleRelation(types, columns)


def compare_flow(
    translation: FlowTranslation,
    sources: Mapping[str, Any] | None = None,
    *,
    on: Any = None,
    schema: Schema = (),
    **options: Any,
) -> list[Agreement]:
    """Run a data flow and its translation on the same rows, and compare each destination.

    Nothing is written to the destinations, and SQL parameters get their variables' present values.

    - `sources` and the other keywords mean the same as in `Package.run`.
    - `on` is the URL of the server, which a translation to PostgreSQL needs.
    - `schema` gives the scripts that define the databases. A source with no rows given reads the
      rows that those scripts insert.
    """
    given = checked_keywords(
        Package.run, {"sources": sources, **options}, without=("flow", "listener")
    )
    return compared(translation, RunOptions.of(**given, schema=schema), on)


def compared(translation: FlowTranslation, options: RunOptions, on: Any) -> list[Agreement]:
    dialect, plan = translation.options.dialect, translation.plan
    names = [write.component.name for write in plan.writes]
    dropped = [name for name in names if name not in translation]
    # Both sides get one moment for their clocks, and the SQL has its parameters' present values.
    package = translation.package.at(translation.package.now or dt.datetime.now())
    trial = translation.options._replace(dbt=False, is_trial=True)
    queries = translated(package, plan.task.place, trial, dropped)
    components = {each.name: name for name, each in queries.reads.items()}
    sources = {components.get(name, name): rows for name, rows in options.sources.items()}
    options = replace(options, sources=sources)
    with open_database(on, dialect) as database, reading_from_schema(plan, options) as given:
        recorder = _SourceRecorder()
        kept = replace(given, drop=dropped, destinations={}, expect={}, output=None)
        kept = replace(kept, returns_rows=True, writes_connections=False)
        flow = run_flow(package, plan.task.place, kept, recorder)
        database.load(
            {each.name: recorder.relation(n, each.columns) for n, each in queries.reads.items()}
        )
        return [
            _agreement(
                database, name, queries[name], flow[name], {c.name: c.type for c in write.columns}
            )
            for write in plan.writes
            if (name := write.component.name) in queries
        ]


def _agreement(
    database: Backend, name: str, sql: str, expected: pa.Table, types: Mapping[str, SsisType]
) -> Agreement:
    schema = pa.schema((column, exact_arrow(of)) for column, of in types.items())
    try:
        rows = database.query(sql)
        got = [_stored([row[at] for row in rows], of) for at, of in enumerate(types.values())]
    except (SqlFailure, EvaluationError) as failure:
        return Agreement(name, 0, 0, 0, [], [], str(failure).partition("\n")[0])
    wanted = [_stored(expected[column], of) for column, of in types.items()]
    with closing(MultisetComparison(schema)) as comparison:
        comparison.add_left(pa.table(wanted, schema=schema))
        comparison.add_right(pa.table(got, schema=schema))
        equal, missing, extra = comparison.result(_ROWS_SHOWN)
    firsts = (side.rows.to_pylist() for side in (missing, extra))
    return Agreement(name, equal, missing.total, extra.total, *firsts)


def _stored(values: Sequence[Any], of: SsisType) -> pa.Array:
    """Values in a column's own Arrow type. Text is compared however long it is."""
    if of.id in INTEGERS and isinstance(values, list):
        values = [int(value) if isinstance(value, Decimal) else value for value in values]
    if of.id is T.GUID and isinstance(values, list):
        values = [UUID(value) if isinstance(value, str) else value for value in values]
    loose = SsisType(T.WSTR) if of.id in STRINGS else of
    return column_reader(loose).evaluate({"value": values})
