"""Every cast, operator and function on each type that makes a difference to its SQL."""

from contextlib import suppress
from functools import cache
from itertools import product
from typing import NamedTuple

import ssisexpr
from ssisexpr.catalogue import DATE_PARTS

INTEGERS = ["I1", "I2", "I4", "I8", "UI1", "UI2", "UI4", "UI8"]
DECIMALS = ["CY", "DECIMAL,2", "NUMERIC,5,2", "NUMERIC,18,0", "NUMERIC,18,4", "NUMERIC,4,4"]
DECIMALS += ["NUMERIC,38,10", "NUMERIC,38,38"]
NUMBERS = [*INTEGERS, *DECIMALS, "R4", "R8"]
MOMENTS = ["DBDATE", "DBTIMESTAMP", "DATE", "DBTIMESTAMP2,0", "DBTIMESTAMP2,2", "DBTIMESTAMP2,7"]
MOMENTS += ["FILETIME", "DBTIME", "DBTIME2,4"]
TEXTS = ["WSTR,50", "WSTR,3", "STR,20,1252", "STR,5,1251", "STR,6,65001", "NTEXT", "TEXT,1252"]
EVERY = [*NUMBERS, *MOMENTS, *TEXTS, "BOOL", "GUID", "BYTES,4", "DBTIMESTAMPOFFSET,3"]

_ON_A_NUMBER = [
    *(f"{name}(a)" for name in ("ABS", "CEILING", "FLOOR", "SIGN", "SQUARE", "SQRT", "HEX")),
    *("EXP(a)", "LN(a)", "LOG(a)", "POWER(a, 3)", "POWER(2, a)", "POWER(a, 0.5)", "-a", "~a"),
    *("ROUND(a, 0)", "ROUND(a, 2)", "a / 100", "a * 0.5", "a * 1e-200", "1 - a", "a % -1"),
    *("a > 2.5", "a != 7", "REPLACENULL(a, 0) * 3", "a == 0 ? 0 : 10 / a", "a != 0 && 9 / a > 1"),
    *('LEFT("harbour", a)', 'SUBSTRING("harbour", a, a)', 'TOKEN("a,b,,c", ",", a)'),
    *(f'DATEADD("{part}", a, (DT_DBDATE)"2024-01-31")' for part in ("year", "week", "second")),
]
_ON_TEXT = [
    *(f"{name}(a)" for name in ("LEN", "UPPER", "LOWER", "TRIM", "LTRIM", "RTRIM", "REVERSE")),
    *("CODEPOINT(a)", "RIGHT(a, 2)", "LEFT(a, LEN(a) - 1)", "REPLICATE(a, 2)", "a + b", "a == b"),
    *("FINDSTRING(a, b, 1)", "FINDSTRING(a, b, 2)", 'FINDSTRING(a, "aa", 3)', "REPLACE(a, b, a)"),
    *('TOKEN(a, "-]^\\\\ ", 2)', 'TOKENCOUNT(a, ",;")', 'a != ""', "REPLACENULL(a, b)"),
    *('a == "A" ? 1 : b == "B" || a == "" ? 2 : ISNULL(b) ? 3 : 4', "(a == b) == ISNULL(a)"),
]


def _cases():
    for source, target in product(EVERY, EVERY):
        yield f"(DT_{target})a", source, source
    for symbol, left, right in product("+-*/%&^<", NUMBERS, NUMBERS):
        yield f"a {symbol} b", left, right
    for source, of in [*product(_ON_A_NUMBER, NUMBERS), *product(_ON_TEXT, TEXTS)]:
        yield source, of, of
    for part, of in product(dict.fromkeys(DATE_PARTS.values()), MOMENTS):
        yield f'DATEPART("{part}", a)', of, of
        yield f'DATEADD("{part}", -7, a)', of, of
        yield f'DATEADD("{part}", b, a)', of, "I4"
        yield f'DATEDIFF("{part}", a, b)', of, "DBTIMESTAMP"
    for left, right in product(MOMENTS, MOMENTS):
        yield "a <= b", left, right


class Case(NamedTuple):
    source: str
    a: str  # the type of that column, without its DT_
    b: str
    locale: str


def cases():
    found = []
    for source, a, b in _cases():
        converts_text = source.startswith("(") and "STR,50" in source + a
        locales = ("en-US", "de-DE", "ja-JP") if converts_text else ("en-US",)
        found += [Case(source, a, b, locale) for locale in locales]
    return found


@cache
def expressions():
    """The compiled expression of each case that SSIS accepts."""
    found = {}
    for case in cases():
        columns = {"a": f"DT_{case.a}", "b": f"DT_{case.b}"}
        with suppress(ssisexpr.CompileError):
            found[case] = ssisexpr.compile(case.source, columns, locale=case.locale)
    return found


def translation(expression, dialect, guarded):
    """None if it is refused."""
    try:
        return expression.to_sql(dialect, guarded=guarded)
    except ssisexpr.UnsupportedError:
        return None
