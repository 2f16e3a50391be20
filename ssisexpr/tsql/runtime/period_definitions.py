"""PERIOD FOR SYSTEM_TIME: the two columns that say when a row was current."""

from __future__ import annotations

from dataclasses import replace

from ...dtypes.times import DAY
from ...errors import SqlError, show
from ..binder import expressions
from ..binder.casts import convert
from ..binder.context import BindScope
from ..problems import unsupported
from ..schema import Column, Table, fold
from ..syntax import definitions as ddl
from ..syntax import tree
from .constraints import column_of
from .frame import Frame

_LAST_TICK = 3_652_059 * DAY - 1  # of the year 9999
# For each end of a period, the errors for two such columns, for none, and for another name.
_ERRORS = {"START": (13502, 13504, 13506), "END": (13503, 13505, 13507)}


def with_period(table: Table, spec: ddl.TableSpec, is_new: bool) -> Table:
    """`table`, which has the columns of `spec`, with its period too."""
    generated = [each for each in spec.columns if each.generated]
    if not spec.period:
        if generated:
            raise SqlError(13509, "A GENERATED ALWAYS column needs a PERIOD FOR SYSTEM_TIME.")
        return table
    if table.name.name.startswith("@"):
        raise SqlError(13572, "A table variable cannot have a PERIOD.")
    if table.temporary or table.assumed:
        raise unsupported(
            f"a PERIOD in {table.label}, which is temporary or not defined by any script,"
        )
    if table.period:
        raise SqlError(13597, f"{table.label} already has a SYSTEM_TIME period.")
    if table.is_history:
        raise SqlError(13598, f"The history table {table.label} cannot have a period.")
    for end, name in zip(_ERRORS, spec.period, strict=True) if is_new or generated else ():
        names = [fold(each.name) for each in generated if each.generated == end]
        if names != [fold(name)]:
            number = _ERRORS[end][0 if names[1:] else 2 if names else 1]
            raise SqlError(number, f"The period's column {show(name)} must be the one ROW {end}.")
    first, last = (column_of(table, name) for name in spec.period)
    for each in first, last:
        if each.type.name != "datetime2" or each.computed:
            raise SqlError(13501, f"The period's column {show(each.name)} must be a datetime2.")
        if each.nullable:
            raise SqlError(13587, f"The period's column {show(each.name)} must be NOT NULL.")
    if first == last:
        raise SqlError(13507, "A period must end in another column than it starts in.")
    if first.type.scale != last.type.scale:
        raise SqlError(13513, "The two columns of a period must have the same precision.")
    return replace(table, period=(first.id, last.id))


def without_period(table: Table) -> Table:
    if table.history:
        raise SqlError(13592, f"Cannot drop the period of {table.label} while it is versioned.")
    if not table.period:
        raise SqlError(13593, f"{table.label} has no SYSTEM_TIME period.")
    columns = tuple(replace(each, hidden=False) for each in table.columns)
    return replace(table, columns=columns, period=())


def period_columns(table: Table) -> list[Column]:
    return [each for id_ in table.period for each in table.columns if each.id == id_]


def is_future(frame: Frame, column: Column) -> str:
    """SQL for whether a stored time is after the present one, at the column's precision."""
    now = expressions.value(tree.Call(("SYSUTCDATETIME",)), BindScope(frame.context()))
    return f"{column.storage} > {convert(now, column.type).sql}"


def require_current_rows(frame: Frame, table: Table) -> None:
    """The rows that a table has when it gains a period must all be current."""
    start, end = period_columns(table)
    endless = _LAST_TICK - _LAST_TICK % 10 ** (7 - end.type.scale)
    tests = f"bool_or({end.storage} <> {endless}), bool_or({is_future(frame, start)})"
    ((some_end, some_wait),) = frame.rows(f"SELECT {tests} FROM {table.storage}")
    if some_end:
        raise SqlError(13575, f"In some row of {table.label}, the period ends before the maximum.")
    if some_wait:
        raise SqlError(13542, f"In some row of {table.label}, the period starts in the future.")
