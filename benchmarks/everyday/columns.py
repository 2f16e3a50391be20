"""The everyday workloads' columns. 2% of each is NULL, and no row makes a workload fail."""

import random
import zlib
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes.arrow import to_arrow

from .. import data

Recipe = Callable[[random.Random], Any]

POOL_SIZE = 20_000
NULL_SHARE, CHANGED_SHARE = 0.02, 0.1


def one_of(*values: Any) -> Recipe:
    return lambda rng: rng.choice(values)


def sometimes(value: Any, recipe: Recipe) -> Recipe:
    return lambda rng: value if rng.random() < 0.1 else recipe(rng)


def full_name(rng: random.Random) -> str:
    return " ".join(data.draw_words(rng, 2, accented=0.03))


def _street(rng: random.Random) -> str:
    return data.city(rng).translate(str.maketrans("èïñ", "ęíń"))  # letters of code page 1250


def code(rng: random.Random, length: int) -> str:
    return "".join(rng.choices("ABCDEFGHKMNOST", k=length))


def moment(rng: random.Random) -> datetime:
    return datetime(1995, 1, 1) + timedelta(seconds=rng.randrange(data.DAYS * 86_400))


def cents(rng: random.Random) -> Decimal:
    return Decimal(rng.randrange(100_000)).scaleb(-2)


def _waybill(rng: random.Random) -> str:
    carrier = rng.choice(["ACME", "ACRO", "BOLT", "KITE"])
    return f"{carrier}{rng.randrange(10**9):09}" + " " * rng.randint(0, 3)


RECIPES: dict[str, tuple[str, Recipe]] = {
    "Account": ("DT_NUMERIC,12,0", lambda rng: rng.randrange(10**9)),
    "Answer": ("DT_STR,1,1252", one_of("Y", "N", "P")),
    "Batch": ("DT_WSTR,50", lambda rng: f"LOAD-2024-011{rng.randint(4, 8)}"),
    "Clicks": ("DT_UI8", lambda rng: rng.randrange(1000)),
    "Closed": ("DT_BOOL", one_of(True, False)),
    "Colour": ("DT_WSTR,15", lambda rng: data.draw_words(rng, 1, accented=0.03)[0]),
    "Confidence": ("DT_R4", random.Random.random),
    "Contact": ("DT_STR,250,1252", sometimes("", full_name)),
    "Cost": ("DT_CY", sometimes(0, cents)),
    "Depot": ("DT_STR,4,1252", lambda rng: code(rng, 4)),
    "Digits": ("DT_STR,50,1252", lambda rng: str(rng.randrange(10 ** rng.randint(1, 7)))),
    "Edited": ("DT_DBTIMESTAMP2,7", moment),
    "Gross": ("DT_R8", sometimes(0, lambda rng: float(cents(rng)))),
    "Joined": ("DT_DBDATE", lambda rng: moment(rng).date()),
    "Kind": ("DT_I4", one_of(0, 1, 2)),
    "Line": ("DT_STR,2000,65001", full_name),
    "Loaded": ("DT_DBTIMESTAMP", moment),
    "Net": ("DT_R8", lambda rng: float(cents(rng))),
    "Offer": ("DT_WSTR,34", sometimes("-1", lambda rng: code(rng, 8))),
    "Opens": ("DT_DBTIME2,7", lambda rng: moment(rng).time()),
    "Person": ("DT_STR,30,1252", full_name),
    "Placed": ("DT_DATE", moment),
    "Quoted": ("DT_STR,50,1252", lambda rng: f'"{full_name(rng)}"'),
    "Reply": ("DT_STR,1,1250", one_of("Y", "N", "Y", "N", " ", "?")),
    "Score": ("DT_R4", random.Random.random),
    "Seconds": ("DT_DECIMAL,2", cents),
    "Serial": ("DT_R8", lambda rng: rng.randrange(100_000)),
    "Stamp": ("DT_WSTR,255", lambda rng: f"{moment(rng):%Y-%m-%d %H:%M:%S}"),
    "State": ("DT_WSTR,12", sometimes("OH", lambda rng: code(rng, 2))),
    "Street": ("DT_STR,32,1250", _street),
    "Tariff": ("DT_WSTR,255", lambda rng: f"{full_name(rng)} / min" + " " * rng.randint(0, 2)),
    "Town": ("DT_WSTR,255", data.city),
    "Units": ("DT_I4", lambda rng: rng.randrange(500)),
    "Waybill": ("DT_STR,16,1252", _waybill),
    "Zone": ("DT_STR,3,1250", sometimes("", lambda rng: code(rng, 3))),
}
# A column such as NewLine is a copy of Line in which some rows have changed.
RECIPES |= {f"New{name}": RECIPES[name] for name in ("Line", "Colour", "Units")}


@cache
def _pool(name: str, of: str, recipe: Recipe, size: int) -> pa.Array:
    rng = random.Random(name)
    return pa.array([recipe(rng) for _ in range(size)], to_arrow(SsisType.parse(of)))


class Columns:
    """Makes columns from the type and the recipe of each name."""

    def __init__(self, recipes: Mapping[str, tuple[str, Recipe]]) -> None:
        self._recipes = recipes
        self.types = {name: of for name, (of, _) in recipes.items()}

    def column(self, name: str, rows: int, copy: int = 0) -> pa.Array:
        """Each `copy` has other rows."""
        original = name.removeprefix("New")
        pool = _pool(original, *self._recipes[original], min(rows, POOL_SIZE))
        rng = np.random.default_rng([zlib.crc32(original.encode()), copy])
        places, nulls = rng.integers(len(pool), size=rows), rng.random(rows) < NULL_SHARE
        if name != original:
            places = np.where(rng.random(rows) < CHANGED_SHARE, places[::-1], places)
        return pool.take(pa.array(places, mask=nulls))

    def table(self, names: Iterable[str], rows: int) -> pa.Table:
        return pa.table({name: self.column(name, rows) for name in names})


COLUMNS = Columns(RECIPES)
