"""Rows on which to compare an expression with its port, the plainest first.

Each column's values come from a pool of those on which ports of its type go wrong.
"""

import datetime as dt
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Context, Decimal
from fractions import Fraction
from itertools import islice, product
from math import prod
from random import Random
from typing import Any
from uuid import UUID

from .. import engine
from ..checker.tree import post_order
from ..dialects import constants
from ..dialects.dialect import TEXTS
from ..dtypes import SsisType, codepages
from ..dtypes.promotion import text_length
from ..dtypes.types import DECIMALS, FLOATS, INTEGERS, TIMES, T
from ..errors import EvaluationError, LimitError
from ..expression import Expression
from ..syntax.literals import to_single

Row = dict[str, Any]
_MOST_TEXT_BYTES = 1 << 16
_COUNTING_TIME = frozenset({"YEAR", "MONTH", "DAY", "DATEPART", "DATEDIFF"})
_NUMBERS = (
    "7 2 0 1 -1 3 -7 10 100 2.5 0.5 1.5 -2.5 -0.5 2.75 -2.75 0.1 12.345 1.005 2.675 0.125 9.99999 "
    "0.00005 0.00015 1234.56789 255 256 1999 2024 32767 32768 20240131 1000000 2147483647 "
    "2147483648 -2147483648 9007199254740993 123456789012345.678"
)
_FLOATS = (1 / 3, 0.1 + 0.2, 1e-5, 1.5e-10, 1e15, 1e20, -1e20, 1e-200, 1e200, sys.float_info.max)
_TEXTS = (
    *("abc", "", " ", "a", "A", "ABC", "Abc", " abc ", "abc ", "Ada Lovelace", "a b  c"),
    *("7", "0", "1", "-7", "12", "007", " 42 ", "2.5", "3.5", "2.75", "-0.5", "12.34567", "1234"),
    *("2147483648", "2024-01-31", "2024-02-29 13:45:30", "2023-12-31 23:59:59.999", "1/2/2024"),
    *("01/02/2024", "20240131", "31012024", "13:45:30", "134530", "true", "FALSE", "NULL"),
    *("a,b,,c", "a-b-c", "a_b.c", "ada@example.com", "O'Neil", "100%", "a\\b", "{a}"),
    *("{6F9619FF-8B86-D011-B42D-00C04FC964FF}", "2024-02-30", "2024-01-31T09:30:00", "0001-01-01"),
    *("1,234", "1e3", "$5", "(5)", "5-", "1/2/24", "31/1/2024", "Jan 5, 2024", "2024", "today"),
    *("\tabc\t", "abc\n", "\xa0abc\xa0", "é", "Éa", "ß", "İ", "ΟΔΟΣ", "ae\u0301b", "日本"),
)
EMOJI = "a\U0001f600b"
_MOMENTS = (
    "2024-03-12T09:15:23 2024-01-31 2024-02-29T13:45:30 2023-12-31T23:59:59 2024-01-01 "
    "2024-03-09T23:00 2024-03-10T02:30 2024-03-11 2024-06-30T12:00 2021-01-03 2000-01-01 "
    "2024-03-12T09:15:23.500 2024-03-12T09:15:23.456 2024-03-12T09:15:23.002 "
    "2023-12-31T23:59:59.997 2023-12-31T23:59:59.999 2024-03-12T09:15:23.123456 "
    "1969-12-31T23:59:59.500 1900-01-01 1899-12-30T06:00 1753-01-01 1582-10-10 9999-12-31 "
    "0001-01-01 9999-12-31T23:59:59.999"
)
_EARLIEST_YEAR = {T.DATE: 100, T.FILETIME: 1601}
_MOST_CONSTANTS = 60
_LONGEST_TEXT = 4001
_EXACT = Context(prec=100)


