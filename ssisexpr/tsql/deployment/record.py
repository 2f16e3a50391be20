"""What a kept database remembers of the schemas that it was given."""

from __future__ import annotations

import json
from dataclasses import asdict, field, replace

from ...dataclass import dataclass
from ...sqltext.tokens import scan
from ..schema import Definition, Key, Module, ObjectName, Rule, Table, fold
from ..storage.records import SCHEMA_RECORD
from ..storage.store import DatabaseStore
from .dependence import digest_of, spelling


@dataclass
class Record:
    """An object is under the JSON of its key, and a statement under its digest."""

    shapes: dict[str, str] = field(default_factory=dict)  # as the scripts last defined each object
    seeds: dict[str, int] = field(default_factory=dict)  # how often each stood in the scripts
    # The rest is of the last schema, so that the same one need not be looked into again.
    digest: str = ""
    objects: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unavailable: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, store: DatabaseStore) -> Record:
        found = store.definitions.get(SCHEMA_RECORD)
        return cls(**json.loads(found.text)) if isinstance(found, Module) else cls()

    def write(self, store: DatabaseStore) -> None:
        module = Module(store.new_id(), ObjectName(""), "RECORD", json.dumps(asdict(self)))
        with store.atomic():
            store.define(SCHEMA_RECORD, module, None)


def label(key: Key) -> str:
    return json.dumps(key)


def key_in(text: str) -> Key:
    return tuple(json.loads(text))


def shape_of(definition: Definition) -> str:
    """Equal for definitions that behave alike. Indexes and constraints' names do not count."""
    if isinstance(definition, Module):
        text = spelling(scan(definition.text, "mssql"))
        return digest_of(text, definition.options, definition.enabled, definition.columns)
    if not isinstance(definition, Table):
        return digest_of(
            definition.collation, definition.recursive_triggers, definition.local_cursors
        )
    columns = [
        (
            fold(c.name),
            str(c.type),
            c.type.collation,
            c.nullable,
            c.identity,
            _words(c.computed),
            c.trims,
            c.hidden,
        )
        for c in definition.columns
    ]
    rules = [
        repr(replace(c, id=0, name="", clustered=False, text="")).lower() + repr(_words(c.text))
        for c in definition.constraints
        if c.rule is not Rule.INDEX
    ]
    return digest_of(columns, sorted(rules), bool(definition.period), bool(definition.history))


def _words(text: str) -> list[str]:
    return spelling(scan(text, "mssql"))
