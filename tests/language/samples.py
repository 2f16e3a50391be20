"""Types and values for generated cases, rich in the edges where evaluators go wrong."""

import datetime as dt
import math
import struct
from decimal import Decimal
from uuid import UUID

from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes.types import DECIMALS, FLOATS, INTEGERS, PARAMETERS, TEMPORALS, TIMES, T
from ssisexpr.syntax.literals import to_single
from tests.reference.values import decode, encode, text_of, units_of

LOCALES = ["en-US"] * 4 + ["en-GB", "de-DE", "fr-FR", "nl-NL", "sv-SE", "zh-CN", "ko-KR", "es-CO"]
_CODE_PAGES = [1252, 1252, 1251, 437, 932, 936, 65001, 65001]
_ALPHABETS = [
    "ab",
    "ab ,",
    "abcXYZ019 _-',.;\t",
    "aAeEéÉèñßæœ\u0301 -'\xa0",
    "ıİiIǆǅᾳſÿµȺⱥ",
    "жЖ日本語アあｱＡ€a ",
    "😀😁𝒜a\uffff ",
    "0123456789abcdefABCDEF",
]
_FLOATS = [0.0, -0.0, 0.5, 1.5, 2.5, 0.1, 0.29, 2.675, 1e-5, 2.5e-5, 1e7, 1e15, 1e22, 1e23, 1e38]
_FLOATS += [2.0**31, 2.0**31 - 0.5, 2.0**53, 2.0**63, 2.0**64, 922337203685477.6, 5e-324, 1.7e308]
_FLOATS += [0.00005, 45000.75, 2958465.9999999999, 657434.5, 999999999999999.9, math.inf, math.nan]
_MONTHS = ["Jan", "FEB", "march", "May", "Sep", "October", "dec"]


def any_type(rng, type_id):
    precision = rng.choice([1, 4, 9, 10, 18, 19, 20, 28, 37, 38])
    most = precision if type_id is T.NUMERIC else 28 if type_id is T.DECIMAL else 7
    choices = {
        "length": rng.choice([1, 2, 4, 8, 16, 40, 40, 300, 4000]),
        "code_page": rng.choice(_CODE_PAGES),
        "precision": precision,
        "scale": min(most, rng.choice([0, 1, 2, 2, 4, 7, 10, 18, 19, 38])),
    }
    return SsisType(type_id, **{name: choices[name] for name in PARAMETERS.get(type_id, ())})


def any_value(rng, of, locale):
    """A value that fits the type; never NULL."""
    if of.id is T.BOOL:
        return rng.random() < 0.5
    if of.id in INTEGERS:
        return _whole(rng, *of.bounds)
    if of.id in DECIMALS:
        return Decimal(f"{_whole(rng, *of.bounds)}E-{of.fraction_digits}")
    if of.id in FLOATS:
        return to_single(_float(rng)) if of.id is T.R4 else _float(rng)
    if of.id in TEMPORALS:
        return _temporal(rng, of)
    if of.id is T.GUID:
        return UUID(int=rng.getrandbits(128))
    if of.id in (T.BYTES, T.IMAGE):
        data = rng.choice([b"ab\xe9\x00", b"\x00\xd8\x81\xff", bytes(range(65, 81)), None])
        return (data or rng.randbytes(rng.choice([0, 1, 4, 8, 16])))[: of.length]
    return _fitted(any_text(rng, locale), of)


