"""Casts to text."""

import re

from ..catalogue.forms import BINARY, Forms
from ..dtypes import codepages
from ..dtypes.casts import longest_text
from ..dtypes.promotion import MAX_WSTR_LENGTH, PLAIN
from ..dtypes.types import DECIMALS, FLOATS, INTEGERS, TEMPORALS, TIMES, SsisType, T
from ..faults import Fault
from . import floats, moments, patterns, texts
from .dialect import TEXTS
from .fragments import Fragment
from .literals import literal
from .templates import case, fill
from .writer import NULL, Assumption, Writer

TEXT = PLAIN[T.WSTR]
_NUMBER = Forms("CAST({} AS {})", tsql="CAST({} AS NVARCHAR(41))")
_WITHOUT_LAST_ZEROS = Forms(
    "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {}))",
    tsql="REPLACE(RTRIM(REPLACE("
    "REPLACE(RTRIM(REPLACE({}, '0', ' ')), ' ', '0'), '.', ' ')), ' ', '.')",
)
_HEX = Forms("HEX({})", postgres="UPPER(ENCODE({}, 'hex'))", tsql="CONVERT(NVARCHAR(MAX), {}, 2)")
_DATE = Forms(
    "CAST({} AS {})", postgres="TO_CHAR({}, 'YYYY-MM-DD')", tsql="CONVERT(NVARCHAR(10), {}, 23)"
)
_TIME = Forms(
    duckdb="LEFT(CAST({} AS VARCHAR), 8)",
    postgres="TO_CHAR({}, 'HH24:MI:SS')",
    tsql="LEFT(CAST({} AS NVARCHAR(16)), 8)",
)
_DATE_AND_TIME = Forms(
    duckdb="STRFTIME({}, '%Y-%m-%d %H:%M:%S')",
    postgres="TO_CHAR({}, 'YYYY-MM-DD HH24:MI:SS')",
    spark="DATE_FORMAT({}, 'yyyy-MM-dd HH:mm:ss')",
    tsql="CONVERT(NVARCHAR(19), {}, 120)",
)
_UTF8_BYTES = Forms("OCTET_LENGTH({})", duckdb="STRLEN({})", tsql=None)


def convert(writer: Writer, part: Fragment, of: SsisType) -> Fragment:
    text = _written(writer, part)
    is_widened = part.type.id in (T.STR, T.TEXT) and of.id in (T.WSTR, T.NTEXT)
    # COLLATE would lose what Latin1 lacks, and + would cut at 8000 bytes.
    needs_cast = part.type.code_page != 1252 or text.high >= MAX_WSTR_LENGTH
    if writer.dialect.is_tsql and is_widened and needs_cast:
        size = "MAX" if text.high > MAX_WSTR_LENGTH else max(int(text.high), 1)
        text = fill("CAST({} AS NVARCHAR({}))", text, size).of(TEXT, text.low, text.high)
    may_lack = part.type.id in TEXTS or (part.type.id is T.DATE and not writer.locale.am.isascii())
    if (
        of.code_page
        and of.code_page != part.type.code_page
        and may_lack
        and not writer.keeps_to(of.code_page)
    ):
        text = _within_code_page(writer, text, of)
    if of.length is not None:
        text = _within_length(writer, text, of, is_any_text=may_lack)
    return text.of(of, text.low, text.high)


