"""The paths that a whole block of ordinary values unlocks, and the rewrites that lead to them.

Edge-heavy rows rarely reach these, so here the rows are tame, and then one at a time is not.
"""

import datetime as dt
import math
import random
from decimal import Decimal
from itertools import chain

import pytest

from ssisexpr import engine
from ssisexpr.checker.tree import post_order
from ssisexpr.dtypes import SsisType
from tests.language.evaluators import Case
from tests.language.test_differential import TEXT_LAYOUTS, disagreements

from .test_large_blocks import disagreements_in_blocks

WORDS = ["Kim", "kim", "KIM", "Sis", "Ola", "x", "Zoë", "Łódź", "日本", "a|b", "||", " ", "  Kim "]
ODD_TEXT = [
    "",
    "\u212aim",
    "ſıs",
    "😀Kim",
    "Ki\0m",
    "a" * 70 + "|Kim|Sis" * 9,
    " " * 70,
    "Kim" * 99,
]
ODD_TIMES = [
    dt.datetime.min,
    dt.datetime.max,
    dt.datetime(999, 12, 31),
    dt.datetime(1900, 2, 28),
    dt.datetime(2100, 2, 28, 23, 59, 59, 999_000),
    dt.datetime(1969, 12, 31, 23, 59, 59, 998_999),
]
ODD_CLOCKS = ["24:00:00", "10:60:00", "10:00:60", "10:00", "1:02:03", "10:00:00.", "10:0a:00"]
ODD_CLOCKS += [f"23:59:59.{digits}" for digits in ("5", "123", "1234", "1230000", "00000001", "1x")]
INT32, INT64 = 2**31, 2**63


def phrase(rng):
    return rng.choice([" ", "|", ""]).join(rng.choices(WORDS, k=rng.randint(1, 4)))


def day(rng):
    return dt.datetime(1990, 1, 1) + dt.timedelta(seconds=rng.randrange(10**9))


