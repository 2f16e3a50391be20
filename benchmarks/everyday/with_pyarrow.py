"""The everyday workloads in pyarrow."""

from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

Columns = Mapping[str, pa.Array]


def i4(number: int) -> pa.Scalar:
    return pa.scalar(number, pa.int32())


def zeroed(column: pa.Array) -> pa.Array:
    return pc.coalesce(column, pa.scalar(0, column.type))


def is_blank(text: pa.Array) -> pa.Array:
    return pc.or_kleene(pc.equal(pc.ascii_rtrim(text, " "), ""), pc.is_null(text))


def filled_unless_blank(text: pa.Array) -> pa.Array:
    return pc.if_else(is_blank(text), "-1", text)


def difference(t: Columns) -> pa.Array:
    return pc.subtract(zeroed(t["Gross"]), zeroed(t["Net"]))


def date_bands(t: Columns) -> pa.Array:
    starts = [date(year, 1, 1) for year in (1998, 2005, 2013, 2021)]
    first, *others = (pc.greater_equal(t["Joined"], day).cast(pa.int8()) for day in starts)
    for passed in others:
        first = pc.add(first, passed)
    return pa.array(["", "Founder", "Established", "Recent", ""]).take(first)


def by_kind(t: Columns) -> pa.Array:
    other = pc.if_else(pc.equal(t["Kind"], i4(1)), filled_unless_blank(t["Zone"]), "-1")
    return pc.if_else(pc.equal(t["Kind"], i4(0)), filled_unless_blank(t["Street"]), other)


def trim_or_default(t: Columns) -> pa.Array:
    town = pc.ascii_trim(t["Town"], " ")
    return pc.if_else(pc.or_kleene(pc.equal(town, ""), pc.is_null(town)), "Not recorded", town)


def good_match(t: Columns) -> pa.Array:
    similar = pc.greater_equal(t["Score"], pa.scalar(0.25, pa.float32()))
    sure = pc.greater_equal(t["Confidence"], pa.scalar(0.5, pa.float32()))
    return pc.if_else(pc.and_kleene(similar, sure), t["Account"], pa.scalar(0, t["Account"].type))


def decoded(code: pa.Array) -> pa.Array:
    reply = pc.ascii_trim(code, " ")
    known = pa.array(["-1", "-1", "1", "0"]).take(
        pc.index_in(reply, pa.array([None, "", "Y", "N"]))
    )
    return pc.coalesce(known, code)


def margin(t: Columns) -> pa.Array:
    gross = t["Gross"]
    is_zero = pc.or_kleene(pc.is_null(gross), pc.equal(gross, 0.0))
    return pc.if_else(is_zero, 0.0, pc.divide(pc.subtract(gross, t["Net"]), gross))


def sign_or_code(t: Columns) -> pa.Array:
    zero = pa.scalar(0, t["Cost"].type)
    is_free = pc.and_kleene(pc.equal(t["Cost"], zero), pc.not_equal(t["Offer"], "-1"))
    return pc.if_else(pc.greater(t["Cost"], zero), i4(1), pc.if_else(is_free, i4(0), i4(-1)))


def row_changed(t: Columns) -> pa.Array:
    line, colour, units = (pc.not_equal(t[n], t[f"New{n}"]) for n in ("Line", "Colour", "Units"))
    return pc.or_kleene(pc.or_kleene(line, colour), units)


def decimal_bands(t: Columns) -> pa.Array:
    high, low = (pc.greater(t["Seconds"], pa.scalar(n, t["Seconds"].type)) for n in (680, 62))
    return pc.if_else(high, i4(3), pc.if_else(low, i4(4), i4(5)))


def without_last_bytes(text: pa.Array, count: int) -> pa.Array:
    return pc.binary_slice(text.view(pa.binary()), 0, -count).view(pa.string())


