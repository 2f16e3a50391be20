"""What Derived Column and Conditional Split share: named expressions with dispositions."""

from __future__ import annotations

import datetime as dt
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from itertools import chain
from typing import Any, Self, TypeAlias, TypedDict

import numpy as np
import pyarrow as pa

from ..dtypes import SsisType, TypeId
from ..engine.outcome import Outcome
from ..errors import CompileError, UsageError, show
from ..expression import Expression, compile
from ..frames.base import Column, Frame, Rows
from ..options import Option
from ..syntax import parse
from ..syntax.nodes import bottom_up
from .arguments import mapping_of, reject_unknown_names
from .dispositions import Dispositions, Failures, Rejects, dispositions_by_name
from .outputs import Routing
from .routing import RowTransformation

Formula: TypeAlias = str | Expression
Types: TypeAlias = Mapping[str, SsisType | str]


class FormulaOptions(TypedDict, total=False):
    """The keyword arguments of `DerivedColumn`, `DataConversion` and `ConditionalSplit`.

    - `on_error` and `on_truncation` are `"fail"` (the default), `"ignore"` or `"redirect"`. Give a
      single disposition for every expression, or a mapping by name, in which a missing name fails.
    - `columns` declares the SSIS types of input columns, in place of the types taken from the data.
      Each column must be in the frame. In a list of dicts, it is enough that an expression reads
      it.
    - `variables`, `locale`, `now` and `exact` are as for `compile`.
    - `threads` is as for `Expression.evaluate`.
    - `lineage_ids` maps an expression's name to the `ErrorColumn` of the rows that it rejects.

    An expression is either text or a compiled `Expression`. Text is parsed immediately, compiled at
    the first call, and compiled again only when the types of the columns change.
    """

    on_error: Dispositions
    on_truncation: Dispositions
    columns: Types | None
    variables: Mapping[str, Any] | None
    locale: str | int
    now: dt.datetime | None
    threads: int | None
    lineage_ids: Mapping[str, int] | None
    exact: bool


