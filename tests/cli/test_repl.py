"""The REPL with piped input, and the parts of its line editor."""

import datetime as dt

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from ssisexpr.cli import main
from ssisexpr.cli.repl.commands import COMMANDS, run_entry
from ssisexpr.cli.repl.completion import EntryCompleter
from ssisexpr.cli.repl.editor import Inspector
from ssisexpr.cli.repl.session import ReplSession

PEOPLE = "Name,Unit Cost,Age\nAda ,1.5,36\nBo,2,\n[red]Cy,x,0\n"


@pytest.fixture(autouse=True)
def people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my people.csv").write_text(PEOPLE)


def piped(*lines):
    result = CliRunner().invoke(main, [], "\n".join(lines), catch_exceptions=False)
    assert result.exit_code == 0
    assert "\x1b" not in result.output
    assert "error[internal]" not in result.output
    return result


def test_an_unclosed_call_does_not_swallow_the_entries_after_it():
    result = piped('LEFT("abc", 2', "1 + 1", "LEN(", "(DT_WSTR,2)", "12", ")", "(LEN", '("a"))')
    assert result.stdout.splitlines() == ["2  DT_I4", "2  DT_I4", "1  DT_I4"]
    assert result.stderr.count("error[") == 1


def test_a_condition_is_warned_of_where_the_rows_make_it_null():
    load = '.load "my people.csv" --type Age=DT_I4'
    assert "warning[null-condition]" in piped(load, "Age > 1").stderr
    assert piped(load, 'Name == "Bo"').stderr == ""


def test_a_misspelt_column_is_not_mined_as_text():
    assert "Name" in piped('.load "my people.csv"', ".terms Nmae").stderr


def test_null_empty_text_and_spaces_are_told_apart():
    assert piped("NULL(DT_WSTR,1)", '""', '"NULL "', '"\\x00A0"').stdout.splitlines() == [
        "NULL  DT_WSTR,1",
        '""  DT_WSTR,0',
        '"NULL "  DT_WSTR,5',
        '"\\x00A0"  DT_WSTR,1',
    ]


def test_an_unfinished_entry_goes_on():
    result = piped("LEN(", '"abc"', ") > 1 ?", ".5", ": 2", "1 +", "", "2 *", ".type 3", "4 -")
    assert result.stdout == "0.5  DT_NUMERIC,11,1\nDT_I4\n"
    assert result.stderr.count("error[syntax]") == 3


def test_quit_ends_it():
    assert piped("1", ".quit", "2").stdout == piped("1", "exit", "2").stdout == "1  DT_I4\n"


def test_variables():
    result = piped(
        "@[Etl::N] = 20",
        "@N := @N + 1",
        "@s = NULL(DT_WSTR,3)",
        '@d = (DT_DBDATE)"2024-1-2"',
        ".vars",
    )
    assert [line.split(None, 2) for line in result.stdout.splitlines()[-3:]] == [
        ["@[Etl::N]", "DT_I4", "21"],
        ["@[User::s]", "DT_WSTR,0", '""'],
        ["@[User::d]", "DT_DATE", "2024-01-02 00:00:00"],
    ]


def test_locale_clock_and_timer():
    lines = [".locale 1031", ".now 2024-03-09", ".timer", "(DT_WSTR,30)(DT_DATE)GETDATE()"]
    printed = piped(*lines, ".timer off", ".now off").stdout.splitlines()
    assert printed[3] == '"09.03.2024"  DT_WSTR,30'
    assert printed[4].endswith(" ms")
    assert printed[5:] == ["The timer is off", "The clock is running"]


def test_help():
    assert all(f".{name}" in piped(".help").stdout for name in COMMANDS)
    assert '> FINDSTRING("banana", "an", 2)' in piped("findstring?").stdout
    assert "millisecond" in piped(".help DATEADD").stdout
    assert piped("DT_STR?").stdout.startswith("(DT_STR, length, code page)")
    assert "(DT_NUMERIC, precision, scale)" in piped(".help types").stdout
    assert "REPLACENULL" in piped(".help functions").stdout


def test_values_on_rows():
    result = piped(".load my people.csv --type Age=DT_I4", "LEN(name) * 1.0 / Age > 0")
    assert [line.split("  ")[-1].strip() for line in result.stdout.splitlines()[3:]] == [
        "TRUE",
        "NULL",
        "error[divide-by-zero]",
        "3 rows: 1 TRUE, 0 FALSE, 1 NULL, 1 failed",
    ]
    assert '"Ada "' in result.stdout
    assert '"[red]Cy"' in result.stdout
    assert "in row 3" in result.stderr


def test_a_text_column_can_be_given_a_type():
    lines = [".load 'my people.csv'", "Age + 1", ".type Age=DT_I4", ".type [Unit Cost] = DT_R8"]
    result = piped(*lines, ".columns", ".explain row 2 Age + 1")
    assert ".type Age=DT_R8" in result.stderr
    assert "line 4" in result.stderr  # and the rows stay as they were
    words = [line.split() for line in result.stdout.splitlines()]
    assert ["Age", "DT_I4", "1"] in words
    assert ["[Unit", "Cost]", "DT_WSTR", "0"] in words
    assert "the NULL starts here" in result.stdout


