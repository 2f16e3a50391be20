import subprocess
import sys

import pytest
from click.testing import CliRunner

from ssisexpr.cli import main


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, arguments, stdin, catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (['"a\\tb "'], "a\tb "),
        (["-1 + LEN(h)", "--col", "h=abc"], "2"),
        (["1 < 2"], "True"),
        (["(DT_NUMERIC,9,8)0"], "0.00000000"),
        (["0.1F"], "0.1"),
        (["(DT_BYTES,4)258"], "02010000"),
        (['"0x1"'], "0x1"),
        (["n + 1", "--col", "n:DT_I4="], "NULL"),
        (["ISNULL(s)", "--col", "s=?", "--null", "?"], "True"),
        (['"NULL"', "--typed"], '"NULL"  DT_WSTR,4'),
        (["@N * 2", "--var", "User::N:DT_I2=4", "--typed"], "8  DT_I4"),
        (["GETDATE()", "--now", "2024-03-05T01:02:03.5"], "2024-03-05 01:02:03.500"),
        (["(DT_WSTR,9)1.5", "--locale", "1031"], "1,5"),
    ],
)
def test_eval(arguments, printed):
    result = run("eval", *arguments)
    assert (result.exit_code, result.stdout, result.stderr) == (0, printed + "\n", "")


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["Qty * 2", "--col", "Qty=21"], 1, "--col Qty:DT_R8=21, or cast the text first"),
        (["Qty"], 1, "give a column with --col"),
        (["@N"], 1, "give it with --var"),
        (['(DT_I4)"x"'], 1, "error[cast-failed]"),
        (["n", "--col", "n:DT_I4=x"], 2, "n cannot be"),
        (["1", "--bogus"], 2, "--bogus"),
        ([], 2, "Missing argument"),
    ],
)
def test_eval_failures(arguments, status, said):
    result = run("eval", *arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert said in result.stderr


def test_warnings_go_to_standard_error():
    result = run("eval", "7 / 2")
    assert (result.exit_code, result.stdout) == (0, "3\n")
    assert result.stderr.startswith("warning[integer-division]")


def test_explaining_a_failure_shows_the_tree_and_fails():
    result = run("eval", '(DT_WSTR,1)s + "!"', "--col", "s=ab", "--explain")
    assert result.exit_code == 1
    assert '"a"  <- truncation' in result.stdout
    assert result.stderr.startswith("error[truncation]")


def test_an_expression_on_standard_input():
    assert run("eval", "-", stdin='\ufeff"é"\r\n+ "x"\r\n'.encode()).stdout == "éx\n"
    assert run("format", "-", "--one-line", stdin="a\n+b\n").stdout == "a + b\n"
    for encoding in ("cp1252", "utf-16"):
        assert run("eval", "-", stdin='"é"'.encode(encoding)).stdout == "é\n"


def test_short_help():
    assert run("eval", "-h").stdout == run("eval", "--help").stdout


def test_eval_loads_nothing_heavy():
    script = (
        "import sys; from ssisexpr.cli import main\n"
        "main(['eval', 'n + 1', '--col', 'n:DT_I4=1', '--explain'], standalone_mode=False)\n"
        "print({'numpy', 'pyarrow', 'rich', 'prompt_toolkit'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8")
    assert printed.endswith("set()\n")
