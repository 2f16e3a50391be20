import os
import re
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from ssisexpr.cli import main
from ssisexpr.cli.messages import as_flag, printable
from ssisexpr.options import FOLDER, INPUT, Option, spelling_options

ODD = "a\x1b\x9b\x07\t\u202e\n z"


@pytest.mark.parametrize(
    ("option", "keyword", "flag"),
    [
        (Option("skip_rows", 2), "`skip_rows=2`", "--skip-rows 2"),
        (Option("locale"), "`locale=`", "--locale"),
        (Option("trust_sql", True), "`trust_sql=True`", "--trust-sql"),
        (Option("header", False), "`header=False`", "--no-header"),
        (Option("excel_mixed", "null"), '`excel_mixed="null"`', "--excel-mixed null"),
        (Option("output", FOLDER), "`output=FOLDER`", "-o FOLDER"),
        (Option("skip", ["Send mail"]), '`skip=["Send mail"]`', "--skip 'Send mail'"),
        (
            Option("sources", {"Ann's rows": INPUT}),
            '`sources={"Ann\'s rows": INPUT}`',
            "--source 'Ann'\\''s rows=INPUT'",
        ),
        (
            Option("types", {"Qty": "DT_NUMERIC,6,2"}),
            '`types={"Qty": "DT_NUMERIC,6,2"}`',
            "--type Qty=DT_NUMERIC,6,2",
        ),
    ],
)
def test_an_option_is_spelt_as_a_keyword_or_as_a_flag(option, keyword, flag):
    with spelling_options(as_flag):
        assert f"give {option}" == f"give {flag}"
    assert f"give {option}" == f"give {keyword}"


def test_a_value_that_looks_like_a_keyword_is_shown_as_it_is():
    assert '"`rows=2`"' in run("eval", "(DT_I4)a", "--col", "a=`rows=2`", status=1).stderr


def run(*args, status):
    result = CliRunner().invoke(main, args, catch_exceptions=False, color=True)
    assert result.exit_code == status, result.stderr
    return result


@pytest.fixture
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(f'A,"{ODD}"\n"{ODD}",1\n', encoding="utf-8", newline="")


@pytest.mark.usefixtures("_in_a_folder")
@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["union", "in.csv", "-o", f"{ODD}.csv"], 0),
        (["union", f"{ODD}.csv"], 1),
        (["union", "in.csv", "--type", f"{ODD}=DT_I4", "--type", "A=DT_I4"], 1),
        (["union", "in.csv", "--type", f"A={ODD}"], 2),
        (["union", "in.csv", f"--{ODD}"], 2),
        ([f"--{ODD}"], 2),
        (["filter", "in.csv", "TRUE", ODD], 2),
        (["derive", "in.csv", f"[{ODD}] = 1 / 2", "-o", "out.csv"], 0),
        (["derive", "in.csv", f"[{ODD}] = 1 / 0"], 1),
        (["eval", f"[{ODD}] * 2", "--col", f"{ODD}=1"], 1),
        (["terms", "extract", "in.csv", "--kind", ODD], 2),
    ],
)
def test_no_control_character_reaches_a_message(args, status):
    if os.name == "nt" and status == 0:
        pytest.skip("Windows has no such file names")
    said = run(*args, status=status).stderr
    assert said
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|\n z", said)


@pytest.mark.usefixtures("_in_a_folder")
def test_rows_keep_their_control_characters():
    assert run("union", "in.csv", status=0).stdout_bytes.count(ODD.encode()) == 2


@pytest.mark.parametrize("url", ["https://tok3n@host/a", "ftp://me:p@/w@host/a"])
def test_the_user_part_of_a_url_is_masked(url):
    assert printable(f"at {url} now") == f"at {url.partition(':')[0]}://***@host/a now"


def commands(group=main, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


def test_no_option_of_any_command_replaces_its_earlier_value():
    for path, command in commands():
        for option in command.params:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                flag = option.opts[-1]
                said = run(*path, flag, "1", f"{flag}=2", status=2).stderr
                assert f"{flag} is given 2 times" in said


@pytest.mark.parametrize(
    "args",
    [
        ["eval", "@N", "--var", "N=1", "--var", "@[User::N]:DT_I4=2"],
        ["eval", "A", "--col", "A=1", "--col", "A=2"],
        ["union", "in.csv", "--type", "A=DT_I4", "--type", "A=DT_I8"],
        ["union", "in.csv", "--map", "A=B", "--map", "A=C"],
        ["terms", "extract", "in.csv", "--nested", "--no-nested"],
    ],
)
def test_nothing_is_set_twice(args):
    assert "hint: give it once" in run(*args, status=2).stderr
