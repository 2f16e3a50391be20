import pytest
from hypothesis import given

import ssisexpr
from ssisexpr.checker import check, find_warnings
from ssisexpr.checker.facts import facts_of
from ssisexpr.checker.nullness import null_causes
from ssisexpr.dtypes import SsisType
from ssisexpr.dtypes.promotion import text_length
from ssisexpr.dtypes.types import INTEGERS, T
from ssisexpr.syntax.mistakes import Caution
from tests.reference import Failure, fold

from .evaluators import Case
from .generator import cases
from .test_diagnostics import SCOPE

WARNED = [
    ("Age == NULL(DT_I4)", "null-comparison", "ISNULL(Age)"),
    ("NULL(DT_I2) != Age", "null-comparison", "!ISNULL(Age)"),
    ("Age < NULL(DT_I4)", "null-comparison", None),
    ('(DT_WSTR,2)"abc"', "always-truncates", '(DT_WSTR,2)LEFT("abc", 2)'),
    ("(DT_WSTR,10)GETDATE()", "always-truncates", "(DT_WSTR,29)GETDATE()"),
    ("(DT_STR,36,1252)Id", "always-truncates", "(DT_STR,38,1252)Id"),
    ('(DT_WSTR,2)("abc" + Qty)', "always-truncates", '(DT_WSTR,2)(LEFT("abc" + Qty, 2))'),
    ('(DT_BYTES,1)"0A0B"', "always-truncates", None),
    ("(DT_WSTR,10)Name", "may-truncate", "(DT_WSTR,10)LEFT(Name, 10)"),
    ("(DT_WSTR,2)(Age + 1)", "may-truncate", "(DT_WSTR,11)(Age + 1)"),
    (
        "(DT_WSTR,1)(LEN(Qty) > 1 ? Name : Name)",
        "may-truncate",
        "(DT_WSTR,1)(LEFT(LEN(Qty) > 1 ? Name : Name, 1))",
    ),
    ("(DT_WSTR,3)YEAR(Born)", "may-truncate", "(DT_WSTR,4)YEAR(Born)"),
    ("(DT_WSTR,5)[Unit Cost]", "may-truncate", "(DT_WSTR,21)[Unit Cost]"),
    (
        '(DT_WSTR,50)REPLACE(Name, "a", "bc")',
        "may-truncate",
        '(DT_WSTR,50)LEFT(REPLACE(Name, "a", "bc"), 50)',
    ),
    ("(DT_WSTR,1)(@Limit * 10)", "may-truncate", "(DT_WSTR,2)(@Limit * 10)"),
    ("(DT_DBTIME)GETDATE()", "may-truncate", None),
    ("7 / 2", "integer-division", "7 / 2.0"),
    ("Age / (Age + 1) * 100", "integer-division", "Age / ((DT_R8)(Age + 1)) * 100"),
    ("Age / @Limit", "integer-division", "Age / (DT_R8)@Limit"),
    ('UPPER(Name) == "abc"', "never-holds", 'UPPER(Name) == "ABC"'),
    ('"Ab" != LEFT(LOWER(Name), 2)', "never-holds", '"ab" != LEFT(LOWER(Name), 2)'),
    ('TRIM(Name) == " "', "never-holds", 'TRIM(Name) == ""'),
    ('FINDSTRING(UPPER(Name), "a", 1) > 0', "never-holds", 'FINDSTRING(UPPER(Name), "A", 1) > 0'),
    ('LEFT(Qty, 2) == "abc"', "never-holds", None),
    ('FINDSTRING(Name, "a", 1) == -1', "never-holds", None),
    ("MONTH(Born) > 12", "never-holds", None),
    (r'"C:\temp\new"', "escaped-path", r'"C:\\temp\\new"'),
    (r'"C:\\in\new"', "escaped-path", r'"C:\\in\\new"'),
    (r'Name + "\report.xlsx"', "escaped-path", r'Name + "\\report.xlsx"'),
]
QUIET = [
    r'"C:\\in is done\r\n" + "Files:\nsee a.csv"',
    "(DT_WSTR,10)LEFT(Name, 10)",
    "(DT_WSTR,10)TRIM(SUBSTRING(Name, 3, 10))",
    'LEN(Name) <= 10 ? (DT_WSTR,10)Name : ""',
    "(DT_WSTR,10)(LEN(Name) > 10 ? LEFT(Name, 10) : Name)",
    '(DT_WSTR,50)REPLACENULL(Name, "")',
    "(DT_WSTR,10)Qty",
    "(DT_WSTR,10)Age + (DT_WSTR,1)@Limit",
    '(DT_WSTR,4)YEAR(Born) + (DT_WSTR,2)DATEPART("hh", At) + (DT_WSTR,2)(Age % 100)',
    "(DT_WSTR,8)(YEAR(Born) * 10000 + MONTH(Born) * 100 + DAY(Born))",
    "(DT_WSTR,10)(DT_DBDATE)GETDATE()",
    "(DT_DBTIME)(DT_DATE)GETDATE()",
    "6 / 2 + Age / 1 + Age / 2.0",
    "LEFT(Name, LEN(Name) / 2 + 1)",
    "Age / 100 % 100",
    "(DT_I4)(Age / 2)",
    'UPPER(Name) == "ABC 1" || UPPER(Name) < "abc" || LEFT(TRIM(Name), 2) == "a "',
    'FINDSTRING(TRIM(Name), " ", 1) > 0',
    "@Limit == 4 || 1 == 0",
    r'"C:\\temp\\new"',
]


