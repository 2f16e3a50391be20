"""The types and values of a caller's variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..checker.context import NullVariable
from ..dtypes import SsisType, Variable
from ..dtypes.promotion import PLAIN
from ..dtypes.types import T
from ..errors import EvaluationError, UsageError, show
from .arguments import type_or_none
from .built_in import column_reader


class Variables(Mapping[str, Variable]):
    """Types each variable when it is read, so that one that is not read may hold anything."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = given

    def __len__(self) -> int:
        return len(self._given)

    def __iter__(self) -> Any:
        return iter(self._given)

    def __contains__(self, name: object) -> bool:
        return name in self._given

    def __getitem__(self, name: str) -> Variable:
        given = self._given[name]
        if isinstance(given, NullVariable):
            return given
        value = given.value if isinstance(given, Variable) else given
        of = SsisType.parse(given.type) if isinstance(given, Variable) else _variable_type(value)
        if of.id is T.WSTR and of.length is None and type(value) is str:
            return Variable(value, of)
        try:
            return Variable(column_reader(of)({"value": value}), of)
        except EvaluationError:
            raise UsageError(f"{of} cannot hold {show(value)}", code="variable-type") from None


def _variable_type(value: Any) -> SsisType:
    """As for a column, but SSIS's DateTime is DT_DATE and its Decimal is DT_DECIMAL."""
    if (of := type_or_none(value)) is None:
        raise UsageError(f"SSIS has no type for {show(value)}", code="variable-type")
    if of.id is T.NUMERIC and (of.precision or 0) <= 28:
        return SsisType(T.DECIMAL, scale=of.scale)
    return PLAIN[T.DATE] if of.id is T.DBTIMESTAMP else of
