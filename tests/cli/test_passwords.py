"""A password that a slip puts in the wrong place is printed by no command."""

from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from ssisexpr.cli import main
from tests.packages.builder import Package
from tests.packages.task_builder import server, sql, trace

# The URLs name no driver that exists, so nothing can connect.
SLIPS = [
    "nodb://ann:Swordfish-77@db.invalid/shop",
    "nodb://a_user_with_a_name_that_is_rather_long_indeed:Swordfish-77@db.invalid/shop#T",
    "nodb://ann:Swordfish=7/7@db.invalid/shop",
    "nodb://db.invalid/shop?password=Swordfish-77",
    "nodb://ann:12//x y#Swordfish@db.invalid/shop",
    "nodb:///?odbc_connect=UID%3Dann%3BPWD%3DSwordfish",
    "ann:Swordfish@db.invalid/shop",
    "Server=db.invalid;Password=Swordfish-77;",
    "Shop=nodb://ann:Swordfish-77@db.invalid/shop",
    "Password=Swordfish-77",
]
CALLS = {
    "eval": ["1"],
    "format": ["1"],
    "derive": ["in.csv", "B=A"],
    "filter": ["in.csv", "TRUE"],
    "split": ["in.csv", "All=TRUE", "-o", "out"],
    "union": ["in.csv"],
    "terms extract": ["in.csv", "--column", "A"],
    "list": ["P.dtsx"],
    "check": ["P.dtsx", "--format", "sarif"],
    "describe": ["P.dtsx", "--format", "json"],
    "lineage": ["P.dtsx"],
    "diff": ["P.dtsx", "P.dtsx"],
    "run": ["P.dtsx", "--format", "json"],
    "exec": ["P.dtsx", "--format", "json", "--junit", "report.xml"],
    "translate": ["1", "--to", "duckdb"],
    "verify": ["1", "--sql", "1"],
}
DTEXECS = "File Project Package Set Conn Conf Com Rep CheckP Res M De P SQL Logger Rem X86"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    package = Package()
    package.variable("Trace", "")
    package.variable("N", 0)
    trace(package, "Work")
    sql(package, "Ask", server(package), "SELECT 1")
    package.flow()
    package.write(Path("P.dtsx"))
    Path("in.csv").write_text("A\nword\n")


def shown(*arguments):
    result = CliRunner().invoke(main, arguments, input="", catch_exceptions=False)
    report = Path("report.xml")
    return result.output + (report.read_text() if report.is_file() else "")


def slips_in(name, slip):
    """The call with the slip as an extra argument, in place of each, and in each option."""
    command, own = main, CALLS[name]
    for word in name.split():
        command = command.get_command(click.Context(main), word)
    yield [*own, slip]
    yield from ([*own[:at], slip, *own[at + 1 :]] for at in range(len(own)))
    for option in command.params:
        if isinstance(option, click.Option) and not option.is_flag and not {*own} & {*option.opts}:
            yield [*own, option.opts[-1], slip]


@pytest.mark.parametrize("name", CALLS)
def test_a_slip_in_any_place(name):
    calls = (call for slip in SLIPS for call in slips_in(name, slip))
    outputs = ((call, shown(*name.split(), *call)) for call in calls)
    assert [(call, text) for call, text in outputs if "Swordf" in text] == []


@pytest.mark.parametrize("option", DTEXECS.split())
def test_a_slip_in_an_option_of_dtexec(option):
    for slip in SLIPS:
        assert "Swordf" not in shown("dtexec", "/F", "P.dtsx", f"/{option}", slip, "--format=json")


@pytest.mark.parametrize(
    "slip",
    [
        ["/Conn", "Shop;Server=x;", "Password=Swordfish-77"],
        ["/Conn", "Shop;Server=x;Password=my", "Swordfish"],
        ["/Conn", "Shop;Server=x;Password=my", "/Swordfish"],
        ["/Conn", "Password=Swordfish;Server=x"],
        ["/Set", r"\Package.Connections[Shop].Password=Swordfish;"],
        ["/Set", r"\Package.Connections[Shop].Pasword;Swordfish"],
        ["/Password=Swordfish-77"],
        ["/Decrpyt", "Swordfish"],
        ["/Decrypt:Swordfish"],
        ["-PSwordfish"],
        ["--pasword=Swordfish"],
        ["--password", "Swordfish"],
        ["--connection", "Shop=Server=x;Password=my", "Swordfish"],
    ],
)
@pytest.mark.parametrize("call", [["dtexec", "/F", "P.dtsx"], ["exec", "P.dtsx"]])
def test_a_password_that_was_cut_off_or_mistyped(call, slip):
    text = shown(*call, *slip)
    assert "rror" in text
    assert "Swordf" not in text


@pytest.mark.parametrize("command", ["list", "check", "describe", "lineage"])
@pytest.mark.parametrize("slip", [["/Password=Swordfish"], ["/Decrypt", "Swordfish"]])
def test_an_option_of_dtexec_that_is_taken_for_a_package(command, slip):
    assert "Swordf" not in shown(command, "P.dtsx", *slip, "--format", "json")


def test_a_password_in_a_profile_or_a_command_file():
    Path("night.toml").write_text('skip = ["Server=x;Password=Swordfish"]')
    Path("night.txt").write_text('/F P.dtsx /Conn "Password=Swordfish;Server=x"')
    assert "Password=***" in shown("exec", "P.dtsx", "--profile", "night.toml")
    assert "Password=***" in shown("dtexec", "/Com", "night.txt")


def test_an_expression_that_speaks_of_passwords_is_quoted_whole():
    assert "Password=" + '" + (DT_WSTR,9)nosuch' in shown("eval", '"Password=" + (DT_WSTR,9)nosuch')
    assert "UPPER(nosuch)" in shown("derive", "in.csv", "Password=UPPER(nosuch)")


def test_an_address_in_a_variable_is_no_url():
    assert "User::Mail" in shown("exec", "P.dtsx", "--var", "User::Mail=ann@example.invalid")