def warnings_for(source, result_type=None, **options):
    return find_warnings(source, check(source, SCOPE, fold, result_type), **options)


@pytest.mark.parametrize(("source", "code", "fix"), WARNED)
def test_warning(source, code, fix):
    (found,) = warnings_for(source)
    assert (found.code, found.severity, found.fix) == (code, "warning", fix)
    if fix:
        assert warnings_for(fix) == ()


@pytest.mark.parametrize("source", QUIET)
def test_no_warning(source):
    assert warnings_for(source) == ()


def test_every_code_has_a_case():
    elsewhere = {"null-condition", "result-too-long"}
    assert {case[1] for case in WARNED} | elsewhere == {caution.code for caution in Caution}


def test_a_result_longer_than_its_column():
    column = SsisType.parse("DT_STR,50,1252")
    (found,) = warnings_for('Name + "!"', column)
    assert (found.code, found.fix) == ("result-too-long", 'LEFT(Name + "!", 50)')
    assert warnings_for(found.fix, column) == ()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Age > 1", "when Age is"),
        ("[Unit Cost] > Age", "when [Unit Cost] or Age is"),
        ("!ISNULL(Age) && Name == Qty", "when Name or Qty is"),
        ("ISNULL(Age) && Age > 1", "when Age is"),
        ("ISNULL(Age) && Count > 1", "when Count is"),
        ("REPLACENULL(Age, Count) > 1", "when Count is"),
        ("Age > 1 && (ISNULL(Name) ? Count > 1 : TRUE)", "when Age or Count is"),
        ("ISNULL(Age) ? Count > 1 : Age > 1", "when Count is"),
        ("Ok ? TRUE : FALSE", "when Ok is"),
        ("NULL(DT_BOOL)", "can be NULL"),
    ],
)
def test_a_condition_that_can_be_null(source, cause):
    (found,) = warnings_for(source, condition=True)
    assert found.code == "null-condition"
    assert cause in found.message
    assert warnings_for(found.fix, condition=True) == warnings_for(source) == ()


@pytest.mark.parametrize(
    "source",
    [
        "!ISNULL(Age) && Age > 1",
        "Age > 1 && ISNULL(Age) == FALSE",
        'ISNULL(Name) || TRIM(Name) == ""',
        "ISNULL(Age + Count) ? FALSE : Age > Count",
        "REPLACENULL(Age, 0) > @Limit",
        "(ISNULL(Age) != ISNULL(Count)) || (!ISNULL(Age) && Age != Count)",
        "Age",
    ],
)
def test_a_guarded_condition(source):
    assert warnings_for(source, condition=True) == ()


def test_a_compiled_boolean_is_a_condition_unless_it_is_stored():
    columns = {"Age": "DT_I4"}
    assert [w.code for w in ssisexpr.compile("Age > 1", columns).warnings] == ["null-condition"]
    assert ssisexpr.compile("Age > 1", columns, result_type="DT_BOOL").warnings == ()


@given(cases())
def test_what_the_warnings_rest_on_is_true_of_the_rows(case):
    checked = case.checked()
    tree, facts = checked.tree, facts_of(checked.tree)[checked.tree]
    for outcome in case.by_reference():
        if outcome is None:
            assert null_causes(tree, checked.columns) is not None or "CODEPOINT" in case.source
        elif facts.firm and not isinstance(outcome, Failure):
            if tree.type.id in INTEGERS:
                assert facts.low <= outcome <= facts.high
            elif tree.type.id is T.WSTR:
                assert facts.low <= text_length(outcome) <= facts.high
    for warning in find_warnings(case.source, checked, condition=True):
        if warning.fix:
            Case(warning.fix, case.columns, variables=case.variables).checked()
