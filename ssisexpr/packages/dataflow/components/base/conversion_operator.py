"""Converting some columns of the rows in a flow, each under its own dispositions."""

from collections.abc import Iterable, Mapping

import pyarrow as pa

from .....dataclass import dataclass
from .....expression import Expression
from .....transforms import DataConversion
from ....dtsx.flow_model import Column, Port
from ....resources.environment import Environment
from .algebra import ColumnValue
from .casts import Preparation, unchanged
from .kind import ComponentKind, Operator
from .rows import Emitted, ErrorOutput, key, renamed, tracing


@dataclass(frozen=True)
class ColumnConversion:
    name: str  # of the result, in messages and in `reader`
    source: Column
    prepare: Preparation
    reader: Expression
    on_error: str
    on_truncation: str
    number: int  # for ErrorColumn
    is_fast: bool = False  # FastParse

    @property
    def value(self) -> ColumnValue:
        is_prepared = self.prepare is not unchanged
        return ColumnValue(
            {self.name: self.source},
            self.reader,
            self.on_error,
            self.on_truncation,
            rests_on="a locale that is not known" if is_prepared and not self.is_fast else None,
            fails_by="FastParse" if is_prepared and self.is_fast else None,
        )


class ColumnConverter:
    def __init__(self, conversions: Iterable[ColumnConversion]) -> None:
        self._named = named = {each.name: each for each in conversions}
        self._convert = DataConversion(
            {name: each.reader for name, each in named.items()},
            lineage_ids={name: each.number for name, each in named.items()},
            on_error={name: each.on_error for name, each in named.items()},
            on_truncation={name: each.on_truncation for name, each in named.items()},
        )

    def __call__(self, rows: pa.Table) -> tuple[pa.Table, pa.Table]:
        """The rows with each result added under its name, and the error rows without them."""
        width = rows.num_columns
        for name, each in self._named.items():
            rows = rows.append_column(name, each.prepare(rows[key(each.source)]))
        with tracing(rows):
            result = self._convert(rows)
        # By position: a converted column may be called ErrorCode.
        errors = result.errors
        return result.output, errors.select([*range(width), *range(errors.num_columns)[-3:]])


@dataclass(frozen=True)
class ConversionKind(ComponentKind):
    """A kind of component in which each conversion makes a new column, or replaces one."""

    conversions: Mapping[Column, ColumnConversion]  # by the column that each makes or replaces
    output: Port
    errors: ErrorOutput

    def start(self, environment: Environment) -> Operator:
        return _ConversionOperator(self)


class _ConversionOperator(Operator):
    def __init__(self, kind: ConversionKind) -> None:
        self._output, self._errors = kind.output, kind.errors
        self._convert = ColumnConverter(kind.conversions.values())
        self._keys = {each.name: key(column) for column, each in kind.conversions.items()}

    def push(self, port: Port, rows: pa.Table) -> Emitted:
        replaced = [name for name in self._keys.values() if name in rows.column_names]
        converted, errors = self._convert(rows)
        yield self._output, renamed(converted.drop_columns(replaced), self._keys)
        yield from self._errors.rejected(errors)
