"""Casts from text.

No database has SSIS's grammar of numbers and dates. Usual text is read, and any other fails, so
that none is read as another value.
"""

import re

from ..catalogue.forms import BINARY, Forms
from ..dtypes.promotion import MAX_PRECISION, PLAIN
from ..dtypes.types import FLOATS, INTEGERS, TIMES, SsisType, T
from ..faults import Fault
from . import decimals, floats, moments, patterns
from .fragments import Fragment, bounds
from .templates import case, chain, fill
from .writer import UNUSUAL, Assumption, Writer

_INTEGER = " *[-+]?[0-9]+ *"
_TIME = "([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,6}0{0,3})?)?"
_GUID = "-".join(f"[0-9A-Fa-f]{{{count}}}" for count in (8, 4, 4, 4, 12))
_SPACE = "\\s\xa0"
_TRUTH = "[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]"
_DATE_PART = "([0-9]{1,4}|[A-Za-z]{3,9})"
_FINE = SsisType(T.DBTIMESTAMP2, scale=6)
_TSQL_STYLES = {"Mdy": 101, "dMy": 103}


def _if_usual(
    writer: Writer, text: Fragment, is_usual: Fragment, value: Fragment, of: SsisType
) -> Fragment:
    failure = writer.failure(UNUSUAL, of)
    if writer.dialect.is_tsql:
        return case([(is_usual, value), (fill("{} IS NOT NULL", text), failure)])
    if not writer.catches:
        value = writer.or_failure(value, f"the text cannot be read as {of.id}", of)
    return fill("CASE {} WHEN TRUE THEN {} WHEN FALSE THEN {} END", is_usual, value, failure)


def _like(writer: Writer, text: Fragment, *shapes: str) -> Fragment:
    """For T-SQL, whether the text has one of the shapes, in which 9 stands for any digit."""
    tests = (writer.string(shape.replace("9", "[0-9]")) for shape in shapes)
    return chain("OR", [fill(f"{{}} COLLATE {BINARY} LIKE {{}}", text, test) for test in tests])


def _refuse_tsql_guard(writer: Writer) -> None:
    if writer.dialect.is_tsql and writer.guarded:
        writer.refuse(f"a guard for {writer.subject}")


def _tests_form(writer: Writer) -> bool:
    """Whether to test for usual text where the database's own cast would do, to name the column."""
    return writer.guarded or bool(writer.place and not writer.dialect.is_tsql)


def _catch_unusual(writer: Writer, text: Fragment, usual: str, of: SsisType) -> None:
    writer.catch(writer.negated(patterns.matches(writer, text, usual)), None, of)


def _may_be_a_number(writer: Writer) -> str:
    """A pattern that matches all the text that SSIS reads as a number, and a little more."""
    locale = writer.locale
    marks = f"[{_SPACE}{patterns.members('-+()' + locale.currency)}]*"
    group = f"{_SPACE}\u202f" if locale.group == " " else patterns.members(locale.group)
    point = f"[{patterns.members(locale.decimal)}]"
    digits = f"([0-9][0-9{group}]*({point}[0-9]*)?|{point}[0-9]+)"
    return f"^{marks}({digits}([Ee][-+]?[0-9]+)?{marks}$|&[HhOo])"


def to_number(writer: Writer, text: Fragment, of: SsisType) -> Fragment:
    writer.assume(Assumption.NUMBER_TEXT)
    writer.may_fail()
    _refuse_tsql_guard(writer)
    if writer.catches == "all":
        may_read = _may_be_a_number(writer) + (f"|{_TRUTH}" if of.id is T.BOOL else "")
        writer.catch(writer.negated(patterns.finds(writer, text, may_read)), Fault.CAST_FAILED, of)
    if of.id is T.BOOL:
        return _to_bool(writer, text)
    if of.id in INTEGERS:
        return _to_integer(writer, text, of)
    point = writer.locale.decimal
    dotted = text
    if point != ".":  # a dot may then group digits, so it must not be read as the point
        dotted = fill("REPLACE(REPLACE({}, '.', '!'), {}, '.')", text, writer.string(point))
    if of.id in FLOATS:
        return floats.from_number(writer, _to_float(writer, dotted), of)
    return _to_decimal(writer, dotted, of)


