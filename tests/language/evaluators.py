"""Every way to evaluate an expression, each giving a list of outcomes."""

import datetime as dt
import math
from dataclasses import dataclass, field

import pyarrow as pa

import ssisexpr
from ssisexpr.checker import Scope, check
from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes.arrow import to_arrow
from ssisexpr.dtypes.locales import find_locale
from ssisexpr.faults import Fault
from tests import reference
from tests.reference import Failure

NOW = dt.datetime(2024, 3, 12, 9, 15, 23, 253000)
_FAULTS = {fault.code: fault for fault in Fault}


@dataclass
class Case:
    source: str
    columns: dict[str, SsisType] = field(default_factory=dict)
    rows: list[dict] = field(default_factory=lambda: [{}])
    variables: dict[str, ssisexpr.Variable] = field(default_factory=dict)
    locale: str | int = "en-US"
    now: dt.datetime = NOW

    def checked(self, result_type=None):
        locale = find_locale(self.locale)
        scope = Scope(self.columns, self.variables, locale, str(self.locale))
        return check(self.source, scope, lambda node: reference.fold(node, locale), result_type)

    def compiled(self, optimise=True):
        return ssisexpr.compile(
            self.source, self.columns, self.variables, self.locale, self.now, optimise=optimise
        )

    def by_reference(self):
        tree, locale = self.checked().tree, find_locale(self.locale)
        return [reference.outcome(tree, row, locale, self.now) for row in self.rows]

    def table(self, text_layout=None):
        columns = {"(row)": pa.array(range(len(self.rows)))}
        for name, of in self.columns.items():
            arrow_type = to_arrow(of)
            if text_layout and arrow_type in (pa.string(), pa.large_string()):
                arrow_type = text_layout
            columns[name] = pa.array([row[name] for row in self.rows], arrow_type)
        return pa.table(columns)

    def every_way(self, block_size=1024, text_layout=None):
        """The outcomes by the row call and by the column call, optimised and not."""
        for optimise in (True, False):
            compiled = self.compiled(optimise)
            yield f"row, {optimise=}", [_by_row(compiled, row) for row in self.rows]
            yield f"column, {optimise=}", by_column(compiled, self.table(text_layout), block_size)


def _failure(error, value=None):
    fault = _FAULTS[error.code]
    assert isinstance(error, ssisexpr.TruncationError) == (fault is Fault.TRUNCATION)
    return Failure(fault, None if fault is Fault.MISFIT else error.span, value)


def _by_row(compiled, row):
    try:
        return compiled(row)
    except ssisexpr.EvaluationError as error:
        return _failure(error, ...)  # the row call gives no shortened value


def by_column(compiled, table, block_size):
    result = compiled.try_evaluate(table, keep_truncated=True, block_size=block_size)
    values = result.values
    if pa.types.is_time64(values.type):
        values = values.cast(pa.time64("us"), safe=False)
    outcomes = values.to_pylist()
    for index, row in enumerate(result.errors["Row"].to_pylist()):
        outcomes[row] = _failure(result.error(index), outcomes[row])
    return outcomes


def same(got, expected):
    """Whether two outcomes are one. Floats go by their bits, and decimals keep their scale."""
    if type(got) is not type(expected):
        return False
    if isinstance(got, Failure):
        return got == expected and (got.value is ... or same(got.value, expected.value))
    if isinstance(got, float):
        return got.hex() == expected.hex() or (math.isnan(got) and math.isnan(expected))
    return got == expected and (not hasattr(got, "as_tuple") or str(got) == str(expected))
