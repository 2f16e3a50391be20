"""The SQL of a column's values, with its variables and with the dispositions of its failures."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ... import limits
from ...checker.tree import Node, post_order
from ...dialects import CheckedExpression, catching, macros
from ...dialects.constants import with_args
from ...dialects.decimals import numeric
from ...dialects.dialect import TEXTS
from ...dialects.fragments import Fragment
from ...dialects.literals import literal
from ...dialects.nulls import MAYBE_NULL
from ...dialects.templates import case, fill, number
from ...dialects.walk import write
from ...dialects.writer import NULL, Catch, Writer
from ...dtypes import SsisType
from ...dtypes.locales import EN_US
from ...dtypes.promotion import PLAIN
from ...dtypes.types import FLOATS, STRINGS, T
from ...errors import CompileError, UnsupportedError
from ...expression import Expression, compile
from ...faults import Fault
from ...options import VALUE, Option
from ...packages.dataflow.components.base.algebra import ColumnValue
from ...packages.dtsx.flow_model import Column
from ...packages.dtsx.model import DeclaredVariable, Task
from ...packages.variables.references import with_variables_as
from ...packages.variables.values import empty_value
from .options import TranslationOptions
from .variables import PackageVariables

_Arms = list[tuple[Fragment, Fragment]]

_NOT_IN_A_MESSAGE = re.compile(r"['\\{}$\x00-\x1f\x7f-\x9f\u2028\u2029]")
_LONGEST_CHAIN = 50  # of variables that are computed from each other
_USUAL_PLACES = 4  # of a Decimal variable that a run sets


class Outcome(NamedTuple):
    """`value` is NULL where an error is ignored, and must not be computed for a redirected row."""

    value: Fragment
    error_code: Fragment | None = None  # NULL unless the row is redirected


class ValueWriter:
    """It gathers what the expressions of one query assume, and the variables that they read."""

    def __init__(
        self, options: TranslationOptions, variables: PackageVariables, task: Task
    ) -> None:
        self._options, self._variables, self._task = options, variables, task
        self._writer = Writer(options.dialect, EN_US, None)
        self._known: dict[DeclaredVariable, Fragment] = {}
        self.assumptions: dict[str, None] = {}
        self.open: dict[str, DeclaredVariable] = {}  # the parameters, by their names in notes
        self.reads_secret = False

    @property
    def markers(self) -> dict[str, str]:
        return self._writer.parameters

    def outcome(
        self,
        value: ColumnValue,
        sources: Mapping[Column, Fragment],
        place: str,
        error_codes: Mapping[Fault, int],
    ) -> Outcome:
        """`sources` has the SQL of the columns that it reads. A failure names `place`."""
        is_caught = value.on_error != "fail" or value.on_truncation == "redirect"
        if setting := value.rests_on or ((self._options.guarded or is_caught) and value.fails_by):
            self._writer.refuse(f"a conversion under {setting}")
        if value.expression is None:
            return Outcome(sources[next(iter(value.columns.values()))])
        names = {name: sources[column].text for name, column in value.columns.items()}
        place, tree = in_a_message(place), value.expression.checked.tree
        found, has_caught = self._outcome(value, names, place, error_codes)
        is_conversion = all(node.op in ("cast", "column") for node in post_order(tree))
        if not (has_caught and is_conversion and (shared := self._options.macros)):
            return found
        holes = dict.fromkeys(names, macros.hole("value"))
        body, _ = self._outcome(value, holes, macros.hole(macros.PLACE), error_codes)
        source = next(post_order(tree)).type
        name = macros.cast_name(source, tree.type, with_length=True)
        about = f"SSIS's conversion from {source.id} to {tree.type}"
        given = {"value": next(iter(names.values())), macros.PLACE: place}
        if value.on_error == "ignore":
            text = shared.invoke(f"try_{name}", f"{about}, or NULL.", body.value.text, given)
            found = found._replace(value=found.value.but(text=text, level=body.value.level))
        if body.error_code:
            about = f"The ErrorCode of {about}, or NULL if it succeeds."
            text = shared.invoke(f"error_of_{name}", about, body.error_code.text, given)
            found = found._replace(error_code=Fragment(text))
        return found

    def _outcome(
        self, value: ColumnValue, names: Mapping[str, str], place: str, codes: Mapping[Fault, int]
    ) -> tuple[Outcome, bool]:
        """The second result says whether any failure is ignored or redirected."""
        assert value.expression
        source, known = self._bound(value.expression, self._task, in_flow=True)
        if source.text.strip("[]") in value.columns or "#{" in source.text:
            source = source._replace(text="")  # the package's author never saw this text
        settings: dict[str, Any] = {"names": names, "known": known, "place": place}
        settings["cuts"] = value.on_truncation == "ignore"
        part, writer = self._written(source, guarded=self._options.guarded, **settings)
        catches_errors = writer.can_fail and value.on_error != "fail"
        if not (catches_errors or (writer.can_truncate and value.on_truncation == "redirect")):
            return Outcome(part), False
        catches = "all" if catches_errors else "truncations"
        caught = self._written(source, catches=catches, **settings)[1].caught
        cuts = [each for each in caught if each.fault is Fault.TRUNCATION]
        if cuts and caught[-len(cuts) :] != cuts:
            # SSIS goes on with the shortened value, and an error then comes before the truncation.
            errors = self._written(source, catches=catches, **settings | {"cuts": True})[1].caught
            caught = [*errors, *cuts]
        outcome = self._disposed(writer, writer.as_value(part), caught, value, codes)
        if len((outcome.error_code or outcome.value).text) > limits.MAX_SQL_CHARACTERS:
            writer.refuse("ignoring or redirecting the errors of so long an expression")
        return outcome, True

    def _disposed(
        self,
        writer: Writer,
        part: Fragment,
        caught: Sequence[Catch],
        value: ColumnValue,
        codes: Mapping[Fault, int],
    ) -> Outcome:
        """A row's first failure decides its fate."""

        def disposition(each: Catch) -> str:
            if each.fault is Fault.TRUNCATION:
                return value.on_truncation
            return value.on_error if each.fault else "unknown"

        def arms(of: SsisType, given: Mapping[Fault | None, Fragment]) -> _Arms:
            return [
                (
                    catching.holds(each),
                    writer.failure_at(each, of)
                    if disposition(each) in ("fail", "unknown")
                    else given.get(each.fault, NULL),
                )
                for each in caught
                if disposition(each) != "fail" or self._options.guarded
            ]

        redirected: dict[Fault | None, Fragment] = {
            each.fault: number(str(codes.get(each.fault, each.fault.row_code)))
            for each in caught
            if each.fault and disposition(each) == "redirect"
        }
        code = case(arms(PLAIN[T.I4], redirected)) if redirected else None
        if any(disposition(each) == "ignore" for each in caught):
            kept = case(arms(part.type, {}), part)
            part = kept.of(part.type).but(nulls=MAYBE_NULL, raises=True, finite=part.finite)
        return Outcome(part, code)

    def _written(self, source: CheckedExpression, **settings: Any) -> tuple[Fragment, Writer]:
        dialect, locale, shared = (
            self._options.dialect,
            source.locale or EN_US,
            self._options.macros,
        )
        if shared and dialect.is_tsql:  # a macro would hide how deeply its CASE is nested
            write(source, Writer(dialect, locale, source.now, **settings))
        writer = Writer(dialect, locale, source.now, macros=shared, **settings)
        part = write(source, writer)
        self.assumptions |= dict.fromkeys(writer.assumptions)
        return part, writer

    def _bound(
        self, expression: Expression, task: Task, *, in_flow: bool
    ) -> tuple[CheckedExpression, dict[str, Fragment]]:
        """The expression with a column for each variable that varies, and the SQL of those.

        It is compiled again, since a variable's value can have settled lengths and cuts in it.
        """
        columns, known = {}, {}
        for name in expression.variables:
            variable = self._variables.store.find(name, task)
            if self._variables.is_constant(variable):
                self._note_value(variable)
            else:
                columns[name] = f"@{name}"
                known[columns[name]] = self.variable(variable)
        if not known:
            return expression._for_sql(), {}
        types = {name: _unbounded(part.type) for name, part in known.items()}
        try:
            again = expression._rewritten(with_variables_as(expression.source, columns), types)
        except CompileError:
            again = expression
        if settled := [name for name in columns if name in again.variables]:
            hint = Option("variables", {settled[0]: VALUE})
            message = (
                f"@[{settled[0]}] can change, "
                f"but its value determines a type or a date part; give {hint}"
            )
            raise UnsupportedError(message, code="no-sql-form")
        source = again._for_sql()
        return source._replace(tree=_cut(source.tree, known) if in_flow else source.tree), known

    def _note_value(self, variable: DeclaredVariable) -> None:
        self.reads_secret |= self._variables.store.is_masked(variable)
        said = f"@[{variable.name}] is written as its current value"
        if task := self._variables.unread_caller(variable):
            said += f', though the package that "{task.name}" calls may set it'
        self.assumptions[said] = None

    def variable(self, variable: DeclaredVariable) -> Fragment:
        """Its value, the clock, the SQL of its expression, or a parameter."""
        if variable not in self._known:
            self._known[variable] = self._writer.as_value(self._variable(variable))
        return self._known[variable]

    def _variable(self, variable: DeclaredVariable) -> Fragment:
        variables, writer = self._variables, self._writer
        held = variables.package.analyser.value_of(variable)
        if held is None:
            raise UnsupportedError(f"@[{variable.name}] is an Object", code="no-sql-form")
        of = _unbounded(SsisType.parse(held.held.type))
        if variables.is_constant(variable):
            self._note_value(variable)
            return literal(writer, held.held.value, of)
        if variables.is_start_time(variable):
            if variables.package.now and not held.unknown:
                return literal(writer, held.held.value, of)
            clock = compile("GETDATE()")._for_sql()
            return self._written(clock._replace(tree=Node("GETDATE", of, clock.tree.span)))[0]
        if variables.is_inlined(variable):
            return self._inlined(variable)
        return self._parameter(variable, held.held.value, of)

    def _inlined(self, variable: DeclaredVariable) -> Fragment:
        analysis = self._variables.computed(variable)
        assert analysis
        if analysis.expression is None or analysis.diagnostics:
            raise UnsupportedError(f"the expression of @[{variable.name}] has no value")
        if len(self._variables.behind([variable])) > _LONGEST_CHAIN:
            self._writer.refuse(f"a variable that depends on over {_LONGEST_CHAIN} others")
        source, known = self._bound(analysis.expression, analysis.location.task, in_flow=False)
        try:
            part = self._written(source, known=known, guarded=self._options.guarded)[0]
        except UnsupportedError as error:
            raise error.within(f"@[{variable.name}]") from None
        part = self._writer.as_value(part)
        if part.nulls.causes:  # a variable cannot hold NULL
            empty = literal(self._writer, empty_value(part.type).value, part.type)
            return fill("COALESCE({}, {})", part, empty).of(part.type).but(raises=part.raises)
        return part

    def _parameter(self, variable: DeclaredVariable, value: Any, of: SsisType) -> Fragment:
        options, writer, name = self._options, self._writer, variable.name
        while self.open.setdefault(name, variable) is not variable:
            name += "_"  # another scope has a variable of this name
        setter = self._variables.setter(variable)
        if options.is_trial:
            marker = literal(writer, value, of)
        elif options.in_project:
            marker = Fragment(macros.hole(parameter_hole(len(self.open) - 1)))
        else:
            marker = writer.parameter(name)
        if setter and not options.in_project:
            self.assumptions[f"@[{variable.name}] is a parameter, as it is set by {setter}"] = None
        if of.id is not T.DECIMAL:
            return writer.cast(marker, of).of(of).but(finite=of.id not in FLOATS)
        # Its type has the scale of its value, and a cast would round a longer one.
        if self._variables.has_no_value(variable):
            of = SsisType(T.DECIMAL, scale=max(of.fraction_digits, _USUAL_PLACES))
        fine = writer.cast(marker, numeric(38, max(of.fraction_digits + 1, 18)))
        problem = f"@[{variable.name}] has more decimal places than {of.fraction_digits}"
        self.assumptions[f"it fails if {problem}"] = None
        fits = fill("{} = {}", fine, writer.cast(marker, of))
        return case([(fits, writer.cast(marker, of))], writer.failure(problem, of)).of(of)


