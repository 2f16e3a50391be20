"""What SQL does to the tables beside the flows' destinations, as far as lineage can follow it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...analysis.lineage.building import GraphBuilder
from ...analysis.lineage.graph import DataStore, Place
from ...packages.dtsx.model import Task
from ...packages.schema.sources import Schema, read_schema
from ...sqltext.names import DottedName, name_at
from ...sqltext.statements import cut_statements
from ...sqltext.tokens import Tokens, mentions, scan, word_at
from ..flows.caveats import conditions
from .estate import Member, PackageTask

KINDS_OF_EFFECT = ("empties", "may empty", "deletes from", "changes")
_BRANCHES = ("IF", "WHILE", "GOTO", "RETURN", "ROLLBACK")


class Effect(NamedTuple):
    package_task: PackageTask
    table: str  # with its database
    how: str  # one of KINDS_OF_EFFECT
    server: str = ""  # as `Table.server`


class Effects:
    def __init__(
        self, members: Sequence[Member], schema: Schema, same_servers: Sequence[tuple[str, str]]
    ) -> None:
        builder = GraphBuilder(read_schema(schema), same_servers)
        for member in members:
            builder.add(member.variables.outline)
        graph = builder.finish()
        self.on_table = defaultdict[str, list[Effect]](list)  # by `Table.full_name`
        self.of_task = defaultdict[Task, list[Effect]](list)
        self.read_at: dict[Place, list[str]] = {}  # the tables behind each component
        tasks = {
            (member.package.file, member.hide(task.place)): PackageTask(member, task)
            for member in members
            for task in member.variables.outline.running
        }
        self.unread = defaultdict[PackageTask, list[str]](
            list
        )  # what may change more than is known
        for place, what in graph.unread:
            if found := tasks.get(place[:2]):
                self.unread[found].append(what)
        fillers = {
            store: {value.place for column in store.fields.values() for value in column.inputs}
            for store in graph.stores.values()
        }
        for place, touched in graph.touched.items():
            tables = [(how, store) for how, store in touched if store.kind == "table"]
            self.read_at[place] = [str(store) for how, store in tables if how == "reads"]
            if (found := tasks.get(place[:2])) is None:
                continue
            for store in (store for how, store in tables if how == "writes"):
                if _is_destination(*found, place, store):
                    continue
                gives_values = store.open_writes or place in fillers.get(store, ())
                does = "changes" if gives_values else _removal(found, store)
                effect = Effect(found, str(store), does, builder.server_identity(store.location))
                self.on_table[effect.table.casefold()].append(effect)
                self.of_task[found.task].append(effect)
        self._tasks = list(tasks.values())

    def on_temporary(self, name: str) -> list[Effect]:
        """Lineage passes through a temporary table, so these are found by their words."""
        return [
            Effect(package_task, name, "changes")
            for package_task in self._tasks
            for sql in _statements(*package_task)
            if name.casefold() in sql.casefold()
            and mentions(sql, "INSERT", "UPDATE", "MERGE", "DELETE", "INTO")
        ]


def _statements(member: Member, task: Task) -> list[str]:
    statements = member.variables.outline.steps[task].description.statements
    return [each.sql.text for each in statements if not each.is_in_file]


def _is_destination(member: Member, task: Task, place: Place, store: DataStore) -> bool:
    """A destination may also write to other tables, through a view or a trigger."""
    plan = member.variables.outline.steps[task].description.plan
    return any(
        member.hide(write.component.name) == place.component
        and store.name.casefold().endswith(member.hide(f".{write.dataset.table[-1]}").casefold())
        for write in (plan.writes if plan else ())
        if write.dataset.table
    )


def _removal(package_task: PackageTask, store: DataStore) -> str:
    """What a task that gives a table no values does to it. Only a plain statement is sure."""
    texts = _statements(*package_task)
    statements = [each for text in texts for each in cut_statements(tuple(scan(text, "mssql")))]
    own = [each for each in statements if _targets(each, store)]
    if any(each[0].word == "INSERT" for each in own):
        return "changes"
    clearing = {each[0].word for each in own if _clears(each)}
    if any(mentions(text, "ROWCOUNT") for text in texts):
        clearing.discard("DELETE")
    if not clearing:
        is_partial = any(mentions(text, "DELETE") for text in texts) or (
            store.deleted_by and not any(mentions(text, "TRUNCATE", "DROP") for text in texts)
        )
        return "deletes from" if is_partial or not texts else "may empty"
    branches = [each for each in statements if each[0].word in _BRANCHES]
    # `IF OBJECT_ID(...) IS NOT NULL` passes over only a table that is not there.
    is_guard = clearing != {"CREATE"} and all(
        any(token.word == "OBJECT_ID" for token in each) for each in branches
    )
    is_sure = (is_guard or not branches) and not any(
        conditions(package_task.member.variables, package_task.task)
    )
    return "empties" if is_sure else "may empty"


def _name_in(statement: Tokens) -> DottedName:
    at = 1
    while word_at(statement, at) in ("TABLE", "FROM", "INTO", "IF", "EXISTS"):
        at += 1
    return name_at(statement, at)


def _targets(statement: Tokens, store: DataStore) -> bool:
    database, schema, name = ("", "", *_name_in(statement).parts)[-3:]
    named = f"{database or store.database}.{schema or 'dbo'}.{name}"
    return named.casefold() == f"{store.database}.{store.name}".casefold()


def _clears(statement: Tokens) -> bool:
    """Whether it leaves its table with no row."""
    rest = [token.word for token in statement[_name_in(statement).after :]]
    if statement[0].word == "CREATE":
        return word_at(statement, 1) == "TABLE"
    return statement[0].word in ("TRUNCATE", "DELETE", "DROP") and rest in ([], ["GO"])