def _to_integer(writer: Writer, text: Fragment, of: SsisType) -> Fragment:
    value = writer.cast(text, of)
    if writer.catches == "all":
        _catch_unusual(writer, text, _INTEGER, of)
        wide = decimals.numeric(MAX_PRECISION, 0)
        writer.fails_outside(writer.cast(text, wide).of(wide), of, Fault.CAST_OVERFLOW)
        return value.of(of)
    # A cast to DuckDB's integers, or to the decimal that stands for DT_UI8, would round a half up.
    if writer.dialect.is_tsql and of.id is T.UI8:
        value = _if_usual(writer, text, writer.negated(_like(writer, text, "%.%")), value, of)
    elif _tests_form(writer) or writer.dialect.name == "duckdb" or of.id is T.UI8:
        value = _if_usual(writer, text, patterns.matches(writer, text, _INTEGER), value, of)
    if of.id not in writer.dialect.exact_integers:
        writer.fails_outside(value.but(low=-(2**64), high=2**64), of, Fault.CAST_OVERFLOW)
    return value.of(of)


def _to_float(writer: Writer, text: Fragment) -> Fragment:
    value = writer.cast(text, floats.R8)
    if _tests_form(writer):
        usual = " *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([Ee][-+]?[0-9]+)? *"
        _catch_unusual(writer, text, usual, floats.R8)
        value = _if_usual(writer, text, patterns.matches(writer, text, usual), value, floats.R8)
    return value.of(floats.R8).but(finite=False)


def _to_decimal(writer: Writer, text: Fragment, of: SsisType) -> Fragment:
    """It is first read with as many digits as fit beside the whole digits of the type."""
    whole = decimals.whole_digits(bounds(of)[1])
    scale = max(min(MAX_PRECISION - whole - 1, of.fraction_digits + 20), of.fraction_digits)
    wide = decimals.numeric(MAX_PRECISION, scale)
    if writer.dialect.is_tsql:
        is_usual = writer.negated(_like(writer, text, "%." + "9" * (scale + 1) + "%"))
    else:
        usual = f" *[-+]?([0-9]+([.][0-9]{{0,{scale}}})?|[.][0-9]{{{min(scale, 1)},{scale}}}) *"
        is_usual = patterns.matches(writer, text, usual if scale else _INTEGER)
        writer.guard_unusual(writer.negated(is_usual), of)
    value = decimals.rescaled(writer, writer.cast(text, wide).of(wide), of, Fault.CAST_OVERFLOW)
    return _if_usual(writer, text, is_usual, value, of).of(of)


def _to_bool(writer: Writer, text: Fragment) -> Fragment:
    word = writer.form("TRIM", text=text)
    arms = []
    for value, spellings in ((True, ("True", "1", "-1")), (False, ("False", "0"))):
        cases = dict.fromkeys(c for s in spellings for c in (s, s.lower(), s.upper()))
        listed = ", ".join(writer.string(each).text for each in cases)
        arms.append((fill("{} IN ({})", word, listed), writer.truth(value)))
    writer.catch(writer.negated(chain("OR", [test for test, _ in arms])), None, PLAIN[T.BOOL])
    failure = writer.failure("the text is not in a usual form for DT_BOOL", PLAIN[T.BOOL])
    return case([*arms, (fill("{} IS NOT NULL", text), failure)])


def to_guid(writer: Writer, text: Fragment, of: SsisType) -> Fragment:
    writer.may_fail()
    _refuse_tsql_guard(writer)
    value = writer.cast(writer.form("SUBSTRING", text=text, start=2, length=36), of)
    if _tests_form(writer):
        is_guid = patterns.matches(writer, text, f"[{{]{_GUID}[}}]")
        writer.catch(writer.negated(is_guid), Fault.CAST_FAILED, of)
        value = _if_usual(writer, text, is_guid, value, of)
    return value.of(of)


