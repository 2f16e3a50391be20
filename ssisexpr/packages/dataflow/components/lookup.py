"""Lookup: gives each row the columns of the first reference row that has its key."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import pyarrow as pa

from .... import transforms
from ....connectors.names import counted
from ....dataclass import dataclass
from ....dtypes.arrow import exact_arrow
from ....dtypes.python_times import python_values
from ....errors import Error, InputError, UsageError
from ....options import URL, Option
from ....sqltext.tokens import ANY_SERVER, find_markers
from ....transforms.lookup import Matches
from ...dtsx.flow_model import Column, Port, distinct_names, lineage_in
from ...resources.datasets.database import DatabaseQuery
from ...resources.datasets.dataset import Dataset
from ...resources.datasets.held import Cache
from ...resources.environment import Environment
from ...variables.store import PropertyValue
from .base import algebra
from .base.algebra import ColumnValue
from .base.casts import TEXT, TEXTS, cast
from .base.description import Description, Origin, Read, inverted
from .base.kind import ComponentKind, Operator
from .base.rows import Emitted, ErrorOutput, dispositions, key, renamed, tracing, type_of
from .base.saved import SavedComponent
from .base.saved_datasets import query_dataset
from .base.sources import SERVER_COMPARES, loose_type, read_whole

_CACHES = ("full", "partial", "none")  # by CacheType
# The statement that the designer writes for a lookup that asks the server row by row.
_DESIGNERS_STATEMENT = re.compile(
    r"select\*from\((.*)\)(?:as)?\[?reftable\]?where(?:(?:and)?\[reftable\]\.\[[^\]]*+\]=\?)++"
)


@dataclass(frozen=True)
class _ReferenceColumn:
    """A column that is filled from the reference."""

    outside: str
    part: Column  # holds its dispositions


@dataclass(frozen=True)
class Lookup(ComponentKind):
    reference: Read
    keys: Mapping[Column, str]  # each with the reference's column
    added: Mapping[Column, _ReferenceColumn]
    cache: str
    on_no_match: str  # a disposition, or "output"
    refuses_duplicates: bool
    outputs: tuple[Port, ...]
    errors: ErrorOutput
    # If the reference is a statement of the author's own, the column for each of its markers
    parameters: tuple[Column, ...] | None

    @classmethod
    def read(cls, saved: SavedComponent) -> Self:
        keys: dict[Column, str] = {}
        parts = {column: column for column in saved.output.columns}
        for used in saved.input.columns:
            if name := saved.setting("JoinToReferenceColumn", used):
                keys[saved.arriving(saved.input, used)] = name
            if saved.setting("CopyFromReferenceColumn", used):
                parts[saved.arriving(saved.input, used)] = used
        added = {
            column: _ReferenceColumn(saved.setting("CopyFromReferenceColumn", part), part)
            for column, part in parts.items()
        }
        if not keys:
            saved.reject("it has no join columns")
        dataset: Dataset
        if saved.number("ConnectionType") == 1:
            dataset, cache = Cache(saved.connection("CacheConnection")), "full"
        else:
            dataset = query_dataset(saved, saved.value("SqlCommand"))
            cache = saved.choice("CacheType", _CACHES)
        wanted = {name: loose_type(column) for column, name in keys.items()}
        parameters = None
        if cache != "full" and _has_own_statement(saved):
            dataset = DatabaseQuery(saved.connection(), saved.value("SqlCommandParam"))
            parameters, wanted = _parameters(saved, keys), {}
        wanted |= {each.outside: loose_type(column) for column, each in added.items()}
        to_output = saved.number("NoMatchBehavior") == 1 and len(saved.outputs) > 1
        return cls(
            Read(saved.name, "reference", dataset, wanted, keys=tuple(keys.values())),
            keys,
            added,
            cache,
            "output" if to_output else saved.output.on_error,
            saved.flag("TreatDuplicateKeysAsError"),
            saved.outputs,
            saved.errors(),
            parameters,
        )

    def describe(self) -> Description:
        settings = {
            "keys": ", ".join(f"{column.name} = {name}" for column, name in self.keys.items()),
            "cache": self.cache,
            "no match": "to its own output" if self.on_no_match == "output" else self.on_no_match,
        }
        if self.parameters:
            settings["parameters"] = ", ".join(column.name for column in self.parameters)
        if self.refuses_duplicates:
            settings["a repeated key"] = "is an error"
        origins = {column: Origin(outside=each.outside) for column, each in self.added.items()}
        added = {c: (each.outside, _stored(c, each.part)) for c, each in self.added.items()}
        by_server = self.cache != "full"
        refuses_duplicates = self.refuses_duplicates and not by_server
        lookup = algebra.Lookup(self.keys, added, by_server, self.on_no_match, refuses_duplicates)
        return Description(
            origins,
            tuple(self.keys),
            reads=(self.reference,),
            settings=settings,
            catches=self.outputs[1:2] if self.on_no_match == "output" else (),
            operation=lookup if self.parameters is None else None,
        )

    def start(self, environment: Environment) -> Operator:
        return _LookupOperator(self, environment)


def _stored(column: Column, part: Column) -> ColumnValue:
    """How the reference's value becomes the column's."""
    fitted = cast("value", TEXT, of, "en-US") if (of := type_of(column)).id in TEXTS else None
    return ColumnValue({"value": column}, fitted, part.on_error, part.on_truncation)


def _has_own_statement(saved: SavedComponent) -> bool:
    statement = "".join(saved.setting("SqlCommandParam").lower().split())
    if not statement:
        return False
    query = "".join(saved.component.properties.get("sqlcommand", "").lower().split())
    found = _DESIGNERS_STATEMENT.fullmatch(statement)
    return not found or found[1].rstrip(";") != query.rstrip(";")


def _parameters(saved: SavedComponent, keys: Mapping[Column, str]) -> tuple[Column, ...]:
    """Only keys are taken, since a partial cache would answer for a row by its keys alone."""
    by_lineage = {column.lineage: column for column in keys}
    mapped = re.findall(r"#\{.*?\}(?=;|$)|#?\d+", saved.setting("ParameterMap"))
    found = [by_lineage.get(lineage_in(each)) for each in mapped]
    markers = find_markers(saved.setting("SqlCommandParam"), ANY_SERVER)
    if None in found or len(found) != len(markers):
        saved.refuse(
            "its ParameterMap does not map a key to each parameter marker of its SqlCommandParam"
        )
    return tuple(filter(None, found))


class _OwnStatement:
    """Asks the database once for each distinct key of a batch, and takes the first row."""

    def __init__(self, kind: Lookup, environment: Environment) -> None:
        self._kind, self._environment, read = kind, environment, kind.reference
        given = read.given(environment)
        is_database = given and given.kind == "database" and not given.part
        if read.name in environment.sources and not is_database:
            message = "it matches rows by its SqlCommandParam, which only a database can run"
            hint = f"give {Option('sources', {read.name: URL})}, with no table"
            raise UsageError(message, code="missing-database", hint=hint)

    def reference(self, rows: pa.Table) -> pa.Table:
        """Each key that has a match, under the keys' own `key`, with the columns of its match."""
        keys = rows.select([key(column) for column in self._kind.keys])
        values = zip(*map(python_values, keys.columns), strict=True)
        distinct = {repr(each): (row, each) for row, each in enumerate(values)}
        matches = {
            row: self._first_row(dict(zip(self._kind.keys, each, strict=True)))
            for row, each in distinct.values()
        }
        keys = keys.take(
            pa.array([row for row, it in matches.items() if it is not None], pa.int64())
        )
        found = [each for each in matches.values() if each is not None]
        for name, of in self._kind.reference.columns.items():
            chunks = [chunk for each in found for chunk in each[name].chunks]
            keys = keys.append_column(
                name, pa.chunked_array(chunks, None if chunks else exact_arrow(of))
            )
        return keys

    def _first_row(self, values: Mapping[Column, object]) -> pa.Table | None:
        read, environment = self._kind.reference, self._environment
        assert isinstance(read.dataset, DatabaseQuery)
        parameters = tuple(
            (str(at), PropertyValue(values[column], ""))
            for at, column in enumerate(self._kind.parameters or ())
        )
        query = replace(read.dataset, parameters=parameters)
        with query.open(environment, read.given(environment)) as source:
            if not read.columns:
                return pa.table({}) if any(map(len, source.batches())) else None
            rows = read_whole(source, read.columns, read.name, environment)
        return rows[:1] if len(rows) else None


