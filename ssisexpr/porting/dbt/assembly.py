"""Puts the translated flows together as the files of a project."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ...dialects.writer import Assumption
from ..flows.options import TranslationOptions
from ..flows.text import COMMENT_LINE, template
from . import printing
from .effects import Effects
from .estate import Left, Member, Need
from .leftovers import tasks_left
from .links import Links
from .models import ModelWriter, package_stem, sentence
from .names import Names
from .order import RunOrder
from .sources import Sources

_LONGEST_NAME = 100  # bytes
_LONGEST_ON_POSTGRES = 47  # which leaves room for a number and for dbt's own suffixes
_UNGUARDED = (
    "where SSIS would fail a row, such as for text that is too long, "
    "the SQL may accept it; ssisexpr's option --guarded writes SQL that fails too"
)


class Assembly:
    """`left_out` has the packages that are not among the members."""

    def __init__(
        self,
        name: str,
        members: Sequence[Member],
        left_out: Sequence[Left],
        effects: Effects,
        options: TranslationOptions,
        hide: Callable[[str], str],
    ) -> None:
        self._name, self._members, self._options = name, members, options
        self.hide, order = hide, RunOrder(members)
        self._flows = [flow for member in members for flow in member.flows]
        self._models = [model for flow in self._flows for model in flow.models]
        dialect = options.dialect
        longest = _LONGEST_ON_POSTGRES if dialect.name == "postgres" else _LONGEST_NAME
        links = Links(self._flows, effects, order, dialect)
        self._sources = Sources(dialect, effects, longest)
        read = {
            (flow, reader): self._sources.add(flow, *flow.reads[reader])
            for (flow, reader), link in links.of.items()
            if link.from_source
        }
        self._sources.name_all()
        self._writer = ModelWriter(dialect, links, read, longest)
        self.model_names = [*(each.name for each in self._models), *self._writer.unions.values()]
        self.left = [
            *left_out,
            *(each for member in members for each in member.left),
            *(each for member in members for each in tasks_left(member, effects, links)),
        ]

    def files(self) -> dict[str, str]:
        models = dict(self._model_texts())  # this finds the vars
        files = {
            file: template(COMMENT_LINE.sub(lambda line: self.hide(line[0]), sql))
            for file, sql in models.items()
        }
        assert self._options.macros
        used, has_vars = self._options.macros.used_by(models.values()), bool(self._writer.vars.all)
        if macros := printing.macros_file(used, self._options.dialect, has_vars=has_vars):
            files["macros/ssis.sql"] = macros
        if any(self._sources):
            files["models/sources.yml"] = printing.as_yaml(self._sources.as_yaml())
        return files | dict(self._settings()) | {"README.md": self._readme()}

    def _model_texts(self) -> Iterator[tuple[str, str]]:
        """Each package's models are in a folder of their own."""
        folders = Names()
        combined = folders.new("combined")
        for member in self._members:
            if models := [model for flow in member.flows for model in flow.models]:
                folder = folders.new(package_stem(models[0].flow))
                for model in models:
                    yield f"models/{folder}/{model.name}.sql", self._writer.sql(model)
        for table, name in self._writer.unions.items():
            yield f"models/{combined}/{name}.sql", self._writer.union_sql(table)

    def _settings(self) -> Iterator[tuple[str, str]]:
        # T-SQL's queries run beside the real tables, which models of their names would replace.
        schema = {"+schema": "ssis"} if self._options.dialect.is_tsql else {}
        project = {
            "name": self._name,
            "config-version": 2,
            "profile": self._name,
            "flags": {"send_anonymous_usage_stats": False},
            "models": {"+materialized": "table"} | schema,
        }
        if defaults := self._writer.vars.defaults:
            project["vars"] = defaults
        yield "dbt_project.yml", printing.as_yaml(project)
        yield ".gitignore", "target/\nlogs/\n*.duckdb\n"
        if self._options.dialect.name == "duckdb":
            outputs = {"local": {"type": "duckdb", "path": "warehouse.duckdb"}}
            profile = {"target": "local", "outputs": outputs}
            yield "profiles.yml", printing.as_yaml({self._name: profile})
            yield "macros/create_sources.sql", printing.data_file("create_sources.sql")

    def _readme(self) -> str:
        writer, models, unions = self._writer, self._models, self._writer.unions
        lacking = {(each.file, each.place) for each in self.left}
        modelled = [(flow.member.file, flow.task.place) for flow in self._flows if flow.models]
        rows = [(m.name, m.table.title, m.flow.title) for m in models]
        rows += [(name, t.title, "the other models that fill it") for t, name in unions.items()]
        notes = [(model.name, writer.notes(model)) for model in models]
        notes += [(name, writer.union_notes(table)) for table, name in unions.items()]
        assumed = {each for model in models for each in model.select.query.expressions.assumptions}
        assumptions = [str(each) for each in Assumption if each in assumed]
        assumptions += [] if self._options.guarded else [_UNGUARDED]
        return printing.readme(
            self.hide,
            name=self._name,
            dialect=self._options.dialect,
            packages=len(self._members),
            flows=len(self._flows),
            whole=sum(each not in lacking for each in modelled),
            partly=sum(each in lacking for each in modelled),
            models=sorted(rows),
            sources=sorted(self._sources, key=lambda source: (source.group, source.name)),
            vars=sorted(writer.vars.all.values(), key=lambda var: var.name),
            needs_vars=any(each.default is None for each in writer.vars.all.values()),
            left={need.name: [each for each in self.left if each.need is need] for need in Need},
            notes=[(name, list(map(sentence, said))) for name, said in sorted(notes) if said],
            assumptions=list(map(sentence, assumptions)),
        )
