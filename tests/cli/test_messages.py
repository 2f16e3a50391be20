import pytest

from ssisexpr.cli.messages import as_flags


@pytest.mark.parametrize(
    ("parameter", "flag"),
    [
        ("`skip_rows=2`", "--skip-rows 2"),
        ("`locale=`", "--locale"),
        ("`trust_sql=True`", "--trust-sql"),
        ("`header=False`", "--no-header"),
        ('`excel_mixed="null"`', "--excel-mixed null"),
        ("`output=FOLDER`", "-o FOLDER"),
        ('`skip=["Send mail"]`', "--skip 'Send mail'"),
        ('`sources={"Ann\'s rows": INPUT}`', "--source 'Ann'\\''s rows=INPUT'"),
        ("`Orders`", "`Orders`"),
    ],
)
def test_a_parameter_is_spelt_as_a_flag(parameter, flag):
    assert as_flags(f"give {parameter}, or {parameter}") == f"give {flag}, or {flag}"