# Each column's type, its ordinary values, and those that end a fast path.
COLUMNS = {
    "s": ("DT_WSTR", phrase, ODD_TEXT),
    "plain": ("DT_WSTR", lambda rng: phrase(rng).encode("ascii", "ignore").decode(), ODD_TEXT),
    "rare": ("DT_WSTR", lambda rng: rng.choice(["Kim Sis", *["Léa Moor"] * 40]), ODD_TEXT),
    "code": (
        "DT_STR,30,1252",
        lambda rng: f"SO{day(rng):%Y%m%d}-{rng.randrange(999)}",
        [
            "SO20230229-1",
            "SO2024",
            "é120240131",
            "SO00010101",
            "SO1999 1 2",
            "SO2024-1-1",
            "SO15000101",
        ],
    ),
    "i": ("DT_I4", lambda rng: rng.randint(-40, 40), [-INT32, INT32 - 1, 2**16, 0]),
    "small": ("DT_I4", lambda rng: rng.randint(0, 99), [-1, 100, 10_000, 10**8]),
    "big": ("DT_I8", lambda rng: rng.randint(-(10**6), 10**6), [-INT64, INT64 - 1, 2**32]),
    "tiny": ("DT_I1", lambda rng: rng.randint(-9, 9), [-128, 127]),
    "x": ("DT_R8", lambda rng: rng.uniform(-50, 50), [math.inf, math.nan, 1.7e308, 2.0**63, -0.0]),
    "p": (
        "DT_NUMERIC,24,2",
        lambda rng: Decimal(rng.randint(-(10**6), 10**6)).scaleb(-2),
        [Decimal(-INT64).scaleb(-2), Decimal(INT64).scaleb(-2), Decimal("9" * 22 + ".99")],
    ),
    "full": (
        "DT_NUMERIC,3,1",
        lambda rng: Decimal(rng.randint(-999, 999)).scaleb(-1),
        [Decimal("99.9"), Decimal("-99.9")],
    ),
    "d": ("DT_DBTIMESTAMP", day, ODD_TIMES),
    "whole": ("DT_DBTIMESTAMP2,0", day, [dt.datetime.min, dt.datetime(1752, 12, 31, 23, 59, 59)]),
    "date": (
        "DT_DBDATE",
        lambda rng: day(rng).date(),
        [dt.date.min, dt.date.max, dt.date(2100, 3, 1)],
    ),
    "clock": ("DT_DBTIME2,3", lambda rng: day(rng).time(), [dt.time(23, 59, 59, 999_000)]),
    "flag": (
        "DT_WSTR,9",
        lambda rng: rng.choice(["Y", "N", "", " ", "YES", "YESS"]),
        ["Yé", "  ", "y"],
    ),
    "latin": (
        "DT_STR,9,1252",
        lambda rng: rng.choice(["Zoë", *["Ada", "Cole"] * 9]),
        ["€uro", "é" * 9],
    ),
    "digits": (
        "DT_WSTR",
        lambda rng: str(rng.randint(-99, 10 ** rng.randint(0, 7))),
        ["", "-", "-0", "1 ", "+1", "1e2", "1,234", "123456789", "3000000000", "1:", "/1", "٣"],
    ),
    "amount": (
        "DT_WSTR",
        lambda rng: f"{rng.uniform(-1, 1) * 10 ** rng.randint(0, 8):.{rng.randint(0, 2)}f}",
        [".", "-.5", "5.", "1.2.3", "0.125", "1234567890123456", "12345678.12345678", "9" * 17],
    ),
    "stamp": (
        "DT_WSTR",
        lambda rng: day(rng).isoformat(rng.choice(" T"))[: rng.choice([10, 19, 19])],
        [
            *(f"2024-02-29 {clock}" for clock in ODD_CLOCKS),
            *("2023-02-29", "0001-01-01", "1599-12-31", "2024/02-29", "2024-02-29x10:00:00"),
        ],
    ),
    "hours": ("DT_WSTR", lambda rng: f"{day(rng):%H:%M:%S}", ODD_CLOCKS),
}

