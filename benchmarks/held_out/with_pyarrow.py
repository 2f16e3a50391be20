"""The held-out workloads in pyarrow."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from ..everyday.with_pyarrow import Columns, decoded, i4, without_last_bytes

TRUE = pa.scalar(True)


def i2(number: int) -> pa.Scalar:
    return pa.scalar(number, pa.int16())


def bytes_between(text: pa.Array, start: int, stop: int) -> pa.Array:
    return pc.binary_slice(text.view(pa.binary()), start, stop).view(pa.string())


def checked_length(text: pa.Array, most: int) -> pa.Array:
    if pc.max(pc.binary_length(text)).as_py() > most:
        raise ValueError("a text is too long")
    return text


def by_distinct_value(convert: Callable[[pa.Array], pa.Array], column: pa.Array) -> pa.Array:
    encoded = column.dictionary_encode(null_encoding="encode")
    return convert(encoded.dictionary).take(encoded.indices)


def is_new(t: Columns) -> pa.Array:
    present = pc.and_(pc.is_valid(t["Units"]), pc.is_valid(t["Depot"]))
    return pc.and_not(present, pc.or_(pc.is_valid(t["Kind"]), pc.is_valid(t["Answer"])))


def last_part(text: pa.Array, mark: str) -> pa.Array:
    return pc.list_element(pc.split_pattern(text, mark, max_splits=1, reverse=True), 1)


def file_title(t: Columns) -> pa.Array:
    stem = without_last_bytes(last_part(t["Path"], "\\"), 4)
    return pc.utf8_upper(pc.replace_substring(stem, "-", " "))


def charge(t: Columns) -> pa.Array:
    product = pc.multiply(t["Hours"], t["Rate"].cast(pa.decimal128(10, 2)))
    return pc.round(product, 2, round_mode="half_towards_infinity")


def in_brackets(t: Columns) -> pa.Array:
    venue = t["Venue"]
    bracketed = pc.if_else(pc.match_substring(venue, "["), venue, "[NZL]")
    return without_last_bytes(last_part(bracketed, "["), 1)


def group_name(t: Columns) -> pa.Array:
    zone, street = t["Zone"], t["Street"]
    is_missing = pc.is_null(street)
    fillers = pc.binary_join_element_wise(zone.filter(is_missing), " (no name)", "")
    is_empty = pc.or_kleene(pc.equal(zone, ""), pc.is_null(zone))
    return pc.if_else(is_empty, "No zone", pc.replace_with_mask(street, is_missing, fillers))


def minutes_open(t: Columns) -> pa.Array:
    hours, minutes = (bytes_between(t["Clock"], at, at + 2).cast(pa.int64()) for at in (0, 3))
    opens = pc.divide(t["Opens"].view(pa.int64()), 60 * 10**9)
    return pc.subtract(opens, pc.add(pc.multiply(hours, 60), minutes))


def spell_out(t: Columns) -> pa.Array:
    left, right = (pc.equal(t["Side"], side).cast(pa.int8()) for side in "LR")
    return pa.array(["Neither", "Left", "Right"]).take(pc.add(left, pc.add(right, right)))


def nulled(column: pa.Array, keep: pa.Array) -> pa.Array:
    """The column's own values under a new validity bitmap."""
    valid = pc.and_kleene(pc.and_kleene(keep, pc.is_valid(keep)), pc.is_valid(column))
    return pa.Array.from_buffers(
        column.type, len(column), [valid.buffers()[1], column.buffers()[1]]
    )


FORMS: dict[str, Callable[[Columns], pa.Array]] = {
    "is-country": lambda t: pc.equal(t["Country"], "New Zealand").cast(pa.int32()),
    "to-code-page": lambda t: checked_length(t["Customer"], 50),
    "upper": lambda t: pc.utf8_upper(t["Holder"]),
    "whole-or-default": lambda t: pc.coalesce(t["Serial"].cast(pa.int32(), safe=False), i4(9)),
    "default-number": lambda t: pc.coalesce(t["Units"], i4(250)),
    "sum-of-four": lambda t: pc.add(pc.add(pc.add(t["Gross"], t["Net"]), t["Tax"]), t["Fee"]),
    "default-variable": lambda t: pc.coalesce(t["Digits"], "n/a"),
    "is-true": lambda t: pc.and_(t["Closed"], TRUE),
    "upper-field": lambda t: pc.utf8_upper(pc.utf8_slice_codeunits(t["Record"], 13, 23)),
    "trimmed-field": lambda t: pc.ascii_rtrim(pc.utf8_slice_codeunits(t["Record"], 2, 13), " "),
    "code-chain": lambda t: by_distinct_value(decoded, t["Consent"]),
    "file-title": file_title,
    "new-numbered": is_new,
    "first-time": lambda t: pc.coalesce(t["Shipped"], t["Packed"], t["Loaded"]),
    "short-date": lambda t: by_distinct_value(
        lambda due: pc.strptime(due, "%d%m%y", "us"), t["Due"]
    ),
    "charge": charge,
    "joined-key": lambda t: pc.binary_join_element_wise(
        t["Ticket"], t["Customer"], t["Batch"], "/"
    ),
    "drop-mark": lambda t: pc.replace_substring(t["Region"], "*", ""),
    "new-coded": is_new,
    "no-text": lambda t: pc.is_null(t["Holder"]),
    "month": lambda t: pc.month(t["Joined"]),
    "has-number": lambda t: pc.is_valid(t["Units"]),
    "float-product": lambda t: pc.multiply(t["Gross"], t["Net"]),
    "default-text": lambda t: pc.coalesce(t["Region"], "Not given"),
    "trim": lambda t: pc.ascii_trim(t["Label"], " "),
    "after-commas": lambda t: last_part(t["Address"], ","),
    "in-brackets": in_brackets,
    "group-name": group_name,
    "both-missing": lambda t: pc.and_not(pc.is_null(t["Units"]), pc.is_valid(t["Customer"])),
    "default-small": lambda t: pc.coalesce(t["Floor"], i2(-9)),
    "minutes-open": minutes_open,
    "first-text": lambda t: pc.if_else(pc.is_valid(t["Alias"]), t["Alias"], t["Title"]),
    "day-by-text": lambda t: t["Seen"].cast(pa.date32()),
    "two-lines": lambda t: pc.ascii_rtrim(
        pc.binary_join_element_wise(t["Person"], t["Flat"], " "), " "
    ),
    "number-key": lambda t: pc.binary_join_element_wise(
        t["Agent"].cast(pa.string()), t["Client"].cast(pa.string()), "-"
    ),
    "zero-to-null": lambda t: nulled(t["Floor"], pc.not_equal(t["Floor"], i2(0))),
    "spell-out": spell_out,
    "not": lambda t: pc.invert(t["Closed"]),
    "coarser-time": lambda t: t["Seen"].cast(pa.timestamp("ms"), safe=False),
    "time-if-done": lambda t: nulled(t["Placed"], pc.equal(t["Done"], pa.scalar(1, pa.int8()))),
}
