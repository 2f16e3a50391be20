"""The columns that the held-out workloads add to those of the first set."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

from .. import data
from ..everyday.columns import RECIPES, Columns, cents, code, full_name, moment, one_of, sometimes


def _word(rng: random.Random) -> str:
    return data.draw_words(rng, 1, accented=0.03)[0]


def _address(rng: random.Random) -> str:
    street = f"{rng.randint(1, 400)} {_word(rng)} Road"
    return f"{street}, {_word(rng)}, {code(rng, 2)}, {rng.randrange(100_000):05}"


def _instant(rng: random.Random) -> datetime:
    return moment(rng) + timedelta(milliseconds=rng.randrange(1000))


def _path(rng: random.Random) -> str:
    folders = data.draw_words(rng, rng.randint(1, 3), accented=0.03)
    return "\\".join(["D:", *folders, full_name(rng).replace(" ", "-") + ".txt"])


def _record(rng: random.Random) -> str:
    """A line of fixed fields."""
    first, last = data.draw_words(rng, 2, accented=0.03)
    return f"{code(rng, 2)}{first:11}{last:10}{moment(rng):%Y%m%d}{rng.randrange(10**8):08}"


def _region(rng: random.Random) -> str:
    return _word(rng) if rng.random() < 0.9 else full_name(rng).replace(" ", "*")


def _venue(rng: random.Random) -> str:
    place = _word(rng) + "¤" * (rng.random() < 0.1)
    return f"{place} [{code(rng, rng.randint(2, 4))}]" if rng.random() < 0.5 else place


COLUMNS = Columns(
    RECIPES
    | {
        "Address": ("DT_WSTR,255", _address),
        "Agent": ("DT_I8", lambda rng: rng.randrange(5000)),
        "Alias": ("DT_WSTR,200", full_name),
        "Client": ("DT_I8", lambda rng: rng.randrange(10**8)),
        "Clock": ("DT_WSTR,16", lambda rng: f"{moment(rng):%H:%M:%S}"),
        "Consent": ("DT_STR,2,1250", one_of("Y", "N", "Y ", "N ", " ", "?")),
        "Country": ("DT_STR,50,1252", sometimes("New Zealand", _word)),
        "Customer": ("DT_WSTR,255", full_name),
        "Done": ("DT_I1", one_of(0, 1)),
        "Due": (
            "DT_STR,6,1252",
            lambda rng: f"{date(2000, 1, 1) + timedelta(rng.randrange(10**4)):%d%m%y}",
        ),
        "Fee": ("DT_R8", lambda rng: float(cents(rng))),
        "Flat": ("DT_STR,30,1252", lambda rng: rng.choice(["", f"Flat {rng.randint(1, 99)}"])),
        "Floor": ("DT_I2", sometimes(0, lambda rng: rng.randint(1, 60))),
        "Holder": ("DT_STR,50,1252", full_name),
        "Hours": ("DT_NUMERIC,21,13", lambda rng: Decimal(rng.randrange(600_000)).scaleb(-4)),
        "Label": ("DT_STR,50,1252", data.city),
        "Packed": ("DT_DBTIMESTAMP", moment),
        "Path": ("DT_WSTR,255", _path),
        "Rate": ("DT_WSTR,10", lambda rng: f"{rng.randrange(1, 500) / 100:.2f}"),
        "Record": ("DT_STR,80,1252", _record),
        "Region": ("DT_WSTR,50", _region),
        "Seen": ("DT_DBTIMESTAMP2,7", _instant),
        "Shipped": ("DT_DBTIMESTAMP", moment),
        "Side": ("DT_WSTR,1", sometimes("?", one_of("L", "R"))),
        "Tax": ("DT_R8", lambda rng: float(cents(rng))),
        "Ticket": ("DT_WSTR,18", lambda rng: code(rng, 8)),
        "Title": ("DT_WSTR,200", full_name),
        "Venue": ("DT_STR,50,1252", _venue),
    }
)