REWRITTEN = {
    "contains": [
        'FINDSTRING(UPPER(s), "KIM", 1) > 0',
        'FINDSTRING(UPPER(rare), "SIS", 1) == 0',
        'FINDSTRING(LOWER(rare), "kim", 1) >= 1',
        'FINDSTRING(LOWER(TRIM(s)), "m o", 1) != 0',
        'FINDSTRING(rare, "m S", 1) < 1',
        'FINDSTRING(UPPER(s), "kim", 1) > 0',
    ],
    "starts_with": [
        'LEFT(LOWER(s), 3) == "kim"',
        '"SIS" != UPPER(SUBSTRING(s, 1, 3))',
        'LEFT(UPPER(plain), 11) == "KIM KIM KIM"',
        'LEFT(s, 2) == "a|"',
        'UPPER(s) == "SIS"',
        'LOWER(TRIM(s)) != "kim"',
    ],
    "is_blank": [
        'TRIM(s) == ""',
        'LTRIM(RTRIM(flag)) != ""',
        "LEN(RTRIM(s)) > 0",
        'ISNULL(s) || LEN(TRIM(s)) == 0 ? "none" : s',
    ],
    "padded": [
        'RIGHT("0" + (DT_WSTR,2)small, 2)',
        'RIGHT("00000" + (DT_WSTR,9)small, 6)',
        'RIGHT("000" + (DT_WSTR,20)big, 3)',
        '(DT_STR,4,1252)RIGHT("00" + (DT_STR,2,1250)i, 3)',
        'RIGHT("0000" + (DT_STR,2,1250)small, 4)',
        '(DT_WSTR,4)YEAR(d) + RIGHT("0" + (DT_WSTR,2)MONTH(d), 2) + (DT_WSTR,2)DAY(d)',
        'RIGHT("0" + (DT_WSTR,2)DAY(d), 2) + "é" + RIGHT("0" + (DT_WSTR,2)small, 2) + "😀" + "."',
        '"#" + RIGHT("000" + (DT_WSTR,4)small, 4)',
    ],
}
LEFT_ALONE = [
    'TRIM(s) == " "',
    'TRIM(s) > ""',
    "LEN(TRIM(s)) == 1",
    "LEN(s) < 1",
    'UPPER(s) == "Sis"',
    'LEFT(s, 4) == "Kim"',
    'LEFT(s, 3) == "Zoë"',
    'FINDSTRING(s, "Kim", 2) > 0',
    'FINDSTRING(s, "Kim", 1) > 1',
    'RIGHT("0" + (DT_WSTR,4)small, 3)',
    'RIGHT("x" + (DT_WSTR,4)small, 2)',
    'RIGHT("0" + (DT_WSTR,9)x, 2)',
    '(DT_DBDATE)(SUBSTRING(code,3,4) + "-" + SUBSTRING(s,7,2) + "-" + SUBSTRING(code,9,2))',
    '(DT_DBDATE)(SUBSTRING(code,3,4) + "." + SUBSTRING(code,7,2) + "." + SUBSTRING(code,9,2))',
    '(DT_DBDATE)(SUBSTRING(code,5,2) + "-" + SUBSTRING(code,7,2) + "-" + SUBSTRING(code,9,2))',
]
UNCHECKED = [
    '(DT_DBDATE)(SUBSTRING(code,3,4) + "-" + SUBSTRING(code,7,2) + "-" + SUBSTRING(code,9,2))',
    '(DT_FILETIME)(SUBSTRING(code,3,4)+"-"+SUBSTRING(code,9,2)+"-"+SUBSTRING(code,7,2))',
    '(DT_DATE)(LEFT(s,4) + "-" + SUBSTRING(s,5,2) + "-" + SUBSTRING(s,7,2))',
    '(DT_DATE)(SUBSTRING(code,3,4) + "/" + SUBSTRING(code,7,2) + "/" + SUBSTRING(code,9,2))',
    "i > 10 ? (i * 12 + small) * x : i * x + 2.5E0",
    "x * x + x - x * i",
    "big * big + big - big",
    "small + i * i",
    "i * i + 100 / small",
    "tiny * tiny + tiny - tiny",
    "(DT_NUMERIC,18,4)(p * i * (1 - p) + p)",
    "(DT_NUMERIC,9,1)(p - 0.001) > p + big",
    "i > 0 ? p : (DT_NUMERIC,30,2)big",
    "FLOOR(p) + CEILING(p) + ROUND(p, 1) + ROUND(p, 2)",
    "i > 0 ? s : plain",
    "i > 0 ? x > 0 : small > 50",
    'ISNULL(s) || TRIM(s) == "" ? NULL(DT_WSTR,50) : TRIM(s)',
    "LTRIM(plain) + RTRIM(UPPER(s))",
    "SUBSTRING(plain, 2, 3) + SUBSTRING(plain, 1, 9)",
    "(DT_WSTR,2)small + (DT_WSTR,4)LEN(plain)",
    '(DT_WSTR,9)REPLACE(rare, "Kim", "Kimberley")',
    'REPLACE(s, "i", "")',
    'REPLACE(s, "||", "é")',
    'TOKEN(s, "| ", 2)',
    # Texts compared, chosen, patched and mapped.
    'flag == "Y" ? 1 : flag == "YES" ? 2 : flag == "YESS" ? 3 : flag != "" ? 4 : 5',
    'rare == "Léa Moor" || rare == "Kim Sis" || s == "' + "Kim" * 99 + '"',
    'TRIM(s) == "Kim" || s == "Kim|Kim|Kim|Kim|Kim" || s == "日本"',
    "s == plain || UPPER(flag) != flag",
    's < plain || code >= "SO2005"',
    "".join(f'small == {k} ? "{k}é" : ' for k in range(20)) + "s",
    'REPLACENULL(REPLACENULL(i == 3 ? NULL(DT_WSTR,1) : rare, flag), "?") + "."',
    'i == 7 ? "seven" : REPLACE(REPLACENULL(rare, "?"), "Kim", "日")',
    "i == 7 ? (DT_I4)digits : i == 8 ? 100 / small : -1",
    "(DT_STR,8,1252)rare",
    "(DT_STR,9,1250)latin + (DT_STR,9,932)latin + (DT_STR,5,65001)latin",
    'REPLACE(s, "|", "/") + REPLACE(TRIM(s), " ", "_")',
    'REPLACE(plain, "mK", "-") + REPLACE(s, "||", "") + REPLACE(s, " ", "<>")',
    "UPPER(rare) + LOWER(TRIM(latin))",
    '"<" + latin + ">"',
    'FINDSTRING(s, "|", 1) + 100 * FINDSTRING(s, "ë", 1) + 10000 * FINDSTRING(s, "||", 2)',
    "LEN(rare) + LEN(RIGHT(rare, 7)) + LEN(SUBSTRING(rare, small, 3)) + LEN(LEFT(rare, i))",
    'RIGHT("20" + SUBSTRING(code, 5, 2) + "/" + SUBSTRING(code, 7, 4), 6)',
    # Numbers and times as text, both ways.
    *(f"({of})digits" for of in ("DT_I4", "DT_UI1", "DT_I8", "DT_UI8", "DT_R4", "DT_BOOL")),
    *(f"({of})amount" for of in ("DT_I4", "DT_R8", "DT_CY", "DT_NUMERIC,9,2", "DT_NUMERIC,38,12")),
    *(f"({of})stamp" for of in ("DT_DBDATE", "DT_DBTIMESTAMP", "DT_DATE", "DT_FILETIME")),
    *(f"({of})hours" for of in ("DT_DBTIME", "DT_DBTIME2,3")),
    *(f"(DT_WSTR,30){name}" for name in ("d", "whole", "date", "(DT_DBTIME)whole", "small", "i")),
    # Times as Arrow holds them.
    'd > whole || d <= (DT_DBTIMESTAMP)"2005-01-01" && date != (DT_DBDATE)d',
    '(DT_DBDATE)"2005-01-01" < date || date > (DT_DBTIMESTAMP)"2010-01-01 12:00:00"',
    'REPLACENULL(d, (DT_DBTIMESTAMP)"1900-01-01")',
    'i > 0 ? date : i == 0 ? (DT_DBDATE)"0001-01-01" : (DT_DBDATE)d',
    *(f"({of})d" for of in ("DT_DBTIMESTAMP2,0", "DT_DBTIME", "DT_DATE", "DT_FILETIME")),
    "(DT_DBTIMESTAMP)whole",
    "YEAR(d) * 10000 + MONTH(date) * 100 + DAY(whole)",
    *(f'DATEDIFF("{part}", date, d) + DATEPART("{part}", d)' for part in ("dd", "wk", "hh", "ss")),
    'DATEPART("mi", clock) + DATEPART("dw", date) + DATEPART("dy", d)',
    'DATEADD("dd", i, d)',
    # Numbers.
    "i / 7 + i % 2 + i / 1024 + (DT_I4)(big % 1000)",
    "big / 60 + (DT_I2)i + (DT_UI1)small",
    "(DT_I4)x + (DT_I1)x",
    "p / 60 + p / i - ABS(-p)",
    "(DT_CY)i / (DT_CY)small + (DT_R8)p",
    "x == 0 ? 0 : i / x",
    "i / small + i % small + big / i + big % small",
    "(i * 1000000) / (small - 50) + tiny / tiny",
    "i / 8 + i % 8 + tiny / 2 + small % 1073741824",
    "full * full + 1 / (DT_CY)full",
    "(DT_R8)(DT_R4)x + (DT_R8)x",
    *(f'DATEDIFF("{part}", d, (DT_DBDATE)"2020-05-31")' for part in ("yy", "qq", "mm", "dd")),
    # Rows that replace a value by what it may be already.
    *(f"REPLACENULL({name}, 0)" for name in ("i", "big", "x", "p", "tiny")),
    'REPLACENULL(rare, "")',
    "small == 7 ? 0 : i",
    "small == 7 ? -0.0E0 : small == 8 ? 0 : x",
    'small == 7 ? "" : s',
    # Decimals that are chosen as they lie.
    "i > 0 ? p : (DT_NUMERIC,24,2)-1.5",
    "REPLACENULL(full, -full)",
    "i > 0 ? (small > 50 ? full : 1.5) : -2.5",
    "i > 0 ? full : i < -20 ? NULL(DT_NUMERIC,3,1) : (DT_NUMERIC,3,1)0",
    # Choices among constant texts.
    'i > 0 ? "é" : i < -9 ? "a constant of over sixteen" : i == 0 ? NULL(DT_WSTR,1) : ""',
    '(i > 0 ? "ab" : "😀") == flag || LEN(i > 0 ? "日本" : "a") + LEN(UPPER(i < 0 ? "é" : "")) > 1',
    '(i > 0 ? "Y" : "YES") == "Y" ? (small > 9 ? "' + "long" * 9 + '" : "😀") : s',
    # Slow arms that few rows need.
    "small < 9 && YEAR(d) > 2005 || small > 95 && MONTH(date) == 2",
    "small > 8 || (d > whole && DAY(d) > 9) || TRIM(s) == flag",
    'small < 9 ? UPPER(s) + TRIM(latin) : small > 90 ? LEFT(rare, i) : "none"',
    "LEN(small < 9 ? (i < -30 ? UPPER(s) : RIGHT(s, 4)) : latin) + LEN(s)",
    'small < 9 ? DATEADD("mm", i, date) : d',
    "small < 9 ? p / i : small > 90 ? SQRT(x) : 0",
    "small < 9 ? p / i : p",
    'small < 9 ? (DT_GUID)("{" + REPLICATE("0", 8) + "-0000-0000-0000-0000000000" + flag + "0}")'
    " : NULL(DT_GUID)",
    *(f'TOKEN(s, "|", {position})' for position in (0, 1, 2, 3, 4, 40)),
]