def to_moment(writer: Writer, text: Fragment, of: SsisType) -> Fragment:
    writer.assume(Assumption.DATE_TEXT)
    _refuse_tsql_guard(writer)
    if of.id is T.DBTIMESTAMPOFFSET:
        writer.refuse()
    if writer.catches == "all":
        writer.catch(writer.negated(_may_be_a_moment(writer, text, of)), Fault.CAST_FAILED, of)
    if of.id in TIMES:
        fine = SsisType(T.DBTIME2, scale=6)
        if writer.dialect.is_tsql:
            is_usual = _like(writer, text, "9:99%", "99:99%")
        else:
            is_usual = patterns.matches(writer, text, f" *{_TIME} *")
            writer.catch(writer.negated(is_usual), None, of)
        time = _if_usual(writer, text, is_usual, writer.cast(text, of), of).of(fine)
        return moments.convert(writer, time, of)
    moment = (_tsql_moment if writer.dialect.is_tsql else _moment)(writer, text).of(_FINE)
    if of.id is T.DBDATE:
        return writer.cast(moment, of).of(of)
    if of.id in moments.EARLIEST_YEAR:
        moments.fails_before(writer, moment, moments.EARLIEST_YEAR[of.id], of)
    return moments.fitted(writer, moment, moment, of).of(of)


def _may_be_a_moment(writer: Writer, text: Fragment, of: SsisType) -> Fragment:
    """It holds for all the text that SSIS reads as a date or a time, and for some more."""
    date = f"^[{_SPACE}]*" + "[-/,. ]+".join([_DATE_PART] * 3)
    time = "[0-9]:[0-9]"
    pattern = time if of.id in TIMES else f"{date}|{time}" if of.id is T.DATE else date
    return patterns.finds(writer, text, pattern)


def _order(writer: Writer) -> str:
    return "".join(sorted("dMy", key=writer.locale.date_pattern.index))


def _moment(writer: Writer, text: Fragment) -> Fragment:
    """A date with a year of four digits, first or where the locale has it, and any time."""
    year = "[0-9]{4}"
    if writer.guarded:  # there is no year 0
        year = "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
    between = "[-/.]" if "." in writer.locale.date_pattern else "[-/]"
    fields = {"y": "([0-9]{4})", "M": "([0-9][0-9]?)", "d": "([0-9][0-9]?)"}
    dates, iso, order = [], text, _order(writer)
    for each in dict.fromkeys([order, "yMd"] if "y" in (order[0], order[2]) else ["yMd"]):
        pattern = between.join(fields[letter] for letter in each)
        dates.append(re.sub("[()]", "", pattern).replace("[0-9]{4}", year))
        groups = "-".join(f"\\{each.index(letter) + 1}" for letter in "yMd")
        if each != "yMd" or writer.dialect.name == "spark" or "." in between:
            iso = patterns.substituted(writer, iso, f"^ *{pattern}", groups)
    is_usual = patterns.matches(writer, text, f" *({'|'.join(dates)})([ T]{_TIME})? *")
    value = writer.cast(iso, _FINE)
    if writer.catches == "all":
        writer.catch(patterns.finds(writer, text, "^ *0000[-/]00[-/]"), Fault.CAST_FAILED, _FINE)
        writer.catch(writer.negated(is_usual), None, _FINE)
    if writer.catches == "all" and writer.dialect.can_try:
        # SSIS tries another order for a day that does not exist, unless its year comes first.
        is_iso, fails = patterns.finds(writer, text, "^ *[0-9]{4}"), writer.raises_in(value)
        writer.catch(fill("{} AND {}", is_iso, fails), Fault.CAST_FAILED, _FINE)
        writer.catch(fails, None, _FINE)
    return _if_usual(writer, text, is_usual, value, moments.STAMP)


def _tsql_moment(writer: Writer, text: Fragment) -> Fragment:
    writer.assume(Assumption.DIGITS)
    convert = Forms("CONVERT(DATETIME2, {}, {})")
    arms = [(_like(writer, text, "9999-9%"), writer.fill(convert, text, 121))]
    if style := _TSQL_STYLES.get(_order(writer)):
        is_local = _like(writer, text, "9/9/9999%", "9/99/9999%", "99/9/9999%", "99/99/9999%")
        arms.append((is_local, writer.fill(convert, text, style)))
    failure = writer.failure("the text is not in a usual date format", moments.STAMP)
    return case([*arms, (fill("{} IS NOT NULL", text), failure)])
