"""The parameters of an Execute SQL Task, whose codes and names depend on its connection."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ....connectors.names import numbering_repeats
from ....dataclass import dataclass
from ....dtypes import SsisType
from ....dtypes.types import DECIMALS, STRINGS, T
from ....errors import Error, InputError, UnsupportedError
from ....options import Option
from ...dtsx.document import number
from ...resources.databases.sessions import SqlArgument
from ...resources.environment import Environment
from ...variables.store import ConnectionManager
from ...variables.values import converted
from .base.saved import SavedTask


def _codes(listing: str) -> dict[int, str]:
    return {int(code): name for code, name in (pair.split("=") for pair in listing.split())}


_OLE_DB_TYPES = _codes(
    "2=I2 3=I4 4=R4 5=R8 6=CY 7=DATE 8=WSTR 11=BOOL 14=DECIMAL 16=I1 17=UI1 18=UI2 19=UI4 20=I8 "
    "21=UI8 64=DBTIMESTAMP 72=GUID 128=BYTES 129=STR 130=WSTR 131=DECIMAL 133=DBDATE 134=DBTIME "
    "135=DBTIMESTAMP 139=DECIMAL 145=DBTIME2,7 146=DBTIMESTAMPOFFSET,7"
)
_DOT_NET_TYPES = _codes(
    "0=STR 1=BYTES 2=UI1 3=BOOL 4=CY 5=DBDATE 6=DBTIMESTAMP 7=DECIMAL 8=R8 9=GUID 10=I2 11=I4 "
    "12=I8 14=I1 15=R4 16=WSTR 17=DBTIME2,7 18=UI2 19=UI4 20=UI8 21=DECIMAL 22=STR 23=WSTR 25=WSTR "
    "26=DBTIMESTAMP2,7 27=DBTIMESTAMPOFFSET,7"
)
_ODBC_TYPES = _codes(
    "1=STR 2=DECIMAL 3=DECIMAL 4=I4 5=I2 6=R8 7=R4 8=R8 9=DBDATE 10=DBTIME 11=DBTIMESTAMP 12=STR "
    "91=DBDATE 92=DBTIME 93=DBTIMESTAMP -1=STR -2=BYTES -3=BYTES -4=BYTES -5=I8 -6=UI1 -7=BOOL "
    "-8=WSTR -9=WSTR -10=WSTR -11=GUID"
)
_ADO_TYPES = _OLE_DB_TYPES | _codes("200=STR 201=STR 202=WSTR 203=WSTR 204=BYTES 205=BYTES")
_TYPES = {"ADO.NET": _DOT_NET_TYPES, "ODBC": _ODBC_TYPES, "ADO": _ADO_TYPES}
_UNSIZED = {"STR": SsisType(T.STR, code_page=1252), "WSTR": SsisType(T.WSTR)}
_UNSIZED |= {"BYTES": SsisType(T.BYTES), "DECIMAL": SsisType(T.DECIMAL, scale=0)}


@dataclass(frozen=True)
class Binding:
    name: str  # as saved
    variable: str
    direction: str  # "Input", "Output" or "ReturnValue"
    type: SsisType | None  # None to send the variable's value as it is
    size: int  # of a text; 0 or less for any
    is_named: bool  # whether it goes by its name, and not by its position

    @property
    def is_output(self) -> bool:
        return self.direction != "Input"

    @property
    def sql_name(self) -> str:
        """`@name`, or empty if it goes by its position."""
        return "@" + self.name.lstrip("@") if self.is_named else ""

    def argument(self, environment: Environment) -> SqlArgument:
        value = None if self.is_output else self._value(environment)
        of = self.type
        if of and of.id in DECIMALS:  # it has the digits of its value
            of = None if isinstance(value, Decimal) else SsisType(T.NUMERIC, None, 38, 10)
        elif of and of.id in STRINGS and self.size > 0 and self.is_output:
            of = SsisType(of.id, self.size, code_page=of.code_page) if self.size <= 4000 else of
        return SqlArgument(self.sql_name, value, of, self.is_output)

    def _value(self, environment: Environment) -> Any:
        variable = environment.variables.find(self.variable, environment.task)
        if (value := environment.variables.get(variable)) is None or self.type is None:
            return value
        wanted = SsisType(T.WSTR) if self.type.id in STRINGS else self.type
        try:
            value = converted(value, wanted)
        except Error:
            message = f"{variable.name} cannot be sent as {self.type.id}, its parameter's type"
            raise InputError(message, code="variable-value") from None
        self.check_size(value)
        return value[: self.size] if self._exceeds_size(value) else value

    def _exceeds_size(self, value: Any) -> bool:
        is_text = self.type is not None and self.type.id in STRINGS and isinstance(value, str)
        return is_text and 0 < self.size < len(value)

    def check_size(self, value: Any) -> None:
        """ADO.NET cuts a text to its parameter's size. What other providers do is not known."""
        if self._exceeds_size(value) and not self.is_named:
            raise UnsupportedError(
                f"{self.variable} has {len(value):,} characters, but its ParameterSize is "
                f"{self.size:,}, and it is not known whether SSIS would truncate it",
                hint="set that ParameterSize to -1 in the task's parameter mapping, "
                f"or replace the task with a function in {Option('scripts')}",
            )


def described_bindings(bindings: Sequence[Binding]) -> dict[str, str]:
    """They go by their positions, unless their saved names decide which marker each fills."""
    has_names = all(each.is_named or each.name.isdecimal() for each in bindings)
    return numbering_repeats(
        (
            f"parameter {each.name if has_names else at}",
            ("to " if each.is_output else "")
            + each.variable
            + (f", size {each.size}" if each.size > 0 else ""),
        )
        for at, each in enumerate(bindings)
    )


def read_bindings(saved: SavedTask, connection: ConnectionManager | None) -> tuple[Binding, ...]:
    """In the order of their markers."""
    kind = connection.kind if connection else ""
    elements = saved.elements("ParameterBinding")
    names = [element.get("ParameterName", "").strip() for element in elements]
    if connection and not connection.saved and all(name.startswith("@") for name in names):
        kind = "ADO.NET"  # as far as can be told without its file
    # .NET's own OLE DB and ODBC providers keep the question marks.
    made = connection.saved.kind.lower() if connection and connection.saved else ""
    are_named = kind == "ADO.NET" and not any(word in made for word in ("oledb", "odbc"))
    bindings = [_binding(saved, element, kind, are_named) for element in elements]
    if all(name.isdecimal() for name in names) and not are_named:
        bindings.sort(key=lambda binding: number(binding.name))
    return tuple(bindings)


def _binding(saved: SavedTask, element: dict[str, str], kind: str, is_named: bool) -> Binding:
    get = element.get
    spelling = _TYPES.get(kind, _OLE_DB_TYPES).get(number(get("DataType"), -99))
    return Binding(
        get("ParameterName", "").strip(),
        saved.variable_name(get("DtsVariableName", "")),
        get("ParameterDirection", "Input"),
        _UNSIZED.get(spelling) or SsisType.parse(f"DT_{spelling}") if spelling else None,
        number(get("ParameterSize"), -1),
        is_named,
    )