def test_explain_takes_the_last_expression_and_its_first_failing_row():
    printed = piped(".load my people.csv", "(DT_R8)[Unit Cost]", ".explain", ".format").stdout
    assert "row 3\n(DT_R8)[Unit Cost]  DT_R8    failed" in printed


def test_columns_that_python_or_ssis_cannot_hold():
    moment = pa.array([1_700_000_000_123_456_000], pa.timestamp("ns"))
    pq.write_table(pa.table({"At": moment, "Tags": [[1]]}), "odd.parquet")
    result = piped(".load odd.parquet", "At", "(DT_DBTIME2,7)At", ".explain", "Tags", ".columns")
    assert str(dt.datetime(2023, 11, 14, 22, 13, 20, 123456)) in result.stdout
    assert "error[column-type]" in result.stderr


def test_terms():
    printed = piped(".terms The bikes and the bike", ".load my people.csv", ".terms name").stdout
    assert ["bike", "2"] in [line.split() for line in printed.splitlines()]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (".lod x", "the closest is .load"),
        (".load", "Missing argument"),
        (".load nowhere.csv", "nowhere.csv"),
        (".load -", "standard input"),
        (".load it's.csv", "it's.csv"),
        (".columns", "no rows are loaded"),
        (".explain", "no expression yet"),
        (".locale xx", "is not a locale"),
        (".now soon", "is not like"),
        (".timer maybe", "on or off"),
        (".terms", "needs a column"),
        ("LEFTT?", "the closest is LEFT"),
        ("@N", "set it first"),
        ('@b = (DT_IMAGE)"00"', "variable-type"),
        ('REPLICATE("ab", 2000000000)', "error["),
    ],
)
def test_an_error_does_not_end_it(line, said):
    result = piped(line, "6 * 7")
    assert said in result.stderr
    assert result.stdout == "42  DT_I4\n"


@pytest.mark.parametrize(
    ("raised", "said"),
    [(KeyboardInterrupt, "interrupted"), (MemoryError, "memory"), (KeyError, "internal")],
)
def test_nothing_that_an_evaluation_raises_ends_it(raised, said, monkeypatch, capsys):
    def evaluate(self, source):
        raise raised

    monkeypatch.setattr(ReplSession, "evaluate", evaluate)
    run_entry(ReplSession(), "1")
    assert said in capsys.readouterr().err


@pytest.fixture
def session(people):
    session = ReplSession()
    run_entry(session, ".load my people.csv")
    run_entry(session, "@[User::Limit] = 1")
    return session


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("1 + finds", ["FINDSTRING("]),
        ("getu", ["GETUTCDATE()"]),
        ("LEN(un", ["[Unit Cost]"]),
        ("[Unit C", ["[Unit Cost]"]),
        ("[na", ["[Name]"]),
        ("(dt_ws", ["DT_WSTR"]),
        ("dt_ws", []),
        ("@li", ["@[User::Limit]"]),
        ('"x" + @[User::', ["@[User::Limit]"]),
        ('DATEADD("mi', ['"minute"', '"millisecond"']),
        ("DATEPART(qu", ['"quarter"']),
        ('LEN("na', []),
        (".ex", ["explain"]),
        (".explain Na", ["Name"]),
        (".terms Na", ["Name"]),
        (".help FINDS", ["FINDSTRING"]),
        (".load my", [" people.csv"]),
        (".locale Na", []),
    ],
)
def test_completion(session, typed, offered):
    found = EntryCompleter(session).get_completions(Document(typed), CompleteEvent(True))
    assert [completion.text for completion in found] == offered


@pytest.mark.parametrize(
    ("typed", "shown", "current"),
    [
        ('FINDSTRING(LEFT(Name, 1), ("a, b', "FINDSTRING(text, search, occurrence)", "search"),
        ("(DT_STR, 5, ", "(DT_STR, length, code page)", "code page"),
        ("LEN(Name)", "DT_I4", None),
        ("1 = 1", "= is not an operator - compare with ==", None),
        ("LEN(Nmae + Na", "LEN(text)  there is no column Nmae - the closest name is Name", "text"),
        ("1 + Nam", "", None),
    ],
)
def test_the_bottom_line(session, typed, shown, current):
    pieces = Inspector(session).toolbar(Document(typed))
    assert "".join(text for _, text in pieces).strip() == shown
    assert next((text for style, text in pieces if style == "class:argument"), None) == current


def test_highlighting_marks_mistakes(session):
    line = Inspector(session).lex_document(Document('.type LEN("a") +\n Nmae + (DT_I4)@Limit'))
    styled = {text: style.removeprefix("class:") for style, text in line(0) + line(1)}
    assert {text: styled[text] for text in (".type", "LEN", '"a"', "Nmae", "DT_I4", "@Limit")} == {
        ".type": "command",
        "LEN": "function",
        '"a"': "string",
        "Nmae": "mistake",
        "DT_I4": "type",
        "@Limit": "variable",
    }
