"""Text that SSIS cuts or changes: after a U+0000, in a code page, and in a data flow's casts."""

import datetime as dt

import pyarrow as pa
import pytest

import ssisexpr
from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes.codepages import CODE_PAGES, best_fit
from ssisexpr.expression import sort_keys, text_reader


@pytest.mark.parametrize("column", [list, pa.array, lambda v: pa.array(v, pa.string_view())])
@pytest.mark.parametrize("of", ["DT_WSTR", "DT_WSTR,2", "DT_STR,2,1252"])
def test_text_that_goes_on_after_a_nul_is_a_truncation(column, of):
    upper = ssisexpr.compile("UPPER(A)", {"A": of})
    texts = ["ab\0\0", "é\0cd", None, "ab" + "\0" * 70 + "x"]
    outcome = upper.try_evaluate({"A": column(texts)}, keep_truncated=True)
    assert outcome.values.to_pylist() == ["AB", "É", None, "AB"]
    assert outcome.errors["Row"].to_pylist() == [1, 3]
    assert upper({"A": texts[0]}) == "AB"
    with pytest.raises(ssisexpr.TruncationError, match=r"after a U\+0000"):
        upper({"A": texts[1]})


def test_a_misfit_outranks_a_nul():
    with pytest.raises(ssisexpr.EvaluationError, match="does not fit"):
        ssisexpr.compile("LEN(A) + B", {"A": "DT_WSTR", "B": "DT_I4"})({"A": "a\0b", "B": "x"})


def test_strict_reading_cuts_at_a_nul_only_as_a_truncation():
    with pytest.raises(ssisexpr.TruncationError):
        text_reader("A", SsisType.parse("DT_I4"), None)({"A": "12\x0099"})
    assert text_reader("A", SsisType.parse("DT_NTEXT"), None)({"A": "a\0b"}) == "a\0b"


@pytest.mark.parametrize("flags", [0, 1])
def test_sort_keys_go_on_after_a_nul(flags):
    first, second = sort_keys(["a\0b", "a\0c"], flags).to_pylist()
    assert first < second


@pytest.mark.parametrize("code_page", sorted(CODE_PAGES))
def test_the_machines_best_fit_is_pythons(code_page):
    texts = ["".join(map(chr, range(start, start + 300))) for start in (1, 0x2000, 0xFF00)]
    cast = ssisexpr.compile(f"(DT_STR,4000,{code_page})A", {"A": "DT_WSTR"})
    values = cast.try_evaluate({"A": pa.array(texts)}, keep_truncated=True).values
    assert values.to_pylist() == [best_fit(text, code_page) for text in texts]


def test_a_lacking_character_is_named_as_the_cause():
    with pytest.raises(ssisexpr.TruncationError, match="code page lacks") as caught:
        ssisexpr.evaluate("(DT_STR,9,1252)A", {"A": "Łuk"})
    assert "65001" in caught.value.hint


@pytest.mark.parametrize("function", ["LEFT", "RIGHT"])
def test_a_known_negative_count_keeps_the_arguments_length(function):
    source = f'{function}(@File, FINDSTRING(@File, "/", 1) - 1)'
    assert str(ssisexpr.compile(source, variables={"File": "orders.csv"}).type) == "DT_WSTR,10"


def in_a_flow(source, **options):
    variables = {"File": "orders.csv", "Long": "x" * 5000, "Town": "Łódź", "Kanji": "日本"}
    now = dt.datetime(2024, 3, 12)
    return ssisexpr.compile(source, {"A": "DT_WSTR"}, variables, now=now, data_flow=True, **options)


@pytest.mark.parametrize(
    ("source", "value", "cuts"),
    [
        ("(DT_WSTR,6)@File", "orders", 1),
        ("(DT_WSTR,10)@File", "orders.csv", 0),
        ('A + (DT_WSTR,2)(DT_STR,3,1252)("a" + @File)', "longao", 2),
        ("(DT_STR,3,1252)@Town", "Lód", 1),
        ("(DT_STR,3,932)@Kanji", "日", 1),
        ("(DT_STR,3,1252)@Long", "xxx", 1),
        ("(DT_WSTR,4)(DT_WSTR,30)GETDATE()", "2024", 1),
        ("(DT_WSTR,4)(DT_WSTR,9)YEAR(GETDATE())", "2024", 0),
        ("(DT_WSTR,4)NULL(DT_WSTR,9)", None, 0),
    ],
)
def test_a_data_flow_cuts_text_that_reads_no_column(source, value, cuts):
    compiled = in_a_flow(source)
    assert (compiled({"A": "long"}), len(compiled.cuts)) == (value, cuts)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("(DT_WSTR,2)A", {}),
        ("(DT_WSTR,2)(@File + A)", {}),
        ("(DT_WSTR,2)12345", {}),
        ("(DT_WSTR,4)GETDATE()", {}),
        ("@File", {"result_type": "DT_WSTR,2"}),
    ],
)
def test_a_column_a_number_a_date_or_a_stored_result_is_still_a_truncation(source, options):
    with pytest.raises(ssisexpr.TruncationError):
        in_a_flow(source, **options)({"A": "long"})
