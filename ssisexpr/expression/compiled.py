"""A compiled expression."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from .. import engine
from ..checker import Checked, find_warnings
from ..dtypes import SsisType, Variable
from ..errors import Diagnostic, UsageError, clip
from .arguments import VARIABLES_WANTED, refuse_variables_among, require

if TYPE_CHECKING:
    import pyarrow as pa

    from ..checker.explanation import Explanation
    from ..dialects import CheckedExpression, Translation
    from ..engine.outcome import Outcome


class Expression(engine.RowProgram):
    """A compiled expression, which `compile` returns.

    Call it with a row to get one value, or call `evaluate` with a table. A row is a mapping from
    column names to values, with None for NULL, and a row that fails raises `EvaluationError`. The
    object is immutable, safe to share between threads, and picklable.
    """

    __slots__ = ("__weakref__", "_recipe", "_variable_keys", "checked")
    checked: Checked
    _recipe: partial[Expression]  # makes it again; this is what is pickled, never the program
    _variable_keys: tuple[str, ...]

    def __init__(
        self,
        checked: Checked,
        program: engine.Program,
        recipe: partial[Expression],
        variable_keys: tuple[str, ...] = (),
    ) -> None:
        super().__init__(program, variable_keys)
        object.__setattr__(self, "_variable_keys", variable_keys)
        object.__setattr__(self, "checked", checked)
        object.__setattr__(self, "_recipe", recipe)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError("a compiled expression cannot be changed")

    __delattr__ = __setattr__

    def __reduce__(self) -> tuple[Callable[[], Expression], tuple[()]]:
        return self._recipe, ()

    def __repr__(self) -> str:
        return f"<Expression {clip(self.source)}: {self.type}>"

    @property
    def source(self) -> str:
        """The text of the expression."""
        return self._program.source

    @property
    def type(self) -> SsisType:
        """The SSIS type of the result."""
        return self.checked.tree.type

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the expression reads, in order of first use."""
        return self.checked.columns

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables that the expression reads, in order of first use."""
        return self.checked.variables

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """The warnings about what may go wrong on some rows, such as a cast that may truncate.

        A `DT_BOOL` expression is treated as a split's condition, unless it was compiled with a
        `result_type`.
        """
        is_stored = self._recipe.keywords.get("result_type") is not None
        return find_warnings(self.source, self.checked, condition=not is_stored)

    @property
    def cuts(self) -> tuple[Diagnostic, ...]:
        """The casts that truncate without failing because of `data_flow=True`."""
        return self.checked.cuts

    def unread(self, variables: Iterable[str]) -> list[str]:
        """Those of `variables`, as they were given to `compile`, that it does not read."""
        read = set(self.variables)
        return [name for name in variables if read.isdisjoint((name, f"User::{name}"))]

    def explain(self, row: Mapping[str, Any] | None = None) -> Explanation:
        """Returns the type and value of every part of the expression on `row`.

        A row that fails is also explained, instead of raising an error.
        """
        from ..checker.explanation import explain

        self._refuse_variables(row)
        steps = engine.trace(
            self.checked.tree, row or {}, *self._program.settings, self._program.exact
        )
        return explain(self.source, self.checked.tree, steps)

    def evaluate(self, table: Any, threads: int | None = 1, block_size: int = 1024) -> pa.Array:
        """Returns a pyarrow array with one value for each row of `table`.

        - `table` is Arrow data, a data frame, or a mapping from names to lists or NumPy arrays.
        - `threads` is the number of threads, or None for every core. The GIL is released either
          way.
        - `block_size` is the number of rows that the engine processes at a time.

        Text that totals more than 2 GiB is returned as `large_string`. Raises `EvaluationError` for
        the first row that fails.
        """
        outcome = self._run(table, threads, block_size, stop_at_failure=True)
        if outcome.failed:
            raise outcome.error(0)
        return outcome.values

    def try_evaluate(
        self,
        table: Any,
        threads: int | None = 1,
        block_size: int = 1024,
        *,
        keep_truncated: bool = False,
    ) -> Outcome:
        """Evaluates `table` as `evaluate` does, but reports failed rows instead of raising.

        A failed row is NULL in the result's `values` and is listed in its `errors`. With
        `keep_truncated`, a row that was only truncated keeps its shortened value.
        """
        return self._run(table, threads, block_size, keep_truncated=keep_truncated)

    def _run(self, table: Any, threads: int | None, block_size: int, **options: bool) -> Outcome:
        self._refuse_variables(table)
        inputs = engine.read_table(table, self._program.inputs)
        return engine.run(self._program, inputs, engine.Pace(threads, block_size), **options)

    def bind(self, variables: Mapping[str, Any]) -> Expression:
        """Returns a new expression in which some variables have other values.

        `variables` maps their names to the new values. Each takes its type from its new value,
        unless it was declared with a `Variable`. Raises `UsageError` for a name that was not given
        to `compile`.
        """
        require(isinstance(variables, Mapping), VARIABLES_WANTED, variables)
        merged = dict(self._recipe.keywords.get("variables", {}))
        for name, value in variables.items():
            keys = [key for key in merged if name in (key, key.rpartition("::")[2], f"User::{key}")]
            key = name if name in merged else keys[0] if len(keys) == 1 else None
            if key is None:
                hint = f"its variables are {', '.join(merged)}" if merged else None
                message = (
                    f"the expression was not compiled with exactly one variable named {clip(name)}"
                )
                raise UsageError(message, code="unknown-variable", hint=hint)
            if isinstance(merged[key], Variable) and not isinstance(value, Variable):
                value = Variable(value, merged[key].type)
            merged[key] = value
        return self._recipe(variables=merged) if variables else self

    def to_sql(
        self, dialect: str, *, guarded: bool = False, parameters: bool = False
    ) -> Translation:
        """Translates the expression to a single SQL expression.

        - `dialect` is `"duckdb"`, `"postgres"`, `"spark"` or `"tsql"`.
        - `guarded` makes the SQL also fail where SSIS fails.
        - `parameters` writes each variable as a parameter instead of its value. The result's
          `parameters` names them.

        The SQL gives SSIS's value wherever SSIS gives one, provided that the result's `assumptions`
        hold. Raises `UnsupportedError` if the expression cannot be translated faithfully.
        """
        from ..dialects import find_dialect, to_sql

        return to_sql(
            self._for_sql(), find_dialect(dialect), guarded=guarded, parameters=parameters
        )

    def _rewritten(self, source: str, columns: Mapping[str, SsisType]) -> Expression:
        """Other text under the same settings, which may read further columns."""
        recipe = self._recipe
        return recipe.func(source, {**recipe.args[1], **columns}, **recipe.keywords)

    def _for_sql(self) -> CheckedExpression:
        from ..dialects import CheckedExpression

        settings = self._program.settings
        fold = partial(engine.evaluate_static, settings=settings, source=self.source)
        return CheckedExpression(
            self.source, self.checked.tree, fold, settings.locale, settings.now, self.variables
        )

    def to_polars(self) -> Any:
        """Returns an equivalent Polars expression, which reads the columns by their names."""
        from ..dtypes.arrow import to_arrow
        from ..frames.polars import as_expression

        return as_expression(self._ordinary_values, self.columns, to_arrow(self.type))

    def to_duckdb(self, connection: Any, name: str) -> None:
        """Registers the expression as the SQL function `name` on a DuckDB `connection`.

        The function takes one argument for each of `columns`, in that order, and it evaluates a
        batch of rows at a time.
        """
        from ..dtypes.arrow import to_arrow
        from ..frames.duckdb import register

        parameters = {column: self._program.inputs.get(column) for column in self.columns}
        register(connection, name, self._ordinary_values, parameters, to_arrow(self.type))

    def _refuse_variables(self, columns: Any) -> None:
        """A table's names count only if it is a mapping, which a caller writes out by hand."""
        if self._variable_keys and isinstance(columns, Mapping):
            refuse_variables_among(columns, self._variable_keys)

    def _error(self, row: Mapping[str, Any], problem: tuple[int, int] | Exception) -> Exception:
        try:
            refuse_variables_among(row.keys() if hasattr(row, "keys") else (), self._variable_keys)
        except UsageError as error:
            return error
        return super()._error(row, problem)

    def _ordinary_values(self, table: Any) -> pa.Array:
        from ..dtypes.times import to_ordinary

        return to_ordinary(self.evaluate(table))

    def _at(self, now: dt.datetime) -> Expression:
        """The same expression with its clock stopped at `now`, unless it was pinned already."""
        is_running = self._program.reads_clock and self._program.settings.now is None
        return self._recipe(now=now) if is_running else self
