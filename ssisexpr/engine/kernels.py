"""The machine's kernels and types, found by name."""

from array import array
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple

from .._native import machine
from ..dtypes import SsisType, TypeId
from ..dtypes.codepages import UTF8, best_fit_table, decoding_table, encoding_table
from ..dtypes.types import DECIMALS, INTEGERS, TIMES, T

TICKS_PER_DAY = 86_400 * 10**7

KIND: dict[TypeId, int] = {type_id: machine.TYPES[type_id.name][1] for type_id in TypeId}
"""The physical kind that holds each type's values."""

_FIRST_YEAR = {T.DATE: 100, T.FILETIME: 1601}


class Kernel(NamedTuple):
    number: int
    cost: int  # of running it for rows that do not need it
    may_fail: bool
    is_slow: bool  # enough to be worth packing a few rows together for


@cache
def find_kernel(operation: str, result: int, arguments: tuple[int, ...]) -> Kernel:
    """The first kernel of csrc/kernels.def for these kinds. A result of 0 is none."""
    for number, (name, results, wanted, traits) in enumerate(machine.KERNELS):
        if traits & machine.VARIADIC:
            wanted = wanted[-1:] * len(arguments)
        if (
            name == operation
            and (result & results or not results)
            and len(wanted) == len(arguments)
            and all(kind & kinds for kind, kinds in zip(arguments, wanted, strict=True))
        ):
            cost = 1 if traits & machine.CHEAP else 10 if traits & machine.SPARSE else 80
            is_slow = traits & machine.SLOW or not traits & (machine.CHEAP | machine.SPARSE)
            return Kernel(number, cost, bool(traits & machine.MAY_FAIL), bool(is_slow))
    raise NotImplementedError(f"no kernel does {operation} from kinds {arguments} to {result}")


@lru_cache(maxsize=1024)
def machine_type(of: SsisType) -> machine.Type:
    if of.id in INTEGERS or of.id in DECIMALS:
        least, most = of.bounds
    else:
        least = (date(_FIRST_YEAR.get(of.id, 1), 1, 1).toordinal() - 1) * TICKS_PER_DAY
        most = (1 if of.id in TIMES else date.max.toordinal()) * TICKS_PER_DAY - 1
    tables = _tables(of.code_page) if of.code_page and of.code_page != UTF8 else None
    return machine.Type(of.id.name, of.fraction_digits, of.length, least, most, tables)


@cache
def _tables(code_page: int) -> "tuple[array[int], ...]":
    bytes_of_unit, unit_of_bytes, best_fit = (array("H", bytes(0x20000)) for _ in range(3))
    for character, encoded in encoding_table(code_page).items():
        bytes_of_unit[ord(character)] = int.from_bytes(encoded)
    for encoded, character in decoding_table(code_page).items():
        unit_of_bytes[int.from_bytes(encoded)] = ord(character)
    for lacking, fit in best_fit_table(code_page).items():
        best_fit[ord(lacking)] = ord(fit)
    return bytes_of_unit, unit_of_bytes, best_fit
