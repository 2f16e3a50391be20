"""A data flow's settings, once variables and property expressions are applied."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from itertools import count

from ...connectors import Notify
from ...dtypes.types import T
from ...errors import CompileError, Error, InputError
from ...expression import Expression, compile
from ..analysis import Analysis, Value, how_to_give
from ..dtsx.document import number
from ..dtsx.model import Column, Component, Connection, Declared, Part, Site, Task, Use
from ..inspection.checks import not_boolean
from ..package import Package, masked, usable


def unsupported(problem: str, hint: str | None = None) -> InputError:
    """The reason that a component cannot be run, as words to follow its name."""
    return InputError(problem, code="unsupported", hint=hint)


class Context:
    """With `dry`, a value that is not known is noted in `unknown`, and its saved one stands in."""

    def __init__(self, package: Package, task: Task, notify: Notify, *, dry: bool) -> None:
        assert task.flow
        self.package = package
        self.task = task
        self.flow = task.flow
        self.notify = notify
        self.dry = dry
        self.unknown: dict[str, str] = {}
        self.rests_on: set[Declared] = set()
        self._analyser = package.analyser
        own = [site for site in package.sites if site.task is task]
        self._sites = {site.part: site for site in own if site.part}
        self._formulas: list[Analysis] = []
        self._computed: dict[tuple[str, str, str], Site] = {}
        for site in own:
            path = re.findall(r"\[(.*?)\](?=\.\[|$)", site.names[-1]) if site.names else []
            if site.use is Use.PROPERTY and len(site.names) == 1 and len(path) > 1:
                self._computed[path[0], path[-2] if path[2:] else "", path[-1].lower()] = site
        # SSIS numbers the columns of the new layout only as it loads a package.
        self._numbers = dict(zip(self.flow.columns, count(1), strict=False))

    @property
    def is_old(self) -> bool:
        return number(self.package.tasks[0].settings.get("PackageFormatVersion"), 8) < 6

    @cached_property
    def columns_in_use(self) -> set[Column]:
        """Those that an input lists or an expression reads, here or on a source's error output."""
        made = self.flow.columns
        inputs = (port for component in self.flow.components for port in component.inputs)
        used = {made[c.lineage] for port in inputs for c in port.columns if c.lineage in made}
        for analysis in self._formulas:
            names = analysis.expression.columns if analysis.expression else ()
            used |= {analysis.columns[name] for name in names}
        named = {(column.maker, column.name) for column in used}
        return {column for column in made.values() if (column.maker, column.name) in named}

    def error_column(self, column: Column) -> int:
        """What ErrorColumn holds for a row that fails in `column`."""
        if (saved := number(column.lineage)) in range(1, 1 << 31):
            return saved
        return self._numbers.get(column.lineage, 0)

    def locale(self, component: Component, preferred: int = -1) -> str | int:
        chosen = (locale for locale in (preferred, component.locale) if locale > 0)
        return self._analyser.locale or next(chosen, self.task.locale)

    def property_of(self, component: Component, name: str, part: Part | None = None) -> str:
        """A property of a component, or of one of its outputs or columns."""
        site = self._computed.get((component.name, part.name if part else "", name.lower()))
        return self._applied(site, (part or component).properties.get(name.lower(), ""))

    def shown_property(self, component: Component, name: str) -> str:
        """As `property_of`, with its secrets masked."""
        site = self._computed.get((component.name, "", name.lower()))
        if site and (value := self._analyser.analyse(site).value) and value.is_masked:
            return str(value.shown)
        return self.package.masker.text(self.property_of(component, name))

    def setting(self, connection: Connection, name: str) -> str:
        site = next((site for site in connection.sites if site.names[-1] == name), None)
        return self._applied(site, connection.settings.get(name, ""))

    def _applied(self, site: Site | None, saved: str) -> str:
        if site is None:
            return saved
        analysis = self._analyser.analyse(site)
        self._usable(analysis)
        if analysis.failure and not self.dry:
            failure = masked(analysis.failure, self.package.masker, secret=analysis.is_secret)
            message = f"{site.place} has no value: {failure.message}"
            hint = "give the variables that it reads with --var"
            raise InputError(message, code=failure.code, hint=hint)
        return self._text(analysis.value, site) if analysis.value else saved

    def _text(self, value: Value, site: Site) -> str:
        held = value.held
        if held.value is None or isinstance(held.value, str):
            return held.value or ""
        locale = self._analyser.locale_of(site)
        return str(compile("(DT_WSTR,4000)@v", None, {"User::v": held}, locale)({}))

    def variable(self, name: str) -> Value:
        """The value of a variable that a component names, or gives the id of."""
        scopes = self.package.scopes
        by_id = (found for found in scopes.visible(self.task) if found.id == name.upper() != "")
        variable = next(iter(scopes.find(name, self.task)), None) or next(by_id, None)
        if not variable or not (value := self._analyser.value_of(variable)):
            message = f"it reads the variable {name}, which is not to be found or has no value"
            raise InputError(message, code="unknown-variable")
        self.rests_on |= value.rests_on
        self.unknown |= value.unknown
        if value.unknown and not self.dry:
            lacking, why = next(iter(value.unknown.items()))
            hint = how_to_give(lacking, why)
            raise InputError(f"{lacking} {why}", code="unknown-value", hint=hint)
        return value

    def formula(self, component: Component, part: Part) -> Expression | None:
        """The expression of a derived column or a split's output. None if dry and unknown."""
        if (site := self._sites.get(part)) is None:
            raise unsupported(f"it has no expression for {part.name}")
        for name in ("friendlyexpression", "expression"):
            if computed := self._computed.get((component.name, site.names[-1], name)):
                text = self._applied(computed, site.stored)
                site = replace(site, text=text, stored=text)
                break
        analysis = self._analyser.analyse(site)
        self._formulas.append(analysis)
        expression = self._usable(analysis)
        if expression and site.use is Use.CONDITION and expression.type.id is not T.BOOL:
            error = CompileError(analysis.source, [not_boolean(analysis)], site.place)
            raise masked(error, self.package.masker)
        return expression

    def readable(self, component: Component, part: Part) -> dict[str, Column]:
        """The columns that the expression of `part` can read, by the names that it uses."""
        return self._analyser.analyse(self._sites[part]).columns

    def _usable(self, analysis: Analysis) -> Expression | None:
        self.rests_on |= analysis.rests_on
        self.unknown |= analysis.unknown
        if self.dry and analysis.unknown and not analysis.diagnostics:
            return None
        return usable(analysis, self.package.masker)

    def refuse_computed_locale(self) -> None:
        """The locale is fixed before any expression is compiled, so none may change it."""
        if self._analyser.locale:
            return
        for site in self.package.sites:
            named = site.use is Use.PROPERTY and site.names[-1].rstrip("]").endswith("LocaleID")
            if named and not site.connection and site.task in self.task.outwards():
                problem = f"its locale is set by an expression, at {site.place}"
                raise unsupported(problem, "give the locale with --locale")

    def masked(self, error: Error) -> Error:
        return masked(error, self.package.masker)