def in_a_message(name: str) -> str:
    """A name as it may stand within a literal of any dialect, and in a macro's argument."""
    return _NOT_IN_A_MESSAGE.sub("_", name)


def parameter_hole(position: int) -> str:
    """What stands in a project's model for one of the variables that are `open`."""
    return f"parameter {position}"


def _unbounded(of: SsisType) -> SsisType:
    return PLAIN[T.WSTR] if of.id in STRINGS else of


def _cut(root: Node, known: Mapping[str, Fragment]) -> Node:
    """A data flow truncates, and does not fail, in a cast of text that reads only variables."""
    done: list[tuple[Node, bool]] = []  # each with whether it reads a real column
    for node in post_order(root):
        first = len(done) - len(node.args)
        args = tuple(arg for arg, _ in done[first:])
        is_column = node.op == "column" and node.name not in known
        reads_column = is_column or any(reads for _, reads in done[first:])
        is_text_cast = node.op == "cast" and not node.implicit and args[0].type.id in TEXTS
        if is_text_cast and node.type.id in STRINGS and not reads_column:
            count = Node("literal", PLAIN[T.I4], node.span, (), node.type.length)
            args = (Node("LEFT", PLAIN[T.WSTR], node.span, (args[0], count)),)
        done[first:] = [(with_args(node, args), reads_column)]
    return done[0][0]
