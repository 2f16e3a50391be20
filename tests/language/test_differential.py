"""The engine agrees with the reference evaluator on every value, NULL and fault.

HYPOTHESIS_PROFILE=thorough runs many more cases than CI does.
"""

import datetime as dt
import random
import unicodedata
from dataclasses import replace
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssisexpr.catalogue import FUNCTIONS
from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes.casts import CAST_TARGETS
from ssisexpr.dtypes.locales import find_locale
from ssisexpr.dtypes.promotion import PLAIN
from ssisexpr.dtypes.types import NUMBERS, TEMPORALS, T, TypeId
from ssisexpr.faults import Fault
from tests.reference import Failure

from . import samples
from .evaluators import Case, same
from .generator import cases

TEXT_LAYOUTS = [pa.string(), pa.large_string(), pa.string_view()]


def disagreements(case, block_size=1024, text_layout=None):
    expected = case.by_reference()
    return [
        f"{way}: {row!r} gives {got!r}, not {wanted!r}"
        for way, outcomes in case.every_way(block_size, text_layout)
        for row, got, wanted in zip(case.rows, outcomes, expected, strict=True)
        if not same(got, wanted)
    ]


@settings(max_examples=settings().max_examples * 20)
@given(cases(), st.sampled_from([1, 2, 7, 1024]), st.sampled_from(TEXT_LAYOUTS))
def test_generated_expressions(case, block_size, text_layout):
    assert disagreements(case, block_size, text_layout) == []


@pytest.mark.parametrize("source_id", TypeId)
def test_every_legal_cast(source_id):
    rng = random.Random(source_id.value)
    for target_id in sorted(CAST_TARGETS[source_id]):
        source, target = samples.any_type(rng, source_id), samples.any_type(rng, target_id)
        source = PLAIN[T.WSTR] if source_id is T.WSTR else source
        if {source_id, target_id} == {T.TEXT, T.STR}:
            target = replace(target, code_page=source.code_page)
        locale = rng.choice(samples.LOCALES)
        rows = [{"x": samples.any_value(rng, source, find_locale(locale))} for _ in range(40)]
        case = Case(f"({target})x", {"x": source}, rows, locale=locale)
        assert disagreements(case) == [], (source, target, locale)


@pytest.mark.parametrize("target_id", sorted(NUMBERS | TEMPORALS))
def test_reading_text(target_id):
    rng = random.Random(target_id.value)
    maker = samples.number_text if target_id in NUMBERS else samples.date_text
    for locale in sorted(set(samples.LOCALES)):
        rows = [{"x": maker(rng, find_locale(locale))} for _ in range(settings().max_examples)]
        source = f"({samples.any_type(rng, target_id)})x"
        assert disagreements(Case(source, {"x": PLAIN[T.WSTR]}, rows, locale=locale)) == []


def test_every_locale_reads_what_it_writes():
    rows = [{"d": dt.datetime(2024, 2, 1, hour, 5, 9), "n": -1234.5} for hour in (0, 12, 13)]
    source = "(DT_DATE)(DT_WSTR,60)d == d && (DT_R8)(DT_WSTR,60)n == n"
    columns = {"d": PLAIN[T.DATE], "n": PLAIN[T.R8]}
    lcids = [lcid for lcid in range(0x8000) if find_locale(lcid)]
    assert len(lcids) > 300
    for lcid in lcids:
        compiled = Case(source, columns, locale=lcid).compiled()
        assert all(map(compiled, rows)), lcid


@pytest.mark.parametrize(
    ("spelling", "value"),
    [("DT_WSTR,1", "😀"), ("DT_BYTES,1", b"ab"), ("DT_DECIMAL,0", Decimal(2**96))],
)
def test_a_value_that_breaks_its_type_fails_even_where_no_branch_reads_it(spelling, value):
    case = Case(
        "TRUE || ISNULL(TRUE ? x : x)", {"x": SsisType.parse(spelling)}, [{"x": value}, {"x": None}]
    )
    assert case.by_reference() == [Failure(Fault.MISFIT, None), True]
    assert disagreements(case) == []


@pytest.mark.parametrize("name", ["UPPER", "LOWER"])
def test_case_mapping_of_every_character(name):
    known = unicodedata.ucd_3_2_0  # what every Python agrees on
    cased = [c for c in map(chr, range(1, 0x10000)) if known.category(c) in ("Ll", "Lu", "Lt")]
    text = "".join(c for c in cased if c not in "ɤƛ")  # these gained capitals after Unicode 14
    compiled = Case(f"{name}(x)", {"x": PLAIN[T.WSTR]}).compiled()
    assert compiled({"x": text}) == FUNCTIONS[name].body(text)
