"""Which readers get their rows from models, and which from sources."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import permutations
from typing import NamedTuple

from ...analysis.outline import reachable
from ...dialects import Dialect
from ...dtypes import SsisType
from ...dtypes.types import DECIMALS, INTEGERS
from ...packages.resources.datasets.raw_file import RawFile
from ..flows.relations import Relation
from .effects import Effect, Effects
from .estate import Flow, Model, PackageTask
from .names import first_few
from .order import RunOrder
from .tables import Table

_IN_A_CIRCLE = "it fills that table itself, or helps to, so a ref() would create a cycle"
_TOO_EARLY = "it runs before the table is filled"


class Link(NamedTuple):
    """How one source or Lookup of a flow gets its rows."""

    from_models: bool = False
    from_source: bool = True
    reason: str = ""  # why it does not read the models that fill its table


def table_columns(flow: Flow, relation: Relation) -> dict[str, str]:
    """The table's name for each column that a flow's models take from a relation."""
    names = relation.projection.columns if relation.projection else {}
    read = (model.select.query.reads.get(relation.read.name, ()) for model in flow.models)
    return {column: names.get(column, column) for columns in read for column in columns}


def _holds(dialect: Dialect, stored: SsisType, wanted: SsisType) -> bool:
    """Whether SQL reads a column of one type as another without changing a value."""
    if stored.id in INTEGERS | DECIMALS and wanted.id in INTEGERS | DECIMALS:
        return stored.fraction_digits <= wanted.fraction_digits
    return dialect.type_name(stored) == dialect.type_name(wanted)


class Links:
    def __init__(
        self, flows: Sequence[Flow], effects: Effects, order: RunOrder, dialect: Dialect
    ) -> None:
        self.order, self._precedes = order, order.precedes
        self._effects, self._dialect = effects, dialect
        self.models = defaultdict[Table, list[Model]](list)
        self._others = defaultdict[Table, list[Flow]](list)
        for flow in flows:
            for model in flow.models:
                self.models[model.table].append(model)
            for table in flow.unwritten:
                self._others[table].append(flow)
        self._by_place = {(table.server, table.full_name): table for table in self.models}
        # Each compares all of a table's effects with all its loads, and every model asks.
        self.other_writers, self.late_removals = cache(self._other_writers), cache(self._late)
        self.of: dict[tuple[Flow, str], Link] = {}
        self._link(flows)

    def columns(self, table: Table) -> dict[str, tuple[str, SsisType]]:
        """Those that its models fill and agree on, by their names in lower case."""
        found = defaultdict[str, list[tuple[str, SsisType]]](list)
        for written in (each for model in self.models[table] for each in model.write.columns):
            found[written.name.lower()].append((written.name, written.type))
        return {
            key: (each[0][0], widest)
            for key, each in found.items()
            for widest in [max((of for _, of in each), key=lambda of: of.fraction_digits)]
            if all(_holds(self._dialect, of, widest) for _, of in each)
        }

    def _removals(self, table: Table) -> list[Effect]:
        effects = self._effects.on_table[table.full_name] if table.kind == "table" else []
        return [each for each in effects if each.how != "changes"]

    def _fillers(self, table: Table) -> list[PackageTask]:
        return list(dict.fromkeys(model.flow.package_task for model in self.models[table]))

    def is_emptied(self, table: Table) -> bool:
        """Whether it is sure to keep no rows of earlier runs."""
        if table.kind != "table":
            return table.kind != "held" or not all(map(_appends, self.models[table]))
        return any(e.how == "empties" and e.server == table.server for e in self._removals(table))

    def is_rebuilt(self, effect: Effect) -> bool:
        """Whether dbt does the same when it rebuilds the models of the effect's table."""
        table = self._by_place.get((effect.server, effect.table.casefold()))
        if effect.how != "empties" or table is None:
            return False
        fillers, precedes = self._fillers(table), self._precedes
        treats_alike = len({precedes(effect.package_task, filler) for filler in fillers}) == 1
        return treats_alike and not any(precedes(filler, effect.package_task) for filler in fillers)

    def _other_writers(self, table: Table) -> list[str]:
        """What else adds to a table or changes it. A DELETE before the load changes no model."""
        found, fillers = [flow.title for flow in self._others[table]], self._fillers(table)
        effects = self._effects.on_table[table.full_name] if table.kind == "table" else []
        for each in self._effects.on_temporary(table.name) if table.name[:1] == "#" else effects:
            if each.how == "deletes from":
                is_between = any(self._precedes(filler, each.package_task) for filler in fillers)
                if is_between or not any(
                    self._precedes(each.package_task, filler) for filler in fillers
                ):
                    found.append(each.package_task.title)
            elif each.how == "changes":
                found.append(each.package_task.title)
        return list(dict.fromkeys(found))

    def _late(self, table: Table) -> list[PackageTask]:
        """The tasks that may take a model's rows out of its table."""
        fillers, precedes = self._fillers(table), self._precedes
        return [
            package_task
            for package_task in dict.fromkeys(each.package_task for each in self._removals(table))
            if any(
                precedes(filler, package_task) or not precedes(package_task, filler)
                for filler in fillers
            )
        ]

    def doubts(self, flow: Flow, table: Table) -> Iterator[str]:
        """Why SSIS may find other rows in a table than a reader gets from its models."""
        reader, precedes = flow.package_task, self._precedes
        if removals := [e.title for e in self.late_removals(table) if not precedes(reader, e)]:
            yield f"{first_few(removals)} may remove rows first"
        unread = [
            package_task.title
            for package_task in self._effects.unread
            if precedes(package_task, reader)
            or (package_task.member is flow.member and not precedes(reader, package_task))
        ]
        if unread and table.kind == "table":
            yield f"{first_few(unread)} may change it first, through code that could not be read"
        others = {filler.member for filler in self._fillers(table)} - {flow.member}
        if any(any(self.order.caveats(member)) for member in others):
            yield "a package that fills it may not run exactly once"

    def _link(self, flows: Sequence[Flow]) -> None:
        wanted = []
        for flow, name, relation, table in _reads(flows):
            reason = self._obstacle(flow, relation, table) if self.models[table] else ""
            self.of[flow, name] = Link(reason=reason)
            if self.models[table] and not reason:
                wanted.append((flow, name, table))
        turn = {flow: at for at, flow in enumerate(flows)}

        def looks_ahead(read: tuple[Flow, str, Table]) -> bool:
            return any(turn[model.flow] >= turn[read[0]] for model in self.models[read[2]])

        needs = defaultdict[Flow, list[Flow]](list)
        for flow, name, table in sorted(wanted, key=looks_ahead):  # those are the ones to cut
            fillers = [model.flow for model in self.models[table]]
            if flow in reachable(fillers, needs.__getitem__):
                self.of[flow, name] = Link(reason=_IN_A_CIRCLE)
            else:
                needs[flow] += fillers
                self.of[flow, name] = Link(from_models=True, from_source=False)
        # A load that looks at a table's earlier rows adds to them, so later readers need both.
        kept = {
            table
            for flow, name, _, table in _reads(flows)
            if self.of[flow, name].reason in (_IN_A_CIRCLE, _TOO_EARLY)
            if not self.is_emptied(table)
        }
        for flow, name, table in wanted:
            if table in kept and self.of[flow, name].from_models:
                self.of[flow, name] = Link(from_models=True)

    def _obstacle(self, flow: Flow, relation: Relation, table: Table) -> str:
        models, fillers = self.models[table], self._fillers(table)
        if flow.package_task in fillers:
            return _IN_A_CIRCLE
        if not table.can_link:
            return "SSIS writes that file and parses it again, which SQL does not"
        if any(self._precedes(flow.package_task, filler) for filler in fillers):
            return _TOO_EARLY
        if remover := self._remover(flow.package_task, table):
            return f"{remover.title} first removes rows that a model holds"
        if table.kind == "held" and self.is_overwritten(table):
            return "one load of it replaces the rows of another"
        moves = {each.moves for each in (relation.location, *(m.location for m in models))}
        if table.kind == "table" and len(moves) > 1:
            return "each run chooses the database in which it is read or filled"
        if others := self.other_writers(table):
            return f"{others[0]} also changes the table, and is not translated"
        return _lacking(self._dialect, self.columns(table), flow, relation)

    def _remover(self, reader: PackageTask, table: Table) -> PackageTask | None:
        """A task that takes out some model's rows before the reader runs.

        One of the reader's own package also takes out those of a package that runs apart from it.
        """
        precedes = self._precedes
        for package_task in (
            each.package_task
            for each in self._removals(table)
            if precedes(each.package_task, reader)
        ):
            for filler in self._fillers(table):
                is_apart = package_task.member is reader.member is not filler.member
                if precedes(filler, package_task) or (
                    is_apart and not precedes(package_task, filler)
                ):
                    return package_task
        return None

    def is_overwritten(self, table: Table) -> bool:
        """Only the first load of a raw file may make it anew, and a cache has only one."""
        return any(
            not self._precedes(model.flow.package_task, other.flow.package_task)
            for model, other in permutations(self.models[table], 2)
            if not _appends(model)
        )


def _appends(model: Model) -> bool:
    dataset = model.write.dataset
    return isinstance(dataset, RawFile) and dataset.write_option == "append"


def _lacking(
    dialect: Dialect, columns: Mapping[str, tuple[str, SsisType]], flow: Flow, relation: Relation
) -> str:
    for own, name in table_columns(flow, relation).items():
        if name.lower() not in columns:
            return f"no model fills the column {name}, which may be an identity or have a default"
        if not _holds(dialect, stored := columns[name.lower()][1], relation.columns[own]):
            return f"it reads {name} as {relation.columns[own]}, and a model gives {stored}"
    return ""


def _reads(flows: Sequence[Flow]) -> Iterator[tuple[Flow, str, Relation, Table]]:
    for flow in flows:
        for name, (relation, table) in flow.reads.items():
            is_read = any(name in model.select.query.reads for model in flow.models)
            if is_read and not relation.subquery:
                yield flow, name, relation, table
