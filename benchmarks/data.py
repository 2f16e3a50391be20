"""Seeded columns of made-up orders. No row of them makes a workload fail."""

import random
import string
import zlib
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from functools import cache

import numpy as np
import pyarrow as pa

POOL_SIZE = 100_000
FIRST_DAY = date(1995, 1, 1)
DAYS = (date(2028, 1, 1) - FIRST_DAY).days
ACCENTED = str.maketrans("aeiounc", "áèïöüñç")
FOREIGN = ["Δημήτρης", "Ελένη", "Наталья", "Сергей", "山田太郎", "王小明"]

TYPES = {
    "Mentor": "DT_WSTR,255",
    "City": "DT_WSTR,50",
    "OrderNo": "DT_WSTR,20",
    "Tags": "DT_WSTR,100",
    "OrderDate": "DT_DBTIMESTAMP",
    "Qty": "DT_I4",
    "Extra": "DT_I4",
    "Weight": "DT_R8",
    "Price": "DT_NUMERIC,10,2",
    "Discount": "DT_NUMERIC,3,2",
    "Freight": "DT_NUMERIC,8,2",
}
NEVER_NULL = {"Qty", "Extra", "Discount", "Freight"}


@cache
def _vocabulary() -> list[str]:
    rng = random.Random(0)
    letters = string.ascii_lowercase
    return ["".join(rng.choices(letters, k=rng.randint(4, 9))).title() for _ in range(20_000)]


def draw_words(rng: random.Random, count: int, accented: float) -> list[str]:
    words = rng.choices(_vocabulary(), k=count)
    if rng.random() < accented:
        k = rng.randrange(count)
        words[k] = words[k][:-1].translate(ACCENTED) + "é"
    return words


def _mentor(rng: random.Random) -> str:
    words = draw_words(rng, 3 if rng.random() < 0.3 else 2, accented=0.024)
    if rng.random() < 0.006:
        words[-1] = rng.choice(FOREIGN)
    if rng.random() < 0.04:
        words[0] = rng.choice(["Cheryl", "Tulisa"])
    if rng.random() < 0.04:
        words[-1] = "Cole"
    name = " ".join(words)
    return name.upper() if rng.random() < 0.1 else name


def city(rng: random.Random) -> str:
    if rng.random() < 0.1:
        return " " * rng.randint(0, 3)
    before = " " * (rng.random() < 0.15)
    after = " " * rng.randint(1, 4) * (rng.random() < 0.35)
    return before + " ".join(draw_words(rng, rng.randint(1, 2), accented=0.03)) + after


def _order_number(rng: random.Random) -> str:
    return f"SO{FIRST_DAY + timedelta(rng.randrange(DAYS)):%Y%m%d}-{rng.randrange(100_000):05}"


def _tags(rng: random.Random) -> str:
    return "|".join(draw_words(rng, rng.randint(3, 5), accented=0.03))


_TEXTS: dict[str, Callable[[random.Random], str]] = {
    "Mentor": _mentor,
    "City": city,
    "OrderNo": _order_number,
    "Tags": _tags,
}


@cache
def _pool(name: str, size: int) -> pa.Array:
    rng = random.Random(name)
    return pa.array([_TEXTS[name](rng) for _ in range(size)])


def column(name: str, rows: int) -> pa.Array:
    """The column `name` of TYPES. 2% of its rows are NULL, unless it is in NEVER_NULL."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    nulls = None if name in NEVER_NULL else rng.random(rows) < 0.02

    def whole(least: int, past: int, arrow_type: pa.DataType) -> pa.Array:
        return pa.array(rng.integers(least, past, rows), arrow_type, mask=nulls)

    def cents(past: int, precision: int) -> pa.Array:
        unscaled = whole(0, past, pa.int64()).cast(pa.decimal128(19, 0))
        return unscaled.view(pa.decimal128(precision, 2))

    match name:
        case "OrderDate":
            first = (FIRST_DAY - date(1970, 1, 1)).days * 86_400
            return whole(first, first + DAYS * 86_400, pa.timestamp("s")).cast(pa.timestamp("us"))
        case "Qty":
            return whole(1, 41, pa.int32())
        case "Extra":
            return whole(0, 100, pa.int32())
        case "Weight":
            return pa.array(rng.uniform(0, 50, rows), mask=nulls)
        case "Price":
            return cents(500_000, 10)
        case "Discount":
            return cents(40, 3)
        case "Freight":
            return cents(10_000, 8)
    pool = _pool(name, min(rows, POOL_SIZE))
    return pool.take(whole(0, len(pool), pa.int32()))


def table(names: Iterable[str], rows: int) -> pa.Table:
    return pa.table({name: column(name, rows) for name in names})