def edge_rows(expression: Expression, types: Mapping[str, SsisType], most: int) -> list[Row]:
    """At most so many rows, the same each time."""
    source = expression._for_sql()
    tree = constants.folded(source.tree, source.fold, keeps_variables=False, has_clock=True)
    nodes = list(post_order(tree))
    values = list(dict.fromkeys(node.value for node in nodes if node.op == "literal"))
    lengths = {node.type.length for node in nodes if node.op == "cast" and node.type.length}
    lengths |= {value for value in values if type(value) is int}
    if any(node.op in _COUNTING_TIME for node in nodes):
        numbers = [value for value in values if type(value) is int]
        values += dict.fromkeys(each for n in numbers for each in moments_for(n, source.now))
    pools = [pool(of, values, lengths, Random(0)) for of in types.values()]
    chosen = dict.fromkeys(islice(_choices([len(each) for each in pools]), most))
    rows = [
        {name: cells[at] for name, cells, at in zip(types, pools, choice, strict=True)}
        for choice in sorted(chosen, key=lambda choice: (sum(at * at for at in choice), choice))
    ]
    if any(node.op == "REPLICATE" for node in nodes):
        settings = engine.Settings(source.locale, source.now)
        small = engine.RowProgram(
            engine.Program(source.tree, settings, value_limit=_MOST_TEXT_BYTES)
        )
        rows = [row for row in rows if _is_small(small, row)]
    return rows