def _whole(rng, least, most):
    edges = [least, least + 1, most - 1, most, most // 2 + 1, 2**31, 2**32, 2**63, 10**18]
    digits = 10 ** rng.randint(0, len(str(most)))
    kinds = [rng.randint(-2, 6)] * 4 + [rng.randint(-400, 400), rng.randint(0, 60000)]
    kinds += [rng.choice(edges), rng.randint(-digits, digits), rng.choice([5, 15, -25, 1]) * digits]
    return max(least, min(most, rng.choice(kinds)))


def _float(rng):
    kinds = [
        rng.choice(_FLOATS),
        rng.randint(-10000, 10000) / rng.choice([1, 2, 8, 100, 1000]),
        rng.random() * 10.0 ** rng.randint(-18, 22),
        struct.unpack("<d", rng.randbytes(8))[0],
    ]
    return rng.choice(kinds) * rng.choice([1, 1, -1])


def _datetime(rng):
    year = rng.choice([2024, 2024, 2023, 2000, 1900, 1899, 1753, 1752, 1601, 100, 1, 9999, None])
    month, day = rng.choice([(1, 1), (12, 31), (12, 30), (2, 28), (1, 31), (3, 10), (7, 4)])
    start = dt.datetime(year or rng.randint(1, 9998), month, day)
    if year in (None, 2024) and rng.random() < 0.5:
        start += dt.timedelta(rng.randint(0, 300))
    seconds = rng.choice([0, 0, 86399, 43200, rng.randrange(86400)])
    micro = rng.choice(
        [0, 0, 999000, 998000, 5000, 1000, 999999, rng.randrange(1000) * 1000, 123456]
    )
    return start + dt.timedelta(0, seconds, micro)


def _temporal(rng, of):
    moment = _datetime(rng)
    if of.id is T.DBDATE:
        return moment.date()
    if of.id is T.DBTIME or of.scale is not None:
        unit = 10 ** max(0, 6 - of.fraction_digits)
        moment = moment.replace(microsecond=moment.microsecond // unit * unit)
    if of.id is T.DBTIMESTAMPOFFSET:
        return moment.replace(tzinfo=dt.UTC)  # Arrow keeps no offset; casts of text give others
    earliest = dt.datetime({T.DATE: 100, T.FILETIME: 1601}.get(of.id, 1), 1, 1)
    return moment.time() if of.id in TIMES else max(moment, earliest)


def any_text(rng, locale):
    maker = rng.choice([plain_text, plain_text, number_text, date_text, other_text])
    return maker(rng, locale)


def plain_text(rng, locale):
    size = rng.choice([0, 1, 1, 2, 3, 5, 8, 12, 13, 16, 17, 33, 70, 260])
    pattern = rng.choices(rng.choice(_ALPHABETS), k=min(size, 9))
    return ("".join(pattern) * 30)[:size]


def other_text(rng, locale):
    guid = str(UUID(int=rng.getrandbits(128)))
    words = ["True", "false", " TRUE ", "yes", guid, f"{{{guid}}}", f"{{{guid.upper()}}}"]
    return rng.choice(
        [*words, "&H1f", "&o17", "&HFFFFFFFF", "0x1F", "NaN", "inf", "a,b,,c", "  a "]
    )


def number_text(rng, locale):
    whole = str(abs(_whole(rng, -(10**40), 10**40)))
    if rng.random() < 0.2:
        whole = f"{int(whole):,}".replace(",", locale.group)
    fraction = rng.choice(
        ["", "", "5", "50", "25", "00005", "4999999999999999999", str(rng.getrandbits(40))]
    )
    text = whole + locale.decimal * bool(fraction) + fraction
    text += rng.choice([""] * 8 + ["e2", "E-3", "e+20", "e-330", "e308", "e99999"])
    shape = rng.choice(
        ["{}"] * 8 + ["-{}", "-{}", "+{}", " {} ", "{}-", "({})", "${}", "-${}", "00{}"]
    )
    return _spoiled(rng, shape.format(text), "0.,-+e $()x")


def date_text(rng, locale):
    when = _datetime(rng)
    y, m, d = f"{when.year:04}", when.month, when.day
    name = rng.choice(_MONTHS)
    dates = [f"{y}-{m:02}-{d:02}"] * 5 + [f"{y}/{m}/{d}", f"{m}/{d}/{y}", f"{d:02}/{m:02}/{y}"]
    dates += [f"{d}.{m}.{y}", f"{d}-{m}-{y[2:]}", f"{d} {name} {y}", f"{name} {d}, {y}"]
    dates += [f"{d}-{name}-{y[2:]}", f"{y}{m:02}{d:02}", ""]
    clock = f"{when:%H:%M:%S}"
    fraction = f"{when.microsecond:06}{rng.choice(['000', '100', '001'])}"[: rng.randint(1, 9)]
    times = ["", "", clock, clock, f"{clock}.{fraction}", f"{clock}.{fraction}", clock[:5]]
    times += [f"{(when.hour - 1) % 12 + 1}{clock[2:]} {'AM' if when.hour < 12 else 'pm'}"]
    date, time = rng.choice(dates), rng.choice(times)
    if time:
        time += rng.choice([""] * 6 + [" +05:30", " -3:30", " + 5:35", "+14:00", " -14:01"])
    return _spoiled(rng, date + rng.choice("  T") * bool(date and time) + time, "0139 -/.:T")


def date_stamp(rng, locale):
    return _spoiled(rng, _datetime(rng).date().isoformat().replace("-", ""), "039 -")


def _spoiled(rng, text, strays):
    """Now and then, the text with a slip in it."""
    if rng.random() < 0.85:
        return text
    at = rng.randint(0, len(text))
    return text[:at] + rng.choice(["", *strays]) + text[at + rng.randint(0, 1) :]


def _fitted(text, of):
    if of.code_page:
        text = "".join(c for c in text if _bytes_in(c, of.code_page))
        while of.length and sum(_bytes_in(c, of.code_page) for c in text) > of.length:
            text = text[: min(len(text) - 1, of.length)]
    return text_of(units_of(text)[: of.length])


def _bytes_in(character, code_page):
    units = units_of(character)
    encoded = b"".join(encode(units, code_page))
    return len(encoded) if decode(encoded, code_page) == units else 0