FORMS: dict[str, Callable[[Columns], pa.Array]] = {
    "minutes-left": lambda t: pc.subtract(60, pc.minute(t["Opens"])),
    "differs": lambda t: pc.not_equal(zeroed(t["Gross"]), zeroed(t["Net"])),
    "newer": lambda t: pc.or_kleene(pc.greater(t["Edited"], t["Loaded"]), pc.is_null(t["Loaded"])),
    "default-flag": lambda t: pc.if_else(
        pc.and_(pc.is_null(t["Depot"]), pc.is_null(t["Answer"])), "U", t["Answer"]
    ),
    "is-state": lambda t: pc.and_kleene(pc.equal(t["State"], "OH"), pc.is_valid(t["State"])),
    "safe-product": lambda t: zeroed(pc.multiply(t["Gross"], t["Net"])),
    "odd": lambda t: pc.equal(pc.bit_wise_and(t["Units"], i4(1 - 2**31)), i4(1)),
    "date-bands": date_bands,
    "zero-decimal": lambda t: zeroed(t["Account"]),
    "other-batch": lambda t: pc.not_equal(t["Batch"], "LOAD-2024-0117"),
    "zero-count": lambda t: zeroed(t["Clicks"]),
    "has-text": lambda t: pc.if_else(pc.not_equal(t["Contact"], ""), "Named contact", ""),
    "and-not": lambda t: pc.and_not_kleene(pc.less_equal(t["Units"], i4(0)), t["Closed"]),
    "product": lambda t: pc.multiply(t["Gross"], t["Score"]),
    "over": lambda t: pc.and_kleene(pc.is_valid(t["Gross"]), pc.greater(t["Gross"], 750.0)),
    "false-if-null": lambda t: pc.and_kleene(t["Closed"], pc.is_valid(t["Closed"])),
    "zero-float": lambda t: zeroed(t["Net"]),
    "by-kind": by_kind,
    "year": lambda t: pc.year(t["Placed"]),
    "unknown": lambda t: pc.coalesce(t["Colour"], "Unknown"),
    "quarter": lambda t: pc.quarter(t["Loaded"]),
    "trim-or-default": trim_or_default,
    "difference": difference,
    "per-minute": lambda t: pc.divide(t["Seconds"].cast(pa.decimal128(12, 8)), Decimal(60)),
    "year-of-text": lambda t: pc.year(t["Stamp"].cast(pa.timestamp("s"))),
    "padded-float": lambda t: pc.ascii_lpad(t["Serial"].cast(pa.int32()).cast(pa.string()), 6, "0"),
    "good-match": good_match,
    "message": lambda t: pc.binary_join_element_wise(
        "The name ", t["Contact"], " is not on the list", ""
    ),
    "unquote": lambda t: pc.replace_substring(t["Quoted"], '"', ""),
    "unequal": lambda t: pc.not_equal(t["Gross"], t["Net"]).cast(pa.int32()),
    "line-total": lambda t: pc.multiply(t["Units"], t["Cost"]),
    "code-table": lambda t: decoded(t["Reply"]),
    "carrier": lambda t: pc.starts_with(pc.ascii_ltrim(t["Waybill"], " "), "ACME7"),
    "times-twelve": lambda t: pc.multiply(t["Net"], 12.0),
    "integer-text": lambda t: t["Units"].cast(pa.string()),
    "drop-suffix": lambda t: without_last_bytes(pc.ascii_trim(t["Tariff"], " "), 6),
    "margin": margin,
    "sign-or-code": sign_or_code,
    "blank-default": lambda t: filled_unless_blank(t["Street"]),
    "second-word": lambda t: pc.list_element(pc.split_pattern(t["Person"], " "), 1),
    "days-between": lambda t: pc.days_between(t["Loaded"], t["Placed"]),
    "blank-to-null": lambda t: pc.if_else(pc.equal(t["Contact"], ""), None, t["Contact"]),
    "row-changed": row_changed,
    "text-to-integer": lambda t: t["Digits"].cast(pa.int32()),
    "short-code": lambda t: pc.equal(t["Answer"], "Y"),
    "decimal-bands": decimal_bands,
}
