"""The names and the text of a project's models."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from textwrap import wrap

from ...connectors.names import listed
from ...dialects import Dialect
from ...dialects.macros import hole
from ...dialects.writer import Assumption
from ..flows.query import relation_hole
from ..flows.text import comment, jinja_string
from ..flows.values import parameter_hole
from .estate import Flow, Model
from .links import Links, table_columns
from .names import Names, first_few, snake
from .parameters import Vars
from .sources import Source
from .tables import Table

_COMMENT_WIDTH = 96


def package_stem(flow: Flow) -> str:
    return snake(flow.member.hide(PurePath(flow.member.package.file_name).stem))


def _ref(name: str) -> str:
    return hole(f"ref({jinja_string(name)})")


class ModelWriter:
    """A table that several destinations fill has one more model, which holds the rows of all."""

    def __init__(
        self,
        dialect: Dialect,
        links: Links,
        sources: Mapping[tuple[Flow, str], Source],
        longest: int,
    ) -> None:
        self._dialect, self._links, self._sources = dialect, links, sources
        self.vars = Vars()
        filled = {table: models for table, models in links.models.items() if models}
        names = Names(longest)
        self._names = names.assign({t: _table_names(t, m[0].flow) for t, m in filled.items()})
        self._by_full_name = {t.full_name: self._names[t] for t in filled if t.kind == "table"}
        self.unions = {
            t: self._names[t] for t, models in filled.items() if models[1:] and t.can_link
        }
        for table, models in filled.items():
            choices = {model: _model_names(self._names[table], model) for model in models}
            for model, name in names.assign(choices).items() if models[1:] else ():
                model.name = name
            models[0].name = models[0].name or self._names[table]

    def sql(self, model: Model) -> str:
        """With calls and holes still in it."""
        flow, sql, member = model.flow, model.select.sql, model.flow.member
        for at, name in enumerate(flow.reads):
            if (stands := hole(relation_hole(at))) in sql:
                sql = sql.replace(stands, self._relation(model, name))
        for at, variable in enumerate(model.select.query.expressions.open.values()):
            if (stands := hole(parameter_hole(at))) in sql:
                sql = sql.replace(stands, hole(self.vars.code(member, variable)))
        said = [
            f"Fills {model.table.title}.",
            member.hide(f'From "{model.write.component.name}" in {flow.title}.'),
        ]
        return _with_header(said, [*self._about_table(model), *self.notes(model)], sql)

    def _about_table(self, model: Model) -> Iterator[str]:
        table, mapped = model.table, {each.name for each in model.write.columns}
        outside = (c.name for port in model.write.component.inputs for c in port.externals.values())
        if table.kind == "table" and (rest := [name for name in outside if name not in mapped]):
            yield model.flow.member.hide(f"it does not fill the columns {listed(rest)}")
        if not self._links.is_emptied(table):
            yield "no task is certain to empty it, so SSIS may add these rows to its earlier ones"

    def notes(self, model: Model) -> list[str]:
        """What a person should check, less what holds for every model."""
        flow, query = model.flow, model.select.query
        found = [each for each in query.expressions.assumptions if not isinstance(each, Assumption)]
        for name in query.reads:
            link, (relation, table) = self._links.of.get((flow, name)), flow.reads[name]
            if link is None:
                found.append(f'"{name}" runs its own query, which reads tables and not models')
            elif link.reason:
                found.append(f'"{name}" reads {table.title} from a source, since {link.reason}')
            elif link.from_models and link.from_source:
                found.append(f'"{name}" reads the earlier rows of {table.title} and the new ones')
            if link and link.from_models:
                doubts = list(self._links.doubts(flow, table))
                if not (link.from_source or self._links.is_emptied(table)):
                    doubts.append("SSIS also reads its earlier rows, unless something empties it")
                said = f'"{name}" reads only what the models of {table.title} hold'
                found += [f"{said}, but {'; '.join(doubts)}"] if doubts else []
            source = self._sources.get((flow, name))
            behind = (each.casefold() for each in (source.behind if source else ()))
            if built := [own for each in behind if (own := self._by_full_name.get(each))]:
                found.append(
                    f'"{name}" reads a source that depends on {listed(built)}; '
                    "rewrite that query or view as a model, so that dbt builds it in turn"
                )
            if relation.location.is_frozen:
                found.append(
                    f'"{name}" reads the data that its parameters name now, '
                    "and no dbt var changes that"
                )
        if others := self._links.other_writers(model.table):
            found.append(f"the table is also changed by {first_few(others)}, which no model does")
        return list(
            map(flow.member.hide, [*found, *flow.notes, *self._links.order.caveats(flow.member)])
        )

    def _relation(self, model: Model, name: str) -> str:
        """A ref() or a source(), within a SELECT where its columns have other names."""
        flow, quote = model.flow, self._dialect.quote
        (relation, table), link = flow.reads[name], self._links.of[flow, name]
        origins = []
        if link.from_source:
            source = self._sources[flow, name]
            origins.append((hole(source.code), source.columns))
        if link.from_models:
            origins.append((_ref(self._names[table]), self._links.columns(table)))
        wanted, key = table_columns(flow, relation), self._dialect.name_key
        spellings = [
            {own: columns[other.lower()][0] for own, other in wanted.items()}
            for _, columns in origins
        ]
        if len(origins) == 1 and all(key(a) == key(b) for a, b in spellings[0].items()):
            return origins[0][0]
        selects = [
            "SELECT {} FROM {}".format(
                ", ".join(_item(quote(other), quote(own)) for own, other in names.items()) or "1",
                origin,
            )
            for (origin, _), names in zip(origins, spellings, strict=True)
        ]
        return "(\n        {}\n    ) AS {}".format(
            "\n        UNION ALL\n        ".join(selects), quote("rows")
        )

    def union_sql(self, table: Table) -> str:
        dialect, selects = self._dialect, []
        columns = self._links.columns(table)
        for model in self._links.models[table]:
            own = {each.name.lower(): dialect.quote(each.name) for each in model.write.columns}
            items = [
                _item(own.get(key) or f"CAST(NULL AS {dialect.type_name(of)})", dialect.quote(name))
                for key, (name, of) in columns.items()
            ]
            listing = ",\n    ".join(items) or "1 AS one"
            selects.append(f"SELECT\n    {listing}\nFROM {_ref(model.name)}")
        said = [f"Fills {table.title}, with the rows of each destination that does."]
        return _with_header(said, self.union_notes(table), "\n\nUNION ALL\n\n".join(selects) + "\n")

    def union_notes(self, table: Table) -> list[str]:
        models, notes = self._links.models[table], []
        filled = [{each.name.lower() for each in model.write.columns} for model in models]
        columns = self._links.columns(table)
        if partly := [name for k, (name, _) in columns.items() if not all(k in f for f in filled)]:
            notes.append(
                f"{listed(partly)} is NULL from some models, where a table may have a default"
            )
        if unlike := sorted(set[str]().union(*filled) - columns.keys()):
            notes.append(f"{listed(unlike)} is left out, since the models give it different types")
        is_replaced = table.kind == "held" and self._links.is_overwritten(table)
        if is_replaced or self._links.late_removals(table):
            notes.append("SSIS may empty it between those loads, and then never holds all the rows")
        if unsure := [m.name for m in models if any(self._links.order.caveats(m.flow.member))]:
            notes.append(
                f"it includes the rows of {listed(unsure)} exactly once, "
                "but SSIS may not load them exactly once"
            )
        return notes


def _item(value: str, name: str) -> str:
    return value if value == name else f"{value} AS {name}"


def sentence(note: str) -> str:
    return note[:1].upper() + note[1:] + "."


def _with_header(said: Sequence[str], notes: Sequence[str], sql: str) -> str:
    lines = [*said, *([""] if notes else [])]
    for note in notes:
        lines += wrap(
            sentence(note),
            _COMMENT_WIDTH,
            initial_indent="- ",
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    return "\n".join([*comment(lines), "", sql])


def _table_names(table: Table, flow: Flow) -> list[str]:
    name, schema, database = table.name, table.schema, table.database
    within = [(schema,), (database,), (database, schema)] if table.kind == "table" else []
    return [snake(*before, name) for before in [(), *within, (package_stem(flow),)]]


def _model_names(table: str, model: Model) -> list[str]:
    flow, hide = model.flow, model.flow.member.hide
    package, task, own = package_stem(flow), hide(flow.task.name), hide(model.write.component.name)
    choices = [(package,), (task,), (own,), (package, task), (package, own), (package, task, own)]
    return [f"{table}__{snake(*parts)}" for parts in choices]