class Formulas(RowTransformation):
    """Named expressions, as text or already compiled. `FormulaOptions` explains the options."""

    noun = "column"  # what a name stands for, in messages
    null_type: SsisType | None = None  # of an expression that is just a column of untyped NULLs

    def __init__(
        self,
        formulas: Mapping[str, Formula],
        result_types: Types,
        *,
        on_error: Dispositions = "fail",
        on_truncation: Dispositions = "fail",
        columns: Types | None = None,
        variables: Mapping[str, Any] | None = None,
        locale: str | int = "en-US",
        now: dt.datetime | None = None,
        threads: int | None = 1,
        lineage_ids: Mapping[str, int] | None = None,
        exact: bool = False,
    ) -> None:
        if not isinstance(formulas, Mapping) or not all(
            isinstance(name, str) and isinstance(formula, str | Expression)
            for name, formula in formulas.items()
        ):
            message = f"give a mapping of each {self.noun}'s name to its expression"
            raise UsageError(message, code="bad-option")
        self._formulas = dict(formulas)
        self._result_types = _parsed(mapping_of("types", result_types))
        self._on_error = dispositions_by_name("on_error", on_error, formulas)
        self._on_truncation = dispositions_by_name("on_truncation", on_truncation, formulas)
        self._declared = _parsed(mapping_of("columns", columns))
        self._variables = mapping_of("variables", variables)
        self._locale = locale
        self._now = now
        self._threads = threads
        self._exact = exact
        self._lineage_ids = mapping_of("lineage_ids", lineage_ids)
        reject_unknown_names("types", self._result_types, formulas)
        for name, wanted in self._result_types.items():
            if isinstance(formula := formulas[name], Expression) and formula.type != wanted:
                message = (
                    f"{Option('types')} cannot make {show(name)} {wanted}: it is compiled already"
                )
                hint = f"give its text, or compile it with {Option('result_type')}"
                raise UsageError(message, code="bad-option", hint=hint)
        reject_unknown_names("lineage_ids", self._lineage_ids, formulas)
        self._aliases: dict[str, str] = {}  # for columns whose names no expression can spell
        self._reads: dict[str, None] = {}  # the columns that the expressions given as text name
        for name, formula in formulas.items():
            with self._placing(name):
                if isinstance(formula, str):
                    nodes = bottom_up(parse(formula))
                    self._reads |= {node.value: None for node in nodes if node.kind == "column"}
        self._latest: tuple[object, dict[str, Expression]] = (None, {})

    def at(self, now: dt.datetime) -> Self:
        pinned = copy(self)
        pinned._now, pinned._latest = self._now or now, (None, {})
        pinned._formulas = {
            name: formula if isinstance(formula, str) else formula._at(now)
            for name, formula in self._formulas.items()
        }
        return pinned

    def route(self, frame: Frame) -> Routing:
        if not frame.names and not len(frame):  # an empty list has no columns to compile against
            return self._route(frame, {})
        given = (f.columns for f in self._formulas.values() if isinstance(f, Expression))
        read = {self._aliases.get(name, name) for name in self._reads}
        frame = frame.expecting(chain((name for name in self._declared if name in read), *given))
        reject_unknown_names("columns", self._declared, frame.names)
        return self._route(frame, self.compiled(frame))

    @abstractmethod
    def _route(self, frame: Frame, expressions: Mapping[str, Expression]) -> Routing: ...

    def compiled(self, frame: Frame) -> dict[str, Expression]:
        """Returns the expressions by name, compiled for the columns of `frame`."""
        types = {}
        for read in self._reads:
            if (name := self._aliases.get(read, read)) in frame.names:
                types[read] = self._declared.get(name) or frame.type(name)
        nulls = frozenset(
            read
            for read, found in types.items()
            if found == SsisType(TypeId.WSTR)
            and (name := self._aliases.get(read, read)) not in self._declared
            and frame.is_untyped(name)
        )
        known, expressions = self._latest  # one tuple, so that threads see both or neither
        if known != (types, nulls):
            expressions = self._compile_for(frame, types, nulls)
            self._latest = (types, nulls), expressions
        return expressions

    def _compile_for(
        self, frame: Frame, types: dict[str, SsisType | None], nulls: frozenset[str]
    ) -> dict[str, Expression]:
        """The columns in `nulls` are text if that will do, and else whatever their places need."""
        with suppress(CompileError):
            return self._compile(types, frozenset())
        # A hint may need the other columns, which are costly to type.
        return self._compile(frame.types() | self._declared | types, nulls)

    def _compile(
        self, types: Mapping[str, SsisType | None], nulls: frozenset[str]
    ) -> dict[str, Expression]:
        expressions = {}
        settings = self._variables, self._locale, self._now
        for name, formula in self._formulas.items():
            with self._placing(name):
                if isinstance(formula, str):
                    wanted = self._result_types.get(name)
                    if nulls and (root := parse(formula)).kind == "column" and root.value in nulls:
                        wanted = wanted or self.null_type
                    formula = compile(
                        formula,
                        types,
                        *settings,
                        result_type=wanted,
                        exact=self._exact,
                        _nulls=nulls,
                    )
                if formula.checked.invalid:
                    raise CompileError(formula.source, formula.checked.invalid)
                self._accept(formula)
            expressions[name] = formula
        return expressions

    @contextmanager
    def _placing(self, name: str) -> Iterator[None]:
        try:
            yield
        except CompileError as error:
            raise error.amended(place=f'{self.noun} "{name}"') from None

    def _accept(self, expression: Expression) -> None:
        """Raise CompileError if this transformation has no use for the expression."""

    def _reject(
        self,
        name: str,
        outcome: Outcome,
        rejects: Rejects,
        lineage_id: int,
        rows: Rows | None = None,
    ) -> None:
        """Adds the failures to `rejects`. `rows` are those that the outcome is of, if not all."""
        errors = outcome.errors
        failed = errors["Row"].to_numpy()
        failures = Failures(
            failed if rows is None else rows[failed],
            errors["ErrorCode"].to_numpy(),
            errors["ErrorDescription"],
            outcome.error,
        )
        cut = np.asarray(errors["Truncation"])
        lineage_id = self._lineage_ids.get(name, lineage_id)
        rejects.add(failures, self._on_error[name], name, lineage_id, among=~cut)
        rejects.add(failures, self._on_truncation[name], name, lineage_id, among=cut)

    def _evaluate(
        self,
        name: str,
        expression: Expression,
        frame: Frame,
        rejects: Rejects,
        lineage_id: int,
        rows: Rows | None = None,
    ) -> Column:
        """The expression's values on all or some rows, with its failures added to `rejects`."""
        sources = {read: self._aliases.get(read, read) for read in expression.columns}
        if rows is not None and sources:
            frame = frame.select({source: source for source in sources.values()}).take(rows)
        table = {read: frame.values(source) for read, source in sources.items()}
        outcome = expression.try_evaluate(
            table or {"": pa.nulls(len(frame if rows is None else rows))},
            threads=self._threads,
            keep_truncated=self._on_truncation[name] == "ignore",
        )
        if outcome.failed:
            self._reject(name, outcome, rejects, lineage_id, rows)
        return outcome.values


def _parsed(types: Types) -> dict[str, SsisType]:
    return {name: SsisType.parse(spelling) for name, spelling in types.items()}
