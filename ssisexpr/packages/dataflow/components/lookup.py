"""Lookup: gives each row the columns of the first reference row that has its key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from .... import transforms
from ....connectors.names import counted
from ....errors import InputError
from ...dtsx.flow_model import Column, Port, distinct_names
from ...resources.datasets.dataset import Dataset
from ...resources.datasets.held import Cache
from ...resources.environment import Environment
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
            saved.refuse("it joins on no column")
        dataset: Dataset
        if saved.number("ConnectionType") == 1:
            dataset, cache = Cache(saved.connection("CacheConnection")), "full"
        else:
            dataset = query_dataset(saved, saved.value("SqlCommand"))
            cache = saved.choice("CacheType", _CACHES)
        if cache != "full" and _has_own_statement(saved):
            saved.refuse("it matches rows by a statement of its author's (SqlCommandParam)")
        wanted = {name: loose_type(column) for column, name in keys.items()}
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
        )

    def describe(self) -> Description:
        settings = {
            "keys": ", ".join(f"{column.name} = {name}" for column, name in self.keys.items()),
            "cache": self.cache,
            "no match": "to its own output" if self.on_no_match == "output" else self.on_no_match,
        }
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
            operation=lookup,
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


class _LookupOperator(Operator):
    def __init__(self, kind: Lookup, environment: Environment) -> None:
        self._kind, read = kind, kind.reference
        with read.open(environment) as source:
            self.reference_name = source.name
            reference = read_whole(source, read.columns, read.name, environment)
        if kind.cache != "full" and any(type_of(column).id in TEXTS for column in kind.keys):
            environment.note(f'"{read.name}" {SERVER_COMPARES}')
        self._matched = self._unmatched = 0
        names = distinct_names([*kind.keys, *kind.added])
        self._names = {key(column): name for column, name in names.items()}
        self._lookup = transforms.Lookup(
            reference,
            {names[column]: name for column, name in kind.keys.items()},
            {names[column]: each.outside for column, each in kind.added.items()},
            on_no_match=kind.on_no_match,
            cache=kind.cache,
        )
        refuses_duplicates = kind.refuses_duplicates and kind.cache == "full"
        if refuses_duplicates and (repeats := self._lookup.repeated_keys):
            message = f"{counted(repeats, 'reference row')} repeat an earlier row's key"
            hint = "the lookup has TreatDuplicateKeysAsError"
            raise InputError(message, code="duplicate-key", hint=hint)
        texts = {names[column]: column for column in kind.added if type_of(column).id in TEXTS}
        self._store = transforms.DataConversion(
            {name: cast(name, TEXT, type_of(column), "en-US") for name, column in texts.items()},
            lineage_ids={name: column.number for name, column in texts.items()},
            **dispositions({name: kind.added[column].part for name, column in texts.items()}),
        )

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        kind, keys = self._kind, inverted(self._names)
        with tracing(rows):
            found = self._lookup(renamed(rows, self._names))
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
