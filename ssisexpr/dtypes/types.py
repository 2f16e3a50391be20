"""The SSIS data types and their parameters."""

from __future__ import annotations

from enum import StrEnum

from ..dataclass import dataclass
from ..errors import UsageError, clip
from .codepages import CODE_PAGES


class TypeId(StrEnum):
    """An SSIS data type without its parameters. Each member equals its name in SSIS."""

    BOOL = "DT_BOOL"
    I1 = "DT_I1"
    I2 = "DT_I2"
    I4 = "DT_I4"
    I8 = "DT_I8"
    UI1 = "DT_UI1"
    UI2 = "DT_UI2"
    UI4 = "DT_UI4"
    UI8 = "DT_UI8"
    R4 = "DT_R4"
    R8 = "DT_R8"
    CY = "DT_CY"
    DECIMAL = "DT_DECIMAL"
    NUMERIC = "DT_NUMERIC"
    WSTR = "DT_WSTR"
    STR = "DT_STR"
    BYTES = "DT_BYTES"
    NTEXT = "DT_NTEXT"
    TEXT = "DT_TEXT"
    IMAGE = "DT_IMAGE"
    GUID = "DT_GUID"
    DBDATE = "DT_DBDATE"
    DBTIME = "DT_DBTIME"
    DBTIME2 = "DT_DBTIME2"
    DBTIMESTAMP = "DT_DBTIMESTAMP"
    DBTIMESTAMP2 = "DT_DBTIMESTAMP2"
    DBTIMESTAMPOFFSET = "DT_DBTIMESTAMPOFFSET"
    DATE = "DT_DATE"
    FILETIME = "DT_FILETIME"


T = TypeId

SIGNED = frozenset({T.I1, T.I2, T.I4, T.I8})
UNSIGNED = frozenset({T.UI1, T.UI2, T.UI4, T.UI8})
INTEGERS = SIGNED | UNSIGNED
FLOATS = frozenset({T.R4, T.R8})
DECIMALS = frozenset({T.CY, T.DECIMAL, T.NUMERIC})
NUMBERS = INTEGERS | FLOATS | DECIMALS
STRINGS = frozenset({T.WSTR, T.STR})
BLOBS = frozenset({T.TEXT, T.NTEXT, T.IMAGE})
TIMES = frozenset({T.DBTIME, T.DBTIME2})
DATES = frozenset(
    {T.DBDATE, T.DBTIMESTAMP, T.DBTIMESTAMP2, T.DBTIMESTAMPOFFSET, T.DATE, T.FILETIME}
)
TEMPORALS = TIMES | DATES

INTEGER_BYTES = {T.I1: 1, T.I2: 2, T.I4: 4, T.I8: 8, T.UI1: 1, T.UI2: 2, T.UI4: 4, T.UI8: 8}

# What a cast to the type takes, in order, with the values allowed.
PARAMETERS: dict[TypeId, dict[str, range | frozenset[int]]] = {
    T.WSTR: {"length": range(1, 4001)},
    T.STR: {"length": range(1, 8001), "code_page": CODE_PAGES},
    T.BYTES: {"length": range(1, 8001)},
    T.TEXT: {"code_page": CODE_PAGES},
    T.DECIMAL: {"scale": range(29)},
    T.NUMERIC: {"precision": range(1, 39), "scale": range(39)},
    T.DBTIME2: {"scale": range(8)},
    T.DBTIMESTAMP2: {"scale": range(8)},
    T.DBTIMESTAMPOFFSET: {"scale": range(8)},
}


@dataclass(frozen=True, slots=True)
class SsisType:
    """An SSIS data type with its parameters. It prints as in a cast, such as `DT_NUMERIC,10,2`.

    `id` says which type it is. `length`, `precision`, `scale` and `code_page` are None if the type
    does not take them. A `DT_WSTR` or `DT_BYTES` may also have no length, and then no value is too
    long for it.
    """

    id: TypeId
    length: int | None = None
    precision: int | None = None
    scale: int | None = None
    code_page: int | None = None

    def __str__(self) -> str:
        given = (getattr(self, name) for name in PARAMETERS.get(self.id, ()))
        return ",".join([self.id.value, *(str(value) for value in given if value is not None)])

    __repr__ = __str__

    @staticmethod
    def parse(spelling: str | SsisType) -> SsisType:
        """Returns the type that `spelling` names, written as in a cast.

        Spaces, brackets and letter case do not matter. Raises `UsageError` if the type is unknown
        or its parameters are wrong.
        """
        if isinstance(spelling, SsisType):
            return spelling
        name, *texts = "".join(c for c in str(spelling).upper() if c not in " \t()[]").split(",")
        try:
            type_id = TypeId(name)
        except ValueError:
            hint = "the types are " + ", ".join(TypeId)
            message = f"{clip(str(spelling))} is not a type"
            raise UsageError(message, code="unknown-type", hint=hint) from None
        if not texts and type_id in (T.WSTR, T.BYTES):
            return SsisType(type_id)
        wanted = PARAMETERS.get(type_id, {})
        numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 10]
        given = dict(zip(wanted, numbers, strict=False))
        if not len(texts) == len(numbers) == len(wanted):
            problem = f"write it as {','.join([type_id, *wanted]).replace('_page', ' page')}"
        elif bad := [key for key, n in given.items() if not _allowed(key, n, wanted[key])]:
            problem = f"its {bad[0].replace('_', ' ')} cannot be {given[bad[0]]}"
        elif given.get("scale", 0) > given.get("precision", 38):
            problem = "its scale is above its precision"
        else:
            return SsisType(type_id, **given)
        raise UsageError(f"{clip(str(spelling))} is not a type: {problem}", code="type-parameters")

    @property
    def fraction_digits(self) -> int:
        """The digits after the point that a value of an exact number or temporal type has."""
        if self.scale is not None:
            return self.scale
        return {T.CY: 4, T.DBTIMESTAMP: 3, T.FILETIME: 3, T.DATE: 7}.get(self.id, 0)

    @property
    def bounds(self) -> tuple[int, int]:
        """The least and greatest value of an exact number type, in units of its last digit."""
        if self.id in UNSIGNED:
            return 0, 256 ** INTEGER_BYTES[self.id] - 1
        if self.id in SIGNED or self.id is T.CY:
            half = 256 ** INTEGER_BYTES.get(self.id, 8) // 2
            return -half, half - 1
        most = 2**96 - 1 if self.precision is None else 10**self.precision - 1
        return -most, most


def _allowed(name: str, value: int, allowed: range | frozenset[int]) -> bool:
    # No cast takes length 0, but an empty literal has it, so a declaration may.
    return value in allowed or (name == "length" and value == 0)