def _within_code_page(writer: Writer, text: Fragment, of: SsisType) -> Fragment:
    assert of.code_page
    if of.code_page == codepages.UTF8:
        return text
    if of.code_page in codepages.DOUBLE_BYTE and (writer.guarded or writer.cuts):
        writer.refuse(f"a run-time check (guard) for the code page {of.code_page}")
    lacking = NULL
    if writer.guarded or writer.cuts:
        others = f"[^{patterns.ranges(set(codepages.encoding_table(of.code_page)) - {chr(0)})}]"
        if writer.dialect.is_tsql:
            lacking = fill(f"{{}} COLLATE {BINARY} LIKE {{}}", text, writer.string(f"%{others}%"))
        else:
            lacking = patterns.finds(writer, text, others)
    if not writer.cuts:
        writer.fails_if(lacking, Fault.TRUNCATION, of)
        return text
    writer.assume(Assumption.BEST_FIT)
    writer.catch(lacking, None, of)
    could_fail = writer.can_fail  # SSIS does not fail here
    failure = writer.failure(f"the code page {of.code_page} lacks a character", TEXT)
    writer.can_fail = could_fail
    return case([(lacking, failure)], text).of(text.type, text.low, text.high)


def _within_length(writer: Writer, text: Fragment, of: SsisType, *, is_any_text: bool) -> Fragment:
    assert of.length is not None
    in_bytes = is_any_text and of.code_page in (codepages.UTF8, *codepages.DOUBLE_BYTE)
    if text.high * (3 if in_bytes else 1) <= of.length:
        return text
    if is_any_text and not in_bytes and (writer.guarded or writer.cuts):
        writer.assume(Assumption.UNITS)
    if writer.cuts and not in_bytes:
        return writer.form("LEFT", text=text, count=of.length).of(of, 0, of.length)
    if not writer.guarded:
        length = NULL
    elif not in_bytes:
        length = texts.characters(writer, text)
    else:
        length = writer.fill(_UTF8_BYTES if of.code_page == codepages.UTF8 else Forms(), text)
    writer.fails_if(fill("{} > {}", length, of.length), Fault.TRUNCATION, of)
    return text.of(of, 0, of.length)


def _written(writer: Writer, part: Fragment) -> Fragment:
    source = part.type
    if source.id in TEXTS:
        return part
    if source.id in INTEGERS:
        longest = max(len(str(int(end))) for end in (part.low, part.high))
        return _digits(writer, part.plain).of(TEXT, 1, longest)
    if source.id is T.BOOL:
        arms = [(writer.as_test(part), "True"), (writer.negated(part), "False")]
        text = case([(test, writer.string(word)) for test, word in arms])
    elif source.id in DECIMALS | FLOATS:
        text = _decimal(writer, part) if source.id in DECIMALS else _float(writer, part)
        if writer.locale.decimal != ".":
            text = fill("REPLACE({}, '.', {})", text, writer.string(writer.locale.decimal))
    elif source.id in TEMPORALS:
        text = _moment(writer, part)
    elif source.id is T.GUID:
        digits = fill("UPPER({})", _digits(writer, part))
        text = writer.dialect.joined([writer.string("{"), digits, writer.string("}")])
    elif source.id is T.BYTES:
        text = writer.fill(_HEX, part)
    else:
        writer.refuse()
    longest_of_type = longest_text(source)
    return text.of(TEXT, 0, None if source.id is T.DATE else longest_of_type)


def _digits(writer: Writer, part: Fragment) -> Fragment:
    return writer.fill(_NUMBER, part, writer.type_name(TEXT))


def _decimal(writer: Writer, part: Fragment) -> Fragment:
    # PostgreSQL's column may have been declared with no scale.
    is_postgres = writer.dialect.name == "postgres"
    text = _digits(writer, writer.cast(part, part.type) if is_postgres else part)
    if not part.type.fraction_digits:
        return text
    if part.type.id is not T.NUMERIC:
        return writer.fill(_WITHOUT_LAST_ZEROS, text)
    bare = fill("REPLACE({}, '0.', '.')", text)  # it has no zero before the point
    return bare if part.size < 1 else case([(fill("{0} > -1 AND {0} < 1", part), bare)], text)


