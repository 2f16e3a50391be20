"""The C routines for long numbers, floats, searching and the calendar, against Python's own."""

import datetime as dt
import random
import struct
from decimal import ROUND_DOWN, Context, Decimal

import numpy as np
import pyarrow as pa
import pytest

import ssisexpr

WIDE = Context(prec=2000, rounding=ROUND_DOWN)


def column(source, columns, *values):
    table = dict(zip(columns, values, strict=True))
    return ssisexpr.compile(source, columns).try_evaluate(table).values.to_pylist()


def random_floats(rng, count):
    found = (struct.unpack("d", rng.randbytes(8))[0] for _ in range(count))
    return [value for value in found if abs(value) < float("inf")]


def test_text_reads_as_the_nearest_float():
    rng = random.Random(1)
    values = [*random_floats(rng, 2000), 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308]
    texts = [repr(value) for value in values]
    for value in values[:300] + values[-3:-1]:  # exactly half way, and a hair to either side
        half = WIDE.divide(WIDE.add(Decimal(value), Decimal(np.nextafter(value, np.inf))), 2)
        texts += [str(near) for near in (half, WIDE.next_plus(half), WIDE.next_minus(half))]
    texts += [
        "1e-400",
        "2.4e-324",
        "2.5e-324",
        "0." + "0" * 900 + "1e901",
        "1" + "0" * 900 + "e-900",
    ]
    assert column("(DT_R8)t", {"t": "DT_WSTR"}, texts) == [float(text) for text in texts]


def test_floats_are_written_to_fifteen_digits():
    values = random_floats(random.Random(2), 3000)
    written = column("(DT_WSTR,30)x", {"x": "DT_R8"}, values)
    assert [Decimal(text) for text in written] == [Decimal(f"{value:.15g}") for value in values]


def limb_edges(rng):
    """Numbers whose 32-bit parts are extreme, where long division must correct its guess."""
    parts = rng.choices(
        [0, 1, 2**31, 2**31 - 1, 2**32 - 1, rng.getrandbits(32)], k=rng.randint(1, 4)
    )
    return rng.choice([-1, 1]) * (sum(part << 32 * k for k, part in enumerate(parts)) % 10**38 or 1)


@pytest.mark.parametrize("scales", [(0, 0), (38, 0), (10, 30), (0, 38), (20, 20)])
@pytest.mark.parametrize("symbol", "+-*/")
def test_numbers_of_38_digits(symbol, scales):
    rng = random.Random(f"{symbol}{scales}")
    columns = {name: f"DT_NUMERIC,38,{scale}" for name, scale in zip("ab", scales, strict=True)}
    a, b = ([WIDE.scaleb(limb_edges(rng), -scale) for _ in range(400)] for scale in scales)
    scale = ssisexpr.compile(f"a {symbol} b", columns).type.scale
    operate = {"+": WIDE.add, "-": WIDE.subtract, "*": WIDE.multiply, "/": WIDE.divide}[symbol]
    cut = [
        WIDE.quantize(operate(x, y), Decimal(1).scaleb(-scale)) for x, y in zip(a, b, strict=True)
    ]
    expected = [value if value.copy_abs() < 10 ** (38 - scale) else None for value in cut]
    assert column(f"a {symbol} b", columns, a, b) == expected


def test_every_day_of_every_year():
    days = np.arange("0001-01-01", "10000-01-01", dtype="datetime64[D]")
    months = days.astype("datetime64[M]")
    year, month = np.divmod(months.astype(int) + 1970 * 12, 12)
    expected = year * 10_000 + (month + 1) * 100 + (days - months).astype(int) + 1
    table = pa.table({"d": days})
    key = ssisexpr.compile("YEAR(d) * 10000 + MONTH(d) * 100 + DAY(d)", table)
    assert np.array_equal(key.evaluate(table), expected)
    assert ssisexpr.compile("(DT_DBDATE)(DT_WSTR,10)d", table).evaluate(table) == table["d"].chunk(
        0
    )


def test_the_clock_is_read_at_each_call():
    def to_second(moment):
        return moment.replace(microsecond=0, tzinfo=None)

    for source, zone in (("GETDATE()", None), ("GETUTCDATE()", dt.UTC)):
        expression = ssisexpr.compile(source)
        before = to_second(dt.datetime.now(zone))
        values = [expression(), expression.evaluate({"row": [1]})[0].as_py()]
        after = dt.datetime.now(zone).replace(tzinfo=None)
        assert all(before <= value <= after and value.microsecond % 1000 == 0 for value in values)


@pytest.mark.parametrize("length", [1, 8, 9, 32, 33, 90])
def test_needles_that_nearly_match_everywhere(length):
    rng = random.Random(length)
    needles = ["".join(rng.choices("aé", [9, 1], k=length)) for _ in range(200)]
    texts = ["".join(rng.choices([n, n[:-1], "a", "é"], k=rng.randrange(9))) for n in needles]
    columns = {"s": "DT_WSTR", "t": "DT_WSTR"}
    pairs = list(zip(texts, needles, strict=True))
    second = [s.find(t, s.find(t) + 1) + 1 for s, t in pairs]
    assert column("FINDSTRING(s, t, 2)", columns, texts, needles) == second
    replaced = [s.replace(t, "<>") for s, t in pairs]
    assert column('REPLACE(s, t, "<>")', columns, texts, needles) == replaced


@pytest.mark.parametrize("delimiters", ["|;", "é", "|é日", "abcdefghijk", "é日" * 20])
def test_tokens_across_vector_edges(delimiters):
    rng = random.Random(delimiters)
    texts = [
        "".join(rng.choices("xyè本" + delimiters[:3], k=rng.randint(1, 99))) for _ in range(300)
    ]
    tokens = [text.translate(dict.fromkeys(map(ord, delimiters), " ")).split() for text in texts]
    positions = [rng.randint(1, len(found) + 1) for found in tokens]
    columns = {"s": "DT_WSTR", "n": "DT_I4"}
    wanted = [[*found, ""][n - 1] for found, n in zip(tokens, positions, strict=True)]
    assert column(f'TOKEN(s, "{delimiters}", n)', columns, texts, positions) == wanted
    assert column(f'TOKENCOUNT(s, "{delimiters}")', columns, texts, positions) == [
        *map(len, tokens)
    ]


@pytest.mark.parametrize(
    ("of", "bits"), [("DT_I4", 22), ("DT_I4", 23), ("DT_I4", 30), ("DT_I8", 51)]
)
def test_quotients_just_short_of_a_whole_number(of, bits):
    """Blocks of such integers are divided as floats."""
    rng = random.Random(bits)
    divisors = [rng.randrange(1, 2 ** rng.randint(1, bits)) for _ in range(4000)]
    dividends = [max((2**bits - 1) // b * b - rng.randrange(2), 0) for b in divisors]
    for sign in (1, -1):
        table = {"a": [sign * a for a in dividends], "b": divisors}
        for symbol, wanted in (("/", int.__floordiv__), ("%", int.__mod__)):
            result = ssisexpr.compile(f"a {symbol} b", {"a": of, "b": of}).evaluate(table)
            assert result.to_pylist() == [sign * x for x in map(wanted, dividends, divisors)]