def case_of(source):
    return Case(source, {name: SsisType.parse(of) for name, (of, _, _) in COLUMNS.items()})


def operations(source):
    return {
        node.op
        for node in post_order(engine.optimise(case_of(source).checked().tree, engine.Settings()))
    }


@pytest.mark.parametrize("operation", REWRITTEN)
def test_a_rewrite_takes_its_pattern_and_no_other(operation):
    assert all(operation in operations(source) for source in REWRITTEN[operation])
    assert not any(operation in operations(source) for source in LEFT_ALONE)


@pytest.mark.parametrize("source", [*chain(*REWRITTEN.values()), *LEFT_ALONE, *UNCHECKED])
def test_tame_blocks_with_one_odd_row(source):
    rng, block = random.Random(source), 70
    case = case_of(source)
    case.columns = {name: case.columns[name] for name in case.checked().columns}

    def tame():
        return {n: None if rng.random() < 0.05 else COLUMNS[n][1](rng) for n in case.columns}

    usual = [tame() for _ in range(block)]
    odd_rows = [tame() | {name: odd} for name in case.columns for odd in COLUMNS[name][2]]
    case.rows = usual + odd_rows
    assert disagreements(case, block) == []

    places = []
    for odd in [0, *range(block, len(case.rows)), 0]:  # the end of an array is always copied
        places += rng.sample([odd, *range(1, block)], block)
    reads_text = any(COLUMNS[name][0].startswith(("DT_WSTR", "DT_STR")) for name in case.columns)
    for layout in TEXT_LAYOUTS if reads_text else [None]:
        assert disagreements_in_blocks(case, places, block, layout) == []