def _float(writer: Writer, part: Fragment) -> Fragment:
    """Plain digits while they are no more than the significant ones, and else an exponent."""
    if not part.finite:
        writer.fails_unless_finite(part, Fault.CAST_OVERFLOW, TEXT)
    digits, most = floats.scientific(writer, part), floats.SIGNIFICANT[part.type.id]
    rounded = fill("CAST({} AS DOUBLE PRECISION)", digits)
    # Rounding can take the greatest floats past the greatest, so their size is tested first.
    is_extreme = fill("ABS({0}) > 1e{1} OR ABS({0}) < 1e-{2}", part, most, most + 1)
    exact = fill("CAST({} AS DECIMAL({},{}))", digits, 2 * most + 1, most)
    is_long = fill("ABS({}) >= 1e{}", rounded, most)
    is_fine = fill("CAST(CAST({} AS VARCHAR) AS DOUBLE PRECISION) <> {}", exact, rounded)
    with_exponent = patterns.substituted(writer, digits, "[.]?0*E", "E")
    arms = [(fill("{} = 0", part), writer.string("0")), (is_extreme, with_exponent)]
    arms.append((fill("{} OR {}", is_long, is_fine), with_exponent))
    return case(arms, writer.fill(_WITHOUT_LAST_ZEROS, _digits(writer, exact)))


def _padded(writer: Writer, number: Fragment, width: int) -> Fragment:
    if width == 1:
        return _digits(writer, number)
    return fill("RIGHT({}, {})", _digits(writer, fill("{} + {}", number, 10**width)), width)


def _moment(writer: Writer, part: Fragment) -> Fragment:
    source, joined = part.type, writer.dialect.joined
    if source.id is T.DBTIMESTAMPOFFSET:
        writer.refuse()
    if source.id is T.DBDATE:
        return writer.fill(_DATE, part, writer.type_name(TEXT))
    if source.id is T.DATE:
        return _in_locale(writer, part)
    text = writer.fill(_TIME if source.id in TIMES else _DATE_AND_TIME, part)
    microsecond = moments.microsecond(writer, part)
    fraction = _padded(writer, microsecond, 6)
    if source.id is T.DBTIMESTAMP:
        nine = joined([writer.string("."), fraction, writer.string("000")])
        return joined([text, case([(fill("{} = 0", microsecond), writer.string(""))], nine)])
    if not (digits := source.fraction_digits):
        return text
    point = writer.string(":" if source.id is T.FILETIME else ".")
    kept = (
        [fraction, writer.string("0")] if digits > 6 else [fill("LEFT({}, {})", fraction, digits)]
    )
    return joined([text, point, *kept])


def _in_locale(writer: Writer, part: Fragment) -> Fragment:
    """A DT_DATE: the locale's date and time, less a time of midnight or a date of day zero."""
    date = _by_pattern(writer, part, writer.locale.date_pattern)
    time = _by_pattern(writer, part, writer.locale.time_pattern)
    day_zero = literal(writer, moments.DAY_ZERO.date(), moments.DAY)
    on_day_zero = fill("{} = {}", writer.cast(part, moments.DAY), day_zero)
    clock = (moments.field(writer, unit, part) for unit in ("hour", "minute", "second"))
    arms = [(on_day_zero, time), (fill("{} + {} + {} = 0", *clock), date)]
    return case(arms, writer.dialect.joined([date, writer.string(" "), time]))


def _by_pattern(writer: Writer, part: Fragment, pattern: str) -> Fragment:
    units = {"d": "day", "M": "month", "y": "year", "m": "minute", "s": "second"}
    pieces = []
    for index, piece in enumerate(re.split("(dd?|MM?|yyyy|yy|hh?|HH?|mm|ss|tt)", pattern)):
        if index % 2 == 0:
            pieces += [writer.string(piece)] if piece else []
            continue
        number = moments.field(writer, units.get(piece[0], "hour"), part)
        if piece == "tt":
            morning = (fill("{} < 12", number), writer.string(writer.locale.am))
            pieces.append(case([morning], writer.string(writer.locale.pm)))
        else:
            number = fill("({} + 11) % 12 + 1", number) if piece[0] == "h" else number
            pieces.append(_padded(writer, number, len(piece)))
    return writer.dialect.joined(pieces)