def _choices(sizes: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Places in each column's pool, those that are likeliest to tell first."""
    if prod(sizes) <= max(sizes, default=1) * 3:
        yield from product(*map(range, sizes))
        return
    ordinary = (0,) * len(sizes)
    yield ordinary
    for at in range(1, max(sizes)):
        yield tuple(at % size for size in sizes)
        for column, size in enumerate(sizes):
            if at < size and (at == 1 or len(sizes) <= 8):
                yield (*ordinary[:column], at, *ordinary[column + 1 :])
    rng = Random(0)
    while True:
        reach = rng.choice([4, 12, 40, max(sizes)])
        share = rng.choice([0.3, 1])
        drawn = ((rng.randrange(min(size, reach)), rng.random()) for size in sizes)
        yield tuple(index if chance < share else 0 for index, chance in drawn)


def _is_small(small: engine.RowProgram, row: Row) -> bool:
    """Whether the row makes no text so long that it would only test the database's memory."""
    try:
        small(row)
    except LimitError:
        return False
    except EvaluationError:
        pass
    return True


def pool(of: SsisType, constants: Sequence[Any], lengths: Iterable[int], rng: Random) -> list[Any]:
    """Values of a type: an ordinary one, NULL, and then those near `constants` and at the edges."""
    if of.id in INTEGERS | DECIMALS | FLOATS:
        found = _numbers(of, _of_kind(constants, int, float, Decimal), rng)
    elif of.id in TEXTS:
        found = _texts(of, constants, lengths, rng)
    elif of.id is T.BOOL:
        found = iter([True, False])
    elif of.id is T.GUID:
        found = iter([UUID(int=rng.getrandbits(128)), UUID(int=0), *_of_kind(constants, UUID)])
    elif of.id in (T.BYTES, T.IMAGE):
        every = [b"\x01\xab", b"", b"\0", b"a", b"a\0", *_of_kind(constants, bytes)]
        found = (each for each in every if of.length is None or len(each) <= of.length)
    else:
        found = _moments(of, _of_kind(constants, dt.date, dt.time), rng)
    ordinary, *others = dict.fromkeys(found)
    return [ordinary, None, *others]


def _of_kind(constants: Sequence[Any], *kinds: type) -> list[Any]:
    return [each for each in constants if isinstance(each, kinds)][:_MOST_CONSTANTS]


def _numbers(of: SsisType, constants: list[Any], rng: Random) -> Iterator[Any]:
    scale = 2 if of.id in FLOATS else of.fraction_digits
    unit = Fraction(1, 10**scale)
    values = [Fraction(text) for text in _NUMBERS.split()]
    near = (Fraction(each) for each in constants if abs(each) < 1e39)
    values[7:7] = [value + step for value in near for step in (0, 1, -1, unit, -unit)]
    values += [Fraction(rng.randrange(-(10**size), 10**size), 1000) for size in [*range(3, 13)] * 4]
    if of.id in FLOATS:
        floats = [*map(float, values), *_FLOATS]
        yield from floats if of.id is T.R8 else (to_single(x) for x in floats if abs(x) < 3e38)
        return
    least, most = of.bounds
    for units in (*(int(value / unit) for value in values), 1, -1, most, least, most // 3):
        if least <= units <= most:
            yield units if of.id in INTEGERS else _EXACT.scaleb(Decimal(units), -scale)


def _texts(
    of: SsisType, constants: Sequence[Any], lengths: Iterable[int], rng: Random
) -> Iterator[str]:
    literals = [text for text in _of_kind(constants, str) if len(text) <= _LONGEST_TEXT]
    near = [
        *literals,
        *(each for text in literals for each in (text.upper(), text.lower(), text + " ")),
        *(each for text in literals for each in (" " + text, text * 2, f"a{text}b", f"a{text}")),
        *(f"1{text}2{text}{text}3" for text in literals),
        *(f"{each}" for each in _of_kind(constants, int, Decimal)),
    ]
    sizes = {size + step for size in (*lengths, of.length or 0) for step in (-1, 0, 1)}
    sized = [
        (characters * size)[:size]
        for size in sorted(size for size in sizes if 0 < size <= _LONGEST_TEXT)[:_MOST_CONSTANTS]
        for characters in ("abcdefghij", "1234567890")
    ]
    pieces = [*_TEXTS, *literals * 5]
    mixed = ["".join(rng.choices(pieces, k=rng.randint(2, 3))) for _ in range(40)]
    for text in (*_TEXTS[:11], *near, *sized, *_TEXTS[11:], *mixed, EMOJI):
        if "\0" not in text and _fits(text := text[: of.length], of):
            yield text


def _fits(text: str, of: SsisType) -> bool:
    if of.code_page:
        return codepages.fitted(text, of.length, of.code_page) == text
    return of.length is None or text_length(text) <= of.length


def _moments(of: SsisType, constants: list[Any], rng: Random) -> Iterator[Any]:
    values = [dt.datetime.fromisoformat(text) for text in _MOMENTS.split()]
    steps = [dt.timedelta(seconds=seconds) for seconds in (0, 1, -1, 86400, -86400)]
    near = (_as_moment(each, values[0]) for each in constants)
    values[5:5] = [value + step for value in near if 1 < value.year < 9999 for step in steps]
    values += [values[0] - dt.timedelta(milliseconds=rng.getrandbits(40)) for _ in range(30)]
    unit = 10 ** max(6 - of.fraction_digits, 0)
    for value in values:
        value = value.replace(microsecond=value.microsecond // unit * unit)
        if of.id in TIMES:
            yield value.time()
        elif of.id is T.DBDATE:
            yield value.date()
        elif value.year >= _EARLIEST_YEAR.get(of.id, 1):
            yield value.replace(tzinfo=dt.UTC) if of.id is T.DBTIMESTAMPOFFSET else value


def moments_for(number: int, now: dt.datetime | None) -> Iterator[dt.datetime]:
    """Where a part of a time becomes `number` or leaves it, or the clock is that far away."""
    start = dt.datetime(2024, 1, 1)
    for part in ("year", "month", "day", "hour"):
        for value in (number, number + 1):
            with suppress(ValueError, OverflowError):
                yield start.replace(**{part: value})  # type: ignore[arg-type]
    if now is None:
        return
    for distance in (-number, number):
        with suppress(ValueError, OverflowError):
            yield now + dt.timedelta(days=distance)
            for months in (distance, 12 * distance):
                year, month = divmod(12 * now.year + now.month - 1 + months, 12)
                yield now.replace(year=year, month=month + 1, day=min(now.day, 28))


def _as_moment(value: dt.date | dt.time, day: dt.date) -> dt.datetime:
    if isinstance(value, dt.datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, dt.date):
        return dt.datetime.combine(value, dt.time())
    return dt.datetime.combine(day, value)