class _LookupOperator(Operator):
    def __init__(self, kind: Lookup, environment: Environment) -> None:
        self._kind = kind
        self._matched = self._unmatched = 0
        names = distinct_names([*kind.keys, *kind.added])
        self._names = {key(column): name for column, name in names.items()}
        self._matcher = (
            self._whole_reference(environment)
            if kind.parameters is None
            else _OwnStatement(kind, environment)
        )
        texts = {names[column]: column for column in kind.added if type_of(column).id in TEXTS}
        self._store = transforms.DataConversion(
            {name: cast(name, TEXT, type_of(column), "en-US") for name, column in texts.items()},
            lineage_ids={name: column.number for name, column in texts.items()},
            **dispositions({name: kind.added[column].part for name, column in texts.items()}),
        )

    def _lookup(
        self, reference: pa.Table, keys: Mapping[Column, str], cache: str
    ) -> transforms.Lookup:
        kind, names = self._kind, self._names
        return transforms.Lookup(
            reference,
            {names[key(column)]: name for column, name in keys.items()},
            {names[key(column)]: each.outside for column, each in kind.added.items()},
            on_no_match=kind.on_no_match,
            cache=cache,
        )

    def _whole_reference(self, environment: Environment) -> transforms.Lookup:
        kind, read = self._kind, self._kind.reference
        with read.open(environment) as source:
            self.reference_name = source.name
            reference = read_whole(source, read.columns, read.name, environment)
        if kind.cache != "full" and any(type_of(column).id in TEXTS for column in kind.keys):
            environment.note(f'"{read.name}" {SERVER_COMPARES}')
        lookup = self._lookup(reference, kind.keys, kind.cache)
        refuses_duplicates = kind.refuses_duplicates and kind.cache == "full"
        if refuses_duplicates and (repeats := lookup.repeated_keys):
            message = f"{counted(repeats, 'reference row')} repeat an earlier row's key"
            hint = "the lookup has TreatDuplicateKeysAsError"
            raise InputError(message, code="duplicate-key", hint=hint)
        return lookup

    def _match(self, rows: pa.Table) -> Matches:
        if isinstance(self._matcher, transforms.Lookup):
            with tracing(rows):
                return self._matcher(renamed(rows, self._names))
        keys = {column: key(column) for column in self._kind.keys}
        lookup = self._lookup(self._matcher.reference(rows), keys, "full")
        try:
            with tracing(rows):
                return lookup(renamed(rows, self._names))
        except Error as error:  # its hint is about a cache, and here the database has compared
            raise error.amended(hint=None) from None

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        kind, keys = self._kind, inverted(self._names)
        found = self._match(rows)
        self._matched += found.matched
        self._unmatched += found.unmatched
        with tracing(found.output):
            stored = self._store(found.output)
        yield kind.outputs[0], renamed(stored.output, keys)
        if kind.on_no_match == "output":
            yield kind.outputs[1], renamed(found["No Match"], keys)
        for errors in (found.errors, stored.errors):
            yield from kind.errors.rejected(renamed(errors, keys))

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"matched": self._matched, "unmatched": self._unmatched}
