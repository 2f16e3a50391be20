"""What a sequence's CREATE statement means."""

from __future__ import annotations

from functools import lru_cache

from ...errors import SqlError, show
from .. import types
from ..functions.routines import Host
from ..schema import Module, Sequence
from ..syntax.definitions import SequenceOptions, TableSpec
from ..syntax.sequence_options import parse_sequence
from ..types import Family, SqlType
from .context import resolve_type


def sequence_of(host: Host, module: Module) -> Sequence:
    """It raises the error of CREATE SEQUENCE if the options are invalid."""
    options = parse_sequence(module.text)
    of = resolve_type(host, module.name, options.type)[0] if options.type else types.BIGINT
    if isinstance(of, TableSpec) or of.scale or of.family not in (Family.INTEGER, Family.DECIMAL):
        raise SqlError(11702, f"The sequence {show(module.name.name)} must be of an integer type.")
    return _sequence(module.name.name, of, options)


@lru_cache(maxsize=512)
def _sequence(name: str, of: SqlType, options: SequenceOptions) -> Sequence:
    label, (least, greatest) = f"the sequence {show(name)}", of.bounds
    increment = 1 if options.increment is None else options.increment
    minimum = least if options.minimum is None else options.minimum
    maximum = greatest if options.maximum is None else options.maximum
    start = options.start
    if start is None:
        start = minimum if increment > 0 else maximum
    limited = {"MINVALUE": minimum, "MAXVALUE": maximum, "START WITH": start}
    if not least <= increment < 0:
        limited["INCREMENT BY"] = abs(increment)
    for option, value in limited.items():
        if not least <= value <= greatest:
            raise SqlError(11708, f"The {option} of {label} is out of the range of {of}.")
    if not increment:
        raise SqlError(11700, f"The increment of {label} cannot be zero.")
    if minimum >= maximum:
        raise SqlError(11705, f"The minimum of {label} must be less than its maximum.")
    if abs(increment) > maximum - minimum:
        raise SqlError(11701, f"The increment of {label} is greater than its range.")
    if not minimum <= start <= maximum:
        raise SqlError(11703, f"The start of {label} must be between its minimum and maximum.")
    if options.cache is not None and options.cache <= 0:
        raise SqlError(11706, f"The cache size of {label} must be greater than 0.")
    return Sequence(of, start, increment, minimum, maximum, bool(options.cycles))
